"""PACE in a run directory: training with checkpoints, and loading either seat."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from architect_builder.errors import InputError
from architect_builder.game import ARCHITECT, Entry, Role
from architect_builder.game.blocks import blocks_from_json, blocks_to_json
from architect_builder.pace.architect import PaceArchitect
from architect_builder.pace.builder import PaceBuilder
from architect_builder.pace.learner import settled, training_scenes
from architect_builder.pace.settings import Settings
from architect_builder.pace.synthesised import WRITER, Writer, keep_writer
from architect_builder.pace.tables import Change, Parts
from architect_builder.pace.trainer import Epoch, Trainer
from architect_builder.runs import Checkpoint, Run, Training

EPOCHS_BETWEEN_REPORTS = 24
COUNTERS = ("step", "interactions", "samples_trained", "finished", "final_epochs")


def train(settings: Settings, run: Training) -> None:
    saved, setup = run.restore(), run.setup
    programs = _programs_from_json(saved.state["first_programs"]) if saved else None
    if not saved and settings.programs is not None:
        source, scenes = Run(settings.programs), training_scenes(run.task, settings.most_scenes, setup.seed)
        programs = dict(zip((scene.name for scene in scenes), map(Writer(source, run.task), scenes), strict=True))
        if not all(programs.values()):
            raise InputError(
                f"the architect of {settings.programs} lays no right block in some training scenes; train it for longer"
            )
        keep_writer(source, run.path)
    writer = _writer(run)
    run.start_clock()
    trainer = Trainer.new(
        run.task,
        settings,
        setup.seed,
        capacity=run.capacity,
        pointer=setup.pointer,
        noise=setup.noise,
        first_programs=programs,
        writer=writer,
    )
    if saved:
        _restore(trainer, saved)
    reported = len(trainer.history)
    for _ in trainer.phases():
        run.check_finite("the loss", trainer.history[-1].loss)
        if (
            not reported
            or len(trainer.history) >= reported + EPOCHS_BETWEEN_REPORTS
            or (trainer.finished and len(trainer.history) > reported)
        ):
            reported = len(trainer.history)
            run.report(
                trainer.architect,
                trainer.builder,
                progress=1.0 if trainer.finished else min(1.0, (trainer.step + 1) / (trainer.expected_steps + 1)),
                interactions=trainer.interactions,
                samples_trained=trainer.samples_trained,
                step=trainer.step,
                loss=trainer.history[-1].loss,
                words_used=len(set(trainer.architect.words)),
            )
            _save(trainer, run)


def _writer(run: Run) -> Writer | None:
    return Writer(Run(run.path / WRITER), run.task) if (run.path / WRITER).exists() else None


def _save(trainer: Trainer, run: Training) -> None:
    architect, builder = trainer.architect, trainer.builder
    history = {
        name: np.array(column) for name, column in zip(Epoch._fields, zip(*trainer.history, strict=True), strict=True)
    }
    sections: dict[str, Mapping[str, Any]] = {
        "architect": architect.arrays(),
        "builder": builder.arrays(),
        "history": history,
    }
    programs: Any = architect.first_programs
    state = {
        **{name: getattr(trainer, name) for name in COUNTERS},
        "changes": [{**change._asdict(), "entry": change.entry.to_json()} for change in architect.tables.changes],
        "first_programs": programs
        and {name: [[x, blocks_to_json(blocks)] for x, blocks in parts] for name, parts in programs.items()},
        "random": [owner.bit_generator.state for owner in (trainer.rng, architect.rng, builder.rng)],
    }
    run.save(
        architect.library,
        {f"{section}.{name}": a for section, arrays in sections.items() for name, a in arrays.items()},
        state,
    )


def _restore(trainer: Trainer, saved: Checkpoint) -> None:
    _restore_architect(trainer.architect, saved)
    _fill(trainer.builder, saved.section("builder"))
    for name in COUNTERS:
        setattr(trainer, name, saved.state.get(name, 0))
    for owner, state in zip(
        (trainer.rng, trainer.architect.rng, trainer.builder.rng), saved.state["random"], strict=True
    ):
        owner.bit_generator.state = state
    history = saved.section("history")
    trainer.history = [Epoch(*row) for row in zip(*(history[name] for name in Epoch._fields), strict=True)]


def _restore_architect(architect: PaceArchitect, saved: Checkpoint) -> None:
    for change in saved.state["changes"]:
        architect.tables.introduce(Change(change["slot"], Entry.from_json(change["entry"]), change["factors"]))
    _fill(architect, saved.section("architect"))


def _fill(agent: PaceArchitect | PaceBuilder, saved: Mapping[str, Any]) -> None:
    for name, tensor in agent.arrays().items():
        tensor.copy_(torch.from_numpy(saved[name]).view(tensor.shape))
    for count in agent.adam.counts:
        count.fill_(saved["adam.count"].item())


def _programs_from_json(data: Any) -> dict[str, Parts] | None:
    return data and {name: tuple((x, blocks_from_json(blocks)) for x, blocks in parts) for name, parts in data.items()}


def load(settings: Settings, run: Run, role: Role) -> PaceArchitect | PaceBuilder:
    """One seat, on the CPU wherever it was trained."""
    saved, settings = run.checkpoint, replace(settled(settings, run.task), device="cpu")
    if role == ARCHITECT:
        programs = _programs_from_json(saved.state["first_programs"])
        architect = PaceArchitect(run.task.board, run.capacity, settings, run.setup.seed, programs, _writer(run))
        _restore_architect(architect, saved)
        return architect
    builder = PaceBuilder(run.task.board, run.capacity, settings, run.setup.seed, pointer=run.setup.pointer)
    _fill(builder, saved.section("builder"))
    return builder
