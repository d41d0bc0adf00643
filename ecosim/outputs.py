"""The one way to write a file: whole or not at all, and never over a user's file unasked."""

import errno
import os
import secrets
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from ecosim.errors import InputError
from ecosim.paths import user_path

_WAITS_FOR_READERS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 1.0, 1.0, 1.0)  # seconds


def check_output(path: str | Path, force: bool = False, *, parents: bool = False) -> Path:
    """The file that a user named, if `write_output` would write it. Ask before long work.

    `force` allows a file that exists, and `parents` a folder that does not exist yet.
    """
    path = user_path(path)
    with _explained(path):
        if os.path.lexists(path):
            if not path.is_file():
                raise InputError(f"cannot write {path}: it is not a file")
            if not force:
                raise _exists(path)
        else:
            with suppress(FileNotFoundError):
                path.stat()  # raises for a name that is too long, or that goes through a file
        folder = path.resolve().parent
        while parents and not folder.exists():
            folder = folder.parent
        if not folder.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {path.parent}")
        if not os.access(folder, os.W_OK):
            raise InputError(f"cannot write {path}: {folder} cannot be written to")
    return path


@contextmanager
def write_output(
    path: str | Path, force: bool = False, *, parents: bool = False
) -> Iterator[IO[bytes]]:
    """An open file that appears at a path which a user named, once it is all on disk.

    A file that is there, or that appears meanwhile, is replaced only with `force`. Any failure
    is an `InputError` that names the path, and leaves what was there as it was.
    """
    path = check_output(path, force, parents=parents)
    target = path.resolve()  # a link stays a link
    draft = target.with_name(f".ecosim-{secrets.token_hex(6)}.part")
    with _explained(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        with _drafted(draft, lambda: _publish(draft, target, force)) as file:
            yield file


@contextmanager
def atomic(path: Path) -> Iterator[IO[bytes]]:
    """An open file that replaces one of ecosim's own, in a folder whose lock the caller holds.

    The draft has a fixed name, so that those which kills leave behind do not pile up.
    """
    draft = path.with_name(f".{path.name}.part")
    draft.unlink(missing_ok=True)
    with _drafted(draft, lambda: despite_readers(lambda: draft.replace(path))) as file:
        yield file


def despite_readers(change: Callable[[], object]) -> None:
    """Replace, move or remove a file. Windows refuses while it is open, so wait a few seconds."""
    for wait in _WAITS_FOR_READERS:
        with suppress(PermissionError):
            change()
            return
        time.sleep(wait)
    try:
        change()
    except PermissionError as error:
        reason = f"{error.strerror}. Another program may have the file open."
        raise PermissionError(errno.EACCES, reason) from None


@contextmanager
def _drafted(draft: Path, publish: Callable[[], None]) -> Iterator[IO[bytes]]:
    file = draft.open("xb")
    try:
        with file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        publish()
    finally:
        draft.unlink(missing_ok=True)


def _publish(draft: Path, path: Path, force: bool) -> None:
    try:
        path.touch(exist_ok=False)  # of two writers, only one can take the name
    except FileExistsError:
        if not force:
            raise _exists(path) from None
        with suppress(OSError):  # not every file system has permissions
            shutil.copymode(path, draft)
    despite_readers(lambda: draft.replace(path))


def _exists(path: Path) -> InputError:
    return InputError(
        f"{path} exists. Choose another name, or replace it with --force (in Python, force=True)."
    )


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
