"""Makes the arrays for a scenario: a world with nothing in it yet."""

from collections import Counter

import numpy as np

from ecosim.engine import memory, terrain
from ecosim.engine.components.layout import Layout
from ecosim.engine.encoder import StateEncoder
from ecosim.engine.probes import Probe, probe_sets
from ecosim.engine.rules import constants as c
from ecosim.engine.rules import state as layout
from ecosim.engine.rules.space import PAD
from ecosim.engine.rules.state import State
from ecosim.errors import InputError, OutOfMemoryError
from ecosim.scenario import Food, Scenario, components
from ecosim.scenario.world import APPROACH

_TRAIL = 512
# Bytes for each cell: the grid with scratch for laying it out, and what some foods add.
_CELL_BYTES, _SITE_BYTES, _REGROW_BYTES, _ITEM_BYTES, _PATCH_BYTES = 24, 4, 16, 8, 40
_FOUNDER_BYTES = 1024  # its record, its genes and its first few states


def check_size(scenario: Scenario) -> None:
    """Refuse a world that this machine cannot hold."""
    world, foods = scenario.world, scenario.food.values()
    per_cell = _CELL_BYTES + _PATCH_BYTES * any(food.patches for food in foods)
    for food in foods:
        per_cell += _SITE_BYTES * (not terrain.grows_anywhere(scenario, food))
        per_cell += _REGROW_BYTES * (food.growth == "regrow") + _ITEM_BYTES * _is_listed(food)
    per_cell += 8 * sum(len(x.fields_of("cell")) for x in scenario.declared.values())
    founders = sum(species.founders for species in scenario.species.values())
    per_founder = _FOUNDER_BYTES + 2 * _memory_length(scenario) * layout.TRANSITION.itemsize
    size = per_cell * world.padded_cells + founders * per_founder
    try:
        memory.claim(size, f"a {world.width} x {world.height} world with {founders:,} founders")
    except OutOfMemoryError as error:
        raise InputError(f"the world is too large: {error}") from None


def _is_listed(food: Food) -> bool:
    return food.growth == "spread" or food.decay > 0


def _memory_length(scenario: Scenario) -> int:
    learners = (species.learning for species in scenario.species.values())
    return max((learning.memory for learning in learners if learning.rule == "dyna_q"), default=0)


def tracked_probes(scenario: Scenario, name: str) -> dict[str, list[Probe]]:
    sets = probe_sets(scenario, name)
    return {trait: probes for trait, probes in sets.items() if trait in scenario.record.traits}


def trait_names(scenario: Scenario) -> list[tuple[str, str]]:
    """The species and name of each element of State.traits."""
    approach = [APPROACH] * (APPROACH in scenario.record.traits)
    return [
        (name, trait)
        for name, species in scenario.species.items()
        for trait in [*species.genes, *tracked_probes(scenario, name)]
        + (approach if scenario.diet(name) else [])
        + [k for k, field in components.animal_fields(scenario, name).items() if field.trait]
    ]


def new_state(scenario: Scenario, seed: int, added: Layout) -> State:
    check_size(scenario)
    s = State()
    s.streams = streams(scenario, seed)
    _add_space(s, scenario)
    _add_animals(s, scenario, c.GENE_COUNT + len(added.legend.extra))
    _add_records(s, scenario, added)
    added.allocate(s)
    return s


def stream_names(scenario: Scenario) -> list[str]:
    """A stream is seeded by its name, so a name must never change."""
    foods = [f"{name} growth" for name in scenario.food]
    return [*c.STREAMS, *foods, *(f"component {name}" for name in scenario.components)]


def streams(scenario: Scenario, seed: int) -> np.ndarray:
    """The first state of each random stream."""
    seeds = (terrain.seed_sequence(seed, name) for name in stream_names(scenario))
    return np.concatenate([each.generate_state(1, np.uint64) for each in seeds])


def _add_space(s: State, scenario: Scenario) -> None:
    world = scenario.world
    s.width, s.height, s.stride = world.width, world.height, world.width + 2 * PAD
    s.torus, s.shared_cells = world.torus, world.shared_cells
    s.first_animal = c.FIRST_FOOD + len(scenario.food)
    count = s.stride * (s.height + 2 * PAD)
    s.cells = np.full(count, c.EMPTY if s.torus else terrain.WALL_CELL, np.uint8)
    terrain.inside(s, s.cells)[:] = c.EMPTY
    s.occupant, s.barren = np.zeros(count, np.int32), np.zeros(count, np.uint16)
    s.foods = np.zeros(len(scenario.food), layout.FOOD)
    s.foods["listed"] = listed = [_is_listed(food) for food in scenario.food.values()]
    s.foods["first_item"] = (np.cumsum(listed) - listed) * count if listed else 0
    s.items = np.zeros(sum(listed) * count, np.int32)
    s.item_at = np.zeros(any(listed) * count, np.int32)


def _add_animals(s: State, scenario: Scenario, genes: int) -> None:
    kinds = len(scenario.species)
    s.species, s.genes = np.zeros(kinds, layout.SPECIES), np.zeros((kinds, genes))
    s.animals, s.roster = np.zeros(0, layout.ANIMAL), np.zeros(0, np.int32)
    s.crowds = np.zeros(0, layout.HEAP_LINKS)
    s.memories = np.zeros((0, _memory_length(scenario)), layout.TRANSITION)
    s.founder_tables, s.founder_genes = np.zeros(0, layout.FOUNDER_TABLE), np.zeros((0, genes))
    s.views, s.probes = np.zeros(0, layout.VIEW), np.zeros(0, np.int32)
    s.met = s.distinct_met = np.zeros(0, np.int32)
    s.journal, s.pending = np.zeros(c.JOURNAL, np.int32), np.zeros(c.BATCH, np.int32)
    s.trail, s.chances = np.zeros(_TRAIL, np.int32), np.zeros(c.ACTION_COUNT)
    s.next_id, s.top = 1, 1 + kinds


def _add_records(s: State, scenario: Scenario, added: Layout) -> None:
    traits = trait_names(scenario)
    owners = [name for name, _ in traits]
    counts = [owners.count(name) for name in scenario.species]
    s.species["end_trait"] = np.cumsum(counts)
    s.species["first_trait"] = s.species["end_trait"] - counts
    s.traits = np.zeros(len(owners), layout.TRAIT)
    for kind, (name, species) in zip(s.species, scenario.species.items(), strict=True):
        kind["approach"] = index = (
            traits.index((name, APPROACH)) if (name, APPROACH) in traits else -1
        )
        if index >= 0:
            s.traits["gene"][index] = -1
            s.traits["score"][index] = index - kind["first_trait"] - len(species.genes)
    for trait, (_, name) in zip(s.traits, traits, strict=True):
        if name in added.legend.extra:
            trait["gene"] = added.legend.gene_column(name)
    s.component_tally = np.zeros((len(added.columns), len(s.species) + 1))
    s.accumulator = np.zeros(1, accumulator_type(s)).view(np.float64)
    accumulator = s.accumulator.view(accumulator_type(s))
    parts = ("species", "foods", "traits", "components")
    s.tally, s.food_tally, s.trait_tally, s.component_tally = (
        accumulator[part][0] for part in parts
    )
    s.every, s.pedigree = scenario.record.every, scenario.record.pedigree
    s.rows = np.zeros((0, len(s.accumulator)))
    s.death_records, s.death_genes = np.zeros(0, layout.ANIMAL), s.genes[:0].copy()


def accumulator_type(s: State) -> np.dtype:
    """How the numbers of a row are laid out."""
    return np.dtype(
        [
            ("step", np.float64),
            ("species", layout.TALLY, (len(s.species),)),
            ("foods", layout.FOOD_TALLY, (len(s.foods),)),
            ("traits", layout.TRAIT_TALLY, (len(s.traits),)),
            ("components", np.float64, s.component_tally.shape),
        ],
        align=True,
    )


def add_sites(s: State, scenario: Scenario) -> None:
    """List where each food can grow, as State.barren has it."""
    lists, bare = [np.zeros(0, np.int32)], 0
    for record, food in zip(s.foods, scenario.food.values(), strict=True):
        record["anywhere"] = terrain.grows_anywhere(scenario, food)
        if not record["anywhere"]:
            record["first_site"] = sum(map(len, lists))
            fertile = terrain.inside(s, s.barren) & np.uint16(1 << record["code"]) == 0
            lists.append(terrain.cells_where(s, fertile))
            record["site_count"] = len(lists[-1])
            bare = sum(map(len, lists)) if food.growth == "regrow" else bare
    s.sites, s.bare = np.concatenate(lists), np.zeros(bare, layout.BARE_SITE)


def add_probes(s: State, scenario: Scenario, encoders: list[StateEncoder]) -> None:
    """Mark the probe views of every tracked policy trait."""
    numbers: list[int] = []
    for kind, name, encoder in zip(s.species, scenario.species, encoders, strict=True):
        kind["first_probe"] = len(numbers)
        first = kind["first_trait"] + len(scenario.species[name].genes)
        for place, probes in enumerate(tracked_probes(scenario, name).values()):
            trait = s.traits[first + place]
            trait["gene"], trait["score"], trait["full_score"] = (
                -1,
                place,
                c.FULL_SCORE * len(probes),
            )
            own = [encoder.number(encoder.view(p.contents, p.hunger)) for p in probes]
            sharing = Counter(s.views["state"][own].tolist())
            for view, probe in zip((s.views[number] for number in own), probes, strict=True):
                view["trait"], view["probes"] = first + place, sharing[view["state"]]
                view["good"], view["bad"] = (
                    sum(1 << a for a in x) for x in (probe.good, probe.bad)
                )
            numbers += own
        kind["end_probe"] = len(numbers)
    s.probes = np.array(numbers, np.int32)
