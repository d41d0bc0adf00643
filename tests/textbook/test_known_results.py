"""Sutton and Barto's results, within sampling error and the error of reading them off a plot."""

import numpy as np
import pytest
from pytest import approx

from ecosim import InputError
from ecosim.textbook import run_bandit, run_cliff, run_maze, run_tictactoe

EXPECTED_BEST_OF_TEN = 1.53875  # the mean of the greatest of ten standard normal numbers


@pytest.fixture(scope="module")
def bandit():
    return run_bandit(seed=1)


@pytest.fixture(scope="module")
def cliff():
    return run_cliff(seed=1)


def test_the_ten_armed_testbed(bandit):
    classic = bandit.summary.loc[["greedy", "epsilon 0.01", "epsilon 0.1"]]
    assert classic.reward.tolist() == approx([1.04, 1.31, 1.38], abs=0.045)
    assert classic.best_arm.tolist() == approx([0.37, 0.61, 0.80], abs=0.035)
    assert (bandit.summary.reward < EXPECTED_BEST_OF_TEN).all()
    assert bandit.curves["best_arm"].loc[1].tolist() == approx([0.1] * 5, abs=0.02)


def test_the_optimistic_start(bandit):
    curve = bandit.curves["best_arm"]["optimistic greedy, step size 0.1"]
    assert curve.loc[951:].mean() == approx(0.85, abs=0.025)
    assert curve.loc[:10].mean() == approx(0.1, abs=0.002)  # it tries each arm in turn
    assert curve.loc[11] > 0.35  # and then the one that paid most


def test_the_standard_error_of_a_share_is_the_binomial_one():
    row = run_bandit(400, 1, seed=1).summary.iloc[0]
    assert row.best_arm_se == approx(np.sqrt(row.best_arm * (1 - row.best_arm) / 399))


def test_q_learning_finds_the_cliffs_edge_and_sarsa_earns_more(cliff):
    rewards = cliff.summary.reward
    assert rewards["Q-learning"] == approx(-50, abs=3)
    assert rewards["SARSA"] == approx(-25, abs=3)
    assert rewards["Expected SARSA"] > rewards["SARSA"]
    assert cliff.summary.loc["Q-learning", ["greedy_reward", "optimal"]].tolist() == [-13, 1]
    assert cliff.paths["Q-learning"] == [(0, 0), *((x, 1) for x in range(12)), (11, 0)]
    assert max(y for _, y in cliff.paths["SARSA"]) == 3


def test_q_learnings_reward_is_that_of_exploring_along_the_edge(cliff):
    """Evaluate that policy exactly, on a cliff written out afresh."""
    cells = [(0, 0)] + [(x, y) for x in range(12) for y in (1, 2, 3)]
    chances, rewards = np.zeros((len(cells), len(cells))), np.zeros(len(cells))
    for k, (x, y) in enumerate(cells):
        best = (0, 1) if y == 0 else (0, -1) if x == 11 or y > 1 else (1, 0)
        for dx, dy in [(0, 1), (1, 0), (0, -1), (-1, 0)]:
            chance = 0.025 + 0.9 * ((dx, dy) == best)
            reached = (min(max(x + dx, 0), 11), min(max(y + dy, 0), 3))
            falls = reached not in cells and reached != (11, 0)
            rewards[k] -= chance * (100 if falls else 1)
            if reached != (11, 0):
                chances[k, cells.index((0, 0) if falls else reached)] += chance
    exact = np.linalg.solve(np.eye(len(cells)) - chances, rewards)[0]
    # Off the edge, right and down tie, and going right is a little safer.
    assert cliff.summary.reward["Q-learning"] == approx(exact, abs=2)


def test_planning_shortens_learning_the_maze():
    maze = run_maze(seed=1)
    assert maze.summary.episodes_to_learn.tolist() == approx([25, 5, 3], rel=0.25)
    assert [len(path) - 1 for path in maze.paths.values()] == [14] * 3
    assert maze.curves["steps"].loc[1].nunique() == 1  # nothing can be planned before a reward


def test_what_was_not_learned_is_reported_as_missing():
    assert run_maze(2, 1, seed=1).summary.episodes_to_learn.isna().all()
    assert run_cliff(2, 1, seed=1).summary.greedy_reward.isna().all()


@pytest.mark.parametrize("solve", [run_bandit, run_cliff, run_maze, run_tictactoe])
def test_a_seed_fixes_the_result_and_a_drawn_one_is_recorded(solve):
    first = solve(3, 40)
    again, other = solve(3, 40, seed=first.seed), solve(3, 40, seed=first.seed + 1)
    assert first.to_dict()["curves"] == again.to_dict()["curves"] != other.to_dict()["curves"]


@pytest.mark.parametrize("solve", [run_bandit, run_cliff, run_maze, run_tictactoe])
@pytest.mark.parametrize("sizes", [(0, 5), (5, 0), (10**9, 5), (5, 10**9), (2.5, 5), (5, "9")])
def test_impossible_sizes_are_refused(solve, sizes):
    with pytest.raises(InputError, match="whole number from 1 to"):
        solve(*sizes)
