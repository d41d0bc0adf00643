"""Figures that compare the arms of a sweep."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ecosim.analysis.plots import style
from ecosim.experiments import Sweep
from ecosim.series.longrun import block_means
from ecosim.series.verdict import CONFIDENCE

CAPACITY_LABEL = f"Capacity if it survives, with {CONFIDENCE:.0%} interval"
_MARKERS = "osD^vP<>"
_MOST_IN_LEGEND = 12
_INCHES_PER_ARM = 0.3
_TRAJECTORY_POINTS = 200
_MOST_TRAJECTORIES = 20
_LABEL_LETTERS = 48


def plot_response(
    table: pd.DataFrame,
    setting: str,
    by: str | None = None,
    *,
    joined: bool = True,
    ceiling: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Capacity against a setting, from a `capacity_table`: a line for each value of `by`.

    An open marker is the late mean of an arm that has not settled. A cross at zero is an arm
    in which every run died out.
    """
    ax = style.new_axes(ax)
    lines = list(table.groupby(by, sort=False)) if by else [("", table)]
    for number, (name, unsorted) in enumerate(lines):
        rows = unsorted.sort_values(setting)
        colour = style.PALETTE[number % len(style.PALETTE)]
        marker = _MARKERS[number % len(_MARKERS)]
        look: dict[str, Any] = {"color": colour, "marker": marker, "markersize": 4}
        x, y = rows[setting], rows["capacity"]
        label = _label(name) if name != "" and len(lines) <= _MOST_IN_LEGEND else None
        ax.plot(x, y, linestyle="-" if joined else "", linewidth=1.2, label=label, **look)
        ax.vlines(x, rows["capacity_low"], rows["capacity_high"], color=colour, linewidth=1)
        ax.plot(x[y.isna()], rows["level"][y.isna()], linestyle="", mfc="white", **look)
        gone = x[rows["verdict"] == "extinct"]
        ax.plot(gone, np.zeros(len(gone)), "x", color=colour, clip_on=False, in_layout=False)
    ceilings = table.groupby(setting)["ceiling"]
    if ceiling and joined and table["ceiling"].notna().all() and (ceilings.nunique() == 1).all():
        ax.plot(ceilings.first(), "--", color=style.GREY, label="Energy ceiling")
    _explain_marks(ax, table)
    ax.set(xlabel=style.literal(setting), ylabel=CAPACITY_LABEL)
    ax.set_ylim(bottom=0)
    return ax


def _explain_marks(ax: Axes, table: pd.DataFrame) -> None:
    if (table["capacity"].isna() & table["level"].notna()).any():
        ax.plot([], [], "o", color=style.BLACK, mfc="white", ms=4, label="Not settled")
    if (table["verdict"] == "extinct").any():
        ax.plot([], [], "x", color=style.BLACK, label="All died out")
    if ax.get_legend_handles_labels()[0]:
        ax.legend(fontsize="small", frameon=False)


def plot_arms(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Each arm's capacity from a `capacity_table`, beside its extinctions and its verdict."""
    ax = style.new_axes(ax, (style.FIGURE_INCHES[0], 1.2 + _INCHES_PER_ARM * len(table)))
    places, unsettled = np.arange(len(table)), table["capacity"].isna()
    ax.hlines(places, table["capacity_low"], table["capacity_high"], color=style.BLUE)
    ax.plot(table["capacity"], places, "o", color=style.BLUE)
    ax.plot(table["level"].where(unsettled), places, "o", color=style.BLUE, mfc="white")
    ax.set_yticks(places, [_label(name) for name in table["arm"]])
    ax.set(xlabel=CAPACITY_LABEL, ylabel="Arm", ylim=(len(table) - 0.5, -0.5))
    notes = [f"{x.verdict}, {x.extinct}/{x.runs} extinct" for x in table.itertuples()]
    side = ax.secondary_yaxis("right")
    side.set_ticks(places, notes, fontsize="small")
    side.tick_params(length=0)
    side.spines[:].set_visible(False)
    return ax


def plot_trajectories(sweep: Sweep, arm: str, *, ax: Axes | None = None) -> Axes:
    """Each species over time in an arm's first replicates, each smoothed to 200 points."""
    ax, runs = style.new_axes(ax), sweep.results
    colours = dict(zip(sweep.design.scenario(sweep.arm(arm)).species, cycle(style.PALETTE)))
    for place, run in enumerate(runs.loc[runs["arm"] == arm, "run"].head(_MOST_TRAJECTORIES)):
        series = sweep.timeseries(run)
        for name, colour in colours.items():
            points = (_smoothed(series[key].to_numpy()) for key in ("step", f"{name}.population"))
            label = None if place else style.literal(name)
            ax.plot(*points, color=colour, alpha=0.6, linewidth=0.8, label=label)
    if len(colours) > 1 and ax.lines:
        ax.legend(fontsize="small", frameon=False, ncols=2)
    ax.set(xlabel="Step", ylabel="Population")
    ax.set_title(_label(arm), loc="left", fontsize="medium")
    return ax


def _smoothed(values: np.ndarray) -> np.ndarray:
    return np.r_[values[0], block_means(values, _TRAJECTORY_POINTS), values[-1]]


def _label(name: object) -> str:
    text = str(name)
    return style.literal(text if len(text) <= _LABEL_LETTERS else f"{text[:_LABEL_LETTERS]}…")
