"""The points of a step at which a component's rules run."""

from typing import NamedTuple


class Point(NamedTuple):
    arguments: tuple[str, ...]
    """What a rule takes after `self` and `world`."""
    result: str | None = None
    """The argument that it may return a new value for."""


RULES = {
    "setup": Point(()),
    "start_of_step": Point(()),
    "grow": Point(()),
    "choose": Point(("animal", "action"), "action"),
    "eat": Point(("animal", "meal", "energy"), "energy"),
    "after_move": Point(("animal",)),
    "reward": Point(("animal", "reward"), "reward"),
    "arrived": Point(("animal",)),
    "born": Point(("animal", "parent")),
    "died": Point(("animal", "cause")),
    "end_of_step": Point(()),
}
"""A method with one of these names is a rule."""

DECORATED = {
    "senses": Point(("animal",), "level"),
    "action": Point(("animal",)),
    "columns": Point((), "amount"),
}
"""Those of the rules that carry a decorator, by their part of the declaration."""
