"""The workers of a Dask cluster. Everything travels through the scheduler."""

import asyncio
import logging
import os
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from copy import copy
from typing import Any

from ecosim.errors import InputError
from ecosim.experiments.transport import Bundle
from ecosim.experiments.workers import WorkerDiedError, Workers, WorkersLostError

try:
    import distributed
except ModuleNotFoundError:
    raise InputError('a scheduler needs Dask: in a clone, pip install ".[cluster]"') from None

CONNECT_SECONDS = 3
WAIT_VARIABLE = "ECOSIM_WAIT_SECONDS"
QUEUE_SECONDS = 24 * 3600  # for a first worker, or for jobs that are known to be queued
REPLACEMENT_SECONDS = 60  # for another worker, when none is known to be on its way
_LEAST_WINDOW = 256  # enough waiting work for an adaptive cluster to grow
_CALLS_PER_THREAD = 4
_CENSUS_SECONDS = 2.0
_log = logging.getLogger("ecosim")


class Cluster(Workers):
    """Takes a scheduler's address, a cluster such as dask-jobqueue makes, or a Client."""

    def __init__(self, scheduler: Any, code: Bundle | None = None) -> None:
        self.code, self._chosen_wait = code, _chosen_wait()
        self._borrowed = isinstance(scheduler, distributed.Client)
        self._client = _client_of(scheduler)
        self._address = self._client.scheduler.address
        self._calls: dict[Future[Any], tuple[distributed.Future, Future[None]]] = {}
        self._addresses_seen: set[str] = set()
        self._names_seen: set[str] = set()
        self._alone_since, self._wait = 0.0, 0
        try:
            _check_versions(self._client.get_versions())
            self._earlier_arrivals = self._arrivals()
            self._take_census()
        except BaseException:
            self.close()
            raise

    def _arrivals(self) -> set[str]:
        """The workers in the scheduler's log, which has those too that left between censuses."""
        events = (event for _, event in self._client.get_events("all") if isinstance(event, dict))
        return {event["worker"] for event in events if event.get("action") == "add-worker"}

    def _take_census(self) -> None:
        try:
            threads = self._client.nthreads()
            if threads.keys() - self._addresses_seen:
                _check_versions(self._client.get_versions())
            self._addresses_seen.update(threads or self._arrivals() - self._earlier_arrivals)
        except OSError:
            raise self._lost() from None
        self._names_seen.update(map(str, getattr(self._client.cluster, "observed", ())))
        self.window = max(_LEAST_WINDOW, _CALLS_PER_THREAD * sum(threads.values()))
        self._counted = time.monotonic()
        if threads:
            self._wait = 0
        else:
            self._wait_for_a_worker()

    def _wait_for_a_worker(self) -> None:
        """Say how long the wait will be, and end it when that time is up."""
        requested = set(map(str, getattr(self._client.cluster, "requested", ())))
        # A worker that came and went between two censuses left its address, but not its name.
        nameless = max(len(self._addresses_seen) - len(self._names_seen), 0)
        expected = not self._addresses_seen or len(requested - self._names_seen) > nameless
        wait = self._chosen_wait or (QUEUE_SECONDS if expected else REPLACEMENT_SECONDS)
        if wait != self._wait:
            self._alone_since, self._wait = self._counted, wait
            _log.warning(
                "The scheduler at %s has no workers %s. Waiting up to %s for one (set by %s).",
                self._address,
                *("left" if self._addresses_seen else "yet", _span(wait), WAIT_VARIABLE),
            )
        elif self._counted - self._alone_since >= wait:
            raise WorkersLostError(
                f"the scheduler at {self._address} has had no workers for {_span(wait)}. "
                "Their time may have run out; if they left at once, check that they have "
                f"Dask {distributed.__version__}"
            )

    def share(self, value: Any) -> Any:
        # A task and not scattered data, so that it is made again if its worker dies.
        return self._client.submit(copy, value, pure=False) if value else value

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        self.check(lost=False)
        future: Future[Any] = Future()
        call = self._client.submit(function, *arguments, pure=False)
        loop = self._client.loop.asyncio_loop
        self._calls[future] = (
            call,
            asyncio.run_coroutine_threadsafe(self._fetch(call, future), loop),
        )
        future.add_done_callback(self._calls.pop)
        return future

    @staticmethod
    async def _fetch(call: distributed.Future, future: Future[Any]) -> None:
        """A thread would wait for ever, and hold up the exit, if the result's worker had gone."""
        try:
            future.set_result(await call)
        except distributed.KilledWorker:
            future.set_exception(WorkerDiedError())
        except distributed.CancelledError:
            future.cancel()
            future.set_running_or_notify_cancel()
        except Exception as error:
            future.set_exception(error)

    def check(self, lost: bool) -> None:
        if lost or self._client.status != "running":
            raise self._lost()
        if time.monotonic() - self._counted > _CENSUS_SECONDS:
            self._take_census()

    def _lost(self) -> WorkersLostError:
        return WorkersLostError(
            f"lost the Dask scheduler at {self._address}, or it refused the work "
            "(it needs the same version of ecosim)"
        )

    def close(self) -> None:
        unfinished = list(self._calls.values())
        for _, fetching in unfinished:
            fetching.cancel()
        if not self._borrowed:
            self._client.close()
        elif self._client.status == "running":
            self._client.cancel([call for call, _ in unfinished])


def _chosen_wait() -> int | None:
    text = os.environ.get(WAIT_VARIABLE, "").strip()
    if text and not (text.isdecimal() and int(text)):
        raise InputError(f"{WAIT_VARIABLE} should be a whole number above 0, not {text!r}")
    return int(text) if text else None


def _span(seconds: int) -> str:
    return f"{seconds:,} s" if seconds % 3600 else f"{seconds // 3600:,} h"


def _client_of(scheduler: Any) -> Any:
    if isinstance(scheduler, distributed.Client):
        return scheduler
    if isinstance(scheduler, str) and not scheduler.rpartition(":")[2].isdecimal():
        raise InputError(f"a scheduler's address is like tcp://127.0.0.1:8786, not {scheduler!r}")
    try:
        if isinstance(scheduler, str):
            with ThreadPoolExecutor(1) as thread:  # a notebook's own thread has a loop already
                versions = thread.submit(asyncio.run, _ask_versions(scheduler)).result()
            _check_versions({"scheduler": versions, "workers": {}})
        return distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except InputError:
        raise
    except (OSError, ValueError, TypeError, OverflowError, RuntimeError) as error:
        raise InputError(
            f"cannot reach a Dask scheduler at {scheduler}: {str(error) or 'no answer'}. Check "
            "the address that `dask scheduler` printed, and that it is still running"
        ) from None


async def _ask_versions(address: str) -> Any:
    """Any version of Dask answers this, even one that a Client cannot connect to."""
    security = distributed.Security().get_connection_args("client")
    async with distributed.rpc(address, timeout=CONNECT_SECONDS, connection_args=security) as peer:
        return await asyncio.wait_for(peer.versions(), 2 * CONNECT_SECONDS)


def _check_versions(versions: Mapping[str, Any]) -> None:
    """Dask's own messages change between its versions, so a mixed cluster fails or hangs."""
    workers = {f"the worker at {address}": x for address, x in versions["workers"].items()}
    for who, found in ({"the scheduler": versions["scheduler"]} | workers).items():
        if (theirs := found["packages"]["distributed"]) != distributed.__version__:
            raise InputError(
                f"Dask's versions differ: {who} has {theirs}, and this process has "
                f"{distributed.__version__}. Install the same version everywhere"
            )
