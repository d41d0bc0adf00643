"""A sweep's own copies of the files of minds that its arms name."""

import hashlib
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ecosim.errors import InputError
from ecosim.experiments import storage

FOLDER = "minds"


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class SavedMinds:
    def __init__(self, folder: Path, originals: Mapping[str, str]) -> None:
        """`originals` has the SHA-256 digest of each file, by its path when the sweep began."""
        self._originals = originals
        self._copies = {
            original: folder.absolute() / FOLDER / f"{number}-{_plain_stem(original)}.npz"
            for number, original in enumerate(originals, 1)
        }

    def _sound(self, original: str, offered: Mapping[str, str]) -> Path | None:
        check = self._originals[original]
        others = [original, *(path for path, theirs in offered.items() if theirs == check)]
        for path in (*storage.names(self._copies[original], check), *map(Path, others)):
            with suppress(OSError):  # such as in the home folder of whoever ran the sweep
                if path.is_file() and digest(path) == check:
                    return path
        return None

    def _vacancy(self, original: str) -> Path:
        """Where a copy that is lost belongs: a name that no other minds have taken."""
        usual, other = storage.names(self._copies[original], self._originals[original])
        return other if usual.exists() else usual

    def places(self) -> dict[str, str]:
        """Where to read each file: in the folder, or at an original that has not changed."""
        return {x: str(self._sound(x, {}) or self._vacancy(x)) for x in self._originals}

    def source(self, check: str, offered: Mapping[str, str] | None = None) -> Path:
        """A file with that digest. `offered` has the digests of more files that may serve."""
        originals = [x for x in self._originals if self._originals[x] == check]
        for original in originals:
            if found := self._sound(original, offered or {}):
                return found
        raise InputError(
            f"the sweep began with the minds in {originals[0]}. That file has changed or gone, and "
            "the sweep's folder has no sound copy, so its runs cannot be made exactly. "
            f"Put the file back as it was, there or at {self._vacancy(originals[0])}"
        )

    def keep(self, offered: Mapping[str, str]) -> None:
        """Copy each file into the folder, unless it is there or is lost."""
        for original, copy in self._copies.items():
            source, check = self._sound(original, offered), self._originals[original]
            if source and source not in storage.names(copy, check):
                storage.store(copy, check, source.read_bytes())


def _plain_stem(path: str) -> str:
    """A file's name, fit for any system, whichever system wrote the path."""
    return re.sub(r"\W+", "-", re.split(r"[\\/]", path)[-1].removesuffix(".npz"))[:40]
