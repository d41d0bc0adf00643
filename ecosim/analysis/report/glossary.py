"""The terms that reports use, and the means to define each at its first use."""

import re
from collections.abc import Iterable

from ecosim.analysis.report.section import Term

GLOSSARY = (
    Term("Step", "The model's unit of time. In one step every animal takes one turn.",
         r"steps?(?! size)"),
    Term("Seed", "The number that fixes every chance event in a run. The same settings and seed "
         "always give the same run.", r"(?<!stray )seeds?"),
    Term("Arm", "One combination of settings in an experiment, like a treatment in a trial."),
    Term("95% interval", "A range for the true value, made by a method that includes it 95 times "
         "in 100. A difference whose interval includes zero could be due to chance.",
         r"95% intervals?|\(95%\)"),
)  # fmt: skip


class Glossary:
    """Hands out each term once: for the first text that uses it."""

    def __init__(self, additions: Iterable[Term] = ()) -> None:
        terms = {term.name.lower(): term for term in (*GLOSSARY, *additions)}
        self._unused = {term: _forms(term) for term in terms.values()}

    def introduce(self, *texts: str) -> list[Term]:
        """The new terms in the texts in order of use, then those that their definitions need."""
        text = " | ".join(" ".join(text.split()) for text in texts)
        found = {term: forms.search(text) for term, forms in self._unused.items()}
        places = {term: match.start() for term, match in found.items() if match}
        new = sorted(places, key=places.__getitem__)
        for term in new:
            del self._unused[term]
        return new + self.introduce(*(term.definition for term in new)) if new else []


def _forms(term: Term) -> re.Pattern[str]:
    pattern = term.pattern or f"{re.escape(term.name)}s?"
    return re.compile(rf"(?<!\w)(?:{pattern})(?!\w)", re.IGNORECASE)
