"""One self-contained HTML page about a run or a sweep."""

from ecosim.analysis.report.section import Opening, Section, Term

__all__ = ["Opening", "Section", "Term"]
