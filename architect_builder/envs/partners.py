"""The `partner` option of the Gymnasium environments."""

from collections.abc import Sequence
from typing import Any, ClassVar
from weakref import WeakValueDictionary

from architect_builder.agents import Agent, copy_of
from architect_builder.errors import InputError, check_choice, plain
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
    if not isinstance(partner := plain(partner), list | tuple):
        return [_load(partner, seat)]
    if not partner:
        raise InputError("a list of partners needs at least one")
    return [_load(one, seat) for one in partner]


def _load(partner: Any, seat: Role) -> Agent:
    if isinstance(partner, Agent) and not isinstance(partner, type):
        return partner
    from architect_builder.runs import Run

    if not isinstance(partner, str | Run):
        raise InputError(
            f"a partner is an agent (an object with reset and act), a run directory, or a list of them; not {partner!r}"
        )
    return (Run(partner) if isinstance(partner, str) else partner).agent(seat)


class PartnerSeat:
    """The seat opposite the user in a single environment.

    It seats the very agents that it was given, unless another environment is in mid-episode with them, as under a
    vectoriser. Then it seats deep copies.

    Attributes:
        agent: The agent of the latest episode.
        busy: Whether that episode is in progress.
    """

    _holders: ClassVar[WeakValueDictionary[int, PartnerSeat]] = WeakValueDictionary()  # by the id of each agent

    def __init__(self, given: Sequence[Agent]) -> None:
        self._given = given
        self._copies: list[Agent] = []
        self.agent: Agent | None = None
        self.busy = False

    def pick(self, number: int, seeded: bool) -> Agent:
        """The agent for the next episode. A reset that starts over, seeded or in mid-episode, takes new copies."""
        if seeded or self.busy:
            self._copies = []
        if not self._copies:
            holders = (self._holders.get(id(agent), self) for agent in self._given)
            if any(holder is not self and holder.busy and not holder._copies for holder in holders):
                self._copies = [copy_of(agent) for agent in self._given]
            else:
                self._holders.update(dict.fromkeys(map(id, self._given), self))
        return (self._copies or self._given)[number]

    @classmethod
    def free(cls, agent: Agent) -> None:
        """Let `agent` play elsewhere. An environment that is in mid-episode with it finishes with a copy."""
        if (holder := cls._holders.get(id(agent))) and holder.busy and holder.agent is agent:
            holder.agent = copy_of(agent)
