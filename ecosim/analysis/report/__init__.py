"""One self-contained HTML page about a run or a sweep."""

from ecosim.analysis.report.section import Section

__all__ = ["Section"]
