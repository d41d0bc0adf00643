"""Starts a sweep, or goes on with one."""

import logging
import os
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ecosim.engine import Minds, Simulation
from ecosim.errors import EcosimError, InputError
from ecosim.experiments.design import Design, work_out
from ecosim.experiments.executors import Progress, as_finished, open_workers
from ecosim.experiments.experiment import Experiment, read_experiment
from ecosim.experiments.journal import Journal, Survey
from ecosim.experiments.manifest import SweepManifest, has_backup
from ecosim.experiments.results import Sweep, check_trajectory, resume_command
from ecosim.experiments.task import FAILED, TRAJECTORY, VERSION, SweepTask, TaskResult, perform
from ecosim.experiments.workers import WorkerDiedError, Workers, WorkersLostError
from ecosim.paths import user_path
from ecosim.runs import claimed, library_versions, locked, new_folder, plugins
from ecosim.runs.folder import MANIFEST
from ecosim.scenario import Scenario, shipped_scenarios
from ecosim.seeds import checked_seed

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
    replicates, seed, series, assay, name and description. A failed run becomes a row that says why.
    """
    return carry_out(plan(source, entries | {"vary": vary}, out), workers, scheduler, progress)


class Plan(NamedTuple):
    """A sweep that has been worked out, and has not touched its folder yet."""

    manifest: SweepManifest
    offered: dict[str, str]
    """The digests of the files of minds that the experiment names."""
    path: Path | None


def plan(source: Scenario | str | Path, entries: Mapping[str, Any], out: str | Path | None) -> Plan:
    """The first half of `sweep`."""
    given = {key: value for key, value in entries.items() if value is not None}
    stored = None
    if isinstance(source, Scenario) or not _holds_sweep(source):
        experiment = read_experiment(source, given)
    else:
        design = SweepManifest.read(user_path(source)).design
        plugins.require_code(design.declared, user_path(source))
        numbers = {"seed": design.seed, "replicates": design.replicates}
        experiment = read_experiment(design.experiment.model_copy(update=numbers), given)
        stored = design if given.keys() <= {"replicates"} else None
        out = source if out is None else out
    path = None if out is None else user_path(out)
    return Plan(*_planned(experiment, stored, path), path)


def carry_out(
    planned: Plan, workers: int | None, scheduler: Any, progress: Progress | None
) -> Sweep:
    """The second half."""
    manifest, offered, path = planned
    for scenario in manifest.design.with_components:
        founders = {f"species.{name}.minds": "none" for name in scenario.species}
        Simulation(scenario.changed(founders), 0)  # refuses rules that do not compile
    with closing(open_workers(workers, scheduler, manifest.design.declared)) as pool:
        path = path or new_folder(manifest.design.name)
        with locked(path) if _holds_sweep(path) else claimed(path), _resumable(path):
            journal = Journal(path, manifest.identity)
            survey = _begin(path, manifest, journal, offered)
            manifest = SweepManifest.read(path, quietly=True)
            _finish(manifest, path, survey, journal, pool, progress or (lambda *_: None))
    return Sweep(path, manifest)


def _holds_sweep(source: str | Path) -> bool:
    """Whether it is a folder with results. A shipped scenario's bare name is never one."""
    if not isinstance(source, str | Path) or source in shipped_scenarios():
        return False
    path = user_path(source)
    return os.path.lexists(path / MANIFEST) or (os.path.lexists(path) and has_backup(path))


def _planned(
    experiment: Experiment, stored: Design | None, path: Path | None
) -> tuple[SweepManifest, dict[str, str]]:
    """The manifest to work from: a new one, or the folder's if its design is the same.

    `stored` is the experiment's design, if it is worked out already. Also gives the digests of
    the files of minds that the experiment names.
    """

    def design(seed: int, replicates: int) -> Design:
        seed = seed if experiment.seed is None else experiment.seed
        replicates = experiment.replicates or replicates
        if stored:
            return replace(stored, replicates=replicates)
        return work_out(experiment, seed, replicates)

    if path is None or not _holds_sweep(path):
        return SweepManifest.of(design(checked_seed(None), 1)), {}
    manifest = SweepManifest.read(path, quietly=stored is not None)
    old = manifest.design
    plugins.require_code(old.declared, path)
    new = design(old.seed, old.replicates)
    if change := old.difference(new):
        raise InputError(
            f"{path} holds a different sweep: {change}. Designs are never mixed, so choose "
            f"another folder, or go on with the old one: {resume_command(path)}"
        )
    return manifest._replace(design=replace(old, replicates=new.replicates)), new.minds


@contextmanager
def _resumable(path: Path) -> Iterator[None]:
    def advice() -> str:
        return f"Finished runs are kept. To go on: {resume_command(path)}"

    try:
        yield
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(advice())
        raise
    except WorkersLostError as error:
        raise WorkersLostError(f"{error}. {advice()}") from None
    except OSError as error:
        remedy = advice() if _holds_sweep(path) else "Nothing was run."
        problem = f"{error.filename or path}: {error.strerror or error}"
        raise EcosimError(f"cannot write to {problem}. {remedy}") from None


def _begin(
    path: Path, manifest: SweepManifest, journal: Journal, offered: dict[str, str]
) -> Survey:
    """Store the manifest, with every replicate that has begun, and copies of minds and plugins."""
    if _holds_sweep(path) and SweepManifest.read(path, quietly=True).identity != manifest.identity:
        raise InputError(f"another process has just begun a sweep in {path}")
    design, survey, minds = manifest.design, journal.survey(), manifest.saved_minds(path)
    begun = survey.last // len(design.arms) + 1
    design = replace(design, replicates=max(design.replicates, begun))
    if len(survey.finished) < len(design):
        for check in design.minds.values():
            minds.source(check, offered)  # refuses before anything has changed
        _explain_repeats(path, survey)
    manifest._replace(design=design).noting(library_versions() | {"ecosim": VERSION}).write(path)
    minds.keep(offered)
    plugins.write_sources(path, plugins.sources_of(design.declared))
    journal.prepare()
    return survey


def _explain_repeats(path: Path, survey: Survey) -> None:
    if survey.damaged:
        _log.warning(
            "Damaged records in %s: %d. Any runs they held are made again, and no file is "
            "written over.",
            *(path, survey.damaged),
        )
    if survey.outdated:
        _log.warning(
            "Runs in %s with the statistics of another version of ecosim: %d. They are made "
            "again with %s, so that versions are never mixed.",
            *(path, len(survey.outdated), VERSION),
        )


def _finish(
    manifest: SweepManifest,
    path: Path,
    survey: Survey,
    journal: Journal,
    pool: Workers,
    progress: Progress,
) -> None:
    design, count, failures = manifest.design, len(survey.finished), 0
    progress(count, len(design))
    if count == len(design):
        return
    saved = manifest.saved_minds(path)
    minds = {name: Minds.load(saved.source(check)) for name, check in design.minds.items()}
    for run, future in as_finished(pool, perform, _tasks(design, survey.finished), minds):
        result = _result(future)
        if result.row["outcome"] == FAILED:
            failures += 1
        elif run in survey.outdated:
            check_trajectory(run, survey.outdated[run], [result.row[x] for x in TRAJECTORY])
        journal.append(run, result)
        count += 1
        progress(count, len(design))
    if failures:
        _log.warning("%d of %d runs failed. The column 'error' says why.", failures, len(design))


def _result(future: "Future[TaskResult]") -> TaskResult:
    try:
        return future.result()
    except WorkerDiedError as error:
        return TaskResult.failure(error)
    except Exception as error:  # not the run's own, so the next would fare no better
        raise EcosimError(
            f"a worker could not take on a run: {error}. Check that it has ecosim {VERSION}"
        ) from None


def _tasks(design: Design, finished: set[int]) -> Iterator[tuple[int, SweepTask]]:
    seeds, series, assay = design.seeds(), design.experiment.series, design.experiment.assay
    for run in range(len(design)):
        if run not in finished:
            replicate, arm = divmod(run, len(design.arms))
            scenario = design.scenario(design.arms[arm]).to_dict()
            yield run, SweepTask(scenario, seeds[replicate], series, VERSION, assay)
