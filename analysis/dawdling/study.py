"""Runs the study, and writes its figures and README.md."""

import sys
from pathlib import Path

import grazing
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ecosim import analysis
from ecosim.analysis.plots.style import BAND_ALPHA, PALETTE, style_axes

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from common import Study

LABELS = {"learners": "learners", "neutral": "neutral control", "forager": "scripted forager"}
LABELS |= {"scattered": "kin scattered", "scattered, neutral": "kin scattered, neutral control"}
COLOURS = dict(zip(LABELS, PALETTE, strict=False))


def draw_curves(ax: Axes, runs: pd.DataFrame, steps: int) -> None:
    """Each kind of mind's mean over the seeds still alive, in a band of its 95% interval."""
    times = np.arange(1, grazing.ROWS + 1) * steps / grazing.ROWS / 1000
    for mind, own in runs[runs.mind.isin(LABELS)].groupby("mind", sort=False):
        mean, low, high = np.transpose([analysis.mean_interval(x) for x in np.stack(own.curve).T])
        ax.plot(times, mean, color=COLOURS[mind], label=LABELS[mind])
        ax.fill_between(times, low, high, color=COLOURS[mind], alpha=BAND_ALPHA, linewidth=0)


def curves_figure(runs: pd.DataFrame, steps: dict[str, int], label: str) -> Figure:
    figure = Figure(figsize=(12, 3.6), layout="constrained")
    for ax, world in zip(figure.subplots(1, len(steps), sharey=True), steps, strict=True):
        draw_curves(style_axes(ax), runs[runs.world == world], steps[world])
        ax.set(title=world, xlabel="Thousands of steps")
    figure.axes[0].set(ylabel=label, ylim=(0, None))
    lines = {line.get_label(): line for ax in figure.axes for line in ax.lines}
    figure.legend(handles=lines.values(), loc="outside lower center", ncols=4, frameon=False)
    return figure


def invasibility_figure(grids: dict) -> Figure:
    """Walled worlds stand above the same worlds without walls."""
    figure = Figure(figsize=(13, 7), layout="constrained")
    layout = [["commons", *grazing.MAPS], [".", *(f"{name}, no walls" for name in grazing.MAPS)]]
    for name, ax in figure.subplot_mosaic(layout).items():
        analysis.plot_invasibility(grids[name], ax=style_axes(ax)).set_title(name)
    return figure


def gene_effects(genes: pd.DataFrame) -> pd.DataFrame:
    """Selection against the neutral control in each world, walls against none, and kin."""
    contrasts = {name: {f"{name} learners": 1, f"{name} neutral": -1} for name in grazing.PASTURES}
    for name in grazing.MAPS:
        contrasts[f"walls of {name}"] = {f"{name} learners": 1, f"{name}, no walls learners": -1}
    contrasts["kin"] = {"small islands learners": 1, "small islands scattered": -1}
    runs = genes.assign(arm=genes.world + " " + genes.mind)
    return analysis.paired_effects(runs, contrasts, ["late"]).set_index("contrast")


def main() -> None:
    runs, genes = grazing.rearing(), grazing.gene_histories()
    grids, foragers = grazing.restraint_invasions(), grazing.forager_invasions()
    study = Study(__file__)
    lengths = {name: world.steps for name, world in grazing.WORLDS.items()}
    study.save(curves_figure(runs, lengths, "Dawdling (%)"), "fading.png")
    lengths = dict.fromkeys(grazing.PASTURES, grazing.GENE_STEPS)
    study.save(curves_figure(genes, lengths, "Mean restraint"), "gene.png")
    study.save(invasibility_figure(grids), "invasibility.png")
    arms, bred = (x.set_index(["world", "mind", "replicate"]).sort_index() for x in (runs, genes))
    study.publish(
        design=grazing,
        runs=runs,
        of=lambda world, column, mind="learners": arms.loc[(world, mind), column],
        gene=lambda world, mind="learners": bred.loc[world, mind],
        effects=gene_effects(genes),
        mean=analysis.mean_interval,
        grids={name: grid.table.set_index(["resident", "invader"]) for name, grid in grids.items()},
        foragers={name: result.table.set_index("invader") for name, result in foragers.items()},
    )


if __name__ == "__main__":
    main()
