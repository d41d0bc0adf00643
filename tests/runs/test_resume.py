import errno
import os
import signal
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from run_folders import SEED, assert_holds, contents, small, stop_at, undisturbed, write_often

from ecosim import EcosimError, InputError, runs
from ecosim.engine import memory
from ecosim.errors import OutOfMemoryError

EVENTS = [
    {"step": 50, "every": 90, "action": "cull", "fraction": 0.2},
    {"step": 120, "action": "set", "key": "food.grass.rate", "value": 2.5},
]


class Killed(BaseException):
    """Stands for a kill: nothing handles it, so nothing more is stored."""


@pytest.fixture(autouse=True)
def _heeding_ctrl_c():
    """A job in the background starts with the signal ignored."""
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, usual)


def fail_write(monkeypatch, number, error, lasting=False):
    """Raise in place of the given write, counted from 0, and if lasting of all later ones."""
    calls = count()

    def fsync(_):
        if (call := next(calls)) == number or (lasting and call > number):
            if error is KeyboardInterrupt:  # as a real signal, which can be held back
                return signal.raise_signal(signal.SIGINT)
            raise error

    monkeypatch.setattr(os, "fsync", fsync)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(every=st.integers(1, 70), totals=st.lists(st.sampled_from([0, 1, 50, 69, 120, 141, 300])))
def test_extending_a_run_gives_the_undisturbed_one(every, totals, tmp_path_factory):
    path, (first, *later) = tmp_path_factory.mktemp("run"), sorted({*totals, 300})
    scenario = small(steps=first, record__every=every, events=EVENTS)
    run = runs.run(scenario, SEED, path)
    for total in later:
        run = runs.resume(path, total)
    assert (run.scenario.steps, run.stop_reason) == (300, "finished")
    assert_holds(run, undisturbed(scenario, 300))


@pytest.mark.parametrize("every", [1, 7])
def test_an_interrupted_run_is_readable_and_resumes(every, tmp_path, monkeypatch):
    write_often(monkeypatch, rows=20, checkpoint_every=100)
    scenario = small(record__every=every)
    with pytest.raises(KeyboardInterrupt):
        runs.run(scenario, SEED, tmp_path, stop_at(100))
    run = runs.load_run(tmp_path)
    assert run.stop_reason == "interrupted"
    assert 100 <= run.step < 400
    assert_holds(run, undisturbed(scenario, run.step))
    assert_holds(runs.resume(tmp_path), undisturbed(scenario))


@pytest.mark.parametrize(
    ("error", "seen", "lasting"),
    [
        (Killed, Killed, False),
        (KeyboardInterrupt, KeyboardInterrupt, False),
        (OSError(errno.ENOSPC, "No space left on device"), EcosimError, True),
    ],
)
def test_a_fault_at_any_write_loses_nothing(error, seen, lasting, tmp_path, monkeypatch):
    scenario = small(record__every=7, events=EVENTS)
    expected = undisturbed(scenario)
    for number in count():
        path = tmp_path / str(number)
        with monkeypatch.context() as patch:
            write_often(patch, rows=20)
            fail_write(patch, number, error, lasting)
            try:
                runs.run(scenario, SEED, path)
                break
            except seen as failure:
                assert seen is not EcosimError or "No space left" in str(failure)
        if (path / "manifest.json").exists():
            if (stopped := runs.load_run(path)).step:
                assert_holds(stopped, undisturbed(scenario, stopped.step))
            assert_holds(runs.resume(path), expected)
        else:
            assert_holds(runs.run(scenario, SEED, path), expected)
    assert number > 12


def test_a_kill_at_any_write_of_an_extension_loses_nothing(tmp_path, monkeypatch):
    scenario = small(steps=100, record__every=7)
    expected = undisturbed(scenario, 200)
    for number in count():
        path = runs.run(scenario, SEED, tmp_path / str(number)).path
        with monkeypatch.context() as patch:
            fail_write(patch, number, Killed)
            try:
                runs.resume(path, 200)
                break
            except Killed:
                pass
        assert runs.load_run(path).timeseries["step"].iloc[-1] in (100, 200)
        assert_holds(runs.resume(path, 200), expected)
        assert len(list((path / "timeseries").iterdir())) == 3
    assert number > 5


def test_a_run_killed_before_its_first_checkpoint_says_so_and_resumes(tmp_path):
    with pytest.raises(Killed):
        runs.run(small(), SEED, tmp_path, stop_at(1, Killed))
    assert runs.load_run(tmp_path).stop_reason is None
    with pytest.raises(InputError, match=r"no rows yet.*ecosim resume"):
        runs.load_run(tmp_path).read()
    assert_holds(runs.resume(tmp_path), undisturbed(small()))


def test_running_out_of_memory_stops_with_a_checkpoint(tmp_path, monkeypatch):
    scenario = small(
        world__width=400,
        world__height=300,
        species__grazer__founders=6000,
        food__grass__rate=600,
        steps=150,
    )

    def exhaust(sim):
        patch.setattr(memory, "available", lambda: 0)
        patch.setattr(memory, "_TRIVIAL", 2**16)
        return sim.scenario.steps

    with monkeypatch.context() as patch, pytest.raises(OutOfMemoryError, match="ecosim resume"):
        runs.run(scenario, SEED, tmp_path, observer=exhaust)
    stopped = runs.load_run(tmp_path)
    assert stopped.stop_reason == "out of memory"
    assert 0 < stopped.simulation().step < 150
    assert_holds(runs.resume(tmp_path), undisturbed(scenario))


def test_resuming_a_finished_run_changes_nothing(tmp_path):
    runs.run(small(), SEED, tmp_path)
    before = contents(tmp_path)
    runs.resume(tmp_path)
    with pytest.raises(InputError, match="at step 400 already"):
        runs.resume(tmp_path, 399)
    assert contents(tmp_path) == before


def test_a_folder_in_use_is_refused_and_its_run_goes_on(tmp_path):
    def intrude(*_):
        for attempt in (runs.resume, runs.repair, lambda out: runs.run(small(), 1, out)):
            with pytest.raises(InputError, match="in use by another"):
                attempt(tmp_path)

    assert_holds(runs.run(small(), SEED, tmp_path, intrude), undisturbed(small()))


def test_an_open_run_keeps_its_rows_while_the_folder_goes_on(tmp_path):
    earlier = runs.run(small(record__every=7), SEED, tmp_path)
    runs.resume(tmp_path, 500)
    assert_holds(earlier, undisturbed(small(record__every=7)))
    with pytest.raises(InputError, match="gone on to step 500"):
        earlier.simulation()


def test_a_mistyped_folder_is_not_made(tmp_path):
    for attempt in (runs.resume, runs.repair, runs.load_run):
        with pytest.raises(InputError, match="does not exist"):
            attempt(tmp_path / "typo")
    assert not (tmp_path / "typo").exists()
