"""The rules one at a time, for Python to call. Callers first make sure that there is room."""

from typing import Annotated

import numpy as np

from ecosim.engine.native import Column, entry, inline
from ecosim.engine.rules import (
    acting,
    census,
    food,
    hooks,
    learning,
    life,
    loop,
    policy,
    space,
    updates,
    views,
)
from ecosim.engine.rules.constants import (
    ACTION_COUNT,
    GET_REWARD,
    NO_RULE,
    NO_VIEW,
    NOWHERE,
    REMOVED,
    SETUP,
)
from ecosim.engine.rules.price import after_edit, before_edit, note_settings
from ecosim.engine.rules.state import Indices, Matrix, State
from ecosim.engine.rules.tables import (
    BLANK_TABLE,
    FLAG_BITS,
    find,
    leaf_at,
    own_leaf,
    share,
    start_walk,
    values_in,
    walk,
)

Keys = Annotated[np.ndarray, Column(np.int64, 2)]
Counts = Annotated[np.ndarray, Column(np.int32, 2)]


@inline
def _holds(s: State, slot: int, id_: int) -> bool:
    return 0 <= slot < len(s.animals) and s.animals[slot].id == id_ and s.animals[slot].alive


@entry
def holds(s: State, slot: int, id_: int) -> bool:
    """Whether an animal is alive and in this slot. Python asks before it uses a slot it kept."""
    return _holds(s, slot, id_)


@entry
def cell_of(s: State, slot: int, id_: int) -> int:
    return s.animals[slot].cell if _holds(s, slot, id_) else NOWHERE


@entry
def energy_of(s: State, slot: int, id_: int) -> float:
    return s.animals[slot].energy if _holds(s, slot, id_) else 0.0


@inline
def _can_act(s: State, slot: int, id_: int) -> bool:
    return _holds(s, slot, id_) and s.animals[slot].cell != NOWHERE and loop.has_capacity(s)


@entry
def can_act(s: State, slot: int, id_: int) -> bool:
    return _can_act(s, slot, id_)


@entry
def has_capacity(s: State) -> bool:
    return loop.has_capacity(s)


@entry
def requests_needed(s: State) -> int:
    return hooks.requests_needed(s)


@entry
def death_records_needed(s: State) -> int:
    return loop.death_records_needed(s)


@entry
def spare_blocks_needed(s: State) -> int:
    return loop.spare_blocks_needed(s)


@entry
def observe(s: State, slot: int) -> int:
    return views.observe(s, s.animals[slot])


@entry
def imitate(s: State, slot: int, view: int) -> None:
    updates.imitate(s, s.animals[slot], view)


@entry
def choose(s: State, slot: int, view: int) -> int:
    return loop.choose_action(s, s.animals[slot], view)


@entry
def act(s: State, slot: int, action: int) -> int:
    a = s.animals[slot]
    acting.act(s, a, views.observe(s, a), action)
    if a.alive:
        updates.complete_transition_now(s, a)
    return a.outcome


@entry
def reward_for(s: State, slot: int, outcome: int) -> float:
    a = s.animals[slot]
    if hooks.has_rule(s, a, GET_REWARD) and outcome == a.outcome:  # the rules have had their say
        return a.reward
    return updates.reward_for(s, a, outcome)


@entry
def learn(s: State, slot: int, view: int, action: int, reward: float, next_view: int) -> None:
    a = s.animals[slot]
    a.last_view, a.action, a.next_view = view, action, next_view
    updates.credit(s, a, reward)
    if s.species[a.species].rule != NO_RULE:
        updates.queue_update(s, a)
        updates.apply_updates(s)


@entry
def td_update(
    value: float, step_size: float, reward: float, discount: float, bootstrap: float
) -> float:
    return learning.td_update(value, step_size, reward, discount, bootstrap)


@entry
def live(s: State, slot: int) -> None:
    life.live(s, s.animals[slot])


@entry
def begin_turn(s: State, slot: int, id_: int) -> int:
    """The view in which to choose, or NO_VIEW if the animal cannot act now."""
    return loop.begin_turn(s, s.animals[slot]) if _can_act(s, slot, id_) else NO_VIEW


@entry
def finish_turn(s: State, slot: int, view: int, action: int) -> bool:
    """True if any animal was born or died."""
    changes = s.changes
    loop.finish_turn(s, s.animals[slot], view, action)
    updates.flush_updates(s)
    return s.changes != changes


@entry
def arrive(s: State, species: int, cell: int, energy: float) -> int:
    return life.arrive(s, species, cell, energy)


@entry
def found(s: State, species: int, cells: Indices) -> None:
    for k in range(len(cells)):
        life.arrive(s, species, cells[k], s.species[species].start_energy)


@entry
def remove(s: State, slot: int) -> None:
    life.die(s, s.animals[slot], REMOVED)


@entry
def remove_by_rule(s: State, slot: int, cause: int) -> None:
    """An accessor, kept here so as to share the compiled code of a death."""
    hooks.check_may_change(s)
    if s.animals[slot].alive:
        life.die(s, s.animals[slot], cause)


@entry
def set_up(s: State) -> None:
    hooks.run_for_world(s, SETUP)


@entry
def relocate(s: State, slot: int, cell: int) -> None:
    a = s.animals[slot]
    if a.cell != NOWHERE:
        space.pick_up(s, a)
    if cell != NOWHERE:
        space.put_down(s, a, cell)


@entry
def paint(s: State, cells: Indices, code: int) -> None:
    """Put a food, a wall or nothing in each of the cells that holds no animal."""
    for k in range(len(cells)):
        food.paint(s, cells[k], code)


@entry
def book_settings(s: State) -> None:
    for k in range(s.slots_used if len(s.met) else 0):
        note_settings(s, s.animals[s.roster[k]])


@entry
def take_census(s: State) -> None:
    census.take_census(s)


@entry
def write_row(s: State) -> None:
    census.write_row(s)


@entry
def intern_key(s: State, a: int, b: int, c: int, d: int) -> int:
    return views.intern_key(s, a, b, c, d)


@entry
def look_up(s: State, slot: int, number: int, out: Matrix) -> None:
    """Write Q, N and π for a view into the three rows of `out`."""
    a, view = s.animals[slot], s.views[number]
    leaf = leaf_at(s, find(s, a.table, view.state, s.species[a.species].blank))
    policy.fill_policy(s, a, view, leaf)
    for action in range(ACTION_COUNT):
        out[0, action], out[1, action] = leaf.q[view.column[action]], leaf.n[view.column[action]]
        out[2, action] = s.chances[action]


@entry
def q_values(s: State, slot: int, number: int) -> tuple[float, float, float, float, float]:
    a, view = s.animals[slot], s.views[number]
    return values_in(leaf_at(s, find(s, a.table, view.state, s.species[a.species].blank)), view)


@entry
def set_value(s: State, slot: int, number: int, action: int, value: float) -> None:
    a, view = s.animals[slot], s.views[number]
    leaf = leaf_at(s, own_leaf(s, a, view.state))
    before = before_edit(s, a, view, leaf)
    leaf.q[view.column[action]] = value
    after_edit(s, a, view, leaf, before, True)
    a.next_action_view = NO_VIEW


@entry
def list_leaves(s: State, table: int, blocks: Indices) -> None:
    """Fill `blocks`, which is as long as the table, with the indices of its leaves."""
    depth = start_walk(s, table, BLANK_TABLE)
    for k in range(len(blocks)):
        reference, depth = walk(s, depth)
        blocks[k] = reference >> FLAG_BITS


@entry
def add_founder_table(
    s: State, founder_table: int, species: int, keys: Keys, q: Matrix, n: Counts
) -> None:
    """Build a table for founders from a row of values and counts for each key."""
    a = s.animals[s.roster[s.slots_used]]  # a free slot serves as scratch
    a.species, a.table, a.known, a.cached_state = species, BLANK_TABLE, 0, NO_VIEW
    for k in range(len(keys)):
        view = s.views[views.intern_key(s, keys[k, 0], keys[k, 1], keys[k, 2], keys[k, 3])]
        leaf = leaf_at(s, own_leaf(s, a, view.state))
        for action in range(ACTION_COUNT):
            leaf.q[view.column[action]], leaf.n[view.column[action]] = q[k, action], n[k, action]
    s.founder_tables[founder_table].table, s.founder_tables[founder_table].known = share(a), a.known
