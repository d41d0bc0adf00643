"""Other platforms' shells and file systems, as far as mocks can stand for them."""

import errno
import os
import platform
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from run_folders import SEED, assert_holds, small, undisturbed, write_often

from ecosim import EcosimError, InputError, runs, shell
from ecosim.experiments.commands import run_recipe
from ecosim.runs import folder

posix = pytest.mark.skipif(os.name != "posix", reason="mocks a POSIX system")
HOLD_AND_DIE = """
import os, sys, filelock
lease = filelock.SoftFileLease(sys.argv[1], lease_duration=float(sys.argv[2]))
lease.acquire()
os._exit(0)
"""


@posix
@given(st.lists(st.text(), min_size=1))
def test_a_posix_shell_gets_the_words_back(words):
    assert shlex.split(shell.command(*words)) == words


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Windows")
    monkeypatch.delenv("PROMPT", raising=False)


@pytest.mark.parametrize(
    ("word", "in_powershell", "in_cmd"),
    [
        ("food.grass.rate=9", "food.grass.rate=9", None),
        (r"runs\meadow-001", r'"runs\meadow-001"', None),
        ("Ann's runs & more", '"Ann\'s runs & more"', None),
        ("rate=1,2", '"rate=1,2"', None),
        ("my runs\\", '"my runs\\\\"', None),
        ("", '""', None),
        (Path("-run"), "./-run", None),
        ("it's $5", "'it''s $5'", '"it\'s $5"'),
        ("a%PATH%b", "'a%PATH%b'", '"a"^%"PATH"^%"b"'),
    ],
)
def test_words_are_quoted_for_windows(word, in_powershell, in_cmd, windows, monkeypatch):
    assert shell.command("ecosim", word) == f"ecosim {in_powershell}"
    monkeypatch.setenv("PROMPT", "$P$G")
    assert shell.command("ecosim", word) == f"ecosim {in_cmd or in_powershell}"


def test_a_setting_that_windows_shells_disagree_on_goes_to_a_file(windows):
    assert not run_recipe(small(), 1).files
    assert (
        run_recipe(small(description="5% of $"), 1).command == "ecosim run scenario.toml --seed 1"
    )


@pytest.fixture(params=[errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP], ids=errno.errorcode.get)
def without_flock(request, monkeypatch):
    def flock(*_):
        raise OSError(request.param, os.strerror(request.param))

    monkeypatch.setattr("fcntl.flock", flock)
    monkeypatch.setattr(folder, "LEASE_SECONDS", 0.5)


@posix
def test_without_flock_a_run_goes_on_and_keeps_a_second_out(without_flock, tmp_path):
    def intrude(*_):
        with pytest.raises(InputError, match="in use by another"):
            runs.resume(tmp_path)

    runs.run(small(steps=5), SEED, tmp_path, intrude)
    assert_holds(runs.resume(tmp_path, 20), undisturbed(small(), 20))


@posix
@pytest.mark.parametrize("without_flock", [errno.ENOSYS], indirect=True)
@pytest.mark.parametrize("machine", ["this", "another"])
def test_without_flock_a_killed_run_is_not_in_use(machine, without_flock, tmp_path):
    runs.run(small(steps=5), SEED, tmp_path)
    lease = tmp_path / folder.LEASE
    rename = "import socket; socket.gethostname = lambda: 'node-7'" * (machine == "another")
    words = [sys.executable, "-c", rename + HOLD_AND_DIE, lease, str(folder.LEASE_SECONDS)]
    subprocess.run(words, check=True)
    assert lease.exists()
    assert_holds(runs.resume(tmp_path, 20), undisturbed(small(), 20))


@pytest.fixture
def held_open(monkeypatch):
    """Windows' refusals to replace or remove an open file: how many more, by part of its name."""
    refusals = {}

    def refusing(real):
        def change(*paths, **options):
            target = Path(paths[-1])
            for name in refusals:
                if name in target.name and target.name[0] != "." and target.exists():
                    refusals[name] -= 1
                    if refusals[name] >= 0:
                        raise PermissionError(errno.EACCES, "Access is denied")
            return real(*paths, **options)

        return change

    for name in ("replace", "unlink"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    monkeypatch.setattr(time, "sleep", lambda _: None)
    return refusals


@pytest.mark.parametrize("refusals", [3, 15], ids=["briefly", "through a checkpoint"])
@pytest.mark.parametrize("name", ["manifest.json", "checkpoint.npz", "-at-"])
def test_a_run_outlasts_a_reader(name, refusals, held_open, tmp_path, monkeypatch):
    write_often(monkeypatch, rows=10)
    held_open[name] = refusals
    scenario = small(record__every=7)
    assert_holds(runs.run(scenario, SEED, tmp_path), undisturbed(scenario))
    assert held_open[name] < 0
    assert len(list(tmp_path.glob("*/*-at-*"))) == 2


@pytest.mark.parametrize("name", ["manifest.json", "checkpoint.npz"])
def test_a_reader_that_never_lets_go_loses_nothing(name, held_open, tmp_path):
    runs.run(small(steps=50), SEED, tmp_path)
    held_open[name] = 10**6
    with pytest.raises(EcosimError, match="Another program may have the file open"):
        runs.resume(tmp_path, 100)
    held_open.clear()
    assert_holds(runs.resume(tmp_path, 100), undisturbed(small(), 100))
