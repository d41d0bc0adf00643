"""Draws and prints the long-run population against grazing pressure, in commons and meadow."""

import numpy as np
from matplotlib.figure import Figure
from scenario_runs import DPI, IMAGES, SEEDS, finished, margin, print_row, second_half, with_margin

from ecosim.analysis.plots import style

PRESSURES = np.arange(1, 11) / 10
TITLES = {"commons": "commons: grass spreads", "meadow": "meadow: grass rains"}


def populations(name: str, pressure: float) -> list[float]:
    """Pressure is the chance that a scripted forager goes through with a move that would eat."""
    overrides = {"species.grazer": {"policy": "forager", "restraint": 1 - pressure}}
    runs = finished(name, overrides, SEEDS[:10])
    return [second_half(sim.timeseries()).population.mean() for sim in runs]


if __name__ == "__main__":
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    print_row("pressure", *PRESSURES)
    for ax, (name, title) in zip(figure.subplots(1, 2), TITLES.items(), strict=True):
        curve = [populations(name, pressure) for pressure in PRESSURES]
        print_row(name, *map(with_margin, curve))
        style.style_axes(ax).errorbar(
            PRESSURES, np.mean(curve, axis=1), list(map(margin, curve)), marker="o", clip_on=False
        )
        ax.set(xlabel="grazing pressure (1 − restraint)", ylabel="animals", ylim=(0, None))
        ax.set_title(title, loc="left")
    figure.savefig(IMAGES / "grazing-pressure.png", dpi=DPI)
