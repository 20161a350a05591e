"""Stable-Baselines3 on the game. Everything here but `methods` needs the `sb3` extra, and loads on first use."""

from typing import TYPE_CHECKING, Any

from architect_builder.errors import require_extra
from architect_builder.lazy import loader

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
_load = loader(
    __name__,
    {
        "agent": ["PolicyAgent"],
        "callbacks": ["FollowLibrary", "GrowLibrary"],
        "envs": ["make_vec_env"],
        "policies": ["MaskableSpatialPolicy", "SpatialPolicy", "SpatialQPolicy", "spatial_kwargs"],
        "series_memory": ["WithMemory"],
        "series_policy": ["SeriesPolicy"],
    },
)


def __getattr__(name: str) -> Any:
    if name in __all__:
        require_extra("sb3")
    return _load(name)
