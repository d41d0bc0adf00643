"""The study's figures of Price terms and genes."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ecosim import analysis
from ecosim.analysis.plots import style
from ecosim.experiments import Sweep

TRAITS = {"meadow": "approach", "sweet-trap": "food_preference", "loophole": "wall_avoidance"}
GENES = {"meadow": "reward_grass", "sweet-trap": "reward_root", "loophole": "reward_blocked"}


def panels(count: int, height: float = 4.0, **sharing: bool) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(12, height), layout="constrained")
    return figure, [style.style_axes(ax) for ax in figure.subplots(1, count, **sharing)]


def draw_term(ax: Axes, sweep: Sweep, arm: str, term: str, **look: str) -> None:
    """A Price term added up over time: the mean over seeds, with its 95% band."""
    runs, trait = sweep.runs.run[sweep.runs.arm == arm], TRAITS[arm.split(",")[0]]
    terms = [analysis.price(sweep.timeseries(run), trait).set_index("step")[term] for run in runs]
    totals = pd.concat(terms, axis=1).sort_index().fillna(0).cumsum()
    mean, low, high = np.transpose([analysis.mean_interval(row) for row in totals.to_numpy()])
    (line,) = ax.plot(totals.index, mean, **look)
    ax.fill_between(totals.index, low, high, color=line.get_color(), alpha=style.BAND_ALPHA, lw=0)


def price_figure(sweep: Sweep) -> Figure:
    figure, axes = panels(len(TRAITS))
    for ax, (world, trait) in zip(axes, TRAITS.items(), strict=True):
        draw_term(ax, sweep, world, "learning", label="learning", color=style.BLUE)
        draw_term(ax, sweep, world, "selection", label="selection", color=style.VERMILION)
        draw_term(ax, sweep, world, "change", label="net change", color=style.BLACK)
        drift = "selection, neutral control"
        draw_term(ax, sweep, f"{world}, neutral", "selection", label=drift, color=style.GREY)
        ax.set(title=f"{world}: {trait}", xlabel="Step", xticks=range(0, 20001, 5000))
    closed = "selection, loophole closed"
    draw_term(axes[-1], sweep, "loophole, closed", "selection", label=closed, color=style.GREEN)
    axes[0].set_ylabel("Total so far, with 95% interval")
    figure.legend(handles=axes[-1].lines, loc="outside lower center", ncols=5, frameon=False)
    return figure


def draw_runs(ax: Axes, groups: dict[str, pd.Series], start: float) -> None:
    """A row of dots for each group, one for each run, with their mean and the founders' value."""
    ax.axvline(start, color=style.GREY, linestyle="--", linewidth=1)
    for place, values in enumerate(groups.values()):
        heights = place + np.linspace(-0.25, 0.25, len(values))
        ax.scatter(values, heights, 9, style.BLUE, alpha=0.5, linewidths=0)
        ax.vlines(values.mean(), place - 0.35, place + 0.35, color=style.BLACK)
    ax.set_yticks(range(len(groups)), list(groups))
    ax.set_ylim(len(groups) - 0.5, -0.5)


def genes_figure(runs: pd.DataFrame) -> Figure:
    figure, axes = panels(len(GENES), 3.0)
    labels = {"": "selection", ", neutral": "neutral", ", closed": "closed"}
    for ax, (world, gene) in zip(axes, GENES.items(), strict=True):
        arms = {label: runs[runs.arm == f"{world}, genes{end}"] for end, label in labels.items()}
        groups = {label: rows[f"grazer.{gene}"] for label, rows in arms.items() if len(rows)}
        draw_runs(ax, groups, arms["selection"][f"grazer.{gene}.start"].mean())
        ax.set(title=world, xlabel=gene)
    return figure
