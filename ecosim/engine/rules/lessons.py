"""Learning from reward and from neighbours.

An update touches only the learner's own table, so the loop may put it off and do a batch together,
which lets their cache misses overlap. Whatever reads or ends another animal's table calls
`finish_lessons` first, so the result is exactly that of learning at once.
"""

from ecosim.engine.native import routine, rule
from ecosim.engine.rules.chance import below, uniform
from ecosim.engine.rules.constants import (
    ACTION_COUNT,
    CHOICE_STREAM,
    DANGER,
    DISCOUNT,
    DYNA_Q,
    EXPECTED_SARSA,
    GET_REWARD,
    LESSON_STREAM,
    MAX_VISITS,
    NO_RULE,
    NO_VIEW,
    NOBODY,
    PLAN_STREAM,
    REWARD,
    SARSA,
    SIGHT,
    STEP_SIZE,
)
from ecosim.engine.rules.hooks import has_rule, run_for
from ecosim.engine.rules.learning import decayed, updated
from ecosim.engine.rules.policy import fill_policy, plan
from ecosim.engine.rules.price import after_edit, before_edit
from ecosim.engine.rules.space import offset_cell, seen, top_animal
from ecosim.engine.rules.state import Animal, Leaf, State, View
from ecosim.engine.rules.tables import (
    FLAG_BITS,
    OWNED,
    aim,
    best_value,
    fetch_paths,
    find,
    leaf_at,
    own_leaf,
    recall,
    recall_fetched,
)
from ecosim.engine.rules.views import fetch_sighted, sighted


@rule
def reward_for(s: State, a: Animal, outcome: int) -> float:
    """The reward for an outcome, and for the nearness of a predator after it."""
    reward, distance = s.genes[a.gene_row, REWARD + outcome], s.views[a.next_view].danger
    return reward + s.genes[a.gene_row, DANGER] / distance if distance else reward


@rule
def credit(s: State, a: Animal, reward: float) -> None:
    """Set the reward for the last action, in place of what it was."""
    s.tally[a.species].reward += reward - a.reward
    a.lifetime_reward += reward - a.reward
    a.reward = reward


@rule
def reflect(s: State, a: Animal) -> None:
    """Complete the transition that `act` began, with s' and the reward."""
    a.next_view = sighted(s, a)
    a.reward = a.step_size = 0.0
    credit(s, a, reward_for(s, a, a.outcome))


@routine
def reflect_at_once(s: State, a: Animal) -> None:
    """`reflect`, with the rules for the reward. They see the world as it is at this turn."""
    finish_lessons(s)
    reflect(s, a)
    if has_rule(s, a, GET_REWARD):
        credit(s, a, run_for(s, GET_REWARD, a, 0, a.reward))


@routine
def _on_policy_future(s: State, a: Animal, leaf: Leaf) -> float:
    view = s.views[a.next_view]
    if s.species[a.species].rule == SARSA:
        plan(s, a, leaf, LESSON_STREAM)
        return leaf.q[view.column[a.plan]]
    fill_policy(s, a, view, leaf)
    expected = 0.0
    for action in range(ACTION_COUNT):
        expected += s.chances[action] * leaf.q[view.column[action]]
    return expected


@rule
def _update(
    s: State,
    a: Animal,
    view: View,
    leaf: Leaf,
    column: int,
    reward: float,
    future: float,
    visits: int,
) -> float:
    """Count the visits, and move one value toward its target. Returns the step size used."""
    kind, genes, before = s.species[a.species], s.genes, before_edit(s, a, view, leaf)
    leaf.n[column] = min(leaf.n[column] + visits, MAX_VISITS)
    earlier = max(leaf.n[column] - 1, 0)
    start = genes[a.gene_row, STEP_SIZE]
    step_size = decayed(start, kind.step_size_halves, kind.step_size_floor, earlier)
    leaf.q[column] = updated(leaf.q[column], step_size, reward, genes[a.gene_row, DISCOUNT], future)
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
        past = s.memories[a.slot, below(s.streams, LESSON_STREAM, min(a.remembered, kind.memory))]
        view, after = s.views[past.last_view], s.views[past.next_view]
        ahead = leaf_at(s, find(s, a.table, after.state, kind.blank))
        future = best_value(ahead, after)
        leaf = leaf_at(s, own_leaf(s, a, view.state))
        _update(s, a, view, leaf, view.column[past.action], past.reward, future, 0)


@rule
def _learn(s: State, a: Animal, k: int) -> None:
    """Learn from the transition (a.last_view, a.action, a.reward, a.next_view)."""
    kind, view, after = s.species[a.species], s.views[a.last_view], s.views[a.next_view]
    reference = recall(s, a, view.state)
    ahead = leaf_at(s, recall_fetched(s, a, k))
    if kind.rule == SARSA or kind.rule == EXPECTED_SARSA:
        a.future = _on_policy_future(s, a, ahead)
    else:
        a.future = best_value(ahead, after)
    leaf = leaf_at(s, reference if reference & OWNED else own_leaf(s, a, view.state))
    column = view.column[a.action]
    a.old_value = leaf.q[column]
    a.step_size = _update(s, a, view, leaf, column, a.reward, a.future, 1)
    if kind.rule == DYNA_Q:
        _replay(s, a)


@routine
def learn_queued(s: State) -> None:
    """Each pass is short, so the processor works on several animals at once.

    No two passes draw from one stream, or the draws would depend on the batch's size.
    """
    count, s.lesson_count = s.lesson_count, 0
    for k in range(count):
        aim(s, k, s.animals[s.lessons[k]].table, s.animals[s.lessons[k]].next_view)
    fetch_paths(s, count)
    for k in range(count):
        _learn(s, s.animals[s.lessons[k]], k)
    for k in range(count):
        a = s.animals[s.lessons[k]]
        if s.species[a.species].rule != SARSA:  # which has drawn its next action already
            plan(s, a, leaf_at(s, a.recalled_leaf), PLAN_STREAM)


@rule
def queue_lesson(s: State, a: Animal) -> None:
    s.lessons[s.lesson_count] = a.slot
    s.lesson_count += 1


@routine
def finish_lessons(s: State) -> None:
    count, s.lesson_count = s.lesson_count, 0
    for k in range(count):
        fetch_sighted(s, s.animals[s.lessons[k]])
    for k in range(count):
        a = s.animals[s.lessons[k]]
        reflect(s, a)
        if s.species[a.species].rule != NO_RULE:
            queue_lesson(s, a)
    learn_queued(s)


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
    promised = best_value(theirs, view)
    worse = promised <= best_value(mine, view)
    if theirs.state == NO_VIEW or (kind.only_better and worse):
        return
    before, reference = before_edit(s, a, view, mine), own_leaf(s, a, view.state)
    s.leaves[reference >> FLAG_BITS] = theirs
    after_edit(s, a, view, leaf_at(s, reference), before, True)
    a.plan_view = NO_VIEW


@rule
def imitate(s: State, a: Animal, number: int) -> None:
    """Culture: perhaps take a neighbour's values and counts for the present view."""
    rate = s.species[a.species].imitation
    if rate and uniform(s.streams, CHOICE_STREAM) < rate:
        _copy_neighbour(s, a, s.views[number])
