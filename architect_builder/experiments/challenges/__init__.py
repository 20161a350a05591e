"""The challenges: fixed games and budgets, each with one table that the evaluator checks."""

import os
from collections.abc import Sequence
from pathlib import Path

from architect_builder.errors import InputError, check_choice, check_int
from architect_builder.experiments.challenges import dialogues, trained
from architect_builder.experiments.challenges.definitions import CHALLENGES, Entrant
from architect_builder.experiments.challenges.leaderboard import Leaderboard, Row, publish
from architect_builder.experiments.sweep import Sweep
from architect_builder.files import PathLike
from architect_builder.game import DIALOGUE
from architect_builder.runs import Method, TrainingError

__all__ = ["CHALLENGES", "Leaderboard", "Row", "benchmark", "run_challenge"]
Entry = str | Method | PathLike


def benchmark(
    challenge: str,
    methods: Entry | Sequence[Entry] = (),
    *,
    seeds: int | None = None,
    quick: bool = False,
    out: PathLike = "results",
    workers: int | None = None,
) -> Leaderboard:
    """Run a challenge, as `architect-builder benchmark --challenge` does. Call it again to go on where it stopped.

    Runs are made in new processes. So a script calls this under `if __name__ == "__main__":`, and a method object's
    class must be at the top level of a file.

    Args:
        challenge: "paper", "structures", "series", "tokens" or "dialogue".
        methods: Those to put beside the floor and the reference: names with any options after a colon, or objects.
            By default, the others of ours. For "dialogue", directories of `talk` or transcripts.
        seeds: For each method. By default 5.
        quick: Use each method's quick settings, which only check that it runs.
        out: Where the runs and the table go.
        workers: Local processes. By default, one for each core.
    """
    entries = [methods] if isinstance(methods, str | Method | os.PathLike) else methods
    board = run_challenge(sweep := Sweep(Path(out), quick, workers), challenge, entries, seeds)
    if sweep.failures:
        directory, error = next(iter(sweep.failures.items()))
        raise TrainingError(f"{directory} failed: {error}. The table, with that row unranked, is {board.path}.md")
    return board


def run_challenge(sweep: Sweep, name: str, methods: Sequence[Entry], seeds: int | None) -> Leaderboard:
    check_choice("challenge", name, CHALLENGES)
    challenge = CHALLENGES[name]
    if challenge.game == DIALOGUE:
        if seeds is not None or sweep.quick or sweep.workers or sweep.ray:
            raise InputError("the dialogue challenge trains nothing, so it takes no seeds, quick settings or workers")
        return publish(challenge, dialogues.rows_of(challenge, methods), sweep.out, False)
    if strange := [method for method in methods if not isinstance(method, str | Method)]:
        raise InputError(f"a method is a name or an instance of architect_builder.Method, not {strange[0]!r:.80}")
    entrants = [one for one in challenge.entrants if one.role or not methods]
    known = [one.variant for one in entrants]
    entrants += [Entrant(one) for place, one in enumerate(methods) if one not in (*known, *methods[:place])]
    if seeds is not None or sweep.quick:
        count = 2 if seeds is None else check_int("seeds", seeds, 1)
        entrants = [one._replace(seeds=count) if one.seeds > 1 else one for one in entrants]
    return publish(challenge, trained.rows_of(sweep, challenge, entrants), sweep.out, sweep.quick)
