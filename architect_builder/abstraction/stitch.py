"""Stitch (Bowers and others, 2023) as a library learner, and programs in its format."""

import itertools
import re
from collections.abc import Iterator, Sequence

from architect_builder.abstraction.corpus import Blocks
from architect_builder.abstraction.learners import Examples, PlanningLearner
from architect_builder.game import Block, Entry
from architect_builder.progress import tracked


def stitch_program(blocks: Sequence[Block]) -> str:
    """Blocks as a nested list, with the move from each to the next: `(v (move_3_0 (h end)))`."""
    tokens = ["v" if blocks[0].vertical else "h"]
    for last, block in itertools.pairwise(blocks):
        tokens += f"move_{block.x - last.x}_{block.y - last.y}", "v" if block.vertical else "h"
    return "".join(f"({token} " for token in tokens) + "end" + ")" * len(tokens)


def _blocks(tokens: Sequence[str]) -> Blocks:
    blocks, x, y = [], 0, 0
    for token in tokens:
        if token in ("h", "v"):
            blocks.append(Block(x, y, token == "v"))
        elif token.startswith("move"):
            _, dx, dy = token.split("_")
            x, y = x + int(dx), y + int(dy)
    return tuple(blocks)


class StitchLearner(PlanningLearner):
    """Stitch's abstractions of arity 1, whose argument is the rest of the program. Each is a run of blocks.

    One that adds only a move to an earlier one is no new entry, so Stitch goes on until the library is full.
    """

    extra = "stitch"

    def plan(self, examples: Examples, count: int) -> list[Entry]:
        entries = dict[Entry, None]()
        for blocks in tracked(self._abstractions(examples), "running Stitch", count):
            if len(blocks) > 1:
                entries.setdefault(Entry(blocks))
            if len(entries) == count:
                break
        return list(entries)

    def _abstractions(self, examples: Examples) -> Iterator[Blocks]:
        import stitch_core

        programs = [stitch_program(blocks) for blocks, count in examples.sequences.items() for _ in range(count)]
        bodies: dict[str, list[str]] = {}
        while True:
            result = stitch_core.compress(
                programs, iterations=1, max_arity=1, previous_abstractions=len(bodies), no_curried_metavars=True
            )
            if not result.abstractions:
                return
            (found,), programs = result.abstractions, result.rewritten
            tokens = re.findall(r"[^\s()]+", found.body)
            bodies[found.name] = [part for token in tokens for part in bodies.get(token, [token])]
            yield _blocks(bodies[found.name])
