"""One way to run many calls, wherever the workers are."""

from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from itertools import islice
from typing import Any, TypeVar

from ecosim.errors import InputError
from ecosim.experiments.transport import Bundle, call_with
from ecosim.experiments.workers import Inline, Processes, Workers, usable_cores
from ecosim.validation import whole_number

Item = TypeVar("Item")
Value = TypeVar("Value")
Progress = Callable[[int, int], None]

MAX_WORKERS = 1024
_PATIENCE = 1.0  # seconds between checks on the workers


def open_workers(
    workers: int | None, scheduler: Any, components: Collection[str] | None = None
) -> Workers:
    """A Dask cluster's workers, so many processes, or with one worker this process itself.

    They get the code of some components: by default, of all that are loaded.
    """
    if scheduler is not None:
        if workers is not None:
            raise InputError("give workers or a scheduler, not both: a cluster has its own workers")
        from ecosim.experiments.cluster import Cluster

        return Cluster(scheduler, Bundle(components))
    count = usable_cores() if workers is None else whole_number(workers, "workers", MAX_WORKERS)
    if not count:
        raise InputError("workers should be 1 or more, not 0")
    return Inline() if count == 1 else Processes(count, Bundle(components))


def as_finished(
    workers: Workers, function: Callable[..., Value], jobs: Iterable[tuple[int, Any]], *shared: Any
) -> Iterator[tuple[int, "Future[Value]"]]:
    """Each numbered job's call as it ends. Few are under way at once, so memory stays flat."""
    waiting, handles = iter(jobs), [workers.share(value) for value in shared]
    call: list[Any] = [call_with, workers.share(workers.code)] if workers.code else []
    call.append(function)
    pending: dict[Future[Value], int] = {}
    while True:
        for number, job in islice(waiting, max(workers.window - len(pending), 0)):
            pending[workers.submit(*call, job, *handles)] = number
        if not pending:
            return
        done, _ = wait(pending, _PATIENCE, FIRST_COMPLETED)
        yield from ((pending.pop(future), future) for future in done if not future.cancelled())
        workers.check(lost=any(future.cancelled() for future in done))


def parallel_map(
    function: Callable[[Item], Value],
    items: Iterable[Item],
    *,
    workers: int | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
) -> list[Value]:
    """`function` of each item, in order, on all cores or on a Dask cluster.

    The function may be a lambda, or come from a script or a notebook, and the workers have every
    component that is loaded here. The first error is raised.
    """
    jobs, results = list(enumerate(items)), {}
    with closing(open_workers(workers, scheduler)) as pool:
        for number, future in as_finished(pool, function, jobs):
            results[number] = future.result()
            if progress:
                progress(len(results), len(jobs))
    return [results[number] for number, _ in jobs]
