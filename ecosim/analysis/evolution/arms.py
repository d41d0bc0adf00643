"""The arms of a comparison, and the contrasts between them.

The first four are a 2 x 2 factorial. Every one of them mutates its tables alike and inherits the
innate table, so that they differ only in whether selection acts and whether animals learn.
"""

from typing import Any

from ecosim.analysis.evolution.sources import species_name
from ecosim.errors import InputError
from ecosim.scenario import Scenario

NEITHER, SELECTION_ONLY, LEARNING_ONLY = "neither", "selection only", "learning only"
BOTH_INNATE, BOTH_LEARNED, PASSED_ON = "both innate", "both learned", "learning passed on"
RANDOM, FORAGER = "random walker", "forager"

# Whether selection acts, whether they learn, and what a child inherits.
_FACTORS = {
    NEITHER: (False, False, "innate"),
    SELECTION_ONLY: (True, False, "innate"),
    LEARNING_ONLY: (False, True, "innate"),
    BOTH_INNATE: (True, True, "innate"),
    PASSED_ON: (False, True, "learned"),
    BOTH_LEARNED: (True, True, "learned"),
}
_YARDSTICKS = {RANDOM: "random", FORAGER: "forager"}
ARMS = (*_FACTORS, *_YARDSTICKS)

SELECTION, LEARNING, INTERACTION = "selection", "learning", "interaction"
TOGETHER, LEAD = "both together", "learning minus selection"
INHERITING, LATE_SELECTION = "passing learning on", "selection, learning passed on"
CONTRASTS: dict[str, dict[str, float]] = {
    SELECTION: {SELECTION_ONLY: 0.5, BOTH_INNATE: 0.5, NEITHER: -0.5, LEARNING_ONLY: -0.5},
    LEARNING: {LEARNING_ONLY: 0.5, BOTH_INNATE: 0.5, NEITHER: -0.5, SELECTION_ONLY: -0.5},
    INTERACTION: {BOTH_INNATE: 1, NEITHER: 1, SELECTION_ONLY: -1, LEARNING_ONLY: -1},
    TOGETHER: {BOTH_INNATE: 1, NEITHER: -1},
    LEAD: {LEARNING_ONLY: 1, SELECTION_ONLY: -1},
    INHERITING: {BOTH_LEARNED: 1, BOTH_INNATE: -1},
    LATE_SELECTION: {BOTH_LEARNED: 1, PASSED_ON: -1},
    **{f"{BOTH_LEARNED} minus {arm}": {BOTH_LEARNED: 1, arm: -1} for arm in _YARDSTICKS},
}

# Enough for selection to work on in some tens of animals. Much more outruns it, and a much larger
# change to a value is slow for learning to undo.
MUTATIONS, MUTATION_SD = 0.3, 0.01
_SWITCHES = ("inheritance.neutral", "culture.rate")


def learning_species(scenario: Scenario, species: str | None) -> str:
    """The species named, or else the first that learns."""
    thaws = any(event.action == "thaw" for event in scenario.events)
    learners = [
        name
        for name, kind in scenario.species.items()
        if kind.policy == "learned"
        and (kind.learning.rule != "none" or kind.culture.rate)
        and (thaws or not kind.learning.frozen)
    ]
    if not learners:
        raise InputError(f"no species in {scenario.name} learns, so there is nothing to compare")
    name = learners[0] if species is None else species_name(scenario, species)
    if name not in learners:
        raise InputError(f"{name} does not learn. Choose from: {', '.join(learners)}.")
    return name


def comparison_arms(
    scenario: Scenario, species: str | None = None, mutations: float | None = None
) -> dict[str, dict[str, Any]]:
    """The overrides that make each arm. Other species are left as they are.

    `mutations` is the mean number at a birth. Unset, it is the scenario's if that has any.
    """
    name = learning_species(scenario, species)
    _refuse_switches(scenario, name)
    inheritance = scenario.species[name].inheritance
    mutation = {"inheritance.mutations": inheritance.mutations or MUTATIONS}
    mutation |= {} if mutations is None else {"inheritance.mutations": mutations}
    if not inheritance.mutations and inheritance.mutation_sd == type(inheritance)().mutation_sd:
        mutation["inheritance.mutation_sd"] = MUTATION_SD
    arms: dict[str, dict[str, Any]] = {}
    for arm, (selects, learns, mode) in _FACTORS.items():
        arms[arm] = {**mutation, "inheritance.neutral": not selects, "inheritance.mode": mode}
        arms[arm] |= {} if learns else {"learning.rule": "none", "culture.rate": 0.0}
    for arm, policy in _YARDSTICKS.items():
        arms[arm] = {"policy": policy, "inheritance.neutral": False}
    return {
        arm: {f"species.{name}.{key}": value for key, value in changes.items()}
        for arm, changes in arms.items()
    }


def _refuse_switches(scenario: Scenario, name: str) -> None:
    switches = [f"species.{name}.{key}".lower() for key in _SWITCHES]
    for event in scenario.events:
        if str(event.key).lower() in switches:
            raise InputError(f"an event sets {event.key}, which the arms must control; remove it")
