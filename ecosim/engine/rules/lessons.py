"""Learning from reward and from neighbours.

An update touches only the learner's own table, so the loop may put it off and do a batch together,
which lets their cache misses overlap. Whatever reads or ends another animal's table calls
`finish_lessons` first, so the result is exactly that of learning at once.
"""

from ecosim.engine.native import prefetch, routine, rule
from ecosim.engine.rules.chance import below, uniform
from ecosim.engine.rules.constants import (
    ACTION_COUNT,
    BATCH,
    CHOICE_STREAM,
    DISCOUNT,
    DYNA_Q,
    EXPECTED_SARSA,
    LEARNING_STREAM,
    MAX_VISITS,
    NO_RULE,
    NO_VIEW,
    NOBODY,
    SARSA,
    SIGHT,
    STEP_SIZE,
)
from ecosim.engine.rules.learning import decayed, greatest, updated
from ecosim.engine.rules.policy import fill_policy, sample
from ecosim.engine.rules.price import after_edit, before_edit
from ecosim.engine.rules.space import offset_cell, seen, top_animal
from ecosim.engine.rules.state import Animal, Leaf, State, View
from ecosim.engine.rules.tables import (
    DIGIT_BITS,
    DIGIT_MASK,
    FLAG_BITS,
    NODE,
    OWNED,
    find,
    leaf_at,
    own_leaf,
    recall,
    values_in,
)

CACHED_BLOCKS = 2**17  # tables beyond this many blocks are worth fetching ahead
_FETCH_LEVELS = 4


@routine
def _on_policy_future(s: State, a: Animal, leaf: Leaf) -> float:
    view = s.views[a.next_view]
    if s.species[a.species].rule == SARSA:
        a.plan, a.plan_explores = sample(s, a, view, leaf, LEARNING_STREAM)
        a.plan_view = a.next_view
        return leaf.q[view.column[a.plan]]
    fill_policy(s, a, view, leaf)
    expected = 0.0
    for action in range(ACTION_COUNT):
        expected += s.chances[action] * leaf.q[view.column[action]]
    return expected


@rule
def _update(
    s: State, a: Animal, view: View, leaf: Leaf, column: int, reward: float, future: float
) -> float:
    """Move one value toward its target. Returns the step size used."""
    kind, genes = s.species[a.species], s.genes
    earlier = max(leaf.n[column] - 1, 0)
    start = genes[a.gene_row, STEP_SIZE]
    step_size = decayed(start, kind.step_size_halves, kind.step_size_floor, earlier)
    before = before_edit(kind, view, leaf)
    leaf.q[column] = updated(leaf.q[column], step_size, reward, genes[a.gene_row, DISCOUNT], future)
    after_edit(s, a, view, leaf, before, False)
    return step_size


@routine
def _plan(s: State, a: Animal) -> None:
    """Dyna-Q: remember the transition, then replay random ones. Replays are not visits."""
    kind = s.species[a.species]
    past = s.memories[a.slot, a.remembered % kind.memory]
    past.last_view, past.action, past.reward, past.next_view = a.last_view, a.action, a.reward, a.next_view
    a.remembered += 1
    for _ in range(kind.planning_steps):
        past = s.memories[a.slot, below(s.streams, LEARNING_STREAM, min(a.remembered, kind.memory))]
        view, after = s.views[past.last_view], s.views[past.next_view]
        ahead = leaf_at(s, find(s, a.table, after.state, kind.blank))
        future = greatest(values_in(ahead, after), kind.moves)
        leaf = leaf_at(s, own_leaf(s, a, view.state))
        _update(s, a, view, leaf, view.column[past.action], past.reward, future)


@rule
def _learn(s: State, a: Animal) -> None:
    """Learn from the transition (a.last_view, a.action, a.reward, a.next_view)."""
    kind, view, after = s.species[a.species], s.views[a.last_view], s.views[a.next_view]
    reference = recall(s, a, view.state)
    ahead = leaf_at(s, recall(s, a, after.state))
    if kind.rule in (SARSA, EXPECTED_SARSA):
        a.future = _on_policy_future(s, a, ahead)
    else:
        a.future = greatest(values_in(ahead, after), kind.moves)
    leaf = leaf_at(s, reference if reference & OWNED else own_leaf(s, a, view.state))
    column = view.column[a.action]
    leaf.n[column] = min(leaf.n[column] + 1, MAX_VISITS)
    a.old_value = leaf.q[column]
    a.step_size = _update(s, a, view, leaf, column, a.reward, a.future)
    if kind.rule == DYNA_Q:
        _plan(s, a)


@rule
def _fetch_ahead(s: State) -> None:
    """Walk all the batch's tables toward s', a level at a time."""
    trail = s.trail
    for k in range(s.lesson_count):
        a = s.animals[s.lessons[k]]
        trail[k], trail[BATCH + k] = a.table, s.views[a.next_view].state
    for level in range(_FETCH_LEVELS):
        for k in range(s.lesson_count):
            node = (trail[k] >> FLAG_BITS) * (trail[k] & NODE != 0)
            trail[k] = s.nodes[node, trail[BATCH + k] >> level * DIGIT_BITS & DIGIT_MASK]
            prefetch(s.leaves, trail[k] >> FLAG_BITS, 0)


@rule
def queue_lesson(s: State, a: Animal) -> None:
    if s.species[a.species].rule != NO_RULE:
        s.lessons[s.lesson_count] = a.slot
        s.lesson_count += 1


@routine
def finish_lessons(s: State) -> None:
    if s.top > CACHED_BLOCKS:
        _fetch_ahead(s)
    for k in range(s.lesson_count):
        _learn(s, s.animals[s.lessons[k]])
    s.lesson_count = 0


@rule
def _visible_neighbour(s: State, a: Animal) -> int:
    """The slot of a random animal of the same species in sight."""
    kind, chosen, count = s.species[a.species], NOBODY, 0
    for k in range(kind.sight):
        if seen(s, a.cell + SIGHT[k, 1] * s.stride + SIGHT[k, 0]) == kind.appearance:
            other = top_animal(s, offset_cell(s, a.cell, SIGHT[k, 0], SIGHT[k, 1]))
            if other != a.slot and s.animals[other].species == a.species:
                count += 1
                chosen = other if below(s.streams, CHOICE_STREAM, count) == 0 else chosen
    return chosen


@routine
def _copy_neighbour(s: State, a: Animal, view: View) -> None:
    kind, other = s.species[a.species], _visible_neighbour(s, a)
    if other == NOBODY:
        return
    finish_lessons(s)
    theirs = leaf_at(s, find(s, s.animals[other].table, view.state, kind.blank))
    mine = leaf_at(s, recall(s, a, view.state))
    promised = greatest(values_in(theirs, view), kind.moves)
    worse = promised <= greatest(values_in(mine, view), kind.moves)
    if theirs.state == NO_VIEW or (kind.only_better and worse):
        return
    before, reference = before_edit(kind, view, mine), own_leaf(s, a, view.state)
    s.leaves[reference >> FLAG_BITS] = theirs
    after_edit(s, a, view, leaf_at(s, reference), before, True)
    a.plan_view = NO_VIEW


@rule
def imitate(s: State, a: Animal, number: int) -> None:
    """Culture: perhaps take a neighbour's values and counts for the present view."""
    rate = s.species[a.species].imitation
    if rate and uniform(s.streams, CHOICE_STREAM) < rate:
        _copy_neighbour(s, a, s.views[number])
