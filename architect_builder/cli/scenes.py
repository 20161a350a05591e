import itertools
from dataclasses import dataclass
from pathlib import Path

from architect_builder.abstraction import stitch_program
from architect_builder.cli.arguments import TaskOptions, parse, plot_path
from architect_builder.cli.console import say, say_json, say_table
from architect_builder.files import write_json
from architect_builder.game.structures import CREDIT, STRUCTURES
from architect_builder.render import shape_text

ACROSS, COLUMNS, MOST_LINES = 8, 76, 240


@dataclass(frozen=True)
class Arguments:
    """Check a task, count its shapes and scenes, and draw it."""

    json: bool = False
    """Print JSON in place of a table."""
    plot: Path | None = None
    """Also draw the shapes in this picture file."""
    stitch: Path | None = None
    """Also write the programs of the training shapes to this JSON file, in Stitch's format."""


def main(arguments: list[str]) -> None:
    args, options = parse("scenes", arguments, Arguments, TaskOptions)
    task = options.load()
    train, test = len(task.split("train")), len(task.split("test")) * task.holds_out
    facts = {
        "task": task.name,
        "task_hash": task.hash,
        **task.board.to_json(),
        "shapes": len(task.shapes),
        "blocks": sum(len(shape.blocks) for shape in task.shapes),
        "shapes_per_scene": task.shapes_per_scene,
        "scenes": train + test,
        "train": train,
        "test": test,
        "test_is_held_out": task.holds_out,
        "novel": task.novelties,
    }
    facts |= {"credit": CREDIT} if options.task in STRUCTURES else {}
    if args.stitch:
        args.stitch.parent.mkdir(parents=True, exist_ok=True)
        write_json(args.stitch, [stitch_program(shape.blocks) for shape in task.training_shapes])
    if plot := plot_path(args.plot, "shapes", True):
        from architect_builder.experiments.pictures import draw_shapes

        draw_shapes(plot, task)
    drawings = {shape.name: shape_text(shape.blocks) for shape in task.shapes}
    if args.json:
        say_json({**facts, "drawings": {name: text.splitlines() for name, text in drawings.items()}})
        return
    across = min(ACROSS, COLUMNS // (3 + max(shape.width for shape in task.shapes)))
    printed = across * (MOST_LINES // (4 + max(shape.height for shape in task.shapes)))
    names = iter(list(drawings)[:printed])
    while row := list(itertools.islice(names, across)):
        say_table(row, [[drawings[name] for name in row]])
    if len(drawings) > printed:
        say(f"and {len(drawings) - printed} more shapes, which --json lists")
    if not task.holds_out:
        facts = {name: value for name, value in facts.items() if "test" not in name} | {"held_out": "nothing"}
    say_table(["", "value"], facts.items())
