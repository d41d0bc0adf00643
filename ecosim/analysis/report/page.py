"""Turns sections into one HTML file that loads nothing and runs nothing."""

import hashlib
import re
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

import jinja2

from ecosim.analysis.report.exhibits import parts, picture, wrapping
from ecosim.analysis.report.glossary import Glossary
from ecosim.analysis.report.run import run_sections
from ecosim.analysis.report.section import Section
from ecosim.analysis.report.sweep import sweep_sections
from ecosim.analysis.wording import caveat
from ecosim.errors import InputError
from ecosim.experiments import Sweep
from ecosim.loading import load
from ecosim.outputs import check_output, write_output
from ecosim.paths import user_path
from ecosim.runs import Run

REPORT = "report.html"
_SEAL = b"<!-- Written by ecosim. The SHA-256 digest of all above is "
# Version 0.1.0 did not seal its reports, so they are known by the start of the page.
_UNSEALED = re.compile(
    rb"<!doctype html>\n(?:<.*>\n){4}<meta http-equiv=\"Content-Security-Policy\" content="
    rb"\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n<title>(?:Run|Sweep): "
)


def write_report(
    source: Run | Sweep | str | Path, out: str | Path | None = None, *, force: bool = False
) -> Path:
    """Write the report on a run or a sweep, by default into its folder. Returns the path.

    The folder's own report is refreshed. Any other file is replaced only with `force`, and so is
    a report that has been edited.
    """
    source = load(source) if isinstance(source, str | Path) else source
    path = source.path / REPORT if out is None else user_path(out)
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"a report is a page, so its name should end in .html, not {path}")

    def may_replace() -> bool:
        return force or (out is None and _is_untouched_report(path))

    check_output(path, may_replace())
    sections = sweep_sections(source) if isinstance(source, Sweep) else run_sections(source)
    page = render(sections, caveat(source)).encode(errors="replace")
    with write_output(path, may_replace()) as file:
        file.write(_sealed(page))
    return path


def render(sections: list[Section], warning: str | None = None) -> str:
    """The page's HTML, from an `Opening` and the sections that follow it. All text is escaped."""
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"picture": picture, "parts": parts, "wrapping": wrapping}
    template = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    glossary = Glossary(term for section in sections for term in section.terms)
    return environment.from_string(template).render(
        opening=sections[0], sections=sections[1:], warning=warning, introduce=glossary.introduce
    )


def _sealed(page: bytes) -> bytes:
    return page + _SEAL + hashlib.sha256(page).hexdigest().encode() + b" -->\n"


def _is_untouched_report(path: Path) -> bool:
    with suppress(OSError):
        content = path.read_bytes() if path.is_file() else b""
        return content == _sealed(content.rpartition(_SEAL)[0]) or bool(_UNSEALED.match(content))
    return False
