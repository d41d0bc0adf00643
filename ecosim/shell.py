"""Commands that are printed for a user to paste into their shell."""

import os
import platform
import re
import shlex
from pathlib import PurePath

_BARE_ON_WINDOWS = re.compile(r"(?!-[^-].*[.:])[\w+=:./-]+")
# What some shell acts on even between double quotes. PowerShell takes curly quotes for straight.
_LIVE_IN_DOUBLE_QUOTES = re.compile('["$`%!\u201c-\u201e\x00-\x1f]')
_POWERSHELL_SINGLE_QUOTES = re.compile("['\u2018-\u201b]")


def command(*words: str | int | PurePath) -> str:
    """A line that gives a program these words, as in `command("ecosim", "resume", path)`.

    A `Path` is written so that it cannot be taken for an option.
    """
    quote = _for_windows if platform.system() == "Windows" else shlex.quote
    return " ".join(quote(_typed(word)) for word in words)


def can_be_quoted(word: str) -> bool:
    """False for a word that cmd and PowerShell would read differently, however it is quoted."""
    return platform.system() != "Windows" or not _LIVE_IN_DOUBLE_QUOTES.search(word)


def _typed(word: str | int | PurePath) -> str:
    text = str(word)
    return f"./{text}" if isinstance(word, PurePath) and text.startswith("-") else text


def _for_windows(word: str) -> str:
    if _BARE_ON_WINDOWS.fullmatch(word):
        return word
    if can_be_quoted(word) or "PROMPT" in os.environ:  # cmd sets that, and PowerShell does not
        return "^%".join(map(_double_quoted, word.split("%")))
    return "'" + _POWERSHELL_SINGLE_QUOTES.sub(r"\g<0>\g<0>", word) + "'"


def _double_quoted(text: str) -> str:
    """As a Windows program parses it: a quote is doubled, and so are backslashes before one."""
    return '"' + re.sub(r'(\\+)(?="|$)', r"\1\1", text).replace('"', '""') + '"'
