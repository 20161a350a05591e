"""Training runs, sweeps of them, and the figures made from those."""

from architect_builder.experiments.reports import QUICK, Report
from architect_builder.experiments.statistics import Estimate, iqm, mean
from architect_builder.experiments.sweep import Sweep
from architect_builder.experiments.tables import markdown_table
from architect_builder.experiments.training import train

__all__ = ["QUICK", "Estimate", "Report", "Sweep", "iqm", "markdown_table", "mean", "train"]
