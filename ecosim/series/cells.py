"""Numbers and dates from text as people type them. What reads two ways is refused."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from ecosim.errors import InputError

Place = Callable[[int], str]  # where the cell at a position is, for a message

_MISSING = {
    *("", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nd", "n.d.", "null", "none", "missing"),
    *("-", "--", "–", "—", ".", "?", "\\n"),
}
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))")
_NUMBER = {
    decimal: re.compile(
        rf"[+-]?(?:(?:[1-9]\d{{0,2}}(?:\{group}\d{{2,3}})*\{group}\d{{3}}|\d+)(?:\{decimal}\d*)?"
        rf"|\{decimal}\d+)(?:[eE][+-]?\d+)?"
    )
    for decimal, group in (".,", ",.")
}
_SEASON = re.compile(r"(\d{4}) ?[-–/] ?(\d\d)?(\d\d)")
_COMPACT_DATE = re.compile(r"(?:1[6-9]|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])")
_YEAR_LAST = re.compile(r"(\d\d?)[-./] ?(\d\d?)[-./] ?(\d{4})\b(.*)")
_FULL_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)|\d{8}")
_ISO = "Write dates as year-month-day, such as 2024-02-01."


def is_missing(text: str) -> bool:
    """Whether a cell is empty, or holds one of the usual marks for no value."""
    return text.strip().lower() in _MISSING


def is_number(text: str) -> bool:
    """Whether a cell is a number, with either decimal mark."""
    return any(pattern.fullmatch(_plain(text)) for pattern in _NUMBER.values())


def is_time(text: str) -> bool:
    """Whether a cell is a number, or looks like a date."""
    dated = re.search(r"\d+[-./ ]\w+[-./ ]\d+|^\d{4}[-–/]\d|^\w{3,9}\.?[- ](\d+, )?\d{4}$", text)
    return is_number(text) or (dated is not None and len(text.split()) <= 5)


def parse_numbers(
    texts: Sequence[str], place: Place, decimal: str | None = None, remedy: str = ""
) -> np.ndarray:
    """A column of numbers, with NaN for the missing ones.

    Unless `decimal` names the decimal mark, it is the one with which every cell is a number.
    `remedy` ends the message about a column that can be read with either.
    """
    cells = {row: _plain(text) for row, text in enumerate(texts) if not is_missing(text)}
    marks = [decimal] if decimal else list(_NUMBER)
    for row, cell in cells.items():
        marks = [mark for mark in marks if _NUMBER[mark].fullmatch(cell)]
        if not marks and is_number(cell):
            raise InputError(
                f"{place(row)}: {texts[row]!r} does not use the decimal mark of the rest. "
                "Write all the numbers in one way."
            )
        if not marks:
            raise InputError(
                f"{place(row)}: {texts[row]!r} is not a number. "
                "Correct it, or leave it empty if the count is missing."
            )
    values = np.full(len(texts), np.nan)
    for row, cell in cells.items():
        readings = sorted({_value(cell, mark) for mark in marks})
        if len(readings) > 1:
            raise InputError(
                f"{place(row)}: {texts[row]!r} may mean {readings[0]:g} or {readings[1]:.0f}. "
                f"Write the numbers without thousands separators{remedy}."
            )
        values[row] = readings[0]
    return values


def parse_times(
    texts: Sequence[str], place: Place, decimal: str | None = None, remedy: str = ""
) -> pd.Index:
    """A column of numbers or of dates. A season such as 1999/00 is its first year."""
    seasons = [_SEASON.fullmatch(text) for text in texts]
    if all(season and (int(season[1]) + 1) % 100 == int(season[3]) for season in seasons):
        return pd.Index([int(text[:4]) for text in texts])
    numeric = 2 * sum(map(is_number, texts)) > len(texts)
    if not numeric or all(map(_COMPACT_DATE.fullmatch, texts)):
        return _parse_dates(texts, place)
    for row, text in enumerate(texts):
        if not is_number(text):
            raise InputError(f"{place(row)}: {text!r} is not a time. Correct or remove the row.")
    times = parse_numbers(texts, place, decimal, remedy)
    return pd.Index(times.astype(int) if (times == times.round()).all() else times)


def _parse_dates(texts: Sequence[str], place: Place) -> pd.Index:
    parts = {row: found for row, text in enumerate(texts) if (found := _YEAR_LAST.fullmatch(text))}
    day_first, month_first = (any(int(found[k]) > 12 for found in parts.values()) for k in (1, 2))
    written = list(texts)
    for row, found in parts.items():
        if day_first == month_first and int(found[1]) != int(found[2]):
            raise InputError(
                f"{place(row)}: {texts[row]!r} may have the day or the month first. {_ISO}"
            )
        month, day = (found[2], found[1]) if day_first else (found[1], found[2])
        written[row] = f"{found[3]}-{month:0>2}-{day:0>2}{found[4]}"
    dates = pd.to_datetime(written, format="mixed", errors="coerce", utc=True).tz_localize(None)
    for row, (text, unread) in enumerate(zip(texts, dates.isna(), strict=True)):
        if unread or not _FULL_YEAR.search(text):
            raise InputError(f"{place(row)}: {text!r} is not a date with its year in full. {_ISO}")
    return dates


def _plain(text: str) -> str:
    return _SPACED_THOUSANDS.sub("", text.strip().replace("\N{MINUS SIGN}", "-"))


def _value(cell: str, decimal: str) -> float:
    return float(cell.replace("," if decimal == "." else ".", "").replace(",", "."))
