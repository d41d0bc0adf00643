"""Measure the coverage of the intervals and the error rates of the verdicts.

Every series is simulated with a known answer. The output is the tables of
docs/carrying-capacity.md.

    python benchmarks/interval_coverage.py [--series 1000] [--seed 0]
"""

import argparse
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from ecosim import analysis

LEVEL = 100.0
SD = 5.0
POINTS = 20_000
Simulator = Callable[[np.random.Generator], np.ndarray]


def noise(rng: np.random.Generator, rho: float, points: int = POINTS) -> np.ndarray:
    """A stationary AR(1) series with mean 0 and standard deviation SD."""
    shocks = rng.normal(0, SD, points)
    shocks[1:] *= np.sqrt(1 - rho**2)
    return lfilter([1], [1, -rho], shocks)


def transient(rng: np.random.Generator, points: int, longest: float) -> np.ndarray:
    """One of five shapes, of 0.5 to 50 SD either way, lasting 1% to `longest` of the series."""
    age = np.arange(points) / (points * rng.uniform(0.01, longest))
    shapes = (
        lambda: np.exp(-5 * age),
        lambda: np.maximum(1 - age, 0),
        lambda: age < 1,
        lambda: np.exp(-5 * age) * np.cos(15 * age),
        lambda: (1 - np.tanh(5 * age - 2.5)) / 2,
    )
    return rng.choice([-1, 1]) * SD * 0.5 * 100 ** rng.random() * shapes[rng.integers(5)]()


def settling(
    rng: np.random.Generator, rho: float, points: int = POINTS, longest: float = 0.25
) -> np.ndarray:
    return LEVEL + noise(rng, rho, points) + transient(rng, points, longest)


def fading(rng: np.random.Generator, rho: float, lifetime: float) -> np.ndarray:
    """A transient of 16 SD that shrinks by a factor of e in `lifetime` points."""
    return LEVEL + noise(rng, rho) - 16 * SD * np.exp(-np.arange(POINTS) / lifetime)


def ricker(rng: np.random.Generator, r: float, points: int = POINTS) -> np.ndarray:
    """Growth from 5% of K. Log growth averages zero, so the long-run mean is exactly K."""
    sizes = [0.05 * LEVEL]
    for shock in np.exp(rng.normal(0, 0.05, points - 1)).tolist():
        sizes.append(sizes[-1] * shock * np.e ** (r * (1 - sizes[-1] / LEVEL)))
    return np.array(sizes)


def trend(rng: np.random.Generator, rho: float, rise: float) -> np.ndarray:
    return LEVEL + noise(rng, rho) + np.linspace(0, rise * SD, POINTS)


def cycle(rng: np.random.Generator, period: float) -> np.ndarray:
    phase = np.arange(POINTS) / period + rng.random()
    return LEVEL + noise(rng, 0.9) + 3 * SD * np.sin(2 * np.pi * phase)


def booms(rng: np.random.Generator) -> np.ndarray:
    """Irregular booms and busts about 500 steps apart, as in a simulated population."""
    memory = [1, -2 * 0.996 * np.cos(2 * np.pi / 500), 0.996**2]
    swings = lfilter([1], memory, rng.normal(size=2 * POINTS))[POINTS:]
    return LEVEL + SD * swings / swings.std() + transient(rng, POINTS, 0.25)


def logistic(rng: np.random.Generator, r: float, proportional: bool) -> np.ndarray:
    """26 counts of a logistic curve, each with an error of 5% of K or 10% of the count."""
    curve = LEVEL / (1 + 49 * np.exp(-r * np.arange(26)))
    return np.maximum(curve + rng.normal(0, 0.1 * curve if proportional else SD, 26), 0)


def with_a_mean() -> Iterator[tuple[str, Simulator]]:
    for rho in (0, 0.5, 0.9, 0.99, 0.998):
        yield f"AR(1), ρ = {rho}", partial(settling, rho=rho)
    for rho in (0, 0.99):
        yield f"AR(1), ρ = {rho}, transient up to 50%", partial(settling, rho=rho, longest=0.5)
    for rho, lifetime in ((0, 2000), (0.99, 2000), (0, 3000)):
        name = f"AR(1), ρ = {rho}, 16 SD fading as exp(-t / {lifetime:,})"
        yield name, partial(fading, rho=rho, lifetime=lifetime)
    for rho, points in ((0, 30), (0.5, 100), (0.99, 2000)):
        yield f"AR(1), ρ = {rho}, {points:,} points", partial(settling, rho=rho, points=points)
    for r in (0.02, 0.5, 1.9, 2.3, 3.0):
        yield f"Ricker, r = {r}", partial(ricker, r=r)
    yield "AR(2), booms 500 steps apart", booms
    yield "Sine of 3 SD, period 1,300", partial(cycle, period=1300)


def without_a_mean() -> Iterator[tuple[str, Simulator]]:
    for rho, rise in ((0, 0.25), (0.9, 1), (0.99, 2), (0.99, 3), (0.99, 5)):
        yield f"Trend of {rise} SD, ρ = {rho}", partial(trend, rho=rho, rise=rise)
    yield "Random walk", lambda rng: 10 * LEVEL + rng.normal(size=POINTS).cumsum()


def row(*cells: object) -> None:
    texts = (f"{cell:.1%}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def header(*names: str) -> None:
    print()
    row(*names)
    print("|---" * len(names) + "|")


def measure_capacity(rng: np.random.Generator, count: int) -> None:
    verdicts = ("stationary", "cycling", "drifting", "too short")
    header("series", "covered", "of those stated", *verdicts)
    for cases, has_mean in ((with_a_mean(), True), (without_a_mean(), False)):
        for name, simulate in cases:
            results = [analysis.carrying_capacity(simulate(rng)) for _ in range(count)]
            covered = sum(result.low <= LEVEL <= result.high for result in results)
            stated = max(1, sum(result.verdict.has_estimate for result in results))
            tally = Counter(result.verdict for result in results)
            coverage = (covered / count, covered / stated) if has_mean else ("", "")
            row(name, *coverage, *(tally[verdict] / count for verdict in verdicts))


def measure_replicates(rng: np.random.Generator, count: int) -> None:
    header("5 replicates of", "covered", "drifting")
    for name, simulate, has_mean in (
        ("AR(1), ρ = 0.99", partial(settling, rho=0.99), True),
        ("Trend of 2 SD, ρ = 0.99", partial(trend, rho=0.99, rise=2), False),
    ):
        pools = [analysis.pooled_capacity(simulate(rng) for _ in range(5)) for _ in range(count)]
        covered = np.mean([pool.low <= LEVEL <= pool.high for pool in pools])
        drifting = np.mean([pool.verdict == "drifting" for pool in pools])
        row(name, covered if has_mean else "", drifting)


def measure_fits(rng: np.random.Generator, count: int) -> None:
    header("fit", "K stated", "K covered", "r covered")
    cases = (
        ("Logistic, 26 counts, even error", "logistic", partial(logistic, proportional=False)),
        ("Logistic, 26 counts, 10% error", "logistic", partial(logistic, proportional=True)),
        ("Ricker, 30 counts", "ricker", partial(ricker, points=30)),
        ("Ricker, 1,000 counts", "ricker", partial(ricker, points=1000)),
    )
    r = 0.5
    for name, model, simulate in cases:
        fits = [getattr(analysis, f"fit_{model}")(simulate(rng, r)) for _ in range(count)]
        row(
            name,
            np.mean([fit.identified for fit in fits]),
            np.mean([fit.K_low <= LEVEL <= fit.K_high for fit in fits]),
            np.mean([fit.r_low <= r <= fit.r_high for fit in fits]),
        )


def measure_time(rng: np.random.Generator) -> None:
    header("points", "median time")
    for points, repeats in ((POINTS, 101), (10_000_000, 3)):
        series = pd.Series(settling(rng, 0.99, points))
        seconds = []
        for _ in range(repeats):
            start = time.perf_counter()
            analysis.carrying_capacity(series)
            seconds.append(time.perf_counter() - start)
        row(f"{points:,}", f"{1000 * np.median(seconds):.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--series", type=int, default=1000, help="series in each row")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    measure_capacity(rng, options.series)
    measure_replicates(rng, options.series)
    measure_fits(rng, options.series)
    measure_time(rng)


if __name__ == "__main__":
    main()
