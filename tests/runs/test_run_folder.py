import gc
import json
import shutil
import tracemalloc
import weakref

import numpy as np
import pandas as pd
import pytest
from run_folders import SEED, assert_holds, contents, small, undisturbed, write_often

import ecosim
from ecosim import InputError, Scenario, runs
from ecosim.runs import stepping
from ecosim.scenario import shipped_scenarios


@pytest.mark.parametrize("name", shipped_scenarios())
def test_the_folder_of_each_shipped_scenario_makes_its_run_again(name, tmp_path):
    scenario = Scenario.load(name, {"steps": 40})
    run = runs.run(scenario, SEED, tmp_path)
    assert run.scenario == scenario
    assert_holds(run, undisturbed(Scenario.load(tmp_path / "scenario.toml")))


@pytest.mark.parametrize(("steps", "rows"), [(0, [0]), (20, [0, 10, 20]), (23, [0, 10, 20, 23])])
def test_step_zero_and_the_last_step_have_rows(steps, rows, tmp_path):
    run = runs.run(small(steps=steps, record__every=10), SEED, tmp_path)
    assert run.timeseries["step"].tolist() == rows


def test_the_manifest_records_a_drawn_seed_and_the_versions(tmp_path):
    runs.run(small(), out=tmp_path)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    assert (manifest["kind"], manifest["format"], manifest["step"]) == ("run", 2, 400)
    assert manifest["versions"]["numpy"] == np.__version__
    assert_holds(ecosim.load(tmp_path), undisturbed(small(), seed=manifest["seed"]))


def test_a_numpy_seed_is_a_seed(tmp_path):
    assert_holds(runs.run(small(), np.int64(SEED), tmp_path), undisturbed(small()))


def test_pandas_alone_reads_the_tables(tmp_path, monkeypatch):
    write_often(monkeypatch)
    runs.run(small(record__every=3), SEED, tmp_path)
    sim = undisturbed(small(record__every=3))
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "timeseries"), sim.timeseries())
    assert sorted(pd.read_parquet(tmp_path / "pedigree")["id"]) == sim.pedigree()["id"].tolist()


def test_some_columns_can_be_read_whole_or_in_chunks(tmp_path, monkeypatch):
    write_often(monkeypatch)
    run = runs.run(small(), SEED, tmp_path)
    expected = undisturbed(small()).timeseries()[["step", "food", "births"]]
    chunks = list(run.chunks(["food", "births"]))
    assert len(chunks) > 3
    pd.testing.assert_frame_equal(pd.concat(chunks, ignore_index=True), expected)
    pd.testing.assert_frame_equal(run.read(["food", "step", "births"]), expected)
    with pytest.raises(InputError, match="Did you mean 'population'"):
        run.read("populaton")


def test_each_run_gets_a_new_folder_whatever_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paths = [runs.run(small(steps=1, name=name)).path for name in ("a", "a", "../a", "*")]
    assert [p.as_posix() for p in paths] == [
        "runs/a-001",
        "runs/a-002",
        "runs/a-003",
        "runs/run-001",
    ]


def test_nothing_is_ever_overwritten(tmp_path):
    runs.run(small(), SEED, tmp_path / "run")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "scenario.toml").write_text("steps = 3")
    before = contents(tmp_path)
    for _ in range(2):
        with pytest.raises(InputError, match="never overwritten"):
            runs.run(small(), SEED, tmp_path / "run")
        with pytest.raises(InputError, match=r"not empty \(it holds scenario.toml"):
            runs.run(small(), SEED, tmp_path / "mine")
    assert contents(tmp_path) == before


def test_a_refused_world_leaves_no_folder_behind(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ECOSIM_MEMORY_MB", "2000")
    for out in (None, "out"):
        with pytest.raises(InputError, match="too large"):
            runs.run(small(world__width=40_000, world__height=40_000), out=out)
    assert list(tmp_path.glob("*/*")) == []


def test_extinction_is_a_result(tmp_path):
    scenario = small(food__grass__rate=0, food__grass__initial_cover=0, record__every=7)
    run = runs.run(scenario, SEED, tmp_path)
    assert (run.stop_reason, run.step) == ("extinct", 50)  # 50 energy, at 1 a step
    assert_holds(runs.resume(tmp_path, 900), undisturbed(scenario))


def test_a_folder_needs_neither_its_old_place_nor_the_minds_file(tmp_path):
    undisturbed(small()).minds().save(tmp_path / "minds.npz")
    scenario = small(species__grazer__minds=str(tmp_path / "minds.npz"))
    expected = undisturbed(scenario, 600)
    runs.run(scenario, SEED, tmp_path / "a")
    (tmp_path / "minds.npz").unlink()
    moved = shutil.move(tmp_path / "a", tmp_path / "b")
    assert not any(str(tmp_path).encode() in data for data in contents(moved).values())
    (moved / "checkpoint.npz").unlink()
    assert_holds(runs.resume(moved, 600), expected)


def test_a_loaded_model_goes_on_as_the_run_would(tmp_path):
    model = runs.run(small(), SEED, tmp_path).model()
    model.run(50)
    expected = undisturbed(small(), 450).timeseries().tail(50).reset_index(drop=True)
    pd.testing.assert_frame_equal(model.simulation.timeseries(), expected)


def test_a_saved_model_replays_with_its_interventions(tmp_path):
    model = ecosim.Ecosystem(small(record__every=7), rng=SEED)
    model.run(100)
    model.intervene("cull", fraction=0.5)
    model.run(101)
    run = runs.save(model, tmp_path)
    assert_holds(run, model.simulation)
    assert_holds(run, undisturbed(run.scenario))
    model.run(99)
    assert_holds(runs.resume(tmp_path, 300), model.simulation)


def test_a_loaded_model_is_saved_with_its_whole_history(tmp_path):
    model = runs.run(small(record__every=7), SEED, tmp_path / "a").model()
    model.run(100)
    assert_holds(runs.save(model, tmp_path / "b"), undisturbed(small(record__every=7), 500))


def test_a_model_can_be_saved_after_its_minds_file_has_gone(tmp_path):
    undisturbed(small()).minds().save(tmp_path / "minds.npz")
    sim = undisturbed(small(species__grazer__minds=str(tmp_path / "minds.npz")), 10)
    (tmp_path / "minds.npz").unlink()
    runs.save(sim, tmp_path / "out")
    sim.run(10)
    assert_holds(runs.resume(tmp_path / "out", 20), sim)


def test_a_subclass_is_not_silently_replaced_on_resume(tmp_path):
    class Upward(ecosim.Animal):
        def choose(self, state):
            return 0

    model = ecosim.Ecosystem(small(), rng=SEED, animal_types={"grazer": Upward})
    model.run(10)
    assert_holds(runs.save(model, tmp_path), model.simulation)
    with pytest.raises(InputError, match="subclass of Animal"):
        runs.resume(tmp_path, 20)


def test_memory_stays_flat_as_a_run_grows_longer(tmp_path):
    def peak(steps):
        tracemalloc.start()
        runs.run(small(steps=steps, species__grazer__founders=0), SEED, tmp_path / str(steps))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(1)
    assert peak(240_000) < 1.2 * peak(60_000)


def test_a_finished_run_frees_its_simulation(tmp_path):
    seen = []
    run = runs.run(
        small(), SEED, tmp_path, observer=lambda sim: seen.append(weakref.ref(sim)) or 400
    )
    gc.collect()
    assert run.step == 400
    assert seen[0]() is None


@pytest.mark.parametrize("cost", [0.001, 0.5, 30.0])
def test_checkpoints_take_a_small_share_of_the_time_at_any_cost(cost):
    now, count = 0.0, 0

    def checkpoint():
        nonlocal now, count
        now, count = now + cost, count + 1

    schedule = stepping.CheckpointTimer(lambda: now)
    while now < 7200:
        now += 0.1
        if schedule.is_due(cost / 2):
            schedule.do(checkpoint)
    assert count * cost < 0.05 * now
    assert 8 <= count < 200


def test_a_coarse_column_is_the_means_of_blocks(tmp_path):
    run = ecosim.runs.run(ecosim.Scenario.load("meadow", {"steps": 1000}), 1, tmp_path / "run")
    food, coarse = run.timeseries.food.to_numpy(), run.coarse("food", most=10)
    assert coarse.index.tolist() == [*range(99, 1000, 100), 1000]
    assert coarse.tolist() == pytest.approx([*food[:-1].reshape(10, 100).mean(axis=1), food[-1]])
    assert run.coarse("food").tolist() == food.tolist()
