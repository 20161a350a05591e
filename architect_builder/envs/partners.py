"""The `partner` option of the Gymnasium environments."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from architect_builder.agents import Agent
from architect_builder.errors import InputError, check_choice
from architect_builder.files import PathLike
from architect_builder.game import ARCHITECT, BUILDER, ROLES, Role

Partner = Agent | PathLike | Sequence[Agent | PathLike] | None


def other(role: Role) -> Role:
    check_choice("role", role, ROLES)
    return BUILDER if role == ARCHITECT else ARCHITECT


def load_partners(partner: Partner, seat: Role) -> list[Agent]:
    """The agents to draw from. None gives an empty list, which stands for the default scripted partner."""
    if partner is None:
        return []
    if not isinstance(partner, list | tuple):
        return [_load(partner, seat)]
    if not partner:
        raise InputError("a list of partners needs at least one")
    return [_load(one, seat) for one in partner]


def _load(partner: Any, seat: Role) -> Agent:
    if isinstance(partner, str | os.PathLike):
        from architect_builder.runs import Run

        return Run(partner).agent(seat)
    if isinstance(partner, type) or not isinstance(partner, Agent):
        raise InputError(
            f"a partner is an agent (an object with reset and act), a run directory, or a list of them; not {partner!r}"
        )
    return partner
