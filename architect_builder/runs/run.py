"""Reading a run directory."""

import json
import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from architect_builder.agents import Agent, Origin
from architect_builder.errors import InputError, check_choice, check_format, check_name, reading, require_extra
from architect_builder.files import PathLike, read_json
from architect_builder.game import ROLES, TOKENS, Library, Role, Task
from architect_builder.game.catalog import task_from_json
from architect_builder.runs.checkpoint import Checkpoint
from architect_builder.runs.method import Method, Setup, find_method

FORMAT = 1
# Format 3 has no code and is not permuted; 2 has no options of the token game; 1 has no game, so it is the paper's.
CONFIG_FORMAT = 4
CONFIG, TASK, METRICS, WEIGHTS = "config.json", "task.json", "metrics.jsonl", "weights.safetensors"
LIBRARY, SUMMARY, TRANSCRIPT, FIRST_TRANSCRIPT = "library.json", "summary.json", "test.jsonl", "test-first.jsonl"
NESTED = "versions", "resumed_with"  # what a summary says of its making, besides its `code`
TALK, TALK_TRANSCRIPT = "talk.json", "transcript.jsonl"  # in a directory of `talk`, which is no run
SERVE, TRANSCRIPTS = "serve.json", "transcripts"  # in one of `serve`


def transcripts_in(path: Path) -> list[Path]:
    """`path` itself; or the transcript of a run's test episodes; or those of a directory of `talk` or `serve`."""
    if not path.is_dir():
        return [path]
    if (path / SERVE).exists():
        return sorted((path / TRANSCRIPTS).glob("*.jsonl"))
    return [path / (TALK_TRANSCRIPT if (path / TALK).exists() else TRANSCRIPT)]


def _versioned(data: Any, newest: int = FORMAT) -> dict[str, Any]:
    check_format(data, newest)
    return dict(data)


def scored_on(task: Task) -> str:
    """The scenes that a run's scores are of."""
    return "test" if task.holds_out else "training"


def _settled(rows: list[dict[str, Any]]) -> dict[str, Any] | None:
    """The first report from which on the length stays within 1% of the last, and the accuracy within 0.01."""
    found = None
    for row in reversed(rows):
        length, accuracy = (abs(row[name] - rows[-1][name]) for name in ("instructions", "scene_accuracy"))
        if length > 0.01 * rows[-1]["instructions"] or accuracy > 0.01:
            break
        found = row
    return found


class Run:
    """A run directory, opened for reading. Nothing in it is ever executed or unpickled.

    Args:
        path: The directory.
        method: The class of its method, if that is neither installed nor at the top level of an imported module.

    Attributes:
        path: The directory.
        method_name: The method's registered name, or `module:Class`.
        setup: The game that it trained on.
        task: The task as stored in the run, so the shape file need not exist any more.
    """

    def __init__(self, path: PathLike, method: type[Method] | None = None) -> None:
        self.path, self._class = Path(path).absolute(), method
        if not (self.path / CONFIG).is_file():
            raise InputError(f"{path} is not a run directory: it has no {CONFIG}")
        self.config = read_json(self.path / CONFIG, partial(_versioned, newest=CONFIG_FORMAT))
        self.task = read_json(self.path / TASK, task_from_json)
        with reading(self.path / CONFIG):
            self.method_name: str = self.config["method"]
            check_name("the method's name", self.method_name)
            self.setup = Setup(**self.config["setup"])
            expected = self.config["task_hash"]
        if self.task.hash != expected:
            raise InputError(f"{self.path / TASK}: damaged: it does not match the task_hash in {CONFIG}")
        self.capacity = self.setup.capacity or (self.task.library if self.setup.game == TOKENS else self.task).capacity

    @cached_property
    def method(self) -> Method:
        """The method, with the options that the run was trained with."""
        with reading(self.path / CONFIG):
            return (self._class or find_method(self.method_name)).from_options(self.config["options"])

    @property
    def finished(self) -> bool:
        return (self.path / SUMMARY).exists()

    @cached_property
    def checkpoint(self) -> Checkpoint:
        """What the method saved last."""
        if not (self.path / WEIGHTS).exists():
            raise InputError(f"{self.path / WEIGHTS} is missing; if training was cut short, go on with --resume")
        return Checkpoint.read(self.path / WEIGHTS)

    @property
    def library(self) -> Library:
        if self.finished and Library.load(self.path / LIBRARY) != self.checkpoint.library:
            raise InputError(f"{self.path / LIBRARY}: it is not the library that {WEIGHTS} was trained with")
        return self.checkpoint.library

    @property
    def summary(self) -> dict[str, Any]:
        return read_json(self.path / SUMMARY, _versioned)

    @property
    def supervision(self) -> str:
        """What it was given to learn from."""
        return self.method.supervision_of(self)

    def summarise(self, scores: dict[str, Any]) -> dict[str, Any]:
        """An evaluation's `scores`, with what the training cost."""
        totals = {key: value for key, value in self.checkpoint.totals.items() if key != "reports"}
        settled = _settled(self.metrics) or totals
        costs = {"interactions_to_converge": settled["interactions"], "samples_to_converge": settled["samples_trained"]}
        marks = {
            "quick": self.config.get("quick"),
            "resumed_at": not self.method.resumes_exactly and self.config.get("resumed_at"),
        }
        about = {"format": FORMAT, "method": self.method_name, "seed": self.setup.seed}
        marks |= {name: self.config.get(name) for name in ("code", *NESTED)}
        return {**about, **scores, **totals, **costs, **{name: mark for name, mark in marks.items() if mark}}

    @property
    def metrics(self) -> list[dict[str, Any]]:
        """One row for each report, up to the last checkpoint."""
        count = self.checkpoint.totals["reports"]
        if not count:
            return []
        with reading(self.path / METRICS):
            lines = (self.path / METRICS).read_text("utf-8").splitlines()[:count]
            if len(lines) < count:
                raise InputError(f"truncated: it has {len(lines)} of {count} rows")
            return [_versioned(json.loads(line)) for line in lines]

    @property
    def origin(self) -> Origin:
        """The game that its agents play unless they are told otherwise."""
        game = self.setup.game_options
        if self.setup.permuted:  # so that a seed repeats, and code that knew its permutation would get another
            game["permutation"] = zlib.crc32(f"{self.config['code']} {self.setup.seed}".encode())
        return Origin(self.task, self.setup.pointer, sizes=self.setup.sizes, game=game)

    def env_options(self, **changes: Any) -> dict[str, Any]:
        """The environment options of the run's training game, with `changes`."""
        return self.origin.options({"capacity": self.capacity, "noise": self.setup.noise, **changes})

    def agent(self, role: Role) -> Agent:
        """The trained agent for a seat or, if the method trained only the other, the partner that it had."""
        return self._agents(role, lambda: [self.method.load(self, role)])[0]

    def members(self, role: Role) -> list[Agent]:
        """All the agents for a seat, of which `agent` is the first. Only a population has several."""
        return self._agents(role, lambda: self.method.members(self, role))

    def _agents(self, role: Role, load: Callable[[], list[Agent]]) -> list[Agent]:
        check_choice("role", role, ROLES)
        origin = replace(self.origin, library=self.library)
        if role not in self.method.roles:
            return [origin.mark(self.method.partner(self, role, origin.library))]
        if self.method.extra:
            require_extra(self.method.extra)
        return [origin.mark(agent) for agent in load()]
