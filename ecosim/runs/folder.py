"""What run folders and sweep folders share: a fresh name, a lock and a versioned manifest."""

import json
import os
import platform
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.metadata import PackageNotFoundError, version
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ecosim.errors import InputError
from ecosim.outputs import atomic
from ecosim.shell import command

MANIFEST, LOCK = "manifest.json", ".ecosim.lock"
DEFAULT_PARENT = Path("runs")
_LIBRARIES = ("ecosim", "mesa", "numba", "numpy", "pandas", "pyarrow")
_NAME_LETTERS = 40


class DamageError(InputError):
    """A file in a folder is missing, or is not as it was written."""


def new_folder(name: str, parent: Path = DEFAULT_PARENT) -> Path:
    """Make a folder such as runs/meadow-001, numbered after the last of that name."""
    stem = re.sub(r"\W+", "-", name)[:_NAME_LETTERS].strip("-") or "run"
    with _writing(parent):
        parent.mkdir(parents=True, exist_ok=True)
        endings = (path.name.removeprefix(f"{stem}-") for path in parent.glob(f"{stem}-*"))
        numbers = count(max((int(x) for x in endings if x.isdecimal()), default=0) + 1)
        while True:
            path = parent / f"{stem}-{next(numbers):03}"
            with suppress(FileExistsError):  # another process was quicker
                path.mkdir()
                return path


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except Timeout:
        raise InputError(
            f"{path} is in use by another ecosim process. Wait for that one, or stop it."
        ) from None
    except FileExistsError:
        raise InputError(f"cannot write to {path}: it is a file, not a folder") from None
    except OSError as error:
        raise InputError(f"cannot write to {path}: {error.strerror}") from None


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Make the folder if need be, and keep other processes out. A killed one leaves no lock."""
    lock = FileLock(path / LOCK, blocking=False)
    with _writing(path):
        path.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def claimed(path: Path, first_files: Collection[str] = ()) -> Iterator[None]:
    """As `locked`, for a folder that must be new or empty.

    `first_files` are those written before the manifest, which a killed start may have left.
    """
    ignored = first_files if os.path.lexists(path / LOCK) else ()
    if not os.path.lexists(path / MANIFEST):  # with one, it may be in use, which says more
        _require_empty(path, ignored)
    with locked(path):
        _require_empty(path, ignored)
        yield


def _require_empty(path: Path, ignored: Collection[str]) -> None:
    with _writing(path):
        names = {item.name for item in path.iterdir()} if path.is_dir() else set()
    if MANIFEST in names:
        raise InputError(
            f"{path} already holds results, and they are never overwritten. "
            f"Choose another folder, or go on with: {resume_command(path)}"
        )
    if others := sorted(x for x in names - {*ignored, "lost+found"} if not x.startswith(".")):
        raise InputError(f"{path} is not empty (it holds {others[0]}). Choose another folder.")


def resume_command(path: Path) -> str:
    return command("ecosim", "resume", path)


def write_manifest(path: Path, manifest: Mapping[str, Any]) -> None:
    """Replace a folder's manifest in one move. It should hold a "kind" and a "format"."""
    with atomic(path / MANIFEST) as file:
        file.write(json.dumps(manifest, indent=1).encode() + b"\n")


def read_manifest(path: Path, kind: str | None = None, format: int | None = None) -> dict[str, Any]:
    """A folder's manifest, if it has the given kind and format. None stands for any."""
    file, what = path / MANIFEST, kind or "run or sweep"
    if not os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises if the name is too long
        problem = "is a file" if os.path.lexists(path) else "does not exist"
        raise InputError(f"{path} {problem}; expected a {what} folder")
    try:
        manifest = json.loads(file.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise DamageError(f"{path} is not a {what} folder: it has no {MANIFEST}") from None
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise DamageError(f"{file} is damaged: {error}") from None
    if not isinstance(manifest, dict) or not {"kind", "format"} <= manifest.keys():
        raise DamageError(f"{file} is damaged, or was not written by ecosim")
    if kind not in (None, manifest["kind"]):
        raise InputError(f"{path} holds a {manifest['kind']}, not a {kind}")
    if format not in (None, manifest["format"]):
        raise InputError(
            f"{path} has format {manifest['format']!r}, and this ecosim reads {format}"
        )
    return manifest


def library_versions() -> dict[str, str]:
    """The versions of what computes and stores a result."""
    versions = {"python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions
