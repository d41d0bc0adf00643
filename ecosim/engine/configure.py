"""Copies a scenario's settings into the engine's records, at the start and after each change."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ecosim.engine.legend import Legend
from ecosim.engine.rules import constants as c
from ecosim.engine.rules.heredity import MAX_MUTATIONS
from ecosim.engine.rules.state import State
from ecosim.engine.rules.tables import FLAG_BITS, PATH_BLOCKS
from ecosim.scenario import Food, Scenario, Species, components

NEVER = 2**62


def configure(s: State, scenario: Scenario, legend: Legend) -> None:
    for index, (name, food) in enumerate(scenario.food.items()):
        _assign(s.foods[index], code=legend.code(name), **_growth(food))
    for index, (name, species) in enumerate(scenario.species.items()):
        _assign(
            s.species[index],
            blank=(index + 1) << FLAG_BITS,
            **_place_in_web(name, scenario, legend),
            **_senses(species, bool(components.senses(scenario, name))),
            **_body(species, legend),
            moves=(1 << action_count(scenario, name)) - 1,
            heritable=bool(species.genes or components.animal_fields(scenario)),
            **_learning(species),
            **_inheritance(species),
        )
        _set_genes(s, index, scenario, legend)
    kinds = s.species
    s.turn_cost = 1 + int((kinds["planning_steps"] * (kinds["rule"] == c.DYNA_Q)).max(initial=0))
    mutations = MAX_MUTATIONS * bool(kinds["mutations"].any())
    s.turn_blocks = c.BATCH * (s.turn_cost + 1 + mutations) * PATH_BLOCKS
    s.blends = bool(np.any((kinds["fraction"] < 1) | (kinds["max_visits"] < c.MAX_VISITS)))


def _assign(record: Any, **fields: Any) -> None:
    for name, value in fields.items():
        record[name] = value


def _growth(food: Food) -> dict[str, Any]:
    rains = food.growth == "rain"
    return {
        **food.model_dump(include={"energy", "delay", "spread", "decay"}),
        **food.model_dump(include={"season_length", "season_strength", "season_phase"}),
        "growth": c.GROWTHS.index(food.growth),
        "rate": food.rate if rains else food.seeding,
        "pulse_every": food.pulse_every if rains else 1,
    }


def appearance(scenario: Scenario, name: str) -> str:
    """The name under which a food or a species is seen."""
    return (name in scenario.species and scenario.species[name].looks_like) or name


def predators(scenario: Scenario, name: str) -> list[str]:
    return [other for other in scenario.species if name in scenario.diet(other)]


def _place_in_web(name: str, scenario: Scenario, legend: Legend) -> dict[str, Any]:
    def mask(names: Iterable[str]) -> int:
        return sum({1 << legend.code(each) for each in names})

    diet = scenario.diet(name)
    return {
        "code": legend.code(name),
        "appearance": legend.code(appearance(scenario, name)),
        "diet": mask(diet),
        "prey": mask(item for item in diet if item in scenario.species),
        "appetite": mask(appearance(scenario, item) for item in diet),
        "threats": mask(appearance(scenario, other) for other in predators(scenario, name)),
    }


def sight(radius: int) -> int:
    """How many cells are in view."""
    return int(((c.SIGHT**2).sum(axis=1) <= radius**2).sum())


def action_count(scenario: Scenario, name: str) -> int:
    has_fifth = scenario.species[name].body.can_stay or components.action(scenario, name)
    return c.ACTION_COUNT if has_fifth else c.DIRECTIONS


def _senses(species: Species, has_more: bool) -> dict[str, Any]:
    cells = sight(species.senses.radius)
    per_word = np.clip(cells - c.WORD_CELLS * np.arange(c.KEY_WORDS), 0, c.WORD_CELLS)
    return {
        **species.senses.model_dump(include={"hunger_levels", "symmetry"}),
        "sight": cells,
        "long_keys": has_more or cells > c.WORD_CELLS,
        "sight_masks": (1 << per_word * c.CODE_BITS) - 1,
    }


def _body(species: Species, legend: Legend) -> dict[str, Any]:
    body = species.body
    return {
        **body.model_dump(exclude={"can_stay", "max_energy", "max_age", "carcass"}),
        "max_energy": body.max_energy or np.inf,
        "max_age": body.max_age or NEVER,
        "carcass": legend.code(body.carcass or "empty"),
        "catch_chance": species.hunting.success,
        "catch_share": species.hunting.share,
        "catch_energy": species.hunting.energy,
    }


def _learning(species: Species) -> dict[str, Any]:
    learning = species.learning
    has_table = species.policy == "learned"
    learns, averages = has_table and not learning.frozen, learning.step_size == "average"
    return {
        **learning.model_dump(include={"temperature", "epsilon_floor", "step_size_floor"}),
        **learning.model_dump(include={"planning_steps", "memory"}),
        "policy": c.POLICIES.index(species.policy),
        "rule": c.RULES.index(learning.rule) if learns else c.NO_RULE,
        "softmax": has_table and learning.exploration == "softmax",
        "epsilon_halves": learning.epsilon_halves_after or 0,
        "step_size_halves": 1 if averages else learning.step_size_halves_after or 0,
        "imitation": species.culture.rate if learns else 0,
        "only_better": species.culture.only_better,
    }


def _inheritance(species: Species) -> dict[str, Any]:
    inheritance, cap = species.inheritance, species.inheritance.max_visits
    return {
        **inheritance.model_dump(exclude={"mode", "max_visits"}),
        "inheritance": c.INHERITANCES.index(inheritance.mode),
        "max_visits": c.MAX_VISITS if cap is None else cap,
        "blocked_as_step": _blocked_as_step(species),
    }


def _blocked_as_step(species: Species) -> bool:
    return species.rewards.blocked is None and "reward_blocked" not in species.genes


def _set_genes(s: State, index: int, scenario: Scenario, legend: Legend) -> None:
    """Fill the species' own row, and in each animal's row whatever is not heritable."""
    name = legend.species[index]
    species, kind = scenario.species[name], s.species[index]
    rows = np.empty(0, int)
    if kind["heritable"]:
        slots = s.roster[: s.slots_used]
        rows = s.animals["gene_row"][slots[s.animals["species"][slots] == index]]
    added = {gene: value for gene, (value, _) in components.possible_genes(scenario).items()}
    for gene, value in (scenario.gene_values(name) | added).items():
        s.genes[index, legend.gene_column(gene)] = value
        if gene not in species.genes:
            s.genes[rows, legend.gene_column(gene)] = value
    if _blocked_as_step(species):
        s.genes[rows, c.REWARD + c.BLOCKED] = s.genes[rows, c.REWARD + c.NOTHING]
    traits = s.traits[kind["first_trait"] : kind["end_trait"]]
    for trait, (gene, spec) in zip(traits, species.genes.items(), strict=False):  # genes come first
        low, high = spec.bounds(gene)
        _assign(trait, gene=legend.gene_column(gene), low=low, high=high)
        _assign(trait, founder_sd=spec.founder_sd, mutation_sd=spec.mutation_sd)
