"""Every public entry point and command on four tasks, how cost grows with the task, memory, and the window's frames."""

import itertools
import os
import random
import statistics
import tempfile
import time
from pathlib import Path

import common

common.pin()
os.environ.setdefault("SDL_VIDEODRIVER", "x11" if os.environ.get("DISPLAY") else "dummy")

import gymnasium as gym  # noqa: E402

import architect_builder as ab  # noqa: E402
from architect_builder.evaluation import evaluate_run  # noqa: E402
from architect_builder.experiments import markdown_table  # noqa: E402
from architect_builder.play.game import GameWindow  # noqa: E402
from architect_builder.play.human import HumanPlay  # noqa: E402

ID = "architect_builder:ArchitectBuilder-v0"
scratch = tempfile.TemporaryDirectory()
os.chdir(scratch.name)


def shape_file(count):
    """Random silhouettes of 6 blocks in 5 x 6 cells."""
    rng, text = random.Random(count), ""
    for number in range(count):
        cells = set()
        while len(cells) < 12:
            x, y, vertical = rng.randrange(4), rng.randrange(5), rng.random() < 0.5
            block = {(x, y), (x + (not vertical), y + vertical)}
            cells |= set() if block & cells else block
        text += f"[s{number}]\n" + "".join("".join(".X"[(x, y) in cells] for x in range(5)) + "\n" for y in range(6))
    Path(f"shapes{count}.txt").write_text(text)
    return f"shapes{count}.txt"


def ms(function, times=1):
    """The median, in milliseconds of processor time."""
    taken = []
    for _ in range(times):
        started = time.process_time()
        function()
        taken.append(1000 * (time.process_time() - started))
    return statistics.median(taken)


def command(*arguments):
    return 1000 * common.child("-m", "architect_builder", *arguments)[1]


def entry_points(task):
    env = gym.make(ID, task=task, library="full", render_mode="rgb_array", max_rounds=10_000)
    goals, out = iter([scene.goal for scene in env.task.split("test")]), f"run-{Path(task).stem}"
    counter = itertools.count()
    yield (
        "start-up: import, make, reset",
        1000 * common.child("-c", f"import gymnasium as g; g.make({ID!r}, task={task!r}, library='full').reset()")[1],
    )
    yield "reset", ms(env.reset, 1001)
    yield "step", ms(lambda: env.step(next(counter)), 1001)
    yield "render, rgb_array", ms(env.render, 101)
    yield "shortest_program", ms(lambda: ab.shortest_program(env.task.board, env.library, next(goals)), 5)
    yield "frontier, at the capacity", ms(lambda: ab.frontier(task, [env.library.capacity]))
    yield "Library.save and load", ms(lambda: (env.library.save("library.json"), ab.Library.load("library.json")), 5)
    yield "command: scenes", command("scenes", "--task", task)
    yield "command: frontier, 4 sizes", command("frontier", "--task", task, "--sizes", 4, 8, 16, 30, "--time-limit", 5)
    yield "command: train pace-plus", command("train", "pace-plus", "--task", task, "--out", out)
    yield "command: evaluate", command("evaluate", out)
    yield "command: analyse", command("analyse", out, "--no-newcomer")
    yield "command: replay --csv", command("replay", out, "--csv", "rounds.csv")
    yield "command: replay --gif, one episode", command("replay", out, "--gif", "film.gif", "--episode", 1)
    ab.Run(out).agent("architect")  # imports PyTorch
    yield "load a run's two agents", ms(lambda: [ab.Run(out).agent(role) for role in ("architect", "builder")], 3)
    yield "save a checkpoint", ms(lambda saved=ab.Run(out).checkpoint: saved.write(Path("copy.safetensors")), 3)  # noqa: B008
    yield "evaluate_run", ms(lambda: evaluate_run(out))
    yield "read_transcript", ms(lambda: ab.read_transcript(f"{out}/test.jsonl"), 3)
    human = HumanPlay("architect", out)
    yield "a frame of the window", ms(GameWindow(human).frame, 101)


def scaling(count):
    path = shape_file(count)
    yield "load_task", ms(lambda: ab.load_task(path))
    task = ab.load_task(path)
    yield "full_library", ms(lambda: ab.full_library(task))
    env, vector = (
        gym.make(ID, task=task, library="full"),
        gym.make_vec(ID, 1024, task=task, library="full", masks=False),
    )
    yield "reset", ms(env.reset, 1001)
    vector.reset()
    yield "vector step, N = 1024", ms(lambda: [vector.step([0] * 1024) for _ in range(13)], 3) / 13
    yield (
        "evaluate, a scene",
        ms(
            lambda: ab.evaluate(
                ab.ScriptedArchitect(), ab.ScriptedBuilder(), task=task, library="full", with_frontier=False
            )
        )
        / min(count, 1000),
    )


def table(measure, columns):
    found = [dict(measure(column)) for column in columns]
    rows = [
        [name, *(f"{one[name]:,.0f}" if one[name] >= 100 else f"{one[name]:.3g}" for one in found)] for name in found[0]
    ]
    print(markdown_table(["Milliseconds", *map(str, columns)], rows), flush=True)


def peak(script):
    """Peak MB of a new process. It reads its own, since a child's `ru_maxrss` starts from its parent's."""
    report = "\nprint(int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) / 1000)"
    return f"{float(common.child('-c', 'import gymnasium as g' + chr(10) + script + report)[0]):.0f}"


def long_transcript(library):
    """100,000 episodes: those of the training scenes, again and again under new ids."""
    with tempfile.TemporaryDirectory() as folder:
        short, long = Path(folder, "short.jsonl"), Path(folder, "long.jsonl")
        names = [scene.name for scene in ab.load_task().split("train")[::9][:100]]
        ab.evaluate(ab.ScriptedArchitect(), ab.ScriptedBuilder(), split=names, library=library, transcript=short)
        with long.open("w") as file:
            for copy in range(1000):
                file.write(short.read_text().replace('"episode": "', f'"episode": "{copy:03}'))
        yield "megabytes", long.stat().st_size / 1e6
        for number in (1, 50_000, 100_000):
            seconds = common.child("-m", "architect_builder", "replay", long, "--episode", number, "--text")[1]
            yield f"command: replay --episode {number} --text", 1000 * seconds


table(long_transcript, ["primitives", "full"])
table(entry_points, ["towers", "letters", "large", shape_file(50)])
table(scaling, [20, 200, 2000])
WALK = f"e = g.make({ID!r}, role='builder'); e.reset()\n"
WALK += "for _ in range({}):\n if e.step(e.action_space.sample())[2]: e.reset()"
MANY = f"e = g.make_vec({ID!r}, 8192, library='full'); e.reset()\n"
MANY += "for _ in range(50): kept = e.step(e.action_space.sample())"
rows = [
    ["8,192 environments, with masks", peak(MANY)],
    *([f"one environment, {n:,} random steps", peak(WALK.format(n))] for n in (100_000, 1_000_000)),
]
print(markdown_table(["Peak memory", "MB"], rows))
