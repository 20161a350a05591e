"""The agent interface and the scripted partners."""

from architect_builder.agents.interface import Agent, Exchange, check_board, copy_of, intended_slot, seat_agent
from architect_builder.agents.origin import Origin, agreed_options, origin_of
from architect_builder.agents.scripted import ScriptedArchitect, ScriptedBuilder, SeatedAgent

__all__ = [
    "Agent",
    "Exchange",
    "Origin",
    "ScriptedArchitect",
    "ScriptedBuilder",
    "SeatedAgent",
    "agreed_options",
    "check_board",
    "copy_of",
    "intended_slot",
    "origin_of",
    "seat_agent",
]
