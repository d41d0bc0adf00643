"""Birth, arrival and death."""

from ecosim.engine.native import inline, routine
from ecosim.engine.rules.constants import (
    AGED,
    ARRIVED,
    BORN,
    DIED,
    DIRECTIONS,
    EMPTY,
    FIRST_FOOD,
    JOURNAL,
    LIFE_STREAM,
    MIND_STREAM,
    NO_KEY,
    NO_VIEW,
    NOBODY,
    NOTHING,
    NOWHERE,
    STARVED,
)
from ecosim.engine.rules.hooks import has_rule, request
from ecosim.engine.rules.random import draw
from ecosim.engine.rules.roster import random_peer
from ecosim.engine.rules.space import ground, is_open, neighbour, pick_up, put_down, seen
from ecosim.engine.rules.state import AnimalRecord, SpeciesRecord, State
from ecosim.features.body.dispersal import disperse
from ecosim.features.food.rules import sow
from ecosim.features.inheritance.rules import endow, forget, inherit, swap_minds
from ecosim.features.learning.equations import pick
from ecosim.features.learning.updates import flush_updates
from ecosim.features.traits.price import note_death, note_entry


@inline
def _note_change(s: State, a: AnimalRecord) -> None:
    s.journal[s.changes % JOURNAL] = a.slot
    s.changes += 1


@routine
def _new_animal(s: State, species: int, energy: float) -> AnimalRecord:
    """A blank animal in the next free slot, not yet counted."""
    a = s.animals[s.roster[s.slots_used]]
    a.slot, a.species, a.energy, a.cell = s.roster[s.slots_used], species, energy, NOWHERE
    a.id, a.lineage, a.parent, a.born = s.next_id, s.next_id, 0, s.step
    a.gene_row = len(s.species) + a.slot if s.species[species].heritable else species
    a.generation = a.offspring = 0
    a.view_key, a.below = NO_KEY, NOBODY
    a.reward = a.lifetime_reward = a.step_size = 0.0
    a.last_view = a.next_view = NO_VIEW
    a.action, a.outcome, a.exploring, a.explored = -1, NOTHING, False, False
    forget(s, a)
    s.next_id += 1
    return a


@routine
def _admit(s: State, a: AnimalRecord, source: AnimalRecord, cell: int) -> None:
    note_entry(s, a, source)
    a.alive = True
    s.slots_used += 1
    s.species[a.species].population += 1
    if cell != NOWHERE:
        put_down(s, a, cell)
    _note_change(s, a)


@routine
def arrive(s: State, species: int, cell: int, energy: float) -> int:
    """Add a founder, and return its slot."""
    a = _new_animal(s, species, energy)
    endow(s, a)
    _admit(s, a, a, cell)
    s.tally[species].arrivals += 1
    s.tally[species].added += energy
    if has_rule(s, a, ARRIVED):
        request(s, ARRIVED, a.slot, 0, 0.0)
    return a.slot


@inline
def _is_free(s: State, kind: SpeciesRecord, cell: int) -> bool:
    """A child needs a cell that it could walk into without eating."""
    return is_open(s, cell) and not kind.diet >> ground(s, cell) & 1


@routine
def _reproduce(s: State, a: AnimalRecord) -> None:
    kind, free = s.species[a.species], 0
    for direction in range(DIRECTIONS):
        free |= int(_is_free(s, kind, neighbour(s, a.cell, direction))) << direction
    if not free:
        return
    flush_updates(s)
    cell = neighbour(s, a.cell, pick(free, draw(s.streams, LIFE_STREAM)))
    a.energy -= kind.birth_cost
    child = _new_animal(s, a.species, a.energy * kind.child_share)
    a.energy -= child.energy
    a.offspring += 1
    child.parent, child.lineage, child.generation = a.id, a.lineage, a.generation + 1
    source = random_peer(s, a.species, MIND_STREAM) if kind.neutral else a
    inherit(s, child, source)
    _admit(s, child, source, cell)
    disperse(s, child)
    s.tally[a.species].births += 1
    s.tally[a.species].spent += kind.birth_cost
    if has_rule(s, a, BORN):
        request(s, BORN, child.slot, a.slot, 0.0)


@inline
def reproduce_if_able(s: State, a: AnimalRecord) -> None:
    """A birth on request, which needs only the energy that it costs."""
    if a.cell != NOWHERE and a.energy > s.species[a.species].birth_cost:
        _reproduce(s, a)


@inline
def _record_death(s: State, a: AnimalRecord) -> None:
    s.death_records[s.death_record_count] = a
    for gene in range(s.genes.shape[1]):
        s.death_genes[s.death_record_count, gene] = s.genes[a.gene_row, gene]
    s.death_record_count += 1


@routine
def die(s: State, a: AnimalRecord, cause: int) -> None:
    flush_updates(s)
    kind, tally, cell = s.species[a.species], s.tally[a.species], a.cell
    a.died, a.cause = s.step, cause
    if has_rule(s, a, DIED):
        request(s, DIED, a.slot, cell, a.energy)
    if s.pedigree:
        _record_death(s, a)
    if kind.neutral:
        peer = random_peer(s, a.species, MIND_STREAM)
        swap_minds(s, a, peer)
        note_death(s, a)
        for gene in range(s.first_own_field):  # a rule for its death sees its own
            s.genes[a.gene_row, gene] = s.genes[peer.gene_row, gene]
    else:
        note_death(s, a)
    forget(s, a)
    tally.deaths[cause] += 1
    tally.lost += max(a.energy, 0.0)
    tally.spent += min(a.energy, 0.0)  # it could not pay for all of its last step
    a.alive, a.energy = False, 0.0
    kind.population -= 1
    s.dead_count += 1
    _note_change(s, a)
    if cell != NOWHERE:
        pick_up(s, a)
        if kind.carcass != EMPTY and cause in (STARVED, AGED) and seen(s, cell) == EMPTY:
            sow(s, s.foods[kind.carcass - FIRST_FOOD], cell)


@routine
def _starve(s: State, a: AnimalRecord) -> None:
    kind, tally = s.species[a.species], s.tally[a.species]
    if kind.rescue and kind.population == 1:
        tally.rescues += 1
        tally.added += kind.start_energy - a.energy
        a.energy = kind.start_energy
    else:
        die(s, a, STARVED)


@inline
def live(s: State, a: AnimalRecord) -> None:
    """Starve, die of age, or reproduce."""
    kind = s.species[a.species]
    if a.energy <= 0.0:
        _starve(s, a)
    elif s.step - a.born >= kind.max_age:
        die(s, a, AGED)
    elif a.energy > kind.split_above:
        _reproduce(s, a)
