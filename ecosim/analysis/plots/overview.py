"""One page of figures about a run. Its cost is linear in the run's length, and its size fixed."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from ecosim.analysis.plots import style
from ecosim.analysis.plots.world import plot_raster, world_colours
from ecosim.engine.legend import Legend
from ecosim.outputs import atomic
from ecosim.runs import Run

OVERVIEW = "overview.png"
_INCHES, _DPI = (12.0, 6.6), 110
_MARGINS = {"left": 0.055, "right": 0.985, "top": 0.88, "bottom": 0.085}
_GAPS = {"wspace": 0.22, "hspace": 0.34}
_STOCK_BINS, _RATE_BINS = 400, 100
_MOST_EVENTS, _TITLE_LETTERS = 40, 60
_RATES = {
    "reward_per_step": "Reward per step",
    "share_approach": "Moves toward food in sight",
    "mean_states_known": "States known per animal",
}


def plot_overview(run: Run) -> Figure:
    """Populations, food, three measures of learning, and the world at the last step."""
    legend, figure = Legend.of(run.scenario), Figure(figsize=_INCHES, dpi=_DPI)
    top, bottom = figure.subplots(2, 3, gridspec_kw=_MARGINS | _GAPS)
    colours, events = world_colours(legend), _event_steps(run)
    stocks = (
        ("population", "Population", legend.species),
        ("food", "Standing food", legend.foods),
    )
    columns = [f"{name}.{column}" for column, _, names in stocks for name in names]
    levels = _binned(run, columns, _STOCK_BINS)
    for ax, (column, title, names) in zip(top, stocks, strict=False):
        for name in names:
            _draw(ax, levels, name, column, colours[name], band=True)
        _finish(ax, title, run, events).set_ylim(bottom=0)
        if len(names) > 1:
            ax.legend(frameon=False, fontsize="small", ncols=2)
    rates = _binned(run, [f"{name}.{x}" for name in legend.species for x in _RATES], _RATE_BINS)
    for ax, (column, title) in zip(bottom, _RATES.items(), strict=True):
        for name in legend.species:
            _draw(ax, rates, name, column, colours[name], band=False)
        _finish(ax, title, run, events).set_xlabel("Step")
    bottom[1].set_ylim(0, 1)
    bottom[1].yaxis.set_major_formatter(PercentFormatter(1))
    bottom[2].set_ylim(bottom=0)
    plot_raster(run.raster(), legend, ax=top[2]).set_title(f"Step {run.step:,}", loc="left")
    title = f"{style.literal(run.scenario.name[:_TITLE_LETTERS])}, seed {run.seed}: {run.status}"
    note = " (dotted lines mark events)" * bool(events)
    figure.suptitle(title + note, x=_MARGINS["left"], ha="left", fontsize="x-large")
    return figure


def save_overview(run: Run) -> Path:
    """Draw the overview into the run's folder."""
    with atomic(run.path / OVERVIEW) as file:
        plot_overview(run).savefig(file, format="png", pil_kwargs={"compress_level": 3})
    return run.path / OVERVIEW


def _binned(run: Run, columns: Iterable[str], bins: int) -> pd.DataFrame:
    """The mean, min and max of columns over equal stretches of steps. Step 0 stands alone."""
    width = max(run.step / bins, 1)
    statistics = {"sum": "sum", "count": "sum", "min": "min", "max": "max"}
    partial: dict[str, list[pd.DataFrame]] = {name: [] for name in statistics}
    for chunk in run.chunks(columns):
        groups = chunk.groupby(np.ceil(chunk["step"].to_numpy() / width))
        for name, results in partial.items():
            results.append(groups.agg(name))
    whole = {k: pd.concat(partial[k]).groupby(level=0).agg(how) for k, how in statistics.items()}
    return pd.concat({"mean": whole["sum"] / whole["count"], **whole}, axis=1)


def _draw(ax: Axes, bins: pd.DataFrame, name: str, column: str, colour: str, band: bool) -> None:
    steps, key = bins["mean", "step"], f"{name}.{column}"
    marker = "o" if bins["mean", key].count() == 1 else None
    ax.plot(
        steps, bins["mean", key], color=colour, lw=1.3, marker=marker, label=style.literal(name)
    )
    if band:
        low, high = bins["min", key], bins["max", key]
        ax.fill_between(steps, low, high, color=colour, alpha=style.BAND_ALPHA, lw=0)


def _finish(ax: Axes, title: str, run: Run, events: list[int]) -> Axes:
    style.style_axes(ax).set_title(title, loc="left")
    ax.set_xlim(0, max(run.step, 1))
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    for step in events:
        ax.axvline(step, color=style.GREY, lw=0.8, ls=":", zorder=0)
    return ax


def _event_steps(run: Run) -> list[int]:
    """The steps after which something happened, unless they are too many to mark."""
    steps: set[int] = set()
    for event in run.scenario.events:
        step = event.next_at(0)
        while step is not None and step < run.step and len(steps) <= _MOST_EVENTS:
            steps.add(step)
            step = event.next_at(step + 1)
    return sorted(steps) if len(steps) <= _MOST_EVENTS else []
