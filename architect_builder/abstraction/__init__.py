"""Choosing entries and writing programs with them."""

from architect_builder.abstraction.corpus import Corpus
from architect_builder.abstraction.cover_learner import CoverLearner
from architect_builder.abstraction.covers import short_programs
from architect_builder.abstraction.frontier import Frontier, FrontierPoint, frontier
from architect_builder.abstraction.growth import full_library
from architect_builder.abstraction.learners import (
    Examples,
    LibraryLearner,
    ParsingLearner,
    PlanningLearner,
    Proposal,
    RewritingLearner,
    SwappingLearner,
    find_learner,
    learner_names,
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
from architect_builder.abstraction.stitch import StitchLearner, stitch_program

__all__ = [
    "Corpus", "CoverLearner", "Examples", "Frontier", "FrontierPoint", "Instruction", "LibraryLearner",
    "ParsingLearner", "PlanningLearner", "Program", "Proposal", "RewritingLearner", "Solver", "StitchLearner",
    "SwappingLearner", "best_candidate", "blocks_of", "candidates", "find_learner", "frontier", "full_library",
    "learner_names", "primitive_program", "rewrite", "short_programs", "shortest_program", "solver_for",
    "stitch_program",
]  # fmt: skip
