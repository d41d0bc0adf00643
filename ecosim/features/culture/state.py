"""What the engine keeps of a species' culture."""

from typing import Any

from ecosim.engine.legend import Legend
from ecosim.engine.rules.parts import SpeciesFields
from ecosim.features.learning.state import learns
from ecosim.scenario import Scenario


class CultureFields(SpeciesFields):
    imitation: float
    only_better: bool

    @staticmethod
    def values(scenario: Scenario, name: str, legend: Legend) -> dict[str, Any]:
        species = scenario.species[name]
        rate = species.culture.rate if learns(species) else 0
        return {"imitation": rate, "only_better": species.culture.only_better}
