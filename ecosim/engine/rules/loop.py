"""The order of a step."""

from ecosim.engine.native import inline, long_entry, prefetch, routine
from ecosim.engine.rules.acting import act
from ecosim.engine.rules.census import write_row
from ecosim.engine.rules.constants import (
    BATCH,
    CHANGED,
    CHOOSE,
    CLOSING,
    END_OF_STEP,
    EXTINCT,
    FAULT,
    GET_REWARD,
    GROW,
    NEEDS_CAPACITY,
    NO_RULE,
    NOWHERE,
    OPENING,
    ORDER_STREAM,
    PAUSED,
    PREFETCH_ABOVE,
    PYTHON_TURN,
    REACHED,
    START_OF_STEP,
    TURNS,
    UNCACHED_BLOCKS,
)
from ecosim.engine.rules.food import grow
from ecosim.engine.rules.hooks import (
    has_requests,
    has_rule,
    requests_needed,
    run_for,
    run_for_world,
)
from ecosim.engine.rules.life import live, serve_request
from ecosim.engine.rules.policy import choose
from ecosim.engine.rules.random import randint
from ecosim.engine.rules.state import LINE, Animal, State
from ecosim.engine.rules.tables import (
    FLAG_BITS,
    OWNED,
    PATH_BLOCKS,
    finish_lookup,
    prefetch_paths,
    start_lookup,
)
from ecosim.engine.rules.updates import (
    apply_updates,
    complete_transition_now,
    flush_updates,
    imitate,
    queue_update,
)
from ecosim.engine.rules.views import (
    intern_observation,
    observe,
    prefetch_view,
    reencode_observation,
)

SPARE = 8 * BATCH  # slots, views and death records that a batch of turns is sure not to exceed


@inline
def begin_turn(s: State, a: Animal) -> int:
    """A turn is this, `choose_action`, and `finish_turn`. `Animal.step` makes the same calls."""
    view = observe(s, a)
    imitate(s, a, view)
    return view


@inline
def choose_action(s: State, a: Animal, view: int) -> int:
    action = choose(s, a, view)
    return int(run_for(s, CHOOSE, a, 0, action)) if has_rule(s, a, CHOOSE) else action


@inline
def finish_turn(s: State, a: Animal, view: int, action: int) -> None:
    act(s, a, view, action)
    if has_rule(s, a, GET_REWARD) and a.alive:
        _learn_at_once(s, a)
    elif a.alive:
        queue_update(s, a)
    if a.alive:
        live(s, a)


@routine
def _learn_at_once(s: State, a: Animal) -> None:
    complete_transition_now(s, a)
    if a.alive and s.species[a.species].rule != NO_RULE:
        queue_update(s, a)
        apply_updates(s)


@inline
def spare_blocks_needed(s: State) -> int:
    return s.turn_blocks + s.blends * s.most_known * PATH_BLOCKS


@inline
def death_records_needed(s: State) -> int:
    """A component's rule may remove every animal."""
    return SPARE + (s.slots_used if len(s.rules) else 0)


@inline
def has_capacity(s: State) -> bool:
    """Whether a batch of turns and one row are sure to fit in the arrays."""
    return (
        s.top + spare_blocks_needed(s) <= len(s.leaves)
        and s.slots_used + SPARE <= len(s.animals)
        and s.spare_view_count >= SPARE
        and s.row_count < len(s.rows)
        and (
            s.death_record_count + death_records_needed(s) <= len(s.death_records) or not s.pedigree
        )
        and s.request_end + requests_needed(s) <= len(s.requests)
    )


@inline
def _prefetch_ahead(s: State, place: int) -> None:
    """Start loading what the animals one and two batches down the roster will need."""
    for line in range(3):
        prefetch(s.animals, s.roster[place + 2 * BATCH], line * LINE)
    soon = s.animals[s.roster[place + BATCH]]
    for dy in range(-3, 4):
        prefetch(s.cells, soon.cell + dy * s.stride, 0)
    for dy in range(-1, 2):
        prefetch(s.occupant, soon.cell + dy * s.stride, 0)
    prefetch(s.leaves, soon.table >> FLAG_BITS, 0)
    prefetch(s.leaves, soon.cached_leaf >> FLAG_BITS, 0)
    prefetch(s.views, soon.seen_view, 0)


@routine
def _prefetch_batch(s: State, end: int) -> None:
    """Look up together the views that have changed since their last turn. It alters no outcome."""
    stale, count, is_large = s.pending, 0, s.top > UNCACHED_BLOCKS
    for place in range(s.cursor, end):
        a = s.animals[s.roster[place]]
        if is_large:
            _prefetch_ahead(s, place)
        if a.cell != NOWHERE:
            stale[count] = a.slot  # a shared leaf will be copied, with the path to it
            count += reencode_observation(s, a) | (is_large & (a.cached_leaf & OWNED == 0))
    for k in range(count):
        prefetch_view(s, s.animals[stale[k]])
    for k in range(count):
        start_lookup(s, k, s.animals[stale[k]].table, intern_observation(s, s.animals[stale[k]]))
    prefetch_paths(s, count)
    for k in range(count):
        finish_lookup(s, s.animals[stale[k]], k)


@routine
def _take_batch(s: State) -> bool:
    """Take as many turns as there is room for. True if the next animal is Python's to move."""
    end, changes, scripted = min(s.cursor + BATCH, s.acting), s.changes, False
    if s.slots_used > PREFETCH_ABOVE and not s.any_scripted:
        _prefetch_batch(s, end)
    stops_at_change = s.blends | s.reports_changes
    while s.cursor < end and not (scripted or (stops_at_change and s.changes != changes)):
        a = s.animals[s.roster[s.cursor]]
        s.cursor += 1
        if a.cell != NOWHERE:  # as it is for the dead
            scripted = s.species[a.species].scripted
            if not scripted:
                view = begin_turn(s, a)
                action = choose_action(s, a, view)
                if a.alive:
                    finish_turn(s, a, view, action)
                if s.fault | has_requests(s):
                    break
    flush_updates(s)
    return scripted


@routine
def _line_up(s: State) -> None:
    """Free the slots of the dead, and put the living in a fresh random order."""
    roster, count = s.roster, s.slots_used - s.dead_count
    place = 0
    while s.slots_used > count:
        if s.animals[roster[place]].alive:
            place += 1
        else:
            s.slots_used -= 1
            roster[place], roster[s.slots_used] = roster[s.slots_used], roster[place]
    for place in range(1, count):
        other = randint(s.streams, ORDER_STREAM, place + 1)
        roster[place], roster[other] = roster[other], roster[place]
    s.dead_count, s.acting, s.cursor = 0, count, 0


@routine
def _open_step(s: State) -> int:
    """Returns a rough measure of the work that the step will be."""
    work = s.acting + 1
    run_for_world(s, START_OF_STEP)
    for k in range(len(s.foods)):
        work += grow(s, s.foods[k])
    run_for_world(s, GROW)
    return work


@long_entry
def advance(s: State, until: int, effort: int, may_end: bool) -> int:
    """Run to the end of step `until`, or stop earlier for a named reason.

    It pauses between steps once about `effort` turns are done. When it needs room or Python's help
    it stops within a step, and the next call goes on from there.
    """
    while not s.fault:
        if not (s.in_step or has_requests(s)):
            if s.step >= until:
                return REACHED
            if may_end and s.next_id > 1 and s.slots_used == s.dead_count:
                return EXTINCT
            if effort <= 0:
                return PAUSED
            s.step, s.in_step, s.phase = s.step + 1, True, OPENING
            _line_up(s)
        if not has_capacity(s):
            return NEEDS_CAPACITY
        changes = s.changes
        if has_requests(s):
            serve_request(s)
        elif s.phase == OPENING:
            effort -= _open_step(s)
            s.phase = TURNS
        elif s.cursor < s.acting:
            if _take_batch(s):
                return PYTHON_TURN
        elif s.phase == TURNS and s.first_rule[END_OF_STEP] < s.first_rule[END_OF_STEP + 1]:
            run_for_world(s, END_OF_STEP)
            s.phase = CLOSING
        else:
            if s.step % s.every == 0:
                write_row(s)
            s.in_step = s.fault
        if s.reports_changes and s.changes != changes:
            return CHANGED
    return FAULT
