"""Registers a subclass of Animal or Ecosystem as a component, so that it reaches every tool."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, wraps
from typing import Any, get_type_hints

from ecosim.animal import OWN_ATTRIBUTES, Animal, Field
from ecosim.components import Component
from ecosim.components.members import Member
from ecosim.engine import Simulation
from ecosim.errors import InputError
from ecosim.model import STEPPING, Ecosystem

_MODEL_ATTRIBUTES = ("simulation", "datacollector", "components", "random", "rng", "time", "setup")


def register(kind: Any = None, *, name: str | None = None) -> Any:
    """Decorates a subclass of `Animal` or `Ecosystem`, which a scenario can then name.

    It is named as a `Component` is, and its body can declare the same settings, fields, layers and
    columns. Each is then an attribute of `self`. Its methods run as plain Python.
    """
    if kind is None:
        return partial(register, name=name)
    bases = [base for base in (Animal, Ecosystem) if base in getattr(kind, "__mro__", ())[1:]]
    if not bases:
        raise InputError(f"register takes a subclass of Animal or Ecosystem, not {kind!r:.60}")
    base = bases[0]
    classes = [each for each in reversed(kind.__mro__) if each not in base.__mro__]
    body = {key: x for each in classes for key, x in vars(each).items()}
    members = {key: x for key, x in body.items() if isinstance(x, Member)}
    _check(kind, base, body, members)
    hints = get_type_hints(type("Hints", (), _namespace(kind, classes, members)))
    namespace = {
        **{key: replace(x, rule=None) if x.rule else x for key, x in members.items()},
        "__annotations__": hints,
        "__module__": kind.__module__,
        "__qualname__": f"{kind.__qualname__}._component_class",
        "__doc__": kind.__doc__,
        "python_type": kind,
        "python_base": base,
        "attach": staticmethod(_attach),
    }
    component: Any = type(kind.__name__, (Component,), namespace, name=name)
    kind._component_class, kind._component_name = component, component._name
    if base is Ecosystem and "step" in body:
        kind.step = _through_engine(kind.step)
    return kind


def _namespace(kind: type, classes: list[type], members: dict[str, Member]) -> dict[str, Any]:
    """One with the members' annotations alone, as the others may name what is not defined yet."""
    given = (vars(each).get("__annotations__", {}) for each in classes)
    annotations = {key: x for each in given for key, x in each.items() if key in members}
    return {"__annotations__": annotations, "__module__": kind.__module__}


def _check(kind: type, base: type, body: dict[str, Any], members: dict[str, Member]) -> None:
    taken = OWN_ATTRIBUTES if base is Animal else _MODEL_ATTRIBUTES
    for key, member in members.items():
        if key in taken or not isinstance(getattr(base, key, Field(key)), Field):
            problem = f"an {base.__name__} has that attribute already"
        elif member.part in ("senses", "action"):
            problem = "only a Component has senses and actions; override observe or act"
        elif member.rule and base is Animal:
            problem = "a stock is the whole world's; use count_of, sum_of or mean_of on a field"
        else:
            continue
        raise InputError(f"{kind.__name__} cannot declare {key}: {problem}")
    for key in ("__init__", *STEPPING) if base is Ecosystem else ():
        if key in body and key != "step":
            raise InputError(
                f"{kind.__name__} cannot have its own {key}, since the tools build it and drive "
                "it. Prepare a new world in setup(self), and do the rest in step(self)."
            )


def _through_engine(own_step: Callable[[Any], None]) -> Callable[[Any], None]:
    """`model.step()` asks the engine for a step, as any tool does, and the engine calls back."""

    @wraps(own_step)
    def step(self: Any) -> None:
        with self.simulation.driving:
            (own_step if self._host.is_stepping else Ecosystem.step)(self)

    return step


def _attach(sim: Simulation) -> None:
    object.__new__(Ecosystem)._take_up(sim, {}, {})
