"""Reads and checks a checkpoint's arrays. By name, so that a new field breaks no stored one.

A record's fields are named in its own type. The columns of a plain array are named in the header.
What the file lacks takes its default, and what only the file has is left out.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from ecosim.archive import Archive
from ecosim.errors import InputError

MAX_VALUE = 1e100  # of any number in a file


def records(archive: Archive, name: str, dtype: np.dtype, *shape: int | None) -> np.ndarray:
    """A new array of records of this type. A field that the file lacks is zero."""
    stored = archive.arrays.get(name, np.zeros(0))
    if not stored.dtype.names:
        raise InputError(f"its array '{name}' is missing or does not hold records")
    stored = archive.array(name, stored.dtype, *shape)
    result = np.zeros(stored.shape, dtype)
    for field in set(dtype.names or ()) & set(stored.dtype.names or ()):
        old, new = stored[field], result[field]
        if old.ndim != new.ndim or old.size > new.size or not np.can_cast(old.dtype, new.dtype):
            raise InputError(f"the field '{field}' of its array '{name}' has the wrong type")
        new[tuple(map(slice, old.shape))] = old
    return result


def columns(
    archive: Archive, name: str, names: Sequence[str], defaults: np.ndarray, *shape: int | None
) -> np.ndarray:
    """A new array with these columns. `shape` is that of the axes before them."""
    places = {key: k for k, key in enumerate(archive.header["columns"][name])}
    stored = archive.array(name, defaults.dtype, *shape, len(places))
    result = np.empty((*stored.shape[:-1], len(names)), defaults.dtype)
    result[...] = defaults
    found = [k for k, key in enumerate(names) if key in places]
    result[..., found] = stored[..., [places[names[k]] for k in found]]
    return result


@cache
def words_of(dtype: np.dtype) -> list[str]:
    """A name for each number in a record, in order."""
    return [label(x, *index) for x in dtype.names or () for index in np.ndindex(dtype[x].shape)]


def label(*parts: Any) -> str:
    return ".".join(map(str, parts))


def require(condition: Any, problem: str) -> None:
    if not np.all(condition):
        raise InputError(problem)


def within(values: Any, low: Any, high: Any, meaning: str) -> Any:
    """The values, if each lies from `low` to `high`. NaN does not."""
    require((values >= low) & (values <= high), f"its {meaning} is out of range")
    return values


def finite(values: np.ndarray, meaning: str) -> np.ndarray:
    return within(values, -MAX_VALUE, MAX_VALUE, meaning)
