"""The PettingZoo and Gymnasium environments: thin adapters over `game`."""

from architect_builder.envs.live import library_short_of

__all__ = ["library_short_of"]
