"""What every figure shares: colours, axes, literal text and thinning."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

# The Okabe-Ito palette, which stays distinct under the common kinds of colour blindness.
BLUE = "#0072B2"
VERMILION = "#D55E00"
GREEN = "#009E73"
ORANGE = "#E69F00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
BLACK = "#000000"
YELLOW = "#F0E442"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, BLACK, YELLOW)
GREY = "#999999"

BAND_ALPHA = 0.25
FIGURE_INCHES = (7.0, 4.0)
PANEL_INCHES = (4.5, 3.2)  # narrow enough for its text to be read on a phone
MAX_DRAWN_POINTS = 4000


def new_axes(ax: Axes | None = None, size: tuple[float, float] = FIGURE_INCHES) -> Axes:
    """The caller's axes untouched, or styled axes on a figure that pyplot does not know of."""
    if ax is not None:
        return ax
    return style_axes(Figure(figsize=size, layout="constrained").add_subplot())


def style_axes(ax: Axes) -> Axes:
    """Give axes the palette and an open frame."""
    ax.set_prop_cycle(color=PALETTE)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def legend_above(ax: Axes) -> None:
    """A legend that covers no data and takes no width."""
    ax.legend(fontsize="small", frameon=False, ncols=2, loc="lower left", bbox_to_anchor=(0, 1))


def literal(text: object) -> str:
    """A user's text in a form that Matplotlib shows as typed, in a label or a legend."""
    shown = "".join(letter if letter.isprintable() else " " for letter in str(text))
    shown = shown.replace("$", r"\$")
    # A legend leaves out any label that starts with an underscore.
    return f"\N{ZERO WIDTH SPACE}{shown}" if shown.startswith("_") else shown


def thin(
    x: ArrayLike, y: ArrayLike, limit: int = MAX_DRAWN_POINTS
) -> tuple[np.ndarray, np.ndarray]:
    """At most `limit` points of a line: its ends, and the lowest and highest of each stretch."""
    xs, ys = np.asarray(x), np.asarray(y, dtype=float)
    if len(ys) <= limit:
        return xs, ys
    edges = np.linspace(0, len(ys), limit // 2, dtype=int)
    kept = [0, len(ys) - 1]
    for start, stretch in zip(edges, np.split(ys, edges[1:-1]), strict=False):
        if np.isnan(stretch).all():
            kept.append(start)
        else:
            kept += [start + np.nanargmin(stretch), start + np.nanargmax(stretch)]
    rows = np.unique(kept)
    return xs[rows], ys[rows]
