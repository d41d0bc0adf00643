"""Loads early what the coming turns will need. It alters no outcome."""

from ecosim.engine.learners.protocol import learner
from ecosim.engine.native import LINE, inline, prefetch, routine
from ecosim.engine.rules.constants import BATCH, NOWHERE
from ecosim.engine.rules.state import State
from ecosim.features.senses.rules import intern_observation, prefetch_view, reencode_observation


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
    learner.prefetch_mind(s, soon)
    prefetch(s.views, soon.seen_view, 0)


@routine
def prefetch_batch(s: State, end: int) -> None:
    """Look up together the views that have changed since their last turn."""
    stale, count, is_large = s.pending, 0, learner.is_large(s)
    for place in range(s.cursor, end):
        a = s.animals[s.roster[place]]
        if is_large:
            _prefetch_ahead(s, place)
        if a.cell != NOWHERE:
            stale[count] = a.slot
            count += reencode_observation(s, a) | (is_large & learner.writes_slowly(s, a))
    for k in range(count):
        prefetch_view(s, s.animals[stale[k]])
    for k in range(count):
        a = s.animals[stale[k]]
        learner.start_lookup(s, a, s.views[intern_observation(s, a)].state, k)
    learner.advance_lookups(s, count)
    for k in range(count):
        learner.finish_lookup(s, s.animals[stale[k]], k)
