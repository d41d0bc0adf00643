"""carrying_capacity on series whose answer is known."""

import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import interval_coverage as known
from ecosim.analysis import carrying_capacity
from ecosim.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def steady(rng):
    return pd.Series(known.LEVEL + known.noise(rng, 0.5, 2000))


@pytest.mark.parametrize(
    ("simulate", "setting"),
    [
        (known.settling, 0),
        (known.settling, 0.9),
        (known.settling, 0.99),
        (lambda rng, r: known.ricker(rng, r, 4000), 0.5),
        (lambda rng, r: known.ricker(rng, r, 4000), 1.9),
    ],
)
def test_interval_covers_the_true_mean(rng, simulate, setting):
    results = [carrying_capacity(simulate(rng, setting)) for _ in range(400)]
    assert 0.90 <= np.mean([r.low <= known.LEVEL <= r.high for r in results]) <= 0.99
    assert np.mean([r.stationary for r in results]) >= 0.97


def test_interval_is_about_as_wide_as_theory_says(rng):
    results = [carrying_capacity(known.LEVEL + known.noise(rng, 0.9)) for _ in range(100)]
    exact = 1.96 * known.SD * math.sqrt(1.9 / 0.1 / known.POINTS)
    assert 0.95 < np.median([r.high - r.estimate for r in results]) / exact < 1.25


@pytest.mark.parametrize("rho", [0, 0.99])
def test_the_tail_of_a_slow_transient_does_not_bias_the_interval(rng, rho):
    results = [carrying_capacity(known.fading(rng, rho, 2000)) for _ in range(300)]
    stated = [r for r in results if r.stationary]
    assert len(stated) > 200
    assert np.mean([r.low <= known.LEVEL <= r.high for r in stated]) >= 0.9


def test_burn_in_is_a_label_past_the_transient(steady):
    steady.iloc[:200] += 80
    steady.index = pd.Index(steady.index * 10, name="step")
    result = carrying_capacity(steady)
    assert 2000 <= result.burn_in <= 10_000
    assert result.estimate == pytest.approx(steady.loc[result.burn_in :].mean())
    assert f"from step {result.burn_in} on" in result.sentence


@pytest.mark.parametrize(("rise", "word"), [(6, "rising"), (-6, "falling")])
def test_a_trend_gets_a_verdict_and_no_number(rng, rise, word):
    for _ in range(20):
        result = carrying_capacity(known.trend(rng, 0.99, rise))
        assert result.verdict == "drifting" and not result.stationary
        assert np.isnan([result.estimate, result.low, result.high]).all()
        assert word in result.sentence


@pytest.mark.parametrize("time_constant", [2000, 3000])
def test_a_slow_transient_that_has_faded_is_not_drift(rng, time_constant):
    transient = 16 * np.exp(-np.arange(20_000) / time_constant)
    results = [carrying_capacity(50 - transient + rng.normal(size=20_000)) for _ in range(200)]
    assert 0.88 <= np.mean([x.low <= 50 <= x.high for x in results]) <= 0.99


@pytest.mark.parametrize(("time_constant", "rise"), [(6000, 0), (1500, 1)])
def test_a_transient_that_goes_on_or_hides_a_trend_is_drift(rng, time_constant, rise):
    level = 50 - 16 * np.exp(-np.arange(20_000) / time_constant) + np.linspace(0, rise, 20_000)
    verdicts = [carrying_capacity(level + rng.normal(size=20_000)).verdict for _ in range(50)]
    assert verdicts.count("drifting") >= 48


def test_exponential_growth_is_drifting():
    assert carrying_capacity(np.exp(np.linspace(0, 30, 500))).verdict == "drifting"


def test_a_cycle_has_a_period_and_a_mean_despite_gaps(rng):
    series = pd.Series(known.cycle(rng, 400), index=np.arange(known.POINTS) * 2)
    result = carrying_capacity(series.mask(rng.random(known.POINTS) < 0.2))
    assert result.verdict == "cycling" and not result.stationary
    assert result.period == pytest.approx(800, rel=0.05)
    assert result.estimate == pytest.approx(known.LEVEL, abs=1)


def test_ricker_two_cycle(rng):
    result = carrying_capacity(known.ricker(rng, 2.3, 4000))
    assert (result.verdict, round(result.period)) == ("cycling", 2)


def test_random_walks_are_seldom_stationary(rng):
    walks = rng.normal(size=(200, 2000)).cumsum(axis=1)
    assert np.mean([carrying_capacity(walk).stationary for walk in walks]) < 0.1


@pytest.mark.parametrize("values", [[], [np.nan] * 50, [3], range(1, 20)])
def test_few_observations_are_too_short(values):
    assert carrying_capacity(pd.Series(values, dtype=float)).verdict == "too short"


@pytest.mark.parametrize(("values", "time"), [([5, 3, 0], 2), ([0], 0), ([9] * 50 + [0] * 50, 50)])
def test_extinction(values, time):
    result = carrying_capacity(values)
    assert result.verdict == "extinct" and math.isnan(result.estimate)
    assert f"time {time}." in result.sentence


def test_a_last_zero_among_others_is_not_extinction(rng):
    assert carrying_capacity([*rng.poisson(1, 500), 1, 0]).stationary


def test_late_rescues_prop_up_and_early_ones_are_burn_in(steady):
    assert carrying_capacity(steady, pd.Series({1500: 1})).verdict == "rescued"
    early = carrying_capacity(steady, np.arange(2000) == 990)
    assert early.stationary and early.burn_in > 990
    assert carrying_capacity(steady, steady * 0) == carrying_capacity(steady)


@pytest.mark.parametrize("level", [0.1, 45])
def test_constant_series(level):
    result = carrying_capacity([level] * 100)
    assert result.stationary and result.low == result.estimate == result.high == level


def test_noiseless_growth_comes_to_rest():
    result = carrying_capacity(100 / (1 + 50 * np.exp(-0.3 * np.arange(100))))
    assert result.stationary and 99.99 < result.low <= 100 <= result.high < 100.01


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2000", periods=2000, tz="Europe/Oslo"),
        pd.period_range("1800", periods=2000, freq="M"),
        pd.timedelta_range(0, periods=2000, freq="h"),
        pd.date_range("2000", periods=2000).date,
        np.arange(2000) ** 1.5,
    ],
)
def test_any_time_index_in_any_order(steady, index):
    result = carrying_capacity(steady.set_axis(index).sample(frac=1, random_state=0))
    plain = carrying_capacity(steady)
    assert (result.low, result.high) == (plain.low, plain.high)
    assert result.burn_in == index[plain.burn_in]


def test_missing_values_are_skipped(steady):
    gappy = steady.round().astype("Int64").mask(steady.index % 7 == 0)
    assert carrying_capacity(gappy) == carrying_capacity(gappy.dropna().astype(float))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([pd.DataFrame({"food": [1]})], "'food'"),
        ([["many"]], "many"),
        ([[1, np.inf]], "infinite"),
        ([5], "one column"),
        ([pd.Series([1, 2], index=[7, 7])], "7 occurs more than once"),
        ([pd.Series([1], index=["May"])], "'May'"),
        ([pd.Series([1, 2], index=[0, np.nan])], "missing time"),
        ([[1, 2], [0]], "rescues"),
        ([[1, 2], pd.Series([1], index=pd.to_datetime(["2020"]))], "same index"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        carrying_capacity(*arguments)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.integers(0, 60), min_size=15, max_size=80))
def test_units_change_the_figures_and_not_the_verdict(counts):
    result, scaled = carrying_capacity(counts), carrying_capacity(np.array(counts) * 1024)
    assert result.verdict == scaled.verdict
    assert scaled.high == pytest.approx(result.high * 1024, nan_ok=True)
    assert result.verdict.has_estimate == (result.low <= result.estimate <= result.high)


def test_the_capacity_needs_neither_scipy_stats_nor_matplotlib():
    code = (
        "import sys; before = set(sys.modules); from ecosim.analysis import carrying_capacity;"
        "print({'scipy.stats', 'matplotlib'} & set(sys.modules) - before)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
