"""Extinction probability and survival curves, against sums done on paper."""

import numpy as np
import pytest

from ecosim.analysis import extinction_probability, survival_curve
from ecosim.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")


def test_no_extinction_in_twelve_runs_leaves_doubt():
    risk = extinction_probability([False] * 12)
    assert (risk.probability, risk.low) == (0, 0)
    assert risk.high == pytest.approx(1 - 0.025 ** (1 / 12))


def test_kaplan_meier_with_censoring():
    curve = survival_curve([3, 5, 7, 9, 9], [True, True, False, True, False])
    assert curve.index.tolist() == [0, 3, 5, 7, 9]
    assert curve.survival.tolist() == pytest.approx([1, 0.8, 0.6, 0.6, 0.3])
    assert curve.at_risk.tolist() == [5, 5, 4, 3, 2]


@pytest.mark.parametrize("deaths", [0, 4, 10])
def test_the_curve_ends_at_the_extinction_probability(deaths):
    died = np.arange(10) < deaths
    last = survival_curve(np.where(died, np.arange(10), 100), died).iloc[-1]
    risk = extinction_probability(died)
    expected = 1 - np.array([risk.probability, risk.high, risk.low])
    assert [last.survival, last.low, last.high] == pytest.approx(expected)


def test_the_band_covers_exponential_survival_under_censoring():
    rng = np.random.default_rng(0)
    covered = []
    for lives, stops in rng.exponential([[1], [2]], (200, 2, 40)):
        at_one = survival_curve(np.minimum(lives, stops), lives < stops).loc[:1].iloc[-1]
        covered.append(at_one.low <= np.exp(-1) <= at_one.high)
    assert np.mean(covered) >= 0.93


@pytest.mark.parametrize(
    ("durations", "extinct", "message"),
    [([], [], "no runs"), ([1], [2], "holds 2"), ([-4], [1], "-4"), ([1, 2], [1], "2 durations")],
)
def test_bad_input_is_named(durations, extinct, message):
    with pytest.raises(InputError, match=message):
        survival_curve(durations, extinct)
