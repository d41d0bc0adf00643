"""Logistic and Ricker fits, per-capita growth and overshoot."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.optimize import curve_fit

from benchmarks import interval_coverage as known
from ecosim.analysis import fit_logistic, fit_ricker, overshoot, per_capita_growth
from ecosim.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.floats(1, 1e9), st.floats(1e-4, 10), st.sampled_from([0.001, 0.1, 0.5, 3]))
def test_logistic_recovers_the_differential_equation(capacity, rate, start):
    times = np.linspace(0, 20 / rate, 40)
    shares = solve_ivp(
        lambda _, n: rate * n * (1 - n), times[[0, -1]], [start], t_eval=times, rtol=1e-8, atol=0
    ).y[0]
    counts = pd.Series(capacity * shares, index=times + 1950)
    counts.iloc[[1, 20]] = np.nan
    fit = fit_logistic(counts)
    assert (fit.K, fit.r, fit.initial) == pytest.approx((capacity, rate, start * capacity), 1e-3)


@pytest.mark.parametrize(
    ("fit", "r", "noise", "start", "length"),
    [
        (fit_logistic, 0.5, (0, 0.1), 0.02, 26),
        (fit_logistic, 0.3, (0.1, 0), 0.05, 40),
        (fit_ricker, 0.2, (0.15, 0), 1, 20),
        (fit_ricker, 0.2, (0.1, 0.2), 1, 40),
        (fit_ricker, 2.2, (0.1, 0.1), 0.1, 30),
    ],
)
def test_intervals_cover_the_true_parameters(fit, r, noise, start, length):
    rng = np.random.default_rng(0)
    counts = known.field_counts(rng, 120, r, noise, start, length, logistic=fit is fit_logistic)
    fits = [fit(series) for series in counts]
    assert np.mean([f.K_low <= known.LEVEL <= f.K_high for f in fits if f.identified]) >= 0.88
    assert np.mean([f.r_low <= r <= f.r_high for f in fits]) >= 0.88


def test_ricker_sees_through_counting_error_in_a_long_series():
    (counts,) = known.field_counts(np.random.default_rng(0), 1, 0.3, (0.15, 0.15), length=2000)
    table, fit = per_capita_growth(counts), fit_ricker(counts)
    assert np.polyfit(table.density, table.growth, 1)[1] > 0.4  # regression overstates r
    assert 0.2 < fit.r_low < 0.3 < fit.r_high < 0.4


def test_logistic_agrees_with_least_squares():
    counts = known.logistic(np.random.default_rng(0), 0.5, proportional=False)
    (capacity, rate, _), _ = curve_fit(
        lambda t, k, r, a: k / (1 + a * np.exp(-r * t)), np.arange(26), counts, (400, 0.4, 40)
    )
    fit = fit_logistic(counts)
    assert (fit.K, fit.r) == pytest.approx((capacity, rate), 1e-4)


def test_logistic_takes_replicate_cultures_and_dates():
    days = pd.date_range("2020", periods=30)
    curve = pd.Series(200 / (1 + 99 * np.exp(-0.8 * np.arange(30))), index=days)
    fit = fit_logistic(pd.concat([curve * 0.9, curve * 1.1]))
    assert (fit.K, fit.r) == pytest.approx((200, 0.8), 1e-4)


@pytest.mark.parametrize("fit", [fit_logistic, fit_ricker])
@pytest.mark.parametrize(
    "counts", [np.exp(0.2 * np.arange(30)), np.exp(-0.2 * np.arange(30)), [5, 9, 9, 9, 9, 4, 0]]
)
def test_no_capacity_without_a_plateau(fit, counts):
    result = fit(counts)
    assert not result.identified and math.isnan(result.K)
    assert "K is not identified" in result.sentence


def test_a_flat_series_gives_no_rate():
    fit = fit_logistic([7] * 20)
    assert pytest.approx(7) == fit.K and math.isnan(fit.r)


def test_ricker_seldom_finds_a_capacity_in_a_random_walk():
    walks = np.exp(np.random.default_rng(0).normal(0, 0.05, (200, 100)).cumsum(axis=1))
    assert np.mean([fit_ricker(walk).identified for walk in walks]) < 0.08


def test_ricker_is_exact_without_noise_and_skips_gaps():
    counts = [3.0]
    for _ in range(20):
        counts.append(counts[-1] * math.exp(0.7 * (1 - counts[-1] / 80)))
    counts[4] = math.nan
    fit = fit_ricker(counts)
    assert (fit.K, fit.r) == pytest.approx((80, 0.7))


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.integers(1, 1000), min_size=5, max_size=30))
def test_any_counts_give_ordered_bounds_or_none(counts):
    for fit in (fit_logistic(counts), fit_ricker(counts)):
        assert fit.identified == (0 < fit.K_low <= fit.K <= fit.K_high)


def test_per_capita_growth_by_hand():
    table = per_capita_growth(pd.Series([10, 20, np.nan, 5, 0], index=[0, 1, 2, 3, 4]))
    assert table.density.tolist() == [10, 20]
    assert table.growth.tolist() == pytest.approx([math.log(2), -math.log(2)])
    assert per_capita_growth([1, 9, 4], every=2).growth.tolist() == pytest.approx([math.log(2)])


def test_overshoot_is_the_first_crash_not_a_later_one():
    boom = overshoot([10, 150, 90, 60, 110, 20, 100], capacity=100)
    assert (boom.peak_at, boom.trough_at) == (1, 3)
    assert (boom.overshoot, boom.crash_depth) == pytest.approx((0.5, 0.6))


def test_overshoot_finds_its_own_capacity_or_goes_without():
    assert overshoot([80, 20] + [40] * 100).overshoot == 1
    extinct = overshoot([10, 50, 0])
    assert extinct.crash_depth == 1 and math.isnan(extinct.overshoot)


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (fit_logistic, [[1, 2, np.nan, 3, 4]], "has 4"),
        (fit_logistic, [[1, -2]], "-2"),
        (fit_ricker, [range(1, 9), 5], "every=5"),
        (per_capita_growth, [[1, 2], 0], "every is 0"),
        (overshoot, [[]], "no counts"),
        (overshoot, [[1], -3], "-3"),
    ],
)
def test_bad_input_is_named(function, arguments, message):
    with pytest.raises(InputError, match=message):
        function(*arguments)
