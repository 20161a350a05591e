"""Each command and entry point of the series, token and dialogue games and of the challenges, small and large."""

import os
import tempfile
import time

import common

common.pin()

import architect_builder as ab  # noqa: E402
from architect_builder.evaluation import audit  # noqa: E402
from architect_builder.evaluation.evaluator import scoring_options  # noqa: E402
from architect_builder.experiments import markdown_table  # noqa: E402

scratch = tempfile.TemporaryDirectory()
os.chdir(scratch.name)


def command(line):
    return common.child("-m", "architect_builder", *line.split())[1]


def seconds(function, *arguments, **options):
    started = time.process_time()
    function(*arguments, **options)
    return time.process_time() - started


def reading(out):
    """The commands that read what another wrote."""
    yield "evaluate", command(f"evaluate {out}")
    yield "analyse", command(f"analyse {out}")
    yield "replay --csv", command(f"replay {out} --csv rounds.csv")
    yield "replay --gif, one episode", command(f"replay {out} --gif film.gif --episode 1")


def trained(options, out):
    yield f"train {options.split()[0]}", command(f"train {options} --out {out}")
    yield from reading(out)
    run = ab.Run(out)
    yield "audit", seconds(audit, run.agent("architect"), run.agent("builder"), **scoring_options(run))


def talked(options, out):
    yield "talk, scripted", command(f"talk {options} --out {out}")
    yield from reading(out)
    yield "replay --html", command(f"replay {out} --html page.html")
    yield "study", command(f"study {out}")
    yield "benchmark --challenge dialogue", command(f"benchmark --challenge dialogue --methods {out}")


GAMES = {
    "Series: 2 series; 100": (trained, "namer --test-series 2", "namer"),
    "Tokens: 3 of 10; 10 of 100 on large": (
        trained,
        "ippo --game tokens --quick",
        "ippo --game tokens --quick --task large --message-length 10 --vocab-size 100",
    ),
    "Dialogue: 1 pair; 200 on stream": (talked, "--pairs 1", "--pairs 200 --task stream"),
}
rows = []
for number, (game, (measure, *sizes)) in enumerate(GAMES.items()):
    small, large = (dict(measure(options, f"out-{number}-{size}")) for size, options in enumerate(sizes))
    rows += [[game, name, f"{small[name]:.1f}", f"{large[name]:.1f}"] for name in small]
print(markdown_table(["Game: small; large", "Command", "Small, s", "Large, s"], rows))
