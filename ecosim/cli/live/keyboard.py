"""Single key presses, without waiting for Enter."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Keys = Callable[[float], str]
"""Waits up to so many seconds, and returns what was typed."""

END_OF_INPUT = "\x04"
_POLL_SECONDS, _MOST_BYTES = 0.02, 256


@contextmanager
def keyboard() -> Iterator[Keys]:
    if not sys.stdin.isatty():
        yield _no_keys
    else:
        with _terminal() as keys:
            yield keys


def _no_keys(seconds: float) -> str:
    time.sleep(seconds)
    return ""


if sys.platform == "win32":
    import msvcrt

    @contextmanager
    def _terminal() -> Iterator[Keys]:
        def keys(seconds: float) -> str:
            if not msvcrt.kbhit():
                time.sleep(min(seconds, _POLL_SECONDS))
            return msvcrt.getwch() if msvcrt.kbhit() else ""

        yield keys

else:
    import select
    import termios
    import tty

    @contextmanager
    def _terminal() -> Iterator[Keys]:
        def keys(seconds: float) -> str:
            if not select.select([terminal], [], [], seconds)[0]:
                return ""
            return os.read(terminal, _MOST_BYTES).decode(errors="ignore") or END_OF_INPUT

        terminal = sys.stdin.fileno()
        usual = termios.tcgetattr(terminal)
        try:
            tty.setcbreak(terminal)
            yield keys
        finally:
            termios.tcsetattr(terminal, termios.TCSAFLUSH, usual)
