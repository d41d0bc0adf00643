"""What the scripts that measure the shipped scenarios share."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from ecosim import Scenario
from ecosim.engine import Simulation

IMAGES = Path(__file__).parents[1] / "images" / "scenarios"
DPI = 90
SEEDS = range(1001, 1041)  # the scenarios were tuned on seeds below 100


def finished(
    name: str, overrides: Mapping[str, Any] | None = None, seeds: range = SEEDS
) -> Iterator[Simulation]:
    """A full-length run for each seed. One that dies out goes on, so that it counts as zero."""
    scenario = Scenario.load(name, {"record.every": 20, **(overrides or {})})
    for seed in seeds:
        sim = Simulation(scenario, seed)
        sim.run(scenario.steps, past_extinction=True)
        yield sim


def second_half(table: pd.DataFrame) -> pd.DataFrame:
    return table[table.step > table.step.iloc[-1] / 2]


def margin(values: ArrayLike) -> float:
    """Half the width of the mean's 95% t interval."""
    return float(stats.t.ppf(0.975, np.size(values) - 1) * stats.sem(values))


def with_margin(values: ArrayLike, digits: int = 1) -> str:
    return f"{np.mean(values):.{digits}f} ± {margin(values):.{digits}f}"


def print_row(*cells: object) -> None:
    """A row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)
