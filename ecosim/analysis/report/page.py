"""Turns sections into one HTML file that loads nothing and runs nothing."""

import base64
import io
import math
import warnings
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ecosim.analysis.plots import style
from ecosim.analysis.report.glossary import Glossary
from ecosim.analysis.report.run import run_sections
from ecosim.analysis.report.section import Section
from ecosim.analysis.report.sweep import sweep_sections
from ecosim.analysis.wording import caveat
from ecosim.errors import InputError
from ecosim.experiments import Sweep
from ecosim.loading import load
from ecosim.outputs import atomic
from ecosim.paths import user_path
from ecosim.runs import Run

REPORT = "report.html"
MOST_TABLE_ROWS = 300
_DPI = 130


def write_report(source: Run | Sweep | str | Path, out: str | Path | None = None) -> Path:
    """Write the report on a run or a sweep, by default into its folder. Returns the path."""
    source = load(source) if isinstance(source, str | Path) else source
    path = source.path / REPORT if out is None else user_path(out)
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"a report is a page, so its name should end in .html, not {path}")
    sections = sweep_sections(source) if isinstance(source, Sweep) else run_sections(source)
    page = render(sections, caveat(source))
    try:
        with atomic(path) as file:
            file.write(page.encode(errors="replace"))
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    return path


def render(sections: list[Section], warning: str | None = None) -> str:
    """The page's HTML. All text is escaped."""
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"png": _png, "cell": _cell}
    template = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    glossary = Glossary(term for section in sections for term in section.terms)
    values = {"sections": sections, "warning": warning, "introduce": glossary.introduce}
    return environment.from_string(template).render(values, most_rows=MOST_TABLE_ROWS)


def _png(drawing: Figure | Axes) -> str:
    figure: Any = drawing.figure
    figure.set_figwidth(min(figure.get_figwidth(), style.PANEL_INCHES[0]))
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the page's own text has the name in full
        figure.savefig(
            file, format="png", dpi=_DPI, bbox_inches="tight", metadata={"Software": None}
        )
    return base64.b64encode(file.getvalue()).decode()


def _cell(value: Any) -> str:
    if isinstance(value, float) and math.isfinite(value):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return "-" if pd.isna(value) is True else str(value)
