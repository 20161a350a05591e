"""The count of interactions. Every environment adds to it, so that no method has to be taken at its word."""

from dataclasses import dataclass


@dataclass(slots=True)
class Meter:
    rounds: int = 0


METER = Meter()
"""The rounds that all environments of this process have played."""
