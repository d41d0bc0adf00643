"""The workers of a Dask cluster. Everything travels through the scheduler."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future
from copy import copy
from typing import Any

from ecosim.errors import EcosimError, InputError
from ecosim.experiments.workers import WorkerDiedError, Workers

try:
    import distributed
except ModuleNotFoundError:
    raise InputError("a scheduler needs Dask: pip install 'ecosim[cluster]'") from None

CONNECT_SECONDS = 3
_LEAST_WINDOW = 256  # enough waiting work for an adaptive cluster to grow
_CALLS_PER_THREAD = 4
_CENSUS_SECONDS = 5.0
_log = logging.getLogger("ecosim")


class Cluster(Workers):
    """Takes a scheduler's address, a cluster such as dask-jobqueue makes, or a Client."""

    def __init__(self, scheduler: Any) -> None:
        self._borrowed = isinstance(scheduler, distributed.Client)
        self._client = scheduler if self._borrowed else _connect(scheduler)
        self._address = self._client.scheduler.address
        self._calls: dict[Future[Any], distributed.Future] = {}
        if not self._count_threads():
            _log.warning("The scheduler at %s has no workers yet. Waiting for one.", self._address)

    def _count_threads(self) -> int:
        threads = sum(self._client.nthreads().values())
        self.window, self._counted = max(_LEAST_WINDOW, _CALLS_PER_THREAD * threads), time.time()
        return threads

    def share(self, value: Any) -> Any:
        # A task and not scattered data, so that it is made again if its worker dies.
        return self._client.submit(copy, value, pure=False) if value else value

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        self.check(lost=False)
        future: Future[Any] = Future()
        call = self._calls[future] = self._client.submit(function, *arguments, pure=False)
        call.add_done_callback(lambda _: self._fetch(future))
        return future

    def _fetch(self, future: Future[Any]) -> None:
        try:
            future.set_result(self._calls.pop(future).result())
        except distributed.KilledWorker:
            future.set_exception(WorkerDiedError())
        except distributed.CancelledError:
            future.cancel()
            future.set_running_or_notify_cancel()
        except Exception as error:
            future.set_exception(error)

    def check(self, lost: bool) -> None:
        if lost or self._client.status != "running":
            raise EcosimError(
                f"lost the Dask scheduler at {self._address}, or it refused the work "
                "(it needs ecosim installed too). Finished runs are kept"
            )
        if time.time() - self._counted > _CENSUS_SECONDS:
            self._count_threads()

    def close(self) -> None:
        if not self._borrowed:
            self._client.close()
        elif self._client.status == "running":
            self._client.cancel(list(self._calls.values()))


def _connect(scheduler: Any) -> distributed.Client:
    if isinstance(scheduler, str) and not scheduler.rpartition(":")[2].isdecimal():
        raise InputError(f"a scheduler's address is like tcp://127.0.0.1:8786, not {scheduler!r}")
    try:
        return distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, OverflowError, RuntimeError) as error:
        raise InputError(
            f"cannot reach a Dask scheduler at {scheduler}: {error}. Check the address that "
            "`dask scheduler` printed, and that it is still running"
        ) from None
