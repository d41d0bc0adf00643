"""Folders written by earlier releases still open, and go on to the same numbers."""

import json
import re
import shutil
from pathlib import Path

import pytest
from run_folders import contents

import ecosim
from ecosim import Minds, runs
from ecosim.runs.manifest import FORMAT

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(params=range(1, FORMAT + 1))
def stored(request, tmp_path):
    return shutil.copytree(FIXTURES / f"format-{request.param}", tmp_path / "stored")


@pytest.fixture
def expected(stored):
    return json.loads((stored / "expected.json").read_text())


def assert_columns(table, columns):
    for name, values in columns.items():
        assert table[name].tolist() == pytest.approx(values, nan_ok=True)


def test_the_stored_run_opens(stored, expected):
    run = ecosim.load(stored / "run")
    assert (run.seed, run.step) == (expected["run"]["seed"], run.scenario.steps)
    assert_columns(run.timeseries, expected["run"]["timeseries"])
    assert run.pedigree["parent"].tolist() == expected["run"]["parents"]
    for minds in (run.minds(), Minds.load(stored / "minds.npz")):
        assert list(map(len, minds.entries)) == expected["run"]["states_known"]


def test_the_stored_run_resumes(stored, expected):
    later = expected["run"]["later"]
    assert_columns(runs.resume(stored / "run", later["step"][-1]).timeseries, later)


def test_the_stored_sweep_opens_and_grows(stored, expected):
    before = ecosim.load(stored / "sweep")
    for row, wanted in zip(before.runs.to_dict("records"), expected["sweep"], strict=True):
        assert (row["seed"], row["food.grass.rate"]) == (wanted["seed"], wanted["rate"])
        assert before.timeseries(wanted["run"])["population"].tolist() == wanted["population"]
    after = ecosim.experiments.sweep(stored / "sweep", replicates=3, workers=1).runs
    assert len(after) == 6
    assert {wanted["seed"] for wanted in expected["sweep"]} < set(after["seed"])


def test_the_stored_files_are_small_and_name_no_machine(stored):
    files = contents(stored).values()
    assert sum(map(len, files)) < 300_000
    assert not any(re.search(rb'"(/[\w.-]+){2}|"[A-Z]:\\\\', data) for data in files)
