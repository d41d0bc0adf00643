"""Runs a rule as plain Python, for a debugger. The engine calls back into it."""

import ctypes
import math
from collections.abc import Callable
from functools import partial
from numbers import Integral, Real
from types import FunctionType
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from ecosim.components.component import DeclaredRule
from ecosim.engine.components.access import Access, Handle, Interface, Kind, Listed, Words, noun
from ecosim.engine.rules.state import State
from ecosim.errors import AccessError

# Numba's convention: where to put the result and an exception, then the arguments.
_CALLBACK = ctypes.CFUNCTYPE(
    ctypes.c_int32,
    *(ctypes.POINTER(ctypes.c_double), ctypes.c_void_p),
    *(ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64, ctypes.c_double),
)
_ADMITTED: dict[Any, tuple[type, ...]] = {
    bool: (bool, np.bool_),
    int: (Integral, np.bool_),
    float: (Real, np.bool_),
}
_in_use: WeakValueDictionary[tuple[int, int, int], "Held"] = WeakValueDictionary()


class Held:
    """The world, an animal, a component or a layer, as a rule in Python holds it."""

    __slots__ = ("__weakref__", "_handle", "_s", "_slot")
    _handle: Handle
    _s: State
    _slot: int

    def __new__(cls, handle: Handle, s: State, slot: int) -> "Held":
        """There is one for each animal, so that `is` tells animals apart."""
        if (self := _in_use.get(key := (id(handle), id(s), slot))) is None:
            self = _in_use[key] = super().__new__(cls)
            for name, value in {"_handle": handle, "_s": s, "_slot": slot}.items():
                object.__setattr__(self, name, value)
        return self

    def __getattr__(self, name: str) -> Any:
        handle = self._handle
        if name in handle.getters:
            return self._call(handle.getters[name])
        if name in handle.methods:
            return partial(self._call, handle.methods[name])
        if name in handle.parts:
            return Held(handle.parts[name], self._s, self._slot)
        if name in handle.body:
            value = handle.body[name]
            return partial(value, self) if isinstance(value, FunctionType) else value
        raise AttributeError(handle.unknown(name))

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in self._handle.setters:
            raise AttributeError(self._handle.unsettable(name))
        self._call(self._handle.setters[name], value)

    def __getitem__(self, place: Any) -> Any:
        return self.__getattr__("__getitem__")(*place)

    def __setitem__(self, place: Any, value: Any) -> None:
        self.__getattr__("__setitem__")(*place, value)

    def __dir__(self) -> list[str]:
        handle = self._handle
        return [*handle.getters, *handle.methods, *handle.parts, *handle.body]

    def __repr__(self) -> str:
        return f"<{self._handle.noun}>"

    def _call(self, access: Access, *arguments: Any, **keywords: Any) -> Any:
        if keywords or len(arguments) != len(access.parameters):
            bound = access.signature.bind(*arguments, **keywords)
            bound.apply_defaults()
            arguments = bound.args
        given = zip(access.parameters, arguments, strict=True)
        numbers = [_to_engine(x.kind, value, x.name) for x, value in given]
        slot = (self._slot,) if access.takes_slot else ()
        answer = access.accessor.direct(self._s, *slot, *access.fixed, *numbers)
        return _from_engine(access.result, self._s, answer)


def _to_engine(kind: Kind, value: Any, name: str) -> Any:
    if isinstance(kind, Words):
        if isinstance(value, str) and value in kind:
            return kind.index(value)
    elif isinstance(kind, Handle):
        if isinstance(value, Held) and value._handle is kind:
            return value._slot
    elif isinstance(kind, type) and isinstance(value, _ADMITTED[kind]):
        return kind(value)
    text = f"{name} should be {noun(kind)}, not {value!r:.60}"
    raise AccessError(text.replace("{", "{{").replace("}", "}}"))


def _from_engine(kind: Kind, s: State, value: Any) -> Any:
    if isinstance(kind, Words):
        return kind[int(value)]
    if isinstance(kind, Handle):
        return Held(kind, s, int(value))
    if isinstance(kind, Listed):
        return [Held(kind.animal, s, slot) for slot in s.found[:value].tolist()]
    if kind is int:
        return math.floor(value + 0.5)  # a gene for a whole number lies between two
    return None if kind is None else kind(value)


def callback(
    interface: Interface, rule: DeclaredRule, s: State, on_error: Callable[[BaseException], None]
) -> Any:
    """Something that the engine can call as it would the compiled rule. Keep it while it may."""
    kinds, check = interface.form(rule)

    def run(slot: int, other: int, value: float) -> float:
        own, world = Held(interface.own, s, slot), Held(interface.world, s, slot)
        animal = [Held(interface.animal, s, slot)] if rule.form.arguments else []
        numbers = [value if x == rule.form.result else other for x in rule.form.arguments[1:]]
        rest = [_from_engine(kind, s, x) for kind, x in zip(kinds, numbers, strict=True)]
        result = rule.function(own, world, *animal, *rest)
        if check is None or (result is None and rule.form.result in rule.form.arguments):
            return value
        return float(world._call(check, result))

    def guarded(result: Any, _: int, __: int, slot: int, other: int, value: float) -> int:
        try:
            result[0] = run(slot, other, value)
        except BaseException as error:  # it cannot pass through the compiled loop
            s.fault = True
            on_error(error)
        return 0

    return _CALLBACK(guarded)
