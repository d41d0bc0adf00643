"""Learning from reward and from neighbours.

An update touches only the learner's own table, so the loop may put it off and do a batch together,
which lets their cache misses overlap. Whatever reads or ends another animal's table calls
`flush_updates` first, so the result is exactly that of learning at once.
"""

from ecosim.engine.native import inline, routine
from ecosim.engine.rules.constants import (
    ACTION_COUNT,
    CHOICE_STREAM,
    DANGER,
    DISCOUNT,
    DYNA_Q,
    EXPECTED_SARSA,
    GET_REWARD,
    MAX_VISITS,
    NEXT_ACTION_STREAM,
    NO_RULE,
    NO_VIEW,
    NOBODY,
    REWARD,
    SARSA,
    SIGHT,
    STEP_SIZE,
    UPDATE_STREAM,
)
from ecosim.engine.rules.hooks import has_rule, run_for
from ecosim.engine.rules.learning import decayed, td_update
from ecosim.engine.rules.policy import draw_next_action, fill_policy
from ecosim.engine.rules.price import after_edit, before_edit
from ecosim.engine.rules.random import randint, uniform
from ecosim.engine.rules.space import offset_cell, seen, top_animal
from ecosim.engine.rules.state import Animal, Leaf, State, View
from ecosim.engine.rules.tables import (
    FLAG_BITS,
    OWNED,
    best_value,
    cached_lookup,
    find,
    finish_lookup,
    leaf_at,
    own_leaf,
    prefetch_paths,
    start_lookup,
)
from ecosim.engine.rules.views import intern_observation, prefetch_view


@inline
def reward_for(s: State, a: Animal, outcome: int) -> float:
    """The reward for an outcome, and for the nearness of a predator after it."""
    reward, distance = s.genes[a.gene_row, REWARD + outcome], s.views[a.next_view].danger
    return reward + s.genes[a.gene_row, DANGER] / distance if distance else reward


@inline
def credit(s: State, a: Animal, reward: float) -> None:
    """Set the reward for the last action, in place of what it was."""
    s.tally[a.species].reward += reward - a.reward
    a.lifetime_reward += reward - a.reward
    a.reward = reward


@inline
def complete_transition(s: State, a: Animal) -> None:
    """Complete the transition that `act` began, with s' and the reward."""
    a.next_view = intern_observation(s, a)
    a.reward = a.step_size = 0.0
    credit(s, a, reward_for(s, a, a.outcome))


@routine
def complete_transition_now(s: State, a: Animal) -> None:
    """The same with the rules for the reward, which see the world as it is at this turn."""
    flush_updates(s)
    complete_transition(s, a)
    if has_rule(s, a, GET_REWARD):
        credit(s, a, run_for(s, GET_REWARD, a, 0, a.reward))


@routine
def _on_policy_bootstrap(s: State, a: Animal, leaf: Leaf) -> float:
    view = s.views[a.next_view]
    if s.species[a.species].rule == SARSA:
        draw_next_action(s, a, leaf, UPDATE_STREAM)
        return leaf.q[view.column[a.next_action]]
    fill_policy(s, a, view, leaf)
    expected = 0.0
    for action in range(ACTION_COUNT):
        expected += s.chances[action] * leaf.q[view.column[action]]
    return expected


@inline
def _update(
    s: State,
    a: Animal,
    view: View,
    leaf: Leaf,
    column: int,
    reward: float,
    bootstrap: float,
    visits: int,
) -> float:
    """Count the visits, and move one value toward its target. Returns the step size used."""
    kind, genes, before = s.species[a.species], s.genes, before_edit(s, a, view, leaf)
    leaf.n[column] = min(leaf.n[column] + visits, MAX_VISITS)
    earlier = max(leaf.n[column] - 1, 0)
    start = genes[a.gene_row, STEP_SIZE]
    step_size = decayed(start, kind.step_size_halves, kind.step_size_floor, earlier)
    leaf.q[column] = td_update(
        leaf.q[column], step_size, reward, genes[a.gene_row, DISCOUNT], bootstrap
    )
    after_edit(s, a, view, leaf, before, False)
    return step_size


@routine
def _replay(s: State, a: Animal) -> None:
    """Dyna-Q: remember the transition, then replay random ones. Replays are not visits."""
    kind = s.species[a.species]
    past = s.memories[a.slot, a.remembered % kind.memory]
    past.last_view, past.action, past.reward, past.next_view = (
        a.last_view,
        a.action,
        a.reward,
        a.next_view,
    )
    a.remembered += 1 if a.remembered < 2 * kind.memory else 1 - kind.memory
    for _ in range(kind.planning_steps):
        past = s.memories[a.slot, randint(s.streams, UPDATE_STREAM, min(a.remembered, kind.memory))]
        view, after = s.views[past.last_view], s.views[past.next_view]
        ahead = leaf_at(s, find(s, a.table, after.state, kind.blank))
        bootstrap = best_value(ahead, after)
        leaf = leaf_at(s, own_leaf(s, a, view.state))
        _update(s, a, view, leaf, view.column[past.action], past.reward, bootstrap, 0)


@inline
def _learn(s: State, a: Animal, k: int) -> None:
    """Learn from the transition (a.last_view, a.action, a.reward, a.next_view)."""
    kind, view, after = s.species[a.species], s.views[a.last_view], s.views[a.next_view]
    reference = cached_lookup(s, a, view.state)
    ahead = leaf_at(s, finish_lookup(s, a, k))
    if kind.rule == SARSA or kind.rule == EXPECTED_SARSA:
        a.bootstrap = _on_policy_bootstrap(s, a, ahead)
    else:
        a.bootstrap = best_value(ahead, after)
    leaf = leaf_at(s, reference if reference & OWNED else own_leaf(s, a, view.state))
    column = view.column[a.action]
    a.old_value = leaf.q[column]
    a.step_size = _update(s, a, view, leaf, column, a.reward, a.bootstrap, 1)
    if kind.rule == DYNA_Q:
        _replay(s, a)


@routine
def apply_updates(s: State) -> None:
    """Each pass is short, so the processor works on several animals at once.

    No two passes draw from one stream, or the draws would depend on the batch's size.
    """
    count, s.pending_count = s.pending_count, 0
    for k in range(count):
        start_lookup(s, k, s.animals[s.pending[k]].table, s.animals[s.pending[k]].next_view)
    prefetch_paths(s, count)
    for k in range(count):
        _learn(s, s.animals[s.pending[k]], k)
    for k in range(count):
        a = s.animals[s.pending[k]]
        if s.species[a.species].rule != SARSA:  # which has drawn its next action already
            draw_next_action(s, a, leaf_at(s, a.cached_leaf), NEXT_ACTION_STREAM)


@inline
def queue_update(s: State, a: Animal) -> None:
    s.pending[s.pending_count] = a.slot
    s.pending_count += 1


@routine
def flush_updates(s: State) -> None:
    count, s.pending_count = s.pending_count, 0
    for k in range(count):
        prefetch_view(s, s.animals[s.pending[k]])
    for k in range(count):
        a = s.animals[s.pending[k]]
        complete_transition(s, a)
        if s.species[a.species].rule != NO_RULE:
            queue_update(s, a)
    apply_updates(s)


@inline
def _visible_neighbour(s: State, a: Animal) -> int:
    """The slot of a random animal of the same species in sight."""
    kind, chosen, count = s.species[a.species], NOBODY, 0
    for k in range(kind.sight):
        if seen(s, a.cell + SIGHT[k, 1] * s.stride + SIGHT[k, 0]) == kind.appearance:
            other = top_animal(s, offset_cell(s, a.cell, SIGHT[k, 0], SIGHT[k, 1]))
            if other != a.slot and s.animals[other].species == a.species:
                count += 1
                chosen = other if randint(s.streams, CHOICE_STREAM, count) == 0 else chosen
    return chosen


@routine
def _copy_neighbour(s: State, a: Animal, view: View) -> None:
    kind, other = s.species[a.species], _visible_neighbour(s, a)
    if other == NOBODY:
        return
    flush_updates(s)
    theirs = leaf_at(s, find(s, s.animals[other].table, view.state, kind.blank))
    mine = leaf_at(s, cached_lookup(s, a, view.state))
    promised = best_value(theirs, view)
    worse = promised <= best_value(mine, view)
    if theirs.state == NO_VIEW or (kind.only_better and worse):
        return
    before, reference = before_edit(s, a, view, mine), own_leaf(s, a, view.state)
    s.leaves[reference >> FLAG_BITS] = theirs
    after_edit(s, a, view, leaf_at(s, reference), before, True)
    a.next_action_view = NO_VIEW


@inline
def imitate(s: State, a: Animal, number: int) -> None:
    """Culture: perhaps take a neighbour's values and counts for the present view."""
    rate = s.species[a.species].imitation
    if rate and uniform(s.streams, CHOICE_STREAM) < rate:
        _copy_neighbour(s, a, s.views[number])
