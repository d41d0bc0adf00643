"""What the tests of run folders share."""

import pandas as pd
from typer.testing import CliRunner

from ecosim import Scenario
from ecosim.cli import build_app
from ecosim.engine import Simulation
from ecosim.runs import records, stepping

SEED = 7
SMALL = {"world.width": 20, "world.height": 15, "species.grazer.founders": 12}


def small(**settings):
    """A small meadow with a pedigree. Double underscores in a keyword stand for dots."""
    overrides = {**SMALL, "food.grass.rate": 1.5, "steps": 400, "record.pedigree": True}
    return Scenario.load(
        "meadow", overrides | {k.replace("__", "."): v for k, v in settings.items()}
    )


def undisturbed(scenario, steps=None, seed=SEED):
    """The same run with no folder, no pause and no checkpoint."""
    sim = Simulation(scenario, seed)
    sim.run(scenario.steps if steps is None else steps)
    return sim


def assert_holds(run, sim):
    pd.testing.assert_frame_equal(run.timeseries, sim.timeseries(), check_exact=True)
    if sim.scenario.record.pedigree:
        pd.testing.assert_frame_equal(run.pedigree, sim.pedigree(), check_exact=True)


def write_often(monkeypatch, rows=60, checkpoint_every=2):
    """Make a short run store as many files and checkpoints as a long one."""
    calls = iter(range(1, 10**9))
    monkeypatch.setattr(records, "rows_per_part", lambda sim: rows)
    monkeypatch.setattr(
        stepping.CheckpointTimer, "is_due", lambda *_: next(calls) % checkpoint_every == 0
    )


def stop_at(step, error=KeyboardInterrupt):
    """A progress function that stops a run once it has reached a step."""

    def progress(done, _):
        if done >= step:
            raise error

    return progress


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def command(*words, status=0):
    result = CliRunner().invoke(build_app(), list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result
