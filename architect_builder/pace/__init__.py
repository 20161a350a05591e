"""PACE (Thomas, Silvi, Dubhashi and Johansson, arXiv 2409.20120) and pace-plus. The networks need the `pace` extra.

Each part has its own module: `bandit`, `tables`, `learner`, `networks`, `agents` and `trainer`.
"""

from architect_builder.pace.methods import Pace, PaceGreedy, PacePlus, PacePrimitives

__all__ = ["Pace", "PaceGreedy", "PacePlus", "PacePrimitives"]
