"""Runs the study, and writes its figures and README.md."""

import sys
from pathlib import Path

import grazing
from matplotlib.figure import Figure

from ecosim import analysis
from ecosim.analysis.plots.style import style_axes

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from common import Study


def main() -> None:
    study, runs, grids = Study(__file__), grazing.rearing(), grazing.restraint_invasions()
    figure = Figure(figsize=(13, 7), layout="constrained")
    for place, (name, grid) in enumerate(grids.items(), 1):
        ax = style_axes(figure.add_subplot(2, 3, place))
        analysis.plot_invasibility(grid, ax=ax).set_title(name)
    study.save(figure, "invasibility.png")
    arms = runs.set_index(["world", "mind", "replicate"]).sort_index()
    study.publish(
        seeds=len(grazing.SEEDS),
        design=grazing,
        of=lambda world, column, mind="learners": arms.loc[(world, mind), column],
        mean=analysis.mean_interval,
        grids=grids,
        foragers=grazing.forager_invasions(),
    )


if __name__ == "__main__":
    main()
