"""What the engine keeps of a species' body."""

from typing import Any

import numpy as np

from ecosim.engine.legend import Legend
from ecosim.engine.rules.constants import ACTION_COUNT, DIRECTIONS, NEVER
from ecosim.engine.rules.parts import SpeciesFields
from ecosim.scenario import Scenario, components


class BodyFields(SpeciesFields):
    moves: int  # the mask of its actions
    start_energy: float
    living_cost: float
    move_cost: float
    blocked_cost: float
    split_above: float
    birth_cost: float
    child_share: float
    dispersal: float
    max_energy: float
    max_age: int
    carcass: int  # a food's code, or EMPTY
    rescue: bool

    @staticmethod
    def values(scenario: Scenario, name: str, legend: Legend) -> dict[str, Any]:
        body = scenario.species[name].body
        return {
            **body.model_dump(exclude={"can_stay", "max_energy", "max_age", "carcass"}),
            "moves": (1 << action_count(scenario, name)) - 1,
            "max_energy": body.max_energy or np.inf,
            "max_age": body.max_age or NEVER,
            "carcass": legend.code(body.carcass or "empty"),
        }


def action_count(scenario: Scenario, name: str) -> int:
    has_fifth = scenario.species[name].body.can_stay or components.action(scenario, name)
    return ACTION_COUNT if has_fifth else DIRECTIONS
