"""Mistakes in a compiled rule. mypy must find each, or it reports the comment as unused."""

# mypy: warn-unused-ignores

from ecosim.engine.learners.protocol import learner
from ecosim.engine.rules.state import AnimalRecord, State


def rule(s: State, a: AnimalRecord) -> None:
    a.enrgy = 1.0  # type: ignore[attr-defined]
    a.cell = 0.5  # type: ignore[assignment]
    s.species[a.species].living_cots = 1.0  # type: ignore[attr-defined]
    s.animals[s.roster[0]].enrgy = 1.0  # type: ignore[attr-defined]
    s.slots_usd = 1  # type: ignore[attr-defined]
    learner.values(s, a, 0).visits[0] = 1  # type: ignore[attr-defined]
