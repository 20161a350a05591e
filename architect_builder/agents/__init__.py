"""The agent interface and the scripted partners."""

from architect_builder.agents.interface import Agent, Exchange, agreed_options, check_board, intended_slot, seat_agent
from architect_builder.agents.scripted import ScriptedArchitect, ScriptedBuilder, SeatedAgent

__all__ = [
    "Agent",
    "Exchange",
    "ScriptedArchitect",
    "ScriptedBuilder",
    "SeatedAgent",
    "agreed_options",
    "check_board",
    "intended_slot",
    "seat_agent",
]
