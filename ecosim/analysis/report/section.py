"""What a report is made of. It is a list of sections, and the first is its `Opening`."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

Captioned = tuple[Figure | Axes, str]


@dataclass(frozen=True)
class Term:
    """A word that a newcomer may not know. The page defines it where it is first used."""

    name: str
    definition: str
    pattern: str = ""
    """A regular expression for its forms, in any letter case. Unset: the name and its plural."""


@dataclass(frozen=True)
class Section:
    """A heading with findings, figures and tables. All text is plain, and the page escapes it."""

    title: str
    paragraphs: Sequence[str] = ()
    figures: Sequence[Captioned] = ()
    """Each figure with its caption. The page narrows them to `style.PANEL_INCHES`."""
    tables: Sequence[pd.DataFrame] = ()
    """Shown without their index. The first column should name the row."""
    listings: dict[str, str] = field(default_factory=dict)
    """Commands and files, by caption."""
    terms: Sequence[Term] = ()
    """Additions to the glossary, for the whole page. One replaces an entry of the same name."""
    statistics: Sequence[str] = ()
    """How its numbers were computed. The report's methods give each such sentence once."""


@dataclass(frozen=True)
class Opening(Section):
    """The top of a report. Its title is the page's, and its paragraphs answer the question."""

    question: str = field(kw_only=True)
