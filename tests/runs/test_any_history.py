"""Whatever is done to models and their folders, each equals the undisturbed model, or is refused.

The undisturbed model is given the same steps and changes, and is never copied, saved or loaded.
For a long search: HISTORIES=1000 pytest tests/runs/test_any_history.py
"""

import copy
import os
import pickle
import shutil
import tempfile
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import event, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule
from run_folders import SEED, contents, small, undisturbed

import ecosim
from ecosim import InputError, runs

SCHEDULE = [
    {"step": 6, "every": 7, "action": "cull", "fraction": 0.2},
    {"step": 14, "action": "introduce", "species": "grazer", "count": 3},
    {"step": 21, "action": "set", "key": "food.grass.rate", "value": 2.5},
]
INTERVENTIONS = [
    {"action": "cull", "fraction": 0.5},
    {"action": "cull", "fraction": 1.0},
    {"action": "introduce", "species": "grazer", "count": 4},
    {"action": "set", "key": "food.grass.rate", "value": 4},
    {"action": "freeze"},
    {"action": "paint", "paint": "grass", "cells": [[0, 0], [1, 1]]},
]
STEPS = st.sampled_from([0, 1, 6, 7, 14, 40])
REPORTERS = {"time": "steps"}
PICK = st.integers(0, 3)


def harvest(model):
    for animal in list(model.agents)[:1]:
        animal.remove()


def feed(model):
    model.agents.set("energy", 77.0)


@dataclass
class Folder:
    path: Path
    past: tuple
    """What was done to its model, as functions."""
    is_edited: bool
    has_every_report: bool
    harmed: set = field(default_factory=set)

    @property
    def needs_replay(self):
        return "checkpoint.npz" in self.harmed or not (self.path / "checkpoint.npz").exists()

    @property
    def is_stranded(self):
        return self.is_edited and self.needs_replay


def assert_same_world(sim, expected):
    assert (sim.step, sim.settings.food) == (expected.step, expected.settings.food)
    np.testing.assert_array_equal(sim.raster(), expected.raster())
    np.testing.assert_equal(sim.census(), expected.census())


class Histories(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root, self.names = Path(tempfile.mkdtemp()), map(str, count())
        self.folders, self.past, self.origin = [], (), None
        self.is_edited, self.has_every_report = False, True

    def teardown(self):
        shutil.rmtree(self.root)

    @initialize(
        every=st.sampled_from([1, 7]),
        pedigree=st.booleans(),
        events=st.sampled_from([[], SCHEDULE]),
        trained=st.booleans(),
        steps=STEPS,
    )
    def found(self, every, pedigree, events, trained, steps):
        scenario = small(record__every=every, record__pedigree=pedigree, events=events)
        minds = {"grazer": undisturbed(small(), 60).minds()} if trained else None
        self.new = lambda **options: ecosim.Ecosystem(scenario, SEED, minds=minds, **options)
        self.model = self.new(model_reporters=REPORTERS)
        self.run(steps)
        self.save()

    def expected(self, past):
        model = self.new()
        for change in past:
            change(model)
        return model.simulation

    def do(self, change):
        change(self.model)
        self.past += (change,)

    def attempt(self, name, action, may_be_refused):
        """The result, or None if it was refused with good cause and with nothing changed."""
        before = contents(self.root), sorted(self.root.rglob("*"))
        try:
            result = action()
        except InputError:
            assert may_be_refused
            assert (contents(self.root), sorted(self.root.rglob("*"))) == before
            event(f"{name}: refused")
            return None
        event(f"{name}: done")
        return result

    def check(self, folder):
        run, expected = ecosim.load(folder.path), self.expected(folder.past)
        table = run.timeseries
        pd.testing.assert_frame_equal(
            table.drop(columns="time"), expected.timeseries(), check_exact=True
        )
        assert (table["time"].isna() | (table["time"] == table["step"])).all()
        assert table["time"].notna().all() or not folder.has_every_report
        if expected.settings.record.pedigree:
            pd.testing.assert_frame_equal(run.pedigree, expected.pedigree(), check_exact=True)
        assert run.replayable is not folder.is_edited
        return run, expected

    def pick(self, number):
        return self.folders[-1 - number % len(self.folders)]

    @rule(steps=STEPS)
    def run(self, steps):
        self.do(lambda model: model.run(steps))

    @rule(details=st.sampled_from(INTERVENTIONS))
    def intervene(self, details):
        self.do(lambda model: model.intervene(**details))

    @rule(seed=st.sampled_from([None, 1, 2**100]))
    def reseed(self, seed):
        self.do(lambda model: model.reset_rng(seed))

    @precondition(lambda self: self.model.simulation.population)
    @rule(edit=st.sampled_from([harvest, feed]))
    def edit_by_hand(self, edit):
        self.do(edit)
        self.is_edited = True

    @rule(by_pickle=st.booleans())
    def copy(self, by_pickle):
        model = self.model
        self.model = pickle.loads(pickle.dumps(model)) if by_pickle else copy.deepcopy(model)
        model.run(3)  # which must not reach the copy

    @rule()
    def save(self):
        path, (origin, was_at) = self.root / next(self.names), self.origin or (None, None)
        has_lost_rows = origin and origin.is_edited and (origin.path != was_at or origin.harmed)
        if self.attempt("save", lambda: runs.save(self.model, path), has_lost_rows):
            self.folders.append(Folder(path, self.past, self.is_edited, self.has_every_report))
            run, expected = self.check(self.folders[-1])
            assert_same_world(self.model.simulation, expected)
            if run.replayable:
                replay = ecosim.Ecosystem(run.scenario, run.seed)
                replay.run()
                assert_same_world(replay.simulation, expected)

    @rule(number=PICK)
    def load(self, number):
        folder = self.pick(number)
        model = self.attempt(
            "load",
            lambda: ecosim.load(folder.path).model(model_reporters=REPORTERS),
            folder.harmed or folder.is_stranded,
        )
        if model:
            self.model, self.past, self.origin = model, folder.past, (folder, folder.path)
            self.is_edited, self.has_every_report = folder.is_edited, folder.has_every_report
            assert_same_world(model.simulation, self.expected(folder.past))

    @rule(number=PICK)
    def delete_the_checkpoint(self, number):
        folder = self.pick(number)
        (folder.path / "checkpoint.npz").unlink(missing_ok=True)
        folder.harmed.discard("checkpoint.npz")

    @rule(number=PICK, which=st.integers(0, 6))
    def damage(self, number, which):
        folder = self.pick(number)
        patterns = ("checkpoint.npz", "timeseries/*", "pedigree/*", "scenario.toml", "*.json")
        files = [file for pattern in patterns for file in sorted(folder.path.glob(pattern))]
        file = files[which % len(files)]
        file.write_bytes(b"junk")
        folder.harmed.add(file.name)

    @rule(number=PICK)
    def repair(self, number):
        folder = self.pick(number)
        lacks_a_spare = folder.needs_replay and folder.harmed & {"manifest.json", "scenario.toml"}
        lacks_rows = any(name.endswith(".parquet") and "-at-" not in name for name in folder.harmed)
        may_be_refused = lacks_a_spare or folder.is_stranded or (folder.is_edited and lacks_rows)
        made = self.attempt("repair", lambda: runs.repair(folder.path), may_be_refused)
        if made is not None:
            assert {file.name for file in made} == folder.harmed
            folder.harmed = set()
            run, expected = self.check(folder)
            assert_same_world(run.simulation(), expected)

    @rule(number=PICK)
    def move(self, number):
        folder = self.pick(number)
        folder.path = folder.path.rename(self.root / next(self.names))

    @rule(number=PICK, steps=STEPS)
    def resume(self, number, steps):
        folder = self.pick(number)
        total = self.expected(folder.past).step + steps
        may_be_refused = folder.harmed or folder.is_stranded
        if self.attempt("resume", lambda: runs.resume(folder.path, total), may_be_refused):
            folder.past += (lambda model: model.run(steps),)
            folder.harmed, folder.has_every_report = set(), folder.has_every_report and not steps
            run, expected = self.check(folder)
            assert_same_world(run.simulation(), expected)


@pytest.fixture(autouse=True)
def _without_waiting_for_the_disk(monkeypatch):
    monkeypatch.setattr("os.fsync", lambda _: None)


TestHistories = Histories.TestCase
TestHistories.settings = settings(
    max_examples=int(os.environ.get("HISTORIES", "12")), stateful_step_count=25
)
