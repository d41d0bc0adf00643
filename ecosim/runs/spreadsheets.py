"""Tables as CSV that pandas and R open with no options, and that no spreadsheet executes."""

import io
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from ecosim.outputs import write_output

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_MISSING = {  # what pandas or R reads as no value
    *("NA", "N/A", "n/a", "#NA", "#N/A", "#N/A N/A", "<NA>", "None", "NULL", "null"),
    *("NaN", "-NaN", "nan", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"),
}
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def write_csv(
    table: pd.DataFrame | Iterable[pd.DataFrame], target: str | Path | IO[Any], force: bool = False
) -> None:
    """Write a table, whole or in chunks, to a path or to an open file of text or bytes.

    A named index becomes a column. Text that would be taken for a formula or for a missing value
    gets a leading quote, and a list or an array is written as JSON. A file that exists is replaced
    only with `force`.
    """
    if not isinstance(target, str | Path):
        return _write(table, target)
    with write_output(target, force) as file:
        _write(table, file)


def _write(table: pd.DataFrame | Iterable[pd.DataFrame], file: IO[Any]) -> None:
    takes_bytes = isinstance(file, io.RawIOBase | io.BufferedIOBase)
    for number, chunk in enumerate([table] if isinstance(table, pd.DataFrame) else table):
        text = _tidy(chunk).to_csv(index=False, header=not number, lineterminator="\n")
        file.write(text.encode() if takes_bytes else text)


def _tidy(frame: pd.DataFrame) -> pd.DataFrame:
    named = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(named) if named else frame
    text = frame.select_dtypes(exclude=["number", "bool"])
    frame = frame.copy(deep=False)
    for name in text:
        frame[name] = text[name].astype(object).map(_inert)
    return frame.rename(columns=_inert)


def _inert(value: Any) -> Any:
    if isinstance(value, np.ndarray | list | tuple | dict):  # whose own text may leave items out
        return json.dumps(value, default=lambda x: x.tolist() if hasattr(x, "tolist") else str(x))
    if not isinstance(value, str):
        return value
    risky = value in _MISSING or (_FORMULA.match(value) and not _NUMBER.fullmatch(value))
    # A bare carriage return would not be quoted, and would start a new row.
    return "'" * bool(risky) + re.sub(r"\r\n?", "\n", value)
