"""Numbers that read one way in English and another way elsewhere, such as 10.000 and 1,500."""

import re
from itertools import pairwise
from typing import Any, Self

COMMA_ADVICE = "write a number with no thousands separator, and with a point for decimals"
_POINT_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")
_SEPARATED = re.compile(r"\d,\d|\d[.\s'’]\d{3}[.\s'’]\d{3}|\d[\s'’]\d{3}\b")
_COMMA_GROUPED = re.compile(r"(?<![\w.])[1-9]\d{0,2},\d{3}(?!\d)")
_COMMA_NUMBER = r"[+-]?\d+(,\d+)+"


class Doubtful(float):
    """A number written like 10.000, which is ten thousand in much of the world."""

    text: str

    @classmethod
    def written(cls, text: str) -> Self:
        number = cls(text)
        number.text = text
        return number


def parse_float(text: str) -> float:
    """For tomllib. The spelling is kept until it is known whether the setting is a count."""
    return Doubtful.written(text) if _POINT_GROUPED.fullmatch(text) else float(text)


def check_count(value: Any) -> None:
    """Raise a ValueError if a whole number, or one in a list, was written like 10.000."""
    if isinstance(value, list | tuple):
        for item in value:
            check_count(item)
    text = value.text if isinstance(value, Doubtful) else value
    if isinstance(text, str) and _POINT_GROUPED.fullmatch(text := text.strip()):
        raise ValueError(
            f"{text} is ambiguous, as the point may mark decimals or thousands. "
            f"Write a whole number without it, such as {text.replace('.', '')}"
        )


def separator_advice(value: Any) -> str:
    """What to add to a refusal, if the cause may be a comma or a space within a number."""
    return f"; {COMMA_ADVICE}" if _SEPARATED.search(str(value)) else ""


def has_doubtful_comma(text: str) -> bool:
    """Whether a comma in a list such as 1,000 may lie within a number and not between two.

    100,200,300 is taken for a list, since it is in order. A space after each comma settles it.
    """
    if re.search(r"""["'\[{]""", text):
        return False
    if re.search(r"\d,0\d", text) or re.fullmatch(r"[+-]?[1-9],\d{3}", text):
        return True
    if re.fullmatch(rf"{_COMMA_NUMBER}([,;]\s+{_COMMA_NUMBER})+", text):
        return True
    numbers = [float(x) for x in text.split(",") if re.fullmatch(r"\s*[+-]?\d+(\.\d+)?\s*", x)]
    directions = {a < b for a, b in pairwise(numbers)}
    return len(directions) > 1 and bool(_COMMA_GROUPED.search(text))
