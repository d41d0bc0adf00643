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


@pytest.mark.parametrize("length", [30, 60, 500])
def test_growth_without_end_is_drifting(rng, length):
    assert carrying_capacity(np.exp(np.linspace(0, 30, length))).verdict == "drifting"
    linear = np.linspace(1, 100, length) * rng.lognormal(0, 0.05, length)
    assert carrying_capacity(linear).verdict == "drifting"


def test_a_cycle_has_a_period_and_a_mean_despite_gaps(rng):
    series = pd.Series(known.cycle(rng, 400), index=np.arange(known.POINTS) * 2)
    result = carrying_capacity(series.mask(rng.random(known.POINTS) < 0.2))
    assert result.verdict == "cycling" and not result.stationary
    assert result.period == pytest.approx(800, rel=0.05)
    assert result.estimate == pytest.approx(known.LEVEL, abs=1)


@pytest.mark.parametrize("period", [2000, None])
def test_the_mean_of_a_cycle_does_not_depend_on_where_it_stops(rng, period):
    steps = np.arange(known.POINTS)
    seasons = 200 * np.sin(2 * np.pi * steps / 2000) + 80 * np.cos(4 * np.pi * steps / 2000)
    series = known.LEVEL + seasons - 300 * np.exp(-steps / 400) + known.noise(rng, 0.5)
    for stop in (18_700, 19_000, 19_500, 20_000):
        result = carrying_capacity(series[:stop], period=period)
        assert result.verdict == "cycling"
        assert result.estimate == pytest.approx(known.LEVEL, abs=0.5)
        first, last = result.window
        assert last == stop - 1 and first > 1500
        assert last + 1 - first == pytest.approx(2000 * result.cycles, rel=0.002)
        assert result.estimate == pytest.approx(series[first:stop].mean())


def test_a_cycle_on_a_rising_level_has_its_period_and_no_mean(rng):
    days = np.arange(0, 640, 2)
    phase = days / 38 + rng.normal(0, 0.02, len(days)).cumsum()
    flies = 2500 + 5 * days + 1500 * np.sin(2 * np.pi * phase) + rng.normal(0, 200, len(days))
    result = carrying_capacity(pd.Series(flies, days))
    assert result.verdict == "drifting" and result.trend_low > 0
    assert result.period == pytest.approx(38, rel=0.08)


def test_too_few_cycles_are_too_short(steady):
    assert carrying_capacity(steady, period=600).verdict == "too short"


@settings(max_examples=60)
@given(st.integers(0, 2**32), st.integers(20, 400), st.none() | st.floats(0.1, 200))
def test_any_cycle_gives_a_window_inside_the_series(seed, length, period):
    rng = np.random.default_rng(seed)
    times = np.sort(rng.choice(2 * length, length, replace=False))
    level = 20 + 15 * np.sin(times / rng.uniform(0.3, 30)) + rng.uniform(0, 0.2) * times
    result = carrying_capacity(pd.Series(rng.poisson(level), times), period=period)
    assert period or not result.period > times[-1] - times[0]
    if result.verdict.has_estimate:
        assert times[0] <= result.burn_in < result.until == times[-1]
        assert 0 <= result.low <= result.estimate <= result.high


@pytest.mark.parametrize(
    ("r", "noise", "start", "length", "fewest_stated"),
    [
        (0.2, (0.15, 0), 1, 30, 0.2),
        (0.2, (0.1, 0.2), 1, 20, 0.4),
        (0.5, (0.1, 0.1), 0.1, 30, 0.8),
        (1.0, (0.1, 0.2), 1, 30, 0.9),
    ],
)
def test_intervals_on_field_counts_cover_among_those_stated(
    rng, r, noise, start, length, fewest_stated
):
    results = map(carrying_capacity, known.field_counts(rng, 200, r, noise, start, length))
    stated = [x for x in results if x.verdict.has_estimate]
    assert len(stated) >= 200 * fewest_stated
    assert np.mean([x.low <= known.LEVEL <= x.high for x in stated]) >= 0.88


def test_a_well_regulated_population_gets_a_useful_interval(rng):
    results = [carrying_capacity(counts) for counts in known.field_counts(rng, 40, 1, (0.1, 0))]
    assert np.nanmedian([x.high - x.low for x in results]) < 0.25 * known.LEVEL


def test_a_slow_decline_gets_its_trend_and_seldom_a_capacity(rng):
    counts, _ = known.exponential(rng, 200, -0.02, (0, 0.2), 30)
    results = [carrying_capacity(series) for series in counts]
    assert np.mean([x.verdict.has_estimate for x in results]) < 0.1
    assert np.mean([x.trend_low <= math.log(0.98) <= x.trend_high for x in results]) >= 0.9
    assert np.mean([x.trend_high < 0 for x in results]) >= 0.9


def test_the_trend_is_per_unit_of_time_across_gaps():
    years = np.array([1990, 1991, 1992, 2000, 2001, 2015, 2016])
    counts = pd.Series(800 * 0.95 ** (years - 1990), pd.Index(years, name="year"))
    for series in (counts, counts.set_axis(pd.to_datetime(years.astype(str)))):
        assert "is -5% per year (95% interval -5% to -5%)" in carrying_capacity(series).sentence


def test_counts_given_as_text_are_read_as_numbers(steady):
    counts = steady.round()
    texts = counts.map("{:.0f}".format).mask(counts.index == 3, "N/A")
    assert carrying_capacity(texts) == carrying_capacity(counts.drop(3))


def test_ricker_two_cycle(rng):
    result = carrying_capacity(known.ricker(rng, 2.3, 4000))
    assert (result.verdict, round(result.period)) == ("cycling", 2)


def test_random_walks_are_seldom_stationary(rng):
    walks = known.LEVEL + rng.normal(size=(200, 2000)).cumsum(axis=1)
    assert np.mean([carrying_capacity(walk).stationary for walk in walks]) < 0.1


@pytest.mark.parametrize("values", [[], [np.nan] * 50, [3], range(1, 20)])
def test_few_observations_are_too_short(values):
    assert carrying_capacity(pd.Series(values, dtype=float)).verdict == "too short"


@pytest.mark.parametrize(("values", "time"), [([5, 3, 0], 2), ([0], 0), ([9] * 50 + [0] * 50, 50)])
def test_extinction(values, time):
    result = carrying_capacity(values)
    assert result.verdict == "extinct" and math.isnan(result.estimate)
    assert f"extinct at time {time}," in result.sentence


def test_a_last_zero_among_others_is_not_extinction(rng):
    assert carrying_capacity([*rng.poisson(1, 500), 1, 0]).stationary


def test_late_rescues_prop_up_and_early_ones_are_burn_in(steady):
    assert carrying_capacity(steady, pd.Series({1500: 1})).verdict == "rescued"
    early = carrying_capacity(steady, np.arange(2000) == 990)
    assert early.stationary and early.burn_in > 990
    assert carrying_capacity(steady, steady * 0) == carrying_capacity(steady)


@pytest.mark.parametrize("length", [41, 1000])
def test_a_population_that_never_changed_has_shown_no_capacity(length):
    assert carrying_capacity([2400] * length).verdict == "too short"


@pytest.mark.parametrize("level", [0.1, 45])
def test_a_population_that_comes_to_a_constant(level):
    result = carrying_capacity([level / 2] + [level] * 300)
    assert result.stationary
    assert (result.low, result.estimate, result.high) == pytest.approx((level,) * 3)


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
        ([pd.Series([7, -999], index=pd.Index([1990, 1991], name="Year"))], "-999 at year 1991"),
        ([["948", "1.500"]], "at 1: '1.500' may mean 1.5 or 1500"),
        ([["1,500"]], "may mean 1.5 or 1500"),
        ([[1, 2], None, 0], "period is 0"),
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
    assert result.verdict.has_estimate == (0 <= result.low <= result.estimate <= result.high)


def test_the_capacity_needs_neither_scipy_stats_nor_matplotlib():
    code = (
        "import sys; before = set(sys.modules); from ecosim.analysis import carrying_capacity;"
        "print({'scipy.stats', 'matplotlib'} & set(sys.modules) - before)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
