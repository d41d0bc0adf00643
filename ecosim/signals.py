"""Holds Ctrl-C back until it can do no harm."""

import math
import signal
import threading
from collections.abc import Iterator, Sized
from contextlib import contextmanager
from typing import Any


@contextmanager
def uninterrupted(most: float = math.inf) -> Iterator[Sized]:
    """Hold back up to so many presses until the block is over. It gives those held so far."""
    usual: Any = signal.getsignal(signal.SIGINT)
    held: list[tuple[Any, ...]] = []
    if threading.current_thread() is not threading.main_thread() or not callable(usual):
        yield held
        return

    def hold(*arguments: Any) -> None:
        held.append(arguments)
        if len(held) > most:
            usual(*arguments)

    signal.signal(signal.SIGINT, hold)
    try:
        yield held
    finally:
        signal.signal(signal.SIGINT, usual)
        if held:
            usual(*held[0])


def block_interrupts() -> None:
    """In this thread and the processes that it starts, so that Ctrl-C cannot upset their start."""
    if hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])


def ignore_interrupts() -> None:
    """In a worker, whose parent answers Ctrl-C."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
