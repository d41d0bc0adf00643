"""The functions with which a component's class body declares what it adds."""

from collections.abc import Callable
from dataclasses import dataclass, field
from types import MethodType
from typing import Any

from ecosim.errors import InputError
from ecosim.scenario.declarations import TYPES

Rule = Callable[..., Any]


@dataclass(eq=False)
class Member:
    """One line of a class body. `facts` are the arguments of its part of the declaration."""

    part: str
    facts: dict[str, Any] = field(default_factory=dict)
    source: "Member | None" = None
    """The field that a column sums up."""
    rule: Rule | None = None
    name: str = ""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        """On an object of a registered subclass, it is the value that the world holds."""
        if instance is None:
            return self
        if self.rule:
            return MethodType(self.rule, instance)
        return getattr(self._state(instance), self.name)

    def __set__(self, instance: Any, value: Any) -> None:
        setattr(self._state(instance), self.name, value)

    def _state(self, instance: Any) -> Any:
        if not getattr(instance, "_component_name", None):
            kind = type(instance).__name__
            raise InputError(f"{kind} declares {self.name}, so it needs @ecosim.register above it")
        return instance._component()


def setting(default: Any, text: str, *, live: bool = True, **bounds: float) -> Any:
    """A setting, which a scenario can set, a sweep vary, an event change and a gene inherit.

    Its type is the annotation, or else the default's: bool, int, float, a `Literal` of words, or
    str for the name of a food or a species. `text` is its help. The bounds are `ge`, `gt`, `le` and
    `lt`. Give `live=False` if it should not change during a run.
    """
    return Member("settings", {"default": default, "help": text, "live": live, "bounds": bounds})


def animal_field(
    kind: type, at_birth: float = 0, *, inherited: bool = False, trait: bool = False
) -> Any:
    """A bool, int or float that each animal has, as `animal.NAME`.

    A founder starts with `at_birth`. So does a child, unless the field is `inherited`: it then
    takes its parent's present value. The change in a `trait` is split by the Price equation.
    """
    return _field("animal", kind, at_birth, inherited=inherited, trait=trait)


def layer(kind: type, start: float = 0) -> Any:
    """A bool, int or float in each cell, as `self.NAME[x, y]`."""
    return _field("cell", kind, start)


def world_field(kind: type, start: float = 0) -> Any:
    """A bool, int or float that lasts from step to step, as `self.NAME`."""
    return _field("world", kind, start)


def _field(owner: str, kind: type, start: float, **facts: bool) -> Member:
    if kind not in TYPES.values():
        raise InputError(f"a field is a bool, an int or a float, not {kind!r}")
    if not isinstance(start, int | float) or kind(start) != start:
        raise InputError(f"a {kind.__name__} field cannot start at {start!r}")
    return Member("fields", {"of": owner, "type": kind.__name__, "start": start, **facts})


def count_of(source: Any, text: str = "") -> Any:
    """A column: the number of animals, or of cells, in which a field is not zero."""
    return _column("count", source, text)


def sum_of(source: Any, text: str = "") -> Any:
    """A column: a field's sum over the animals or the cells, or a world field's value."""
    return _column("sum", source, text)


def mean_of(source: Any, text: str = "") -> Any:
    """A column: a field's mean over the animals or the cells."""
    return _column("mean", source, text)


def _column(kind: str, source: Any, text: str) -> Member:
    if not (isinstance(source, Member) and source.part == "fields"):
        raise InputError(f"{kind}_of takes a field or a layer of the component, not {source!r:.60}")
    return Member("columns", {"kind": kind, "help": text}, source)


def flow(text: str = "") -> Any:
    """A column that rules add to, as in `self.NAME += 1`. A row holds the sum since the last."""
    return Member("columns", {"kind": "flow", "help": text})


def stock(rule: Rule) -> Any:
    """Decorates `def NAME(self, world)`, whose result becomes a column. It must change nothing."""
    return Member("columns", {"kind": "rule", "help": (rule.__doc__ or "").strip()}, rule=rule)


def sense(levels: int) -> Callable[[Rule], Any]:
    """Decorates `def NAME(self, world, animal)`, whose result becomes part of the animal's state.

    It returns a whole number from 0 to `levels` - 1, or a bool, and must change nothing.
    """
    if isinstance(levels, bool) or not isinstance(levels, int):
        raise InputError("a sense needs its number of levels, as in @ecosim.sense(levels=2)")
    return lambda rule: Member("senses", {"levels": levels}, rule=rule)


def action(rule: Rule) -> Any:
    """Decorates `def NAME(self, world, animal)`: a fifth action, which animals learn when to take.

    The animal stays where it is, and then the rule runs.
    """
    return Member("action", rule=rule)
