import json
import shutil
import signal
import subprocess

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sweep_helpers import GRID, assert_same, journal_lines, started, wait_for

import ecosim
from ecosim import InputError
from ecosim.experiments import sweep


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return sweep(**GRID, workers=1, out=tmp_path_factory.mktemp("whole"))


@pytest.fixture
def copy(whole, tmp_path):
    return shutil.copytree(whole.path, tmp_path / "copy")


def count_runs(*source, **entries):
    """A sweep, and how many runs it took."""
    counts = []
    result = sweep(*source, **entries, workers=1, progress=lambda done, _: counts.append(done))
    return result, len(counts) - 1


def test_replicates_are_added_and_never_dropped(whole, tmp_path):
    assert count_runs(**GRID | {"replicates": 1}, out=tmp_path)[1] == 2
    assert count_runs(**GRID | {"seed": None}, out=tmp_path)[1] == 4
    result, taken = count_runs(**GRID | {"replicates": 2}, out=tmp_path)
    assert taken == 0
    assert_same(result, whole)


def test_a_drawn_seed_is_kept_and_the_folder_alone_is_enough(tmp_path):
    entries = {"sample": {"food.grass.rate": [1, 9]}, "samples": 2, "steps": 20}
    first, _ = count_runs(**entries, out=tmp_path / "a")
    assert count_runs(**entries, out=tmp_path / "a")[1] == 0
    more, taken = count_runs(tmp_path / "a", replicates=2)
    assert (more.seed, taken) == (first.seed, 2)
    assert_same(sweep(tmp_path / "a", out=tmp_path / "b", workers=1), more)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 8}, "the seed was 7, and is now 8"),
        ({"steps": 301}, "steps was 300, and is now 301"),
        ({"vary": {"food.grass.rate": [3, 7]}}, "rate=6, and is now rate=7"),
        ({"vary": {"food.grass.rate": [3]}}, "number of arms"),
        ({"set": {"species.grazer.body.max_age": 9}}, "max_age was none, and is now 9"),
        ({"series": "all"}, "series was basic"),
    ],
)
def test_a_changed_design_is_refused(change, message, whole, copy):
    with pytest.raises(InputError, match=message):
        sweep(**GRID | change, workers=1, out=copy)
    assert_same(ecosim.load(copy), whole)


def test_changed_minds_are_a_changed_design(whole, tmp_path):
    entries = {"set": {"species.grazer.minds": tmp_path / "m.npz"}, "steps": 5}
    whole.replay(0).minds().save(tmp_path / "m.npz")
    count_runs(**entries, out=tmp_path / "out")
    whole.replay(1).minds().save(tmp_path / "m.npz")
    with pytest.raises(InputError, match="digest of"):
        count_runs(**entries, out=tmp_path / "out")


def test_other_folders_are_left_alone(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(InputError, match="not empty"):
        sweep(**GRID, workers=1, out=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


@settings(derandomize=True, deadline=None, max_examples=30, database=None)
@given(
    st.sampled_from(["runs.jsonl", "series/0/3.parquet", "manifest.json", "backup/manifest.json"]),
    st.floats(0, 0.99),
    st.sampled_from(["cut", "flip", "foreign", "delete"]),
)
def test_any_one_damaged_file_is_made_good(whole, tmp_path_factory, name, share, harm):
    folder = shutil.copytree(whole.path, tmp_path_factory.mktemp("harm") / "copy")
    content = (folder / name).read_bytes()
    place = int(share * len(content))
    harmed = {"cut": content[:place], "foreign": b'{"run": 1}\n\xff', "delete": b""}
    flipped = content[:place] + b"\x00" + content[place + 1 :]
    (folder / name).write_bytes(harmed.get(harm, flipped))
    if harm == "delete":
        (folder / name).unlink()
    assert len(ecosim.load(folder).runs) <= 6
    sweep(folder, workers=1)
    assert_same(ecosim.load(folder), whole)


def test_damage_is_named_and_costs_only_the_runs_that_it_touched(whole, copy, caplog):
    (copy / "series/0/3.parquet").write_bytes((copy / "series/0/2.parquet").read_bytes())
    (copy / "runs.jsonl").write_bytes((copy / "runs.jsonl").read_bytes()[:-40])
    with pytest.raises(InputError, match=r"3\.parquet is missing or damaged"):
        ecosim.load(copy).timeseries(3)
    assert "5 of its 6 runs" in ecosim.load(copy).shortfall
    assert count_runs(copy)[1] == 2
    assert "Damaged records" in caplog.text


def test_the_runs_of_another_sweep_are_not_taken_for_its_own(whole, copy, tmp_path):
    other = sweep(**GRID | {"seed": 8}, workers=1, out=tmp_path / "other")
    shutil.copy(other.path / "runs.jsonl", copy)
    assert_same(sweep(copy, workers=1), whole)


def test_a_later_format_is_refused(copy):
    manifest = json.loads((copy / "manifest.json").read_text())
    (copy / "manifest.json").write_text(json.dumps(manifest | {"format": 3}))
    with pytest.raises(InputError, match="format 3"):
        ecosim.load(copy)


def test_a_failed_run_loses_no_other_and_is_tried_again(tmp_path, monkeypatch):
    entries = {"vary": {"world.width": [60, 4000, 61]}, "set": {"world.height": 1000}, "steps": 1}
    with monkeypatch.context() as patch:
        patch.setenv("ECOSIM_MEMORY_MB", "1")
        runs = count_runs(**entries, out=tmp_path)[0].runs
    assert runs.outcome.tolist() == ["completed", "failed", "completed"]
    assert "not enough memory" in runs.error[1]
    result, taken = count_runs(**entries, out=tmp_path)
    assert (taken, set(result.runs.outcome)) == (1, {"completed"})


def test_a_full_disk_gets_a_message_and_loses_nothing(whole, tmp_path):
    script = (
        "import resource, ecosim.cli, ecosim.experiments\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000)); ecosim.cli.main()"
    )
    flags = "--vary food.grass.rate=3,6 --replicates 3 --steps 300 --seed 7 --workers 1 --out"
    with started("-c", script, "sweep", *flags.split(), tmp_path, stderr=subprocess.PIPE) as full:
        message = full.communicate()[1]
    assert full.returncode == 1
    assert "cannot write" in message and "Finished runs are kept" in message
    result, taken = count_runs(tmp_path)
    assert 0 < taken < 6
    assert_same(result, whole)


def _ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_kill_9_leaves_no_worker_and_resumes_to_the_same_result(tmp_path):
    folder = tmp_path / "killed"
    flags = "--vary food.grass.rate=3,6 --replicates 20 --steps 2000 --seed 7 --workers 2 --out"
    with started("-m", "ecosim", "sweep", *flags.split(), folder, stderr=subprocess.DEVNULL) as run:
        wait_for(lambda: journal_lines(folder) >= 3)
        run.send_signal(signal.SIGSTOP)
        children = psutil.Process(run.pid).children(recursive=True)
        with pytest.raises(InputError, match="in use by another"):
            sweep(folder, workers=1)
    assert len(children) >= 2
    wait_for(lambda: all(map(_ended, children)))
    result, taken = count_runs(folder)
    assert 0 < taken <= 37
    assert_same(result, sweep(folder, out=tmp_path / "calm", workers=1))
