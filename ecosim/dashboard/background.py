"""Slow work, such as saving, done beside the simulation so that the page stays live."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import numpy as np

from ecosim.dashboard.downloads import Download
from ecosim.errors import EcosimError

PIECE_BYTES = 2**22  # of a download, in one frame

_log = logging.getLogger(__name__)


class BackgroundTasks:
    """One task at a time. Its outcome reaches the page with a later frame."""

    def __init__(self) -> None:
        self._label = ""
        self._running: tuple[Future[Any], Callable[[Any], str | None]] | None = None
        self._download: Download | None = None

    def start(self, label: str, work: Callable[[], Any], then: Callable[[Any], str | None]) -> None:
        """Do `work` in a thread. `news` passes its result to `then`, which may return a notice."""
        if self._running or self._download:
            raise EcosimError(f"{self._label} is not done yet.")
        future: Future[Any] = Future()

        def run() -> None:
            try:
                future.set_result(work())
            except Exception as error:
                if not isinstance(error, EcosimError | OSError | MemoryError):
                    _log.exception("%s failed", label)
                future.set_exception(error)

        self._label, self._running = label, (future, then)
        threading.Thread(target=run, name="ecosim-task", daemon=True).start()

    def deliver(self, download: Download) -> None:
        self._download = download

    def news(self) -> dict[str, Any]:
        news: dict[str, Any] = {}
        if self._running and self._running[0].done():
            (future, then), self._running = self._running, None
            if error := future.exception():
                news["failure"] = f"{self._label} failed: {error}"
            else:
                news["notice"] = then(future.result())
        if download := self._download:
            piece = np.frombuffer(download.file.read(PIECE_BYTES), np.uint8)
            last = len(piece) < PIECE_BYTES
            news["download"] = {"name": download.name, "piece": piece, "last": last}
            if last:
                self.close()
        return {**news, "task": self._label if self._running or self._download else None}

    def close(self) -> None:
        if self._download:
            self._download.file.close()
        self._download = None
