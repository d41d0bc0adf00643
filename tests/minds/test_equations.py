"""The pure rules of learning, called from Python, on numbers that can be checked on paper."""

import math

import numpy as np
import pytest

from ecosim.features.learning import equations
from ecosim.features.learning.policy import choose


def test_the_td_update():
    assert equations.td_update(2, 0.25, reward=1, discount=0.5, bootstrap=6) == 2.5


def test_a_decaying_rate_halves_and_stops_at_its_floor():
    assert [equations.decayed(0.4, 10, 0.05, n) for n in (0, 10, 1000)] == [0.4, 0.2, 0.05]


def test_ties_share_the_greedy_chance_and_an_illegal_action_has_none():
    legal = 0b01111
    greedy = equations.greedy_actions((1, 3, 3, 0, 9), legal)
    chances = [equations.epsilon_greedy_chance(greedy, legal, 0.2, k) for k in range(5)]
    assert chances == pytest.approx([0.05, 0.45, 0.45, 0.05, 0])


def test_picking_is_even_among_many_actions():
    bits = np.arange(2**27, 2**32, 2**28, dtype=np.uint64)
    picked = [equations.pick(0b110100001, x) for x in bits]
    assert picked == [0] * 4 + [5] * 4 + [7] * 4 + [8] * 4


def test_softmax_weighs_by_the_gap_to_the_best():
    assert equations.softmax_weight(1, 2, 0.5) == pytest.approx(math.exp(-2))


def test_a_rule_that_needs_a_world_says_that_python_cannot_call_it():
    with pytest.raises(TypeError, match="compiled code only"):
        choose(None, None, 0)
