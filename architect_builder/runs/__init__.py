"""Run directories, and the registry of methods that fill them."""

from architect_builder.runs.checkpoint import Checkpoint
from architect_builder.runs.compute import check_device, one_thread, own_randomness
from architect_builder.runs.method import Method, Setup, find_method, method_names, name_of
from architect_builder.runs.run import Run
from architect_builder.runs.training import Training, TrainingError

__all__ = [
    "Checkpoint",
    "Method",
    "Run",
    "Setup",
    "Training",
    "TrainingError",
    "check_device",
    "find_method",
    "method_names",
    "name_of",
    "one_thread",
    "own_randomness",
]
