"""The three ways to write a run folder: run a scenario, resume a run, or save a model."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ecosim.engine import Simulation
from ecosim.engine.simulation import checked_seed, whole_number
from ecosim.errors import InputError
from ecosim.paths import user_path
from ecosim.runs import checkpoints, recipe, records
from ecosim.runs.folder import drafting, locked, new_run_folder, publish, resume_command
from ecosim.runs.manifest import CHECKPOINT, Manifest, StopReason
from ecosim.runs.parts import damage, tables
from ecosim.runs.reading import Run, origin_of
from ecosim.runs.replay import Progress, Replay
from ecosim.runs.stepping import Observer, is_over, run_to_end, write_failure
from ecosim.runs.writer import Writer
from ecosim.scenario import Scenario

if TYPE_CHECKING:
    from ecosim.model import Ecosystem

_COMPLETE = (StopReason.FINISHED, StopReason.EXTINCT, StopReason.SAVED)


def run(
    scenario: Scenario | str | Path = "meadow",
    seed: int | None = None,
    out: str | Path | None = None,
    progress: Progress | None = None,
    *,
    observer: Observer | None = None,
) -> Run:
    """Run a scenario into a new or empty folder: by default, a new one under ./runs.

    However the run stops, `resume` goes on from there to the same result.
    """
    scenario, seed = Scenario.load(scenario), checked_seed(seed)
    with new_run_folder(out, scenario.name) as path:
        # The folder comes first, so that a run which is killed as it sets up can be resumed.
        with drafting(path) as draft:
            manifest = _describe(draft, scenario, seed)
            manifest.write(draft)
            made = [path / item.relative_to(draft) for item in draft.rglob("*")]
            publish(draft, path)
        with _undone_on_failure(made), _resumable(path):
            sim = Simulation(scenario, seed)
        with _resumable(path):
            run_to_end(Writer(path, sim, manifest), progress, observer)
    return Run(path, sim.raster())


def resume(path: str | Path, steps: int | None = None, progress: Progress | None = None) -> Run:
    """Go on with a run, to its last step or to a new total of `steps`."""
    path = user_path(path)
    Manifest.read(path)  # before the lock, which would make a mistyped folder
    with locked(path), _resumable(path):
        manifest = Manifest.read(path)
        scenario = _with_total(path, recipe.read_scenario(path, manifest), manifest, steps)
        for parts in tables(path, manifest):
            for file, part in parts.final():
                parts.check(file, part)
        sim, then = checkpoints.restore(path, manifest, scenario)
        if not _is_complete(path, sim, manifest):
            _reopen(path, manifest, scenario.steps)
            replay, writer = Replay(path, sim, then, manifest), Writer(path, sim, manifest)
            replay.finish(progress)
            writer.append(replay.surplus)
            run_to_end(writer, progress, None)
    return Run(path, sim.raster())


def save(model: "Ecosystem | Simulation", out: str | Path | None = None) -> Run:
    """Store a model as it stands, with its interventions as events. The model is not changed."""
    sim = model if isinstance(model, Simulation) else model.simulation
    scenario = sim.scenario.model_copy(update={"steps": sim.step})
    with new_run_folder(out, scenario.name) as path, drafting(path) as draft:
        manifest = _describe(draft, scenario, sim.seed, founded=True)
        manifest.scripted = bool(sim.state.any_scripted)
        writer = Writer(draft, sim, manifest)
        if origin := origin_of(sim):
            origin.copy_history(writer.tables)
            manifest.scripted |= origin.manifest["scripted"]
        writer.append(records.peek(sim))
        writer.commit(StopReason.EXTINCT if sim.extinct else StopReason.SAVED)
        publish(draft, path)
    return Run(path, sim.raster())


def _describe(path: Path, scenario: Scenario, seed: int, founded: bool = False) -> Manifest:
    recipe.copy_minds(path, scenario, missing_ok=founded)  # a founded world has its minds in it
    settings = recipe.relocated(scenario).to_dict()
    recipe.write_scenario(path, settings, seed)
    return Manifest(seed=seed, scenario_digest=recipe.digest(settings))


@contextmanager
def _undone_on_failure(made: list[Path]) -> Iterator[None]:
    """Leave a folder free for another try, if the world that was to go in it is refused."""
    try:
        yield
    except Exception:
        for item in sorted(made, reverse=True):  # a folder comes after what it holds
            with suppress(OSError):
                item.rmdir() if item.is_dir() else item.unlink()
        raise


@contextmanager
def _resumable(path: Path) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(f"To go on: {resume_command(path)}")
        raise
    except OSError as error:
        raise write_failure(path, error) from None


def _with_total(path: Path, scenario: Scenario, manifest: Manifest, steps: int | None) -> Scenario:
    total = scenario.steps if steps is None else whole_number(steps, "steps")
    if total < manifest.step:
        raise InputError(
            f"{path} is at step {manifest.step:,} already, so its total cannot be {total:,} steps. "
            "Give the new total, not the number of steps to add."
        )
    if manifest.scripted and total > manifest.step:
        raise InputError(
            f"{path} was run with a subclass of Animal, whose code is not in the folder. "
            "Go on in Python, with ecosim.load(...).model(animal_types=...)."
        )
    return scenario.model_copy(update={"steps": total})


def _is_complete(path: Path, sim: Simulation, manifest: Manifest) -> bool:
    tails = [entry for parts in tables(path, manifest) for entry in parts.tail()]
    return (
        manifest.stop_reason in _COMPLETE
        and (path / CHECKPOINT).exists()
        and sim.step == manifest.step
        and is_over(sim)
        and not any(damage(*entry) for entry in tails)
    )


def _reopen(path: Path, manifest: Manifest, total: int) -> None:
    manifest.stop_reason = None
    manifest.note_versions()
    manifest.write(path)
    recipe.write_total(path, total, manifest.seed)
