"""Runs the study, and writes its figures and README.md."""

import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import reversing
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ecosim import analysis
from ecosim.analysis.plots.style import BLACK, GREY, style_axes
from ecosim.series.intervals import share_interval

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from common import Study

LABELS = {x: "still" if x == reversing.STILL else str(x) for x in reversing.PERIODS}


def lead_interval(shares: pd.Series) -> tuple[float, float, float]:
    """The chance that innate leads a contest. The bounds give lost contests to either side."""
    led, lost = (shares > 0.5).sum(), shares.isna().sum()
    low = share_interval(led / len(shares), len(shares))[0]
    high = share_interval((led + lost) / len(shares), len(shares))[1]
    return led / shares.count(), low, high


def draw(ax: Axes, places: Iterable, intervals: list, **style: object) -> None:
    mean, low, high = np.transpose(intervals)
    ax.errorbar(list(places), mean, (mean - low, high - mean), fmt="o-", markersize=4, **style)


def periods_figure(apart: pd.DataFrame, together: pd.Series) -> Figure:
    figure = Figure(figsize=(11, 4), layout="constrained")
    herds, contests = map(style_axes, figure.subplots(1, 2))
    for mode, runs in apart.groupby("mode"):
        intervals = [analysis.mean_interval(x) for _, x in runs.groupby("period").herd]
        draw(herds, LABELS.values(), intervals, label=mode)
    herds.set(title="Each on its own", xlabel="Steps between swaps", ylabel="Animals")
    herds.legend(title="Inheritance", frameon=False)
    leads = [100 * np.array(lead_interval(together.loc[period])) for period in LABELS]
    contests.axhline(50, color=GREY, linestyle=":")
    draw(contests, LABELS.values(), leads, color=BLACK)
    contests.set(
        title="Both in one world", xlabel="Steps between swaps", ylabel="Contests led by innate (%)"
    )
    return figure


def baldwin_figure(tables: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(11, 4), layout="constrained")
    for ax, sorrel in zip(figure.subplots(1, 2, sharey=True), reversing.SORRELS, strict=True):
        style_axes(ax).set(title=f"{sorrel.capitalize()} sorrel", xlabel="Step")
        for arm, own in tables[tables.sorrel == sorrel].groupby("arm"):
            intakes = own.groupby("step").intake
            draw(ax, intakes.groups, [analysis.mean_interval(x) for _, x in intakes], label=arm)
    figure.axes[0].set_ylabel("Intake of frozen newborns (energy a step)")
    figure.axes[0].legend(frameon=False)
    return figure


def main() -> None:
    study, apart, tables = Study(__file__), reversing.apart(), reversing.baldwin()
    together = reversing.together().set_index("period").innate
    study.save(periods_figure(apart, together), "periods.png")
    study.save(baldwin_figure(tables), "baldwin.png")
    study.publish(
        design=reversing,
        labels=LABELS,
        apart=apart.set_index(["period", "mode", "replicate"]).sort_index(),
        together=together,
        tables=tables.set_index(["sorrel", "arm", "step", "replicate"]).sort_index(),
        mean=analysis.mean_interval,
        lead=lead_interval,
        chance=lambda flags: share_interval(flags.mean(), len(flags)),
    )


if __name__ == "__main__":
    main()
