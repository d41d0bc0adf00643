"""What the tests of sweeps share."""

import shlex
import subprocess
import sys
import time
from contextlib import contextmanager

import pandas as pd
from typer.testing import CliRunner

from ecosim.cli import build_app

GRID = {"vary": {"food.grass.rate": [3, 6]}, "replicates": 3, "steps": 300, "seed": 7}
PATIENCE = 120


def invoke(*words):
    return CliRunner().invoke(build_app(), list(map(str, words)), catch_exceptions=False)


def follow(recipe, folder, *more):
    """Do what a recipe says, in a folder that is the working directory."""
    for name, text in recipe.files.items():
        (folder / name).write_text(text, encoding="utf-8")
    result = invoke(*shlex.split(recipe.command)[1:], *more)
    assert result.exit_code == 0, result.output


def assert_same(ours, theirs):
    assert len(ours.runs) == len(ours.design)
    pd.testing.assert_frame_equal(ours.runs, theirs.runs, check_exact=True)
    for run in ours.runs["run"]:
        pd.testing.assert_frame_equal(ours.timeseries(run), theirs.timeseries(run))


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def journal_lines(folder):
    journal = folder / "runs.jsonl"
    return journal.read_bytes().count(b"\n") if journal.exists() else 0


@contextmanager
def started(*words, **options):
    """A Python process, which is killed at the end if it still runs."""
    with subprocess.Popen([sys.executable, *map(str, words)], text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()
