"""How carrying capacity responds to what a sweep varies."""

import math

import pandas as pd

from ecosim.analysis.replicates import between_runs
from ecosim.experiments import Sweep
from ecosim.experiments.overrides import as_text
from ecosim.series.longrun import Estimate


def numeric_settings(sweep: Sweep) -> list[str]:
    """The settings that a grid or a hypercube takes through numbers, most values first."""
    experiment, arms = sweep.design.experiment, sweep.arms
    varied = {key.lower() for key in (*experiment.vary, *experiment.sample)}
    numbers = [key for key in arms.select_dtypes("number") if key.lower() in varied]
    return sorted((k for k in numbers if arms[k].nunique() > 1), key=lambda k: -arms[k].nunique())


def line_labels(sweep: Sweep, setting: str | None) -> pd.Series:
    """For each arm by name, what sets it apart but for one setting and any sampled ones."""
    varied = {key.lower() for key in sweep.design.experiment.vary}
    labels = {}
    for arm in sweep.design.arms:
        others = {k: x for k, x in arm.settings.items() if k.lower() in varied and k != setting}
        parts = [f"{key.rpartition('.')[2]}={as_text(x)}" for key, x in others.items()]
        clear = len({key.rpartition(".")[2] for key in others}) == len(others)
        parts = parts if clear else [f"{key}={as_text(x)}" for key, x in others.items()]
        labels[arm.name] = ", ".join([arm.group, *parts] if arm.group else parts)
    return pd.Series(labels)


def paired_difference(sweep: Sweep, arm: str, reference: str, column: str = "level") -> Estimate:
    """One arm's mean less another's, over the seeds for which both have a value.

    Replicate k has the same seed in both, so the interval is that of a paired t test.
    """
    runs = sweep.results
    ours, theirs = (
        runs.loc[runs["arm"] == sweep.arm(name).name].set_index("replicate")[column]
        for name in (arm, reference)
    )
    return between_runs((ours - theirs).tolist())


def capacity_contrasts(sweep: Sweep, table: pd.DataFrame, column: str = "level") -> pd.DataFrame:
    """Each arm against the first that has the same value of the main numeric setting.

    `table` is one population's part of `capacity_table`. Arms without a capacity are left out.
    """
    keys = numeric_settings(sweep)[:1]
    known, rows = table.dropna(subset="capacity"), []
    for _, arms in known.groupby(keys, sort=False) if keys else [(None, known)]:
        for arm in arms["arm"].iloc[1:]:
            reference = arms["arm"].iloc[0]
            gap = paired_difference(sweep, arm, reference, column)
            if not math.isnan(gap.error):
                rows.append((arm, reference, gap.freedom + 1, gap.value, *gap.bounds))
    return pd.DataFrame(rows, columns=["arm", "reference", "pairs", "difference", "low", "high"])
