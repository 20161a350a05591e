"""What a PACE run recorded of its training, epoch by epoch."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from numpy.typing import NDArray

from architect_builder.evaluation import Episode, Life
from architect_builder.evaluation.lives import adopt
from architect_builder.game import Entry, Library
from architect_builder.runs import Run


class History(NamedTuple):
    """`step` and `loss` have shape (epochs,), and the other arrays (epochs, capacity).

    Attributes:
        step: The abstraction phases before each epoch.
        q: Each slot's Q after the epoch.
        uses: How many of the epoch's games were about the slot.
        right: How many of those the builder got exactly right.
        libraries: The library at each step.
    """

    step: NDArray[Any]
    loss: NDArray[Any]
    q: NDArray[Any]
    uses: NDArray[Any]
    right: NDArray[Any]
    libraries: list[Library]

    @classmethod
    def of(cls, run: Run) -> History:
        arrays, libraries = run.checkpoint.section("history"), [Library(capacity=run.capacity)]
        for change in run.checkpoint.state["changes"]:
            libraries.append(libraries[-1].put(change["slot"], Entry.from_json(change["entry"])))
        return cls(**arrays, libraries=libraries + libraries[-1:] * (int(arrays["step"][-1]) + 1 - len(libraries)))

    def lives(self, final: Iterable[Episode]) -> list[Life]:
        """The life of each entry, in steps. It is adopted if the `final` episodes use it."""
        lives: dict[Entry, Life] = {}
        for step, library in enumerate(self.libraries):
            for entry, uses in zip(library, self.uses[self.step == step].sum(0).tolist(), strict=False):
                lives.setdefault(entry, Life(entry, step)).use(step, uses)
        return adopt(lives.values(), final)
