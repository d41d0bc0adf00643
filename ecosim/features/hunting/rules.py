"""Catching prey."""

from ecosim.engine.native import routine
from ecosim.engine.rules.constants import BLOCKED, EATEN, LIFE_STREAM, NOBODY, NOTHING
from ecosim.engine.rules.random import uniform
from ecosim.engine.rules.space import pick_up, put_down, top_animal
from ecosim.engine.rules.state import AnimalRecord, State
from ecosim.features.body.life import die


@routine
def _youngest_prey(s: State, a: AnimalRecord, cell: int) -> int:
    slot = top_animal(s, cell)
    while slot != NOBODY:
        other = s.animals[slot]
        if s.species[a.species].prey >> s.species[other.species].code & 1:
            break
        slot = other.below
    return slot


@routine
def hunt(s: State, a: AnimalRecord, cell: int) -> int:
    """Try to catch the youngest prey in a cell. NOTHING means that there is none."""
    if cell == a.cell:  # round a torus one cell wide: it must not hide the rest of its own species
        pick_up(s, a)
        slot = _youngest_prey(s, a, cell)
        put_down(s, a, cell)
    else:
        slot = _youngest_prey(s, a, cell)
    if slot == NOBODY:
        return NOTHING
    kind, prey = s.species[a.species], s.animals[slot]
    if uniform(s.streams, LIFE_STREAM) >= kind.catch_chance:
        return BLOCKED
    gain = s.meal = kind.catch_energy + kind.catch_share * max(prey.energy, 0.0)
    a.energy += gain
    s.tally[a.species].from_prey += gain
    die(s, prey, EATEN)
    return s.species[prey.species].code
