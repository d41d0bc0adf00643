"""Files that hold arrays and a JSON header, written whole or not at all, and never pickled."""

import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np

from ecosim.errors import InputError, OutOfMemoryError
from ecosim.outputs import atomic


@dataclass
class Archive:
    """A header and named arrays, stored as a NumPy .npz file. The zip format checksums each."""

    header: dict[str, Any]
    arrays: dict[str, np.ndarray]

    def write(self, path: Path) -> None:
        """As one of a locked folder's own files."""
        with atomic(path) as file:
            self.dump(file)

    def dump(self, file: IO[bytes]) -> None:
        header = np.frombuffer(json.dumps(self.header).encode(), np.uint8)
        np.savez(file, allow_pickle=False, header=header, **self.arrays)

    @classmethod
    def read(cls, path: Path, kind: str, version: int) -> "Archive":
        """Read a file whose header has the given `kind`, and a `format` up to `version`."""
        try:
            with zipfile.ZipFile(path) as file:
                arrays = {name.removesuffix(".npy"): _array(file, name) for name in file.namelist()}
            header = dict(json.loads(arrays.pop("header").tobytes()))
        except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        except MemoryError:
            raise OutOfMemoryError(f"not enough memory to read {path}") from None
        except _DAMAGE as error:
            raise InputError(f"{path} is damaged, or is not a {kind} file: {error}") from None
        if header.get("kind") != kind:
            raise InputError(f"{path} is not a {kind} file")
        if header.get("format") not in range(1, version + 1):
            raise InputError(
                f"{path} has format {header.get('format')!r}, and this ecosim reads up to {version}"
            )
        return cls(header, arrays)

    def array(self, name: str, dtype: Any, *shape: int | None) -> np.ndarray:
        """One array, if it has the given type and shape. None stands for any length."""
        array = self.arrays.get(name)
        if (
            array is None
            or array.dtype != dtype
            or array.ndim != len(shape)
            or any(
                size not in (None, actual) for size, actual in zip(shape, array.shape, strict=True)
            )
        ):
            raise InputError(f"its array '{name}' is missing or has the wrong shape")
        return np.ascontiguousarray(array)


_DAMAGE = (
    *(OSError, EOFError, ValueError, TypeError, KeyError, RuntimeError, SyntaxError),
    *(zipfile.BadZipFile, zlib.error, TokenError),
)


def _array(file: zipfile.ZipFile, name: str) -> np.ndarray:
    with file.open(name) as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):  # reading to the end is also what verifies the checksum
            raise ValueError(f"{name} is longer than it says")
    return array
