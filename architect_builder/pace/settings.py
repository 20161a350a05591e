"""Every setting of PACE. The defaults are the paper's, or ours where it gives none."""

from dataclasses import dataclass
from typing import Literal

from architect_builder.abstraction.learners import TRIES
from architect_builder.errors import InputError, check_int, check_number


@dataclass(frozen=True, kw_only=True)
class Settings:
    steps: int | None = None
    """Abstraction phases. By default, as many as the library has use for."""
    abstraction: bool = True
    """Whether abstraction phases introduce entries. Without it, training lasts as many phases as if they did."""
    epochs: int = 40
    """Epochs in each communication phase."""
    final_epochs: int = 0
    """Further epochs after the last phase."""
    scenes_per_epoch: int | None = None
    """Training scenes drawn for each epoch. By default, all of them."""
    most_scenes: int = 2000
    """A training split with more scenes than this is sampled once."""
    given: Literal["programs", "pictures"] = "programs"
    """What the architect gets of each scene: its blocks in order, shape by shape, or only its cells."""
    learner: str | None = None
    """The library learner: paper, contiguous, cover, stitch, or your own. By default, the method's."""
    programs: str | None = None
    """A run whose architect writes the first programs. By default each scene's own program is given."""

    selector: Literal["bandit", "shortest"] = "bandit"
    """Choose programs with the bandit, or always take the shortest."""
    alpha: float = 0.5
    """The bandit's learning rate."""
    gamma: float = 0.99
    """The discount on each instruction, which favours shorter programs."""
    epsilon: float = 0.1
    """Chance of a random program."""
    q_init: float = 0.0
    """The value of a new entry."""
    optimism: float = 0.0
    """An entry tried n times is valued at its Q plus optimism / sqrt(n), up to 1."""
    keep: int = 3
    """Programs kept for each scene before an entry is introduced."""

    hidden: int = 200
    """Units in each hidden layer."""
    learning_rate: float = 9e-4
    """Adam's learning rate."""
    batch_size: int = 128
    """Signalling games in each update."""
    temperature: float = 1.0
    """The Gumbel-softmax temperature."""
    signalling: float = 0.1
    """The weight of the positive-signalling term."""
    device: Literal["cpu", "cuda"] = "cpu"
    """Where the networks run."""

    relative: bool = False
    """The builder predicts the cells to add, relative to the pointer. Without a pointer this has no effect."""
    fresh_words: bool = False
    """A new entry takes a word that is not in use."""
    reparse: bool = False
    """Programs are parsed afresh from single blocks, not rewritten from earlier programs."""
    replace: bool = False
    """A full library swaps entries for better ones, one in each abstraction phase."""
    search: int = TRIES
    """Tries in the search for a better library to swap towards."""
    rehearsals: int = 0
    """Batches of remembered exchanges that the builder replays after each epoch."""
    memory: int = 32
    """Exchanges that the builder remembers for each word."""
    lesson: int = 100
    """Batches that the builder replays after each episode, when it learns in live play."""

    @property
    def covers(self) -> bool:
        """Whether programs are any covers of the cells. A named learner's entries need not be runs of blocks."""
        return self.reparse and (self.learner is not None or self.given == "pictures")

    def check(self) -> None:
        counts = {
            "epochs": 1,
            "final_epochs": 0,
            "most_scenes": 1,
            "keep": 1,
            "batch_size": 1,
            "rehearsals": 0,
            "lesson": 0,
            "search": 0,
        }
        counts |= {
            name: low for name, low in (("steps", 0), ("scenes_per_epoch", 1)) if getattr(self, name) is not None
        }
        for name, low in counts.items():
            check_int(name, getattr(self, name), low)
        for name in ("hidden", "memory"):
            check_int(name, getattr(self, name), 1, 8192)
        for name in ("alpha", "gamma", "epsilon", "q_init"):
            check_number(name, getattr(self, name), 0, 1)
        for name, least in (("optimism", 0), ("signalling", 0), ("learning_rate", 0), ("temperature", 1e-6)):
            check_number(name, getattr(self, name), least, 1e30)
        if not isinstance(self.learner, str | None):
            raise InputError(f"learner must be a name or 'module:Class', not {self.learner!r:.80}")
        if not isinstance(self.programs, str | None):
            raise InputError(f"programs must be the path of a run as a string, not {self.programs!r}")
