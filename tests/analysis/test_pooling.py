"""pooled_capacity on series whose answer is known."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from ecosim.analysis import Capacity, Verdict, carrying_capacity, pooled_capacity

pytestmark = pytest.mark.filterwarnings("error")


def noise(rng, memory, size):
    """AR(1), with a standard deviation of 1."""
    return lfilter([math.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=2 * size))[size:]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def steady(rng):
    return pd.Series(100 + noise(rng, 0.5, 2000))


def test_pooling_is_conditional_on_survival():
    pool = pooled_capacity([*(Capacity(Verdict.STATIONARY, mean=x) for x in (44, 45, 46)), [9, 0]])
    assert (pool.estimate, pool.survivors, pool.extinction.probability) == (45, 3, 0.25)
    assert pool.high == pytest.approx(45 + 4.3027 / math.sqrt(3), abs=1e-3)
    assert "Given survival" in pool.sentence and "1 of 4 runs died out" in pool.sentence


def test_a_lone_survivor_has_a_mean_and_no_interval(steady):
    pool = pooled_capacity([steady, [1, 0]])
    assert pool.estimate == steady[1000:].mean()
    assert math.isnan(pool.low) and math.isnan(pool.high)
    assert "the one run that survived" in pool.describe() and "95%" not in pool.describe()


def test_an_interval_stops_at_zero(steady):
    assert pooled_capacity([steady, steady / 10]).low == 0


def test_pooling_sees_drift_that_single_runs_miss(rng):
    rise = np.linspace(100, 101, 20_000)
    runs = [carrying_capacity(rise + noise(rng, 0.99, len(rise))) for _ in range(60)]
    assert np.mean([run.stationary for run in runs]) > 0.5
    assert pooled_capacity(runs).verdict == "drifting"


def test_pools_without_a_capacity(steady):
    rescued = carrying_capacity(steady, pd.Series({1999: 1}))
    for runs, verdict in [
        (pd.DataFrame({"a": [1, 0], "b": [2, 0]}), Verdict.EXTINCT),
        ([steady, steady, rescued], Verdict.RESCUED),
        ([[1, 2], [2, 3]], Verdict.TOO_SHORT),
    ]:
        pool = pooled_capacity(runs)
        assert pool.verdict is verdict and math.isnan(pool.estimate)
        assert "extinction probability" in pool.sentence
