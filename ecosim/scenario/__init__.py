"""The validated settings: the one source of defaults, help text, docs and dashboard controls."""

from ecosim.features.food.settings import Food
from ecosim.scenario.catalogue import Setting, list_settings
from ecosim.scenario.events import Event
from ecosim.scenario.files import read_toml, shipped_scenarios
from ecosim.scenario.keys import parse_assignment, parse_list, parse_value
from ecosim.scenario.scenario import Scenario
from ecosim.scenario.species import Species
from ecosim.scenario.world import World

__all__ = [
    "Event",
    "Food",
    "Scenario",
    "Setting",
    "Species",
    "World",
    "list_settings",
    "parse_assignment",
    "parse_list",
    "parse_value",
    "read_toml",
    "shipped_scenarios",
]
