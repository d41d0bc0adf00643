"""A component's code as text: where it came from, what it reaches, and its digest."""

import hashlib
import inspect
import linecache
import sys
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import PurePath
from types import CodeType, FunctionType
from typing import Any, NamedTuple

import numpy as np

from ecosim.components.members import Member

_CONSTANTS = (bool, int, float, str, tuple, type(None))


class Source(NamedTuple):
    name: str
    text: str
    is_plugin: bool
    """Whether it is a file of its own. A script or a cell holds other code, which may change."""


def caller_in(module: str) -> tuple[str, int]:
    """The file or the cell, and the line, at which a class of this module is being defined."""
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__") != module:
        frame = frame.f_back
    return (frame.f_code.co_filename, frame.f_lineno) if frame else ("", 1)


def of_file(file: str, module: str) -> Source:
    linecache.checkcache(file)
    text = "".join(linecache.getlines(file))
    is_file = hasattr(sys.modules.get(module), "__file__")
    name = PurePath(file).name if is_file else "a notebook cell"
    return Source(name, text, is_file and module != "__main__" and bool(text))


def place_of(function: Any, line: int | None = None) -> str:
    code = function.__code__
    return f"{code.co_filename}, line {line or code.co_firstlineno}"


def code_objects(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from code_objects(inner)


def outer_values(function: FunctionType) -> dict[str, Any]:
    """The globals that a function may use, and the variables that it closes over."""
    names = (name for code in code_objects(function.__code__) for name in code.co_names)
    values = {name: function.__globals__[name] for name in names if name in function.__globals__}
    return values | dict(inspect.getclosurevars(function).nonlocals)


def is_helper(value: Any, caller: FunctionType) -> bool:
    """Whether it is a plain function of the user's own, to be compiled along with its caller."""
    if not isinstance(value, FunctionType):
        return False
    package = (value.__module__ or "").partition(".")[0]
    is_library = package in sys.stdlib_module_names or package in ("numpy", "numba", "ecosim")
    return value.__module__ == caller.__module__ or not is_library


def _functions_in(value: Any) -> list[FunctionType]:
    """Those that a line of a class body holds, under any decorator."""
    if isinstance(value, property):
        return [x for part in (value.fget, value.fset) for x in _functions_in(part)]
    if isinstance(value, Member | cached_property):
        return _functions_in(value.rule if isinstance(value, Member) else value.func)
    if isinstance(value, FunctionType | staticmethod | classmethod):
        value = inspect.unwrap(value)  # type: ignore[arg-type]
    return [value] if isinstance(value, FunctionType) else []


class Code:
    """The functions of a class body, and the helpers and constants that they reach."""

    def __init__(self, body: Mapping[str, Any], source: Source) -> None:
        self._source, self.functions = source, [x for v in body.values() for x in _functions_in(v)]
        self._constants = {k: x for k, x in body.items() if not isinstance(x, Member)}
        for function in self.functions:  # which grows
            outer = outer_values(function)
            self._constants |= outer
            helpers = [x for x in outer.values() if is_helper(x, function)]
            self.functions += [x for x in dict.fromkeys(helpers) if x not in self.functions]

    def names(self) -> set[str]:
        """Every global and attribute that the functions name."""
        codes = (code for x in self.functions for code in code_objects(x.__code__))
        return {name for code in codes for name in code.co_names}

    def strings(self) -> set[str]:
        codes = (code for x in self.functions for code in code_objects(x.__code__))
        values = [*self._constants.values(), *(x for code in codes for x in code.co_consts)]
        members = (x for value in values for x in (value if isinstance(value, tuple) else [value]))
        return {member for member in members if isinstance(member, str)}

    def digest(self, declared: Any) -> str:
        """It changes with the code, and with the data that the code was given, such as a map."""
        parts = [repr(declared), self._source.text * self._source.is_plugin]
        parts += map(_text_of, self.functions)
        for name, value in sorted(self._constants.items()):
            if isinstance(value, np.ndarray):
                parts.append(f"{name} {hashlib.sha256(repr(value.tolist()).encode()).hexdigest()}")
            elif isinstance(value, _CONSTANTS):
                parts.append(f"{name} {value!r}")
        return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]


def _text_of(function: FunctionType) -> str:
    try:
        return inspect.getsource(function)
    except OSError:  # typed at a prompt
        codes = list(code_objects(function.__code__))
        constants = [x for code in codes for x in code.co_consts if not isinstance(x, CodeType)]
        return repr([constants, *((code.co_code, code.co_names) for code in codes)])
