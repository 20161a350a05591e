"""Stable-Baselines3 on the game. Everything here but `methods` needs the `sb3` extra, and loads on first use."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from architect_builder.errors import require_extra

if TYPE_CHECKING:
    from architect_builder_baselines.sb3.agent import PolicyAgent
    from architect_builder_baselines.sb3.callbacks import FollowLibrary, GrowLibrary
    from architect_builder_baselines.sb3.envs import make_vec_env
    from architect_builder_baselines.sb3.policies import (
        MaskableSpatialPolicy,
        SpatialPolicy,
        SpatialQPolicy,
        spatial_kwargs,
    )
    from architect_builder_baselines.sb3.series_memory import WithMemory
    from architect_builder_baselines.sb3.series_policy import SeriesPolicy

__all__ = [
    "FollowLibrary", "GrowLibrary", "MaskableSpatialPolicy", "PolicyAgent", "SeriesPolicy", "SpatialPolicy",
    "SpatialQPolicy", "WithMemory", "make_vec_env", "spatial_kwargs",
]  # fmt: skip
_HOMES = {
    "PolicyAgent": "agent",
    "FollowLibrary": "callbacks",
    "GrowLibrary": "callbacks",
    "make_vec_env": "envs",
    "SeriesPolicy": "series_policy",
    "WithMemory": "series_memory",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require_extra("sb3")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES.get(name, 'policies')}"), name)
