"""PACE (Thomas, Silvi, Dubhashi and Johansson, arXiv 2409.20120) and pace-plus. The networks need the `pace` extra.

Each part has its own module: `bandit`, `tables`, `learner`, `networks`, `architect`, `builder` and `trainer`.
"""

from architect_builder.pace.dictionary import Dictionary
from architect_builder.pace.methods import Pace, PaceGreedy, PacePlus, PacePrimitives

__all__ = ["Dictionary", "Pace", "PaceGreedy", "PacePlus", "PacePrimitives"]
