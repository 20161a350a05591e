"""Choosing entries and writing programs with them."""

from architect_builder.abstraction.corpus import Corpus
from architect_builder.abstraction.frontier import Frontier, FrontierPoint, frontier
from architect_builder.abstraction.growth import full_library
from architect_builder.abstraction.learners import (
    Examples,
    LibraryLearner,
    ParsingLearner,
    Proposal,
    RewritingLearner,
    SwappingLearner,
)
from architect_builder.abstraction.programs import (
    Instruction,
    Program,
    best_candidate,
    blocks_of,
    candidates,
    primitive_program,
    rewrite,
)
from architect_builder.abstraction.shortest import Solver, shortest_program, solver_for

__all__ = [
    "Corpus", "Examples", "Frontier", "FrontierPoint", "Instruction", "LibraryLearner", "ParsingLearner", "Program",
    "Proposal", "RewritingLearner", "Solver", "SwappingLearner", "best_candidate", "blocks_of", "candidates",
    "frontier", "full_library", "primitive_program", "rewrite", "shortest_program", "solver_for",
]  # fmt: skip
