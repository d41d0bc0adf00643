"""One part of a report."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure


@dataclass(frozen=True)
class Section:
    """A heading with findings, figures and tables. All text is plain, and the page escapes it."""

    title: str
    paragraphs: Sequence[str] = ()
    figures: Sequence[tuple[Figure | Axes, str]] = ()
    """Each figure with its caption."""
    tables: Sequence[pd.DataFrame] = ()
    """Shown without their index."""
    listings: dict[str, str] = field(default_factory=dict)
    """Commands and files, by caption."""
