"""Figures of one run's evolution: Price terms, founder lines, genes, and reward against fitness."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ecosim.analysis.evolution.decomposition import TERMS, price
from ecosim.analysis.evolution.fitness import RewardAndFitness
from ecosim.analysis.evolution.lineages import gene_distribution, lineage_counts
from ecosim.analysis.evolution.sources import Source, pedigree_of
from ecosim.analysis.plots import style
from ecosim.errors import InputError
from ecosim.features.traits.settings import APPROACH

TERM_COLOURS = dict(
    zip(TERMS, (style.VERMILION, style.BLUE, style.GREEN, style.PURPLE), strict=True)
)
_PART_LINES = {
    "survival": ("selection", "--"),
    "fertility": ("selection", ":"),
    "culture": ("learning", "--"),
}
_MOST_LINES = 60
_AFTERMATH = 1.3
_LINE_COLOURS = [colour for colour in style.PALETTE if colour != style.BLACK]
_GENE_BANDS = ((0.0, 1.0, "All"), (0.05, 0.95, "Middle 90%"), (0.25, 0.75, "Middle half"))


def plot_price(
    source: Source, trait: str | None = None, species: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """Each Price term added up over time, and the observed change that they sum to.

    The default trait is approach, which follows what animals do, if it can be had.
    """
    ax, table = style.new_axes(ax), None
    with suppress(InputError):
        table = price(source, APPROACH, species) if trait is None else None
    table = price(source, trait, species) if table is None else table
    steps = np.concatenate([table.start[:1], table.step])

    def draw(column: str, label: str, **look: Any) -> None:
        totals = np.concatenate([np.zeros(min(len(table), 1)), table[column].cumsum()])
        ax.plot(*style.thin(steps, totals), label=label, **look)

    ax.axhline(0, color=style.GREY, linewidth=0.8)
    draw("change", "Observed change", color=style.BLACK, linewidth=2.2)
    for term, colour in TERM_COLOURS.items():
        if term != "arrival" or table[term].any():
            draw(term, f"{term.capitalize()} term", color=colour, linewidth=1.3)
        for part, (whole, dashes) in _PART_LINES.items():
            if whole == term and table[part].any():
                draw(part, f"  of which {part}", color=colour, linestyle=dashes, linewidth=0.8)
    name = table.attrs["trait"].replace("_", " ")
    ax.set(xlabel="Step", ylabel=style.literal(f"Total change in {name}"))
    style.count_steps(ax)
    style.legend_above(ax)
    return ax


def plot_muller(source: Source, species: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Each founder's descendants as a band, until a while after one line alone is left.

    Of many lines, the least share one grey band.
    """
    lives = source if isinstance(source, pd.DataFrame) else pedigree_of(source)
    ax, counts = style.new_axes(ax), lineage_counts(lives, species)
    rivalry = counts.index[(counts > 0).sum(axis=1) > 1]
    left, end = int((counts.iloc[-1] > 0).sum()), counts.index[-1]
    if len(rivalry) and rivalry[-1] < end:
        resolved = counts.index[counts.index > rivalry[-1]][0]
        counts = lineage_counts(lives, species, int(resolved * _AFTERMATH))
    ranked = counts.sum().sort_values(ascending=False, kind="stable").index
    shown = counts[ranked[:_MOST_LINES]]
    bands = [*shown.to_numpy().T, counts[ranked[_MOST_LINES:]].sum(axis=1).to_numpy()]
    colours = [_LINE_COLOURS[k % len(_LINE_COLOURS)] for k in range(shown.shape[1])]
    ax.stackplot(counts.index, bands, colors=[*colours, style.GREY], edgecolor="white", lw=0.2)
    ax.set(xlabel="Step", ylabel="Animals, by founder")
    style.count_steps(ax)
    ax.margins(x=0)
    title = f"Founder lines left at step {end:,}: {left:,} of {len(ranked):,}"
    ax.set_title(title, loc="left", fontsize="medium")
    return ax


def plot_gene(
    source: Source, gene: str | None = None, species: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """The distribution of a gene among the living, over time."""
    ax, table = style.new_axes(ax), gene_distribution(source, gene, species)
    for depth, (low, high, label) in enumerate(_GENE_BANDS, 1):
        look: dict[str, Any] = {"color": style.BLUE, "alpha": depth * style.BAND_ALPHA / 2, "lw": 0}
        ax.fill_between(table.index, table[low], table[high], label=label, **look)
    ax.plot(table[0.5], color=style.BLACK, linewidth=1, label="Median")
    ax.set(xlabel="Step", ylabel=style.literal(table.attrs["gene"]))
    style.count_steps(ax)
    style.legend_above(ax)
    return ax


def plot_reward_and_fitness(result: RewardAndFitness) -> Figure:
    """Offspring against reward for each animal, before and after lifespan, and over time."""
    figure = Figure(figsize=(style.PANEL_INCHES[0], 7.2), layout="constrained")
    raw, adjusted, history = map(style.style_axes, figure.subplots(3))
    lives = result.lives.sample(min(len(result.lives), style.MAX_DRAWN_POINTS), random_state=0)
    dots: dict[str, Any] = {"s": 6, "alpha": 0.3, "linewidths": 0}
    raw.scatter(lives.lifetime_reward, lives.offspring, color=style.BLUE, **dots)
    raw.set(xlabel="Lifetime reward", ylabel="Offspring", title="Each animal")
    adjusted.scatter(lives.excess_reward, lives.excess_offspring, color=style.VERMILION, **dots)
    adjusted.set(xlabel="Excess reward", ylabel="Excess offspring", title="At equal lifespan")
    cohorts = result.cohorts
    born = (cohorts.start + cohorts.step) / 2
    history.axhline(0, color=style.GREY, linewidth=0.8)
    history.plot(born, cohorts.raw, ".-", color=style.BLUE, label="Raw")
    history.plot(born, cohorts.adjusted, ".-", color=style.VERMILION, label="At equal lifespan")
    history.set(xlabel="Step of birth", ylabel="Correlation", ylim=(-1.05, 1.05), title="Over time")
    style.count_steps(history)
    history.legend(fontsize="small")
    return figure
