"""Figures of experiments on evolution: arms, effects and invasibility."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from ecosim.analysis.evolution.effects import UNDECIDED
from ecosim.analysis.evolution.invading import INVADES, REPELLED, unjudged
from ecosim.analysis.evolution.pairwise import Invasibility
from ecosim.analysis.plots import style

_MOST_COLUMNS = 4
_MARKS = {INVADES: "+", REPELLED: "−"}
_SHADES = LinearSegmentedColormap.from_list("growth", [style.ORANGE, "white", style.SKY])
_STRONGEST = 4.0  # the factor of growth, or of decline, with the deepest shade


def plot_means(means: pd.DataFrame) -> Figure:
    """A panel for each outcome in a table of arms' means, as a comparison or a garden has."""
    figure = Figure(layout="constrained")
    for ax, rows in _panels(figure, means, "arm"):
        _draw_intervals(ax, rows, "mean", [style.BLUE] * len(rows))
    return figure


def plot_effects(effects: pd.DataFrame) -> Figure:
    """A panel for each outcome in a table of effects. An interval that spans zero is grey."""
    figure = Figure(layout="constrained")
    for ax, rows in _panels(figure, effects, "contrast"):
        ax.axvline(0, color=style.BLACK, linewidth=0.8)
        colours = [style.GREY if x == UNDECIDED else style.BLUE for x in rows.finding]
        _draw_intervals(ax, rows, "estimate", colours)
    return figure


def _panels(figure: Figure, table: pd.DataFrame, label: str) -> Iterator[tuple[Axes, pd.DataFrame]]:
    names, groups = table[label].unique(), table.groupby("outcome", sort=False)
    height = -(-len(groups) // _MOST_COLUMNS)
    width = -(-len(groups) // height)
    figure.set_size_inches(2.2 + 2 * width, (0.9 + 0.28 * len(names)) * height)
    for place, (outcome, rows) in enumerate(groups):
        ax = style.style_axes(figure.add_subplot(height, width, place + 1))
        ax.set_yticks(range(len(names)), [] if place % width else map(style.literal, names))
        ax.set_ylim(len(names) - 0.5, -0.5)
        ax.set_title(style.literal(outcome), fontsize="medium")
        ax.grid(axis="y", alpha=0.3)
        yield ax, rows


def _draw_intervals(ax: Axes, rows: pd.DataFrame, middle: str, colours: list[str]) -> None:
    places = np.arange(len(rows))
    ax.hlines(places, rows.low, rows.high, colors=colours)
    ax.scatter(rows[middle], places, 18, colours, zorder=3)


def plot_invasibility(result: Invasibility, *, ax: Axes | None = None) -> Axes:
    """The pairwise invasibility plot. A sign marks a cell whose interval excludes neutrality.

    An undecided cell that lost half its trials or more has no shade, as survivors may mislead.
    """
    ax, table = style.new_axes(ax, (5.6, 4.6)), result.table
    marks = table.finding.map(_MARKS).fillna("").mask(unjudged(table), "?")
    table = table.assign(growth=table.growth.mask(unjudged(table)), mark=marks)
    values = sorted(table.resident.unique())
    growth = table.pivot(index="invader", columns="resident", values="growth").loc[values, values]
    image = ax.imshow(
        growth.clip(1 / _STRONGEST, _STRONGEST),
        _SHADES.with_extremes(bad=style.GREY),
        "log",
        vmin=1 / _STRONGEST,
        vmax=_STRONGEST,
        origin="lower",
    )
    for row in table.itertuples():
        place = (values.index(row.resident), values.index(row.invader))
        ax.text(*place, row.mark, ha="center", va="center", fontsize="x-large")
    labels, gene = [f"{value:g}" for value in values], style.literal(result.gene)
    ax.set_xticks(range(len(values)), labels)
    ax.set_yticks(range(len(values)), labels)
    ax.set(xlabel=f"Resident's {gene}", ylabel=f"Rare type's {gene}")
    bar = ax.figure.colorbar(image, ax=ax, label="Growth of the rare type's share", extend="both")
    bar.set_ticks([1 / _STRONGEST, 0.5, 1, 2, _STRONGEST], labels=["¼", "½", "1", "2", "4"])
    bar.minorticks_off()
    return ax
