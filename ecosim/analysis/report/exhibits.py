"""Figures and tables, fitted to a phone's screen and to a sheet of A4."""

import base64
import io
import math
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import matplotlib as mpl
import pandas as pd
from markupsafe import Markup
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from ecosim.analysis.plots import style

MOST_TABLE_ROWS = 300
# The browser draws the text, so that a name shows in any script for which the reader has a font.
_SVG: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "ecosim"}
_MOST_VECTOR_POINTS, _DPI = 1000, 200
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
# Widths in letters of a table's type.
_PHONE, _SHEET, _LONGEST_WORD, _GAP = 42, 84, 16, 2
_LINES_IN_A_CELL = 2


class Picture(NamedTuple):
    source: str
    """A data URL."""
    texts: list[str]


def picture(drawing: Figure | Axes) -> Picture:
    """A figure no wider than a panel, and the words that are drawn in it."""
    figure: Any = drawing.figure
    figure.set_figwidth(min(figure.get_figwidth(), style.PANEL_INCHES[0]))
    texts = [text for text in figure.findobj(Text) if text.get_visible() and text.get_text()]
    for artist in figure.findobj(_is_smaller_as_pixels):
        artist.set_rasterized(True)
    file = io.BytesIO()
    with warnings.catch_warnings(), mpl.rc_context(_SVG):
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure.savefig(file, format="svg", dpi=_DPI, bbox_inches="tight", metadata=_NO_METADATA)
    source = f"data:image/svg+xml;base64,{base64.b64encode(file.getvalue()).decode()}"
    return Picture(source, [text.get_text() for text in texts])


def _is_smaller_as_pixels(artist: Artist) -> bool:
    if isinstance(artist, Line2D):
        return len(artist.get_path()) > _MOST_VECTOR_POINTS
    return isinstance(artist, Collection)


def captioned(table: pd.DataFrame, caption: str) -> pd.DataFrame:
    """The table, with words that the page puts above it."""
    table.attrs["caption"] = caption
    return table


class TablePart(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]
    wide: bool
    """Whether it is too wide for a phone."""

    @property
    def texts(self) -> list[str]:
        return [self.caption, *self.header, *(cell for row in self.rows for cell in row)]


def parts(table: pd.DataFrame) -> Iterator[TablePart]:
    """A table as text, in as many parts as fit a sheet. Each part repeats the first column."""
    if table.empty:
        return
    shown, caption = table.head(MOST_TABLE_ROWS), table.attrs.get("caption", "")
    if len(shown) < len(table):
        caption += f" These are the first {len(shown)} of {len(table):,} rows."
    first, *others = ([str(name), *map(_cell, values)] for name, values in shown.items())
    groups = [[first]]
    for column in others:
        if len(groups[-1]) > 1 and sum(map(_width, [*groups[-1], column])) > _SHEET:
            groups.append([first])
        groups[-1].append(column)
    for number, columns in enumerate(groups):
        header, *rows = map(list, zip(*columns, strict=True))
        wide = len(columns) > 2 and sum(map(_width, columns)) > _PHONE
        yield TablePart("The table continues." if number else caption.strip(), header, rows, wide)


def _cell(value: Any) -> str:
    if isinstance(value, float) and math.isfinite(value):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return "-" if pd.isna(value) is True else str(value)


def _width(column: list[str]) -> int:
    """The least width in which a column is easy to read."""
    needs = (max(_longest_word(text), len(text) // _LINES_IN_A_CELL) for text in column)
    return min(max(needs), _LONGEST_WORD) + _GAP


def _longest_word(text: str) -> int:
    return max(map(len, text.split()), default=0)


def wrapping(text: str) -> Markup:
    """The attribute that lets a cell break within a word, if it has one too long for a column."""
    return Markup(' class="long"' if _longest_word(text) > _LONGEST_WORD else "")
