"""Paths as users type them."""

import os
from pathlib import Path

from ecosim.errors import InputError


def user_path(typed: str | os.PathLike[str]) -> Path:
    """The path that a user means, with `~` and `~name` taken for home folders.

    Where no user has that name, `~name` is the name of a file, as it is in a shell.
    """
    if not isinstance(typed, str | os.PathLike) or "\0" in str(typed):
        raise InputError(f"{typed!r:.80} is not a path")
    path = Path(typed)
    if not str(path).startswith("~"):
        return path
    first, *rest = path.parts
    home = os.path.expanduser(first)  # noqa: PTH111 - Path.expanduser raises for an unknown user
    if first != "~" and os.path.lexists(first):
        return path
    if home != first and (first == "~" or os.path.lexists(home)):
        return Path(home, *rest)
    if rest or first == "~":
        raise InputError(f"cannot find {path}: {first} is not the home folder of any user here")
    return path
