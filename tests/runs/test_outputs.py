"""No command writes over a user's file unasked, or removes one that it did not make."""

import os
import stat
from pathlib import Path

import pandas as pd
import pytest
from run_folders import SEED, command, contents, small, undisturbed

from ecosim import InputError, runs
from ecosim.outputs import write_output

WRITERS = {
    "mine.csv": ("export", "run", "--out"),
    "mine.npz": ("export", "run", "minds", "--out"),
    "mine.gif": ("run", "meadow", "--steps", 2, "--animate"),
    "mine.png": ("textbook", "bandit", "--runs", 2, "--length", 5, "--plot"),
}


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", WRITERS)
def test_a_command_replaces_a_file_only_with_force(name, tmp_path):
    runs.run(small(steps=5), SEED, "run")
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    from_home = f"~/{os.path.relpath(tmp_path / name, Path.home().resolve())}"
    for typed in (name, from_home, f"run/../{name}"):
        assert "--force" in command(*WRITERS[name], typed, status=2).output
    assert contents(tmp_path) == before
    command(*WRITERS[name], from_home, "--force")
    assert (tmp_path / name).stat().st_size > 100


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    with pytest.raises(InputError, match="exists"), write_output("out.csv") as file:
        file.write(b"ours")
        (tmp_path / "out.csv").write_text("mine")
    assert contents(tmp_path) == {"out.csv": b"mine"}


def test_a_failed_write_leaves_every_file_as_it_was(tmp_path):
    for name in ("out.csv", ".out.csv.part"):
        (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"out\.csv: full"), write_output("out.csv", force=True):
        raise OSError(28, "full")
    assert contents(tmp_path) == before


@pytest.mark.skipif(os.name != "posix", reason="needs links and permissions")
def test_force_keeps_a_link_and_the_permissions(tmp_path):
    private, link = tmp_path / "private.csv", tmp_path / "link.csv"
    link.symlink_to(private)
    with pytest.raises(InputError, match="not a file"):
        runs.write_csv(pd.DataFrame({"a": [1]}), link, force=True)
    private.touch(0o600)
    runs.write_csv(pd.DataFrame({"a": [1]}), link, force=True)
    assert (link.is_symlink(), private.read_text()) == (True, "a\n1\n")
    assert stat.S_IMODE(private.stat().st_mode) == 0o600


@pytest.mark.parametrize("typed", ["", "nowhere/a.csv", "file/a.csv", "a" * 300, "a\0b"])
def test_a_path_that_cannot_be_written_is_explained(typed, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"cannot write|not a path"), write_output(typed):
        pass
    assert list(contents(tmp_path)) == ["file"]


@pytest.mark.parametrize("radius", [1, 2], ids=["refused world", "sound world"])
def test_a_run_leaves_alone_what_an_earlier_one_left(radius, tmp_path):
    undisturbed(small(steps=5)).minds().save("m.npz")
    runs.run(small(steps=5, species__grazer__minds="m.npz"), SEED, "v")
    for file in (tmp_path / "v").rglob("*.*"):
        if file.name in ("manifest.json", "checkpoint.npz") or file.suffix == ".parquet":
            file.unlink()
    for table in ("timeseries", "pedigree"):
        (tmp_path / "v" / table).rmdir()
    before, setting = contents(tmp_path), f"species.grazer.senses.radius={radius}"
    command("run", "v/scenario.toml", "--out", "v", "--set", setting, status=2)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("out", ["kept", "new/deep/er"])
def test_a_refused_world_removes_only_what_it_made(out, tmp_path):
    undisturbed(small(steps=5)).minds().save("m.npz")
    (tmp_path / "kept").mkdir()
    (tmp_path / "kept" / ".notes").write_text("mine")
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(InputError, match="do not fit"):
        runs.run(small(species__grazer__minds="m.npz", species__grazer__senses__radius=1), 1, out)
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    "words",
    [
        *((name, "~no-such-user/x") for name in ("run", "resume", "export", "watch", "report")),
        *((name, "~no-such-user/x") for name in ("scenarios", "sweep", "capacity", "dashboard")),
        ("run", "--out", "~no-such-user/x"),
        ("run", "--animate", "~no-such-user/x.gif"),
        ("run", "--set", "world.map_file=~no-such-user/x"),
        ("run", "--set", "species.grazer.minds=~no-such-user/x"),
        ("textbook", "maze", "--plot", "~no-such-user/x.png"),
    ],
    ids=" ".join,
)
def test_an_unknown_users_home_is_explained(words, tmp_path):
    assert "~no-such-user is not the home folder" in command(*words, status=2).output
    assert not list(tmp_path.iterdir())


def test_a_name_may_begin_with_a_tilde(tmp_path):
    runs.run(small(steps=5), SEED, "~draft")
    command("export", "~draft", "--out", "~draft/~rows.csv")
    assert len(pd.read_csv(tmp_path / "~draft" / "~rows.csv")) == 6
