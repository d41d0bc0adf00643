"""The figures of capacity, and the style that all figures share."""

import io

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

from ecosim import analysis
from ecosim.analysis.plots.style import thin

GROWTH = 100 / (1 + 49 * np.exp(-0.5 * np.arange(60))) + np.random.default_rng(0).random(60)
SERIES_PLOTS = ["plot_capacity", "plot_overshoot", "plot_logistic", "plot_density_dependence"]


def as_svg(ax):
    out = io.StringIO()
    with mpl.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(out, format="svg")
    return out.getvalue()


@pytest.mark.parametrize("name", SERIES_PLOTS)
@pytest.mark.parametrize(
    "series",
    [
        pd.Series(GROWTH, index=pd.period_range("1960", periods=60, freq="Y")),
        pd.Series([5, 9, 9, 9, 9, 4, 0]),
    ],
    ids=["years", "extinct"],
)
def test_draws_on_the_given_axes_and_keeps_text_literal(name, series):
    ax = Figure().add_subplot()
    assert getattr(analysis, name)(series.rename(r"$\nope$"), ax=ax) is ax
    assert ax.get_xlabel() and ax.get_ylabel()
    assert r">$\nope$<" in as_svg(ax)


def test_the_capacity_line_stands_at_the_estimate():
    result = analysis.carrying_capacity(GROWTH)
    line = analysis.plot_capacity(GROWTH).lines[-1]
    assert line.get_xydata().tolist() == [[result.burn_in, result.estimate], [59, result.estimate]]


@pytest.mark.parametrize("values", [[], [0], np.arange(100)])
def test_no_line_without_a_capacity(values):
    assert len(analysis.plot_capacity(values).lines) == 1


@pytest.mark.parametrize("name", SERIES_PLOTS)
@pytest.mark.parametrize("series", [GROWTH, np.arange(1.0, 40)], ids=["settled", "rising"])
def test_the_title_and_legend_fit_a_narrow_panel(name, series):
    figure = Figure(figsize=(7, 2.6), layout="constrained")
    ax = getattr(analysis, name)(series, ax=figure.subplots(1, 2)[1])
    figure.draw_without_rendering()
    title = next(x for x in ax.findobj(Text) if x.get_text() == ax.get_title("left"))
    for part in (title, ax.get_legend()):
        box = part.get_window_extent()
        assert figure.bbox.width / 2 < box.x0 < box.x1 <= figure.bbox.width
    assert ax.bbox.height > figure.bbox.height / 3


def test_survival_arms_share_axes_and_keep_their_names():
    ax = analysis.plot_survival([3, 9], [True, False], "_hidden")
    analysis.plot_survival([9, 9], [False, False], "$x$", ax=ax)
    assert "_hidden<" in as_svg(ax) and ">$x$<" in as_svg(ax)


def test_thinning_keeps_ends_and_spikes():
    y = np.zeros(100_000)
    y[[123, 77_777]] = 9, -9
    y[5000:9000] = np.nan
    xs, ys = thin(np.arange(len(y)), y, limit=200)
    assert len(xs) <= 200 and {0, 123, 77_777, 99_999} <= set(xs)
    assert np.isnan(ys).any()
