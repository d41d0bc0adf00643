"""The finished runs of a sweep on disk: a line and a series file for each.

Lines are only ever appended, each after its series file. Both carry a checksum, so whatever a
crash, a full disk or a stranger's file has spoiled counts as not yet run.
"""

import io
import json
import math
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.json

from ecosim.errors import InputError
from ecosim.experiments.task import FAILED, Result

JOURNAL = "runs.jsonl"
_SERIES_PER_FOLDER = 1000
_CHECK = b',"check":'
_SERIES_CHECK = "series_check"


class Journal:
    def __init__(self, folder: Path, identity: str) -> None:
        """`identity` seeds the checksums, which tells this sweep's lines from another's."""
        self._folder, self._path = folder, folder / JOURNAL
        self._salt = zlib.crc32(identity.encode())
        self.damaged_lines = 0

    def series_path(self, run: int) -> Path:
        return self._folder / "series" / str(run // _SERIES_PER_FOLDER) / f"{run}.parquet"

    def append(self, run: int, result: Result) -> None:
        row: dict[str, Any] = {"run": run, _SERIES_CHECK: zlib.crc32(result.series)}
        row |= {"outcome": None, "error": ""}
        row |= {
            k: None if isinstance(x, float) and not math.isfinite(x) else x
            for k, x in result.row.items()
        }
        if result.series:
            self.series_path(run).parent.mkdir(parents=True, exist_ok=True)
            self.series_path(run).write_bytes(result.series)
        body = json.dumps(row, separators=(",", ":")).encode().removesuffix(b"}")
        with self._path.open("ab") as file:
            file.write(self._sealed(body) + b"\n")

    def _sealed(self, body: bytes) -> bytes:
        return b"%s%s%d}" % (body, _CHECK, zlib.crc32(body, self._salt))

    def _lines(self) -> Iterator[bytes]:
        self.damaged_lines = 0
        if self._path.exists():
            with self._path.open("rb") as file:
                for line in filter(None, map(bytes.strip, file)):
                    if line == self._sealed(line.rpartition(_CHECK)[0]):
                        yield line
                    else:
                        self.damaged_lines += 1

    def end_line(self) -> None:
        """Make sure that the next line starts afresh, should the last have been cut short."""
        with self._path.open("a+b") as file:
            if file.tell():
                file.seek(-1, io.SEEK_END)
                file.write(b"" if file.read(1) == b"\n" else b"\n")

    def finished(self) -> dict[int, int]:
        """The checksum of the series of each run that has a result."""
        rows = map(json.loads, self._lines())
        return {row["run"]: row[_SERIES_CHECK] for row in rows if row["outcome"] != FAILED}

    def _content(self, run: int) -> bytes:
        path = self.series_path(run)
        return path.read_bytes() if path.is_file() else b""

    def has_series(self, run: int, check: int) -> bool:
        return not check or zlib.crc32(self._content(run)) == check

    def series(self, run: int, check: int) -> bytes:
        """A run's Parquet file, if it is as it was written."""
        path, content = self.series_path(run), self._content(run)
        if not content or zlib.crc32(content) != check:
            raise InputError(f"{path} is missing or damaged; run the sweep again to remake it")
        return content

    def table(self, runs: int) -> tuple[pd.DataFrame, pd.Series]:
        """The latest row of each run in order, and the checksums of their series by run."""
        latest = {_run_number(line): line for line in self._lines()}
        content = b"\n".join(latest[run] for run in sorted(latest) if run < runs)
        if not content:
            return pd.DataFrame(
                {"run": pd.Series(dtype=int), "outcome": "", "error": ""}
            ), pd.Series()
        options = pyarrow.json.ReadOptions(block_size=min(len(content) + 1, 2**30))
        table = pyarrow.json.read_json(pa.BufferReader(content), options)
        types = [f.with_type(pa.float64()) if f.type == pa.null() else f for f in table.schema]
        rows = table.cast(pa.schema(types)).to_pandas()
        return rows.drop(columns=["check", _SERIES_CHECK]), rows.set_index("run")[_SERIES_CHECK]


def _run_number(line: bytes) -> int:
    return int(line[len(b'{"run":') : line.index(b",")])
