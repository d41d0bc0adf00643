"""Starts a sweep, or goes on with one."""

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ecosim.engine.minds import Minds
from ecosim.engine.simulation import checked_seed
from ecosim.errors import EcosimError, InputError
from ecosim.experiments.design import Design, work_out
from ecosim.experiments.executors import Progress, as_finished, open_workers
from ecosim.experiments.experiment import Experiment, read_experiment
from ecosim.experiments.journal import Journal
from ecosim.experiments.manifest import Manifest, has_backup
from ecosim.experiments.results import Sweep, resume_command
from ecosim.experiments.task import FAILED, VERSION, Result, Task, perform
from ecosim.experiments.workers import WorkerDiedError, Workers
from ecosim.paths import user_path
from ecosim.runs import claimed, library_versions, locked, new_folder
from ecosim.runs.folder import MANIFEST
from ecosim.scenario import Scenario, shipped_scenarios

_log = logging.getLogger("ecosim")


def sweep(
    source: Scenario | str | Path = "meadow",
    vary: Mapping[str, Any] | None = None,
    *,
    out: str | Path | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
    **entries: Any,
) -> Sweep:
    """Run whatever part of an experiment the folder `out` does not hold yet.

    `source` is a scenario, an experiment file, or the folder of a sweep. `vary` and `entries` are
    those of an experiment file, and are laid over it: arms, sample, samples, set, steps,
    replicates, seed, series, name and description. A failed run becomes a row that says why.
    """
    given = {key: value for key, value in (entries | {"vary": vary}).items() if value is not None}
    if isinstance(source, Scenario) or not _holds_sweep(source):
        experiment = read_experiment(source, given)
    else:
        design = Manifest.read(user_path(source)).design
        numbers = {"seed": design.seed, "replicates": design.replicates}
        experiment = read_experiment(design.experiment.model_copy(update=numbers), given)
        out = source if out is None else out
    path = None if out is None else user_path(out)
    manifest = _planned(experiment, path)
    with closing(open_workers(workers, scheduler)) as pool:
        path = path or new_folder(manifest.design.name)
        with locked(path) if _holds_sweep(path) else claimed(path), _resumable(path):
            journal = Journal(path, manifest.identity)
            manifest, finished = _begin(path, manifest, journal)
            _finish(manifest.design, finished, journal, pool, progress or (lambda *_: None))
    return Sweep(path, manifest)


def _holds_sweep(source: str | Path) -> bool:
    """Whether it is a folder with results. A shipped scenario's bare name is never one."""
    if not isinstance(source, str | Path) or source in shipped_scenarios():
        return False
    path = user_path(source)
    return os.path.lexists(path / MANIFEST) or (os.path.lexists(path) and has_backup(path))


def _planned(experiment: Experiment, path: Path | None) -> Manifest:
    """The manifest to work from: a new one, or the folder's if its design is the same."""
    if path is None or not _holds_sweep(path):
        design = work_out(experiment, checked_seed(experiment.seed), experiment.replicates or 1)
        return Manifest.of(design, library_versions())
    manifest = Manifest.read(path)
    old = manifest.design
    seed = old.seed if experiment.seed is None else experiment.seed
    new = work_out(experiment, seed, experiment.replicates or old.replicates)
    change = old.difference(new)
    if (version := manifest.versions.get("ecosim")) != VERSION:
        change = f"ecosim was version {version}, and is now {VERSION}"
    if change:
        raise InputError(
            f"{path} holds a different sweep: {change}. Designs are never mixed, so choose "
            f"another folder, or go on with the old one: {resume_command(path)}"
        )
    return manifest._replace(design=replace(old, replicates=new.replicates))


@contextmanager
def _resumable(path: Path) -> Iterator[None]:
    advice = f"Finished runs are kept. To go on: {resume_command(path)}"
    try:
        yield
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(advice)
        raise
    except OSError as error:
        advice = advice if _holds_sweep(path) else "Nothing was run."
        raise EcosimError(f"cannot write to {path}: {error.strerror or error}. {advice}") from None


def _begin(path: Path, manifest: Manifest, journal: Journal) -> tuple[Manifest, set[int]]:
    """Store the manifest, with every replicate that has begun. Also gives the runs to keep."""
    if _holds_sweep(path) and Manifest.read(path, quietly=True).identity != manifest.identity:
        raise InputError(f"another process has just begun a sweep in {path}")
    design, checks = manifest.design, journal.finished()
    begun = max(checks, default=0) // len(design.arms) + 1
    manifest = manifest._replace(design=replace(design, replicates=max(design.replicates, begun)))
    manifest.write(path)
    journal.end_line()
    finished = {run for run, check in checks.items() if journal.has_series(run, check)}
    damage = journal.damaged_lines + len(checks) - len(finished)
    if damage and len(finished) < len(manifest.design):
        _log.warning("Damaged records in %s: %d. Any runs they held are made again.", path, damage)
    return manifest, finished


def _finish(
    design: Design, finished: set[int], journal: Journal, pool: Workers, progress: Progress
) -> None:
    minds = {path: Minds.load(path) for path in design.minds}
    count, failures = len(finished), 0
    progress(count, len(design))
    for run, future in as_finished(pool, perform, _tasks(design, finished), minds):
        try:
            result = future.result()
        except WorkerDiedError as error:
            result = Result.failure(error)
        except Exception as error:  # not the run's own, so the next would fare no better
            raise EcosimError(f"a worker could not take on a run: {error}") from None
        journal.append(run, result)
        count, failures = count + 1, failures + (result.row["outcome"] == FAILED)
        progress(count, len(design))
    if failures:
        _log.warning("%d of %d runs failed. The column 'error' says why.", failures, len(design))


def _tasks(design: Design, finished: set[int]) -> Iterator[tuple[int, Task]]:
    seeds = design.seeds()
    for run in range(len(design)):
        if run not in finished:
            replicate, arm = divmod(run, len(design.arms))
            scenario = design.scenario(design.arms[arm]).to_dict()
            yield run, Task(scenario, seeds[replicate], design.experiment.series, VERSION)
