"""The environments that exist in this process, so that a policy can learn whose observation it has been handed."""

from collections.abc import Sequence
from typing import Any, Protocol
from weakref import WeakSet

import numpy as np

from architect_builder.game import GameState, Layout, Library


class Env(Protocol):
    layout: Layout

    @property
    def library(self) -> Library: ...
    def openings(self) -> list[GameState]: ...


LIVE: WeakSet[Env] = WeakSet()


def library_short_of(library: Library, observations: Sequence[Any]) -> Library | None:
    """The library behind one of `observations`, if it lacks entries of `library`.

    An observation does not show its library. So it is traced, if it is the first of an episode, to the environments
    that now show it; unless all of those fall short, nothing is certain and the answer is None.
    """
    suspects, others = list[Env](), list[Env]()  # the others have it from their next reset on, at the latest
    for env in list(LIVE):
        (others if env.library.extends(library) else suspects).append(env)
    for observation in observations if suspects else ():
        behind = _behind(observation, suspects)
        if behind and not any(found.extends(library) for found in behind) and not _behind(observation, others):
            return behind[0]
    return None


def _behind(observation: Any, envs: Sequence[Env]) -> list[Library]:
    views = ((env, state.view(state.turn)) for env in envs for state in env.openings() if state.turn)
    return [view.moves.library for env, view in views if np.array_equal(env.layout.encode(view), observation)]
