"""Runs the study, and writes its figures and README.md."""

import sys
from pathlib import Path

import numpy as np
import reversing
from matplotlib.figure import Figure

from ecosim import analysis
from ecosim.analysis.plots.style import style_axes

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from common import Study


def main() -> None:
    study, apart, tables = Study(__file__), reversing.apart(), reversing.baldwin()
    figure = Figure(figsize=(7, 4), layout="constrained")
    ax = style_axes(figure.add_subplot())
    labels = {x: "still" if x == reversing.STILL else str(x) for x in reversing.PERIODS}
    for mode, runs in apart.groupby("mode"):
        bounds = [analysis.mean_interval(x) for _, x in runs.groupby("period").herd]
        mean, low, _ = np.transpose(bounds)
        ax.errorbar(list(labels.values()), mean, mean - low, fmt="o-", label=mode)
    ax.set(xlabel="Steps between swaps", ylabel="Animals")
    ax.legend(title="Inheritance")
    study.save(figure, "periods.png")
    study.publish(
        seeds=len(reversing.SEEDS),
        design=reversing,
        labels=labels,
        apart=apart.set_index(["period", "mode", "replicate"]).sort_index(),
        together=reversing.together().set_index("period").innate,
        tables=tables.set_index(["sorrel", "arm", "step", "replicate"]).sort_index(),
        mean=analysis.mean_interval,
    )


if __name__ == "__main__":
    main()
