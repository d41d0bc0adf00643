"""Temporal-difference control on a small world whose moves are certain."""

from typing import NamedTuple

import numpy as np

from ecosim.engine.native import Struct, entry, inline, routine, struct
from ecosim.engine.rules.constants import DIRECTIONS
from ecosim.engine.rules.parts import Streams
from ecosim.engine.rules.random import draw, randint
from ecosim.features.learning.equations import (
    epsilon_greedy,
    epsilon_greedy_chance,
    greatest,
    greedy_actions,
    pick,
    td_update,
)
from ecosim.features.learning.state import EXPECTED_SARSA, SARSA
from ecosim.textbook.experiment import (
    CHOICE_STREAM,
    PLANNING_STREAM,
    Integers,
    IntegerTable,
    Numbers,
    NumberTable,
)

EVERY_DIRECTION = (1 << DIRECTIONS) - 1


class Task(NamedTuple):
    """Where each action leads from each state and what it pays. Episodes end at the goal."""

    leads_to: np.ndarray
    pays: np.ndarray
    start: int
    goal: int


class Method(NamedTuple):
    rule: int
    step_size: float
    discount: float
    epsilon: float
    planning_steps: int = 0


@struct
class Walker(Struct):
    streams: Streams
    leads_to: IntegerTable
    pays: NumberTable
    start: int
    goal: int
    rule: int
    step_size: float
    discount: float
    epsilon: float
    planning_steps: int
    q: NumberTable
    tried: Integers  # for each state, the mask of actions taken there
    visited: Integers  # the states with any, in the order found
    visited_count: int
    returns: Numbers  # of each episode, not discounted
    lengths: Integers


@inline
def _values(w: Walker, state: int) -> tuple[float, float, float, float]:
    return w.q[state, 0], w.q[state, 1], w.q[state, 2], w.q[state, 3]


@routine
def _choose(w: Walker, state: int) -> int:
    greedy = greedy_actions(_values(w, state), EVERY_DIRECTION)
    return epsilon_greedy(greedy, EVERY_DIRECTION, w.epsilon, draw(w.streams, CHOICE_STREAM))[0]


@routine
def _future(w: Walker, state: int, next_action: int) -> float:
    values = _values(w, state)
    if w.rule == SARSA:
        return values[next_action]
    if w.rule != EXPECTED_SARSA:
        return greatest(values, EVERY_DIRECTION)
    greedy, expected = greedy_actions(values, EVERY_DIRECTION), 0.0
    for action in range(DIRECTIONS):
        chance = epsilon_greedy_chance(greedy, EVERY_DIRECTION, w.epsilon, action)
        expected += chance * values[action]
    return expected


@routine
def _learn(w: Walker, state: int, action: int, next_action: int) -> None:
    bootstrap, reward = _future(w, w.leads_to[state, action], next_action), w.pays[state, action]
    w.q[state, action] = td_update(w.q[state, action], w.step_size, reward, w.discount, bootstrap)


@routine
def _plan(w: Walker, state: int, action: int) -> None:
    """Dyna-Q (section 8.2). Moves are certain, so the model is the task, where it was tried."""
    if not w.tried[state]:
        w.visited[w.visited_count] = state
        w.visited_count += 1
    w.tried[state] |= 1 << action
    for _ in range(w.planning_steps):
        past = w.visited[randint(w.streams, PLANNING_STREAM, w.visited_count)]
        _learn(w, past, pick(w.tried[past], draw(w.streams, PLANNING_STREAM)), 0)


@entry
def _walk(w: Walker) -> None:
    for episode in range(len(w.returns)):
        state, action = w.start, _choose(w, w.start)
        while state != w.goal:
            reached = w.leads_to[state, action]
            next_action = _choose(w, reached) if w.rule == SARSA else 0
            _learn(w, state, action, next_action)
            _plan(w, state, action)
            w.returns[episode] += w.pays[state, action]
            w.lengths[episode] += 1
            state, action = reached, next_action if w.rule == SARSA else _choose(w, reached)


def train(task: Task, method: Method, episodes: int, streams: np.ndarray) -> Walker:
    """Learn from a blank table. The goal must be within reach of every state."""
    w, states = Walker(), len(task.pays)
    for name, value in {**task._asdict(), **method._asdict()}.items():
        setattr(w, name, value)
    w.streams, w.q = streams, np.zeros((states, DIRECTIONS))
    w.tried, w.visited = np.zeros(states, np.int64), np.zeros(states, np.int64)
    w.returns, w.lengths = np.zeros(episodes), np.zeros(episodes, np.int64)
    _walk(w)
    return w


def greedy_path(task: Task, q: np.ndarray) -> list[int]:
    """The states passed with no exploring, up to the goal or to the first one met twice."""
    path = [task.start]
    while path[-1] != task.goal and path[-1] not in path[:-1]:
        path.append(int(task.leads_to[path[-1], q[path[-1]].argmax()]))
    return path
