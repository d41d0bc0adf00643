import json
import shutil

import pytest
from run_folders import SEED, assert_holds, contents, small, undisturbed, write_often

import ecosim
from ecosim import EcosimError, InputError, runs

SCENARIO = small(record__every=7)
FILES = [
    "manifest.json",
    "scenario.toml",
    "checkpoint.npz",
    "timeseries/000000000000.parquet",
    "pedigree/000000000000.parquet",
]


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    root = tmp_path_factory.mktemp("originals")
    with pytest.MonkeyPatch.context() as patch:
        write_often(patch, rows=20)
        runs.run(SCENARIO, SEED, root / "own")
        runs.run(SCENARIO.changed({"food.grass.rate": 2}), SEED + 1, root / "other")
    return root


@pytest.fixture
def path(originals, tmp_path):
    return shutil.copytree(originals / "own", tmp_path / "run")


def flipped(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 0x80]) + data[middle + 1 :]


@pytest.mark.parametrize("harm", ["truncated", "emptied", "flipped", "foreign"])
@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_named_and_can_be_made_again(name, harm, path, originals):
    data, foreign = (path / name).read_bytes(), (originals / "other" / name).read_bytes()
    harmed = {"truncated": data[: len(data) // 2], "emptied": b"", "flipped": flipped(data)}
    (path / name).write_bytes(harmed.get(harm, foreign))
    before = contents(path)
    named = "" if (name, harm) == ("manifest.json", "foreign") else name
    with pytest.raises(InputError, match=rf"(?s){named}.*--repair"):
        runs.resume(path, 500)
    assert contents(path) == before
    assert runs.repair(path) == [path / name]
    assert list(contents(path / "damaged").values()) == [before[name]]
    assert_holds(runs.resume(path, 500), undisturbed(SCENARIO, 500))


@pytest.mark.parametrize("name", ["manifest.json", "scenario.toml", "timeseries", "pedigree"])
def test_what_was_deleted_can_be_made_again(name, path):
    (shutil.rmtree if (path / name).is_dir() else type(path).unlink)(path / name)
    with pytest.raises(InputError, match="--repair"):
        assert_holds(ecosim.load(path), undisturbed(SCENARIO))
    runs.repair(path)
    assert_holds(ecosim.load(path), undisturbed(SCENARIO))


def test_rows_and_checkpoint_can_be_lost_together(path):
    shutil.rmtree(path / "timeseries")
    (path / "checkpoint.npz").write_bytes(b"junk")
    runs.repair(path)
    assert_holds(runs.load_run(path), undisturbed(SCENARIO))
    assert_holds(runs.resume(path, 450), undisturbed(SCENARIO, 450))


def test_the_tables_can_be_read_without_the_checkpoint(path):
    (path / "checkpoint.npz").write_bytes(b"junk")
    assert_holds(runs.load_run(path), undisturbed(SCENARIO))


@pytest.mark.parametrize("side", [700, 1700])
def test_too_little_memory_is_not_taken_for_damage(side, tmp_path, monkeypatch):
    runs.run(small(steps=0, world__width=side, world__height=side), SEED, tmp_path)
    before = contents(tmp_path)
    monkeypatch.setenv("ECOSIM_MEMORY_MB", "1")
    for attempt in (runs.resume, runs.repair):
        with pytest.raises(EcosimError, match="not enough memory") as caught:
            attempt(tmp_path)
        assert "--repair" not in str(caught.value)
    assert contents(tmp_path) == before


def test_other_peoples_files_are_left_alone(path):
    theirs = ["notes.txt", "timeseries/mine.parquet", "pedigree/.DS_Store"]
    for name in theirs:
        (path / name).write_text("mine")
    assert runs.repair(path) == []
    assert_holds(runs.resume(path, 500), undisturbed(SCENARIO, 500))
    assert [(path / name).read_text() for name in theirs] == ["mine"] * 3


def test_text_files_may_be_saved_again_on_windows(path):
    for file in (path / "manifest.json", path / "scenario.toml"):
        file.write_text(file.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert_holds(runs.resume(path, 500), undisturbed(SCENARIO, 500))


def test_an_edited_scenario_is_not_passed_off_as_the_runs(path):
    file = path / "scenario.toml"
    file.write_text(file.read_text().replace("rate = 1.5", "rate = 9"))
    with pytest.raises(InputError, match="edited after the run began"):
        runs.resume(path, 500)


def test_a_later_format_is_refused_and_not_repaired(path):
    manifest = json.loads((path / "manifest.json").read_text())
    (path / "manifest.json").write_text(json.dumps(manifest | {"format": 3}))
    for attempt in (runs.load_run, runs.resume, runs.repair):
        with pytest.raises(InputError, match="has format 3, and this ecosim reads up to 2"):
            attempt(path)


def test_a_model_changed_by_hand_is_not_repaired_with_other_numbers(tmp_path):
    model = ecosim.Ecosystem(SCENARIO, rng=SEED)
    next(iter(model.agents)).energy = 500
    model.run(100)
    runs.save(model, tmp_path)
    (tmp_path / FILES[3]).write_bytes(b"junk")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="cannot be computed again"):
        runs.repair(tmp_path)
    assert contents(tmp_path) == before
