"""The agent interface and the scripted partners."""

from architect_builder.agents.abilities import (
    Exchange,
    Explores,
    HasIntent,
    HasLibrary,
    HasOptions,
    HasWords,
    Learns,
    Sits,
    library_of,
)
from architect_builder.agents.interface import Agent, check_board, copy_of, intended_slot, seat_agent
from architect_builder.agents.origin import Origin, agreed_options, origin_of
from architect_builder.agents.scripted import ScriptedArchitect, ScriptedBuilder, SeatedAgent

__all__ = [
    "Agent", "Exchange", "Explores", "HasIntent", "HasLibrary", "HasOptions", "HasWords", "Learns", "Origin",
    "ScriptedArchitect", "ScriptedBuilder", "SeatedAgent", "Sits", "agreed_options", "check_board", "copy_of",
    "intended_slot", "library_of", "origin_of", "seat_agent",
]  # fmt: skip
