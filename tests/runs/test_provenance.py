"""A folder knows how it was made, and refuses what it cannot do exactly."""

import copy
import json
import shlex
import shutil
from pathlib import Path
from unittest import mock

import mesa
import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from run_folders import SEED, assert_holds, command, contents, small, undisturbed

import ecosim
from ecosim import Ecosystem, InputError, Scenario, runs
from ecosim.dashboard import Dashboard, downloads, folders
from ecosim.dashboard.world import LiveWorld
from ecosim.experiments.commands import run_recipe

LAYOUTS = [
    small(record__every=e, record__pedigree=p) for e, p in [(1, False), (7, False), (1, True)]
]


class Wanderer(ecosim.Animal):
    def choose(self, state):
        return self.random.randrange(4)


class Greedy(ecosim.Animal):
    def reward(self, outcome):
        return 2 * super().reward(outcome)


class Counting(ecosim.Animal):
    def __init__(self, model):
        super().__init__(model)
        self.meals = 0

    def reward(self, outcome):
        self.meals += outcome == "grass"
        return super().reward(outcome)


class Harvested(Ecosystem):
    def step(self):
        super().step()
        if self.steps % 10 == 0:
            self.random.choice(list(self.agents)).remove()


class Culled(Ecosystem):
    def step(self):
        super().step()
        if self.steps % 10 == 0:
            self.intervene("cull", fraction=0.1)


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def after(steps, kind=Ecosystem, scenario=None, **options):
    model = kind(scenario or small(), SEED, **options)
    model.run(steps)
    return model


def as_format_1(path):
    """Take out of a folder what format 1 did not record, the checkpoint included."""
    text = (path / "scenario.toml").read_text().replace("immediate = true\n", "")
    (path / "scenario.toml").write_text(text.replace(", immediate = true", ""))
    old = json.loads(
        (Path(__file__).parents[1] / "fixtures/format-1/run/manifest.json").read_text()
    )
    manifest = json.loads((path / "manifest.json").read_text())
    manifest = {key: manifest.get(key, value) for key, value in old.items()} | {"format": 1}
    manifest["scenario_digest"] = runs.recipe.digest(
        ecosim.scenario.read_toml(path / "scenario.toml")
    )
    (path / "manifest.json").write_text(json.dumps(manifest))
    (path / "checkpoint.npz").unlink()


@pytest.mark.parametrize("format", [1, 2])
@pytest.mark.parametrize("scenario", LAYOUTS, ids=["plain", "between rows", "pedigree"])
def test_an_intervention_at_the_last_step_is_replayed(scenario, format):
    model = after(100, scenario=scenario)
    model.intervene("cull", fraction=0.5)
    path = runs.save(model, "run").path
    command("run", "run/scenario.toml", "--seed", SEED, "--out", "again")
    assert_holds(ecosim.load("again"), model.simulation)
    as_format_1(path) if format == 1 else (path / "checkpoint.npz").unlink()
    if format == 1 and scenario is LAYOUTS[0]:  # a scheduled event would have left the same files
        for attempt in (ecosim.load(path).model, lambda: runs.resume(path)):
            with pytest.raises(InputError, match="cannot tell whether its last event"):
                attempt()
        return
    for run in (ecosim.load("again"), ecosim.load(path), runs.resume(path)):
        assert len(run.model().agents) == len(model.agents)
    assert_holds(ecosim.load(path), model.simulation)


def test_a_scheduled_event_at_the_last_step_waits_for_the_next():
    scenario = small(events=[{"step": 400, "action": "cull", "fraction": 0.5}])
    (runs.run(scenario, SEED, "run").path / "checkpoint.npz").unlink()
    assert ecosim.load("run").simulation().population == undisturbed(small()).population


def test_the_dashboards_scenario_ends_where_its_world_stands():
    world = LiveWorld.open(small(record__every=7), SEED)
    world.advance(50)
    world.intervene("cull", fraction=0.5)
    with downloads.prepare(world.fork(), "scenario").file as file:
        Path("mine.toml").write_bytes(file.read())
    assert_holds(runs.run("mine.toml", SEED, "run"), world.sim)


@pytest.mark.parametrize("fate", ["kept", "moved", "extended"])
def test_a_copy_of_a_loaded_model_is_saved_with_its_history(fate):
    fork = copy.deepcopy(runs.run(small(record__every=7), SEED, "base").model())
    {"kept": Path, "moved": shutil.rmtree, "extended": lambda x: runs.resume(x, 500)}[fate]("base")
    fork.run(10)
    assert_holds(runs.save(fork, "fork"), undisturbed(small(record__every=7), 410))


def test_a_history_that_is_gone_for_good_is_not_left_out():
    model = after(10)
    model.agents[0].remove()
    loaded = runs.save(model, "base").model()
    Path("base").rename("moved")
    with pytest.raises(InputError, match="Put that folder back"):
        runs.save(loaded, "run")
    Path("moved").rename("base")
    assert_holds(runs.save(loaded, "run"), model.simulation)


@pytest.mark.parametrize("given_as", ["object", "file", "setting"])
def test_a_folder_keeps_the_minds_that_its_founders_had(given_as):
    minds, scenario = undisturbed(small()).minds(), small(record__every=1000)
    minds.save("m.npz")
    options = {
        "object": {"minds": {"grazer": minds}},
        "file": {"minds": {"grazer": "m.npz"}},
        "setting": {"species.grazer.minds": "m.npz"},
    }
    model = after(90, scenario=scenario, **options[given_as])
    undisturbed(small(), 5).minds().save("m.npz")
    run = runs.save(runs.save(model, "first").model(), "run")
    shutil.rmtree("first")
    Path("run/checkpoint.npz").write_bytes(b"junk")
    assert run.replayable
    assert runs.repair("run") == [Path("run/checkpoint.npz")]
    assert_holds(ecosim.load("run"), model.simulation)
    command(*shlex.split(run_recipe(run.scenario, SEED).command)[1:], "--out", "again")
    assert_holds(ecosim.load("again"), model.simulation)

    shutil.copy("m.npz", "run/minds/grazer.npz")
    assert "minds/grazer.npz is missing or altered" in ecosim.load("run").replay_note
    with pytest.raises(InputError, match=r"grazer\.npz is missing or altered"):
        runs.repair("run")


@pytest.mark.parametrize("format", [1, 2])
def test_a_repair_never_gives_a_folder_another_runs_last_row(format):
    model = after(5, scenario=small(record__every=1000, record__pedigree=False))
    model.agents[0].remove()
    model.run(85)
    path = runs.save(model, "run").path
    if format == 1:
        as_format_1(path)
    (path / "checkpoint.npz").write_bytes(b"junk")
    before = contents(path)
    with pytest.raises(InputError, match="cannot be computed again"):
        runs.repair(path)
    assert contents(path) == before


def test_a_harvest_between_steps_is_recorded_and_named():
    model = after(20)
    model.agents[0].remove()
    run = runs.save(model, "run")
    assert run.replayable is False
    assert "an animal was removed (first at step 20)" in run.replay_note
    assert "ecosim run" not in Path("run/scenario.toml").read_text()
    assert "does not repeat" in command("resume", "run", "--steps", 30).stderr
    assert runs.save(ecosim.load("run").model(), "later").replay_note == run.replay_note
    with pytest.raises(InputError, match="an animal was removed"):
        downloads.prepare(LiveWorld.open(model), "scenario")


def test_a_simulation_that_lacks_its_earlier_rows_is_not_saved():
    seen = []
    runs.run(small(), SEED, "run", observer=lambda sim: seen.append(sim) or 400)
    with pytest.raises(InputError, match="earlier rows"):
        runs.save(seen[0], "rest")


def test_an_observer_that_intervenes_is_recorded():
    def cull(sim):
        sim.intervene("cull", fraction=0.5)
        return 400

    assert runs.run(small(), SEED, "run", observer=cull).replayable is False


@pytest.mark.parametrize("steps", [0, 25])
@pytest.mark.parametrize(
    ("kind", "options", "name"),
    [
        (Ecosystem, {"animal_types": {"grazer": Wanderer}}, "Wanderer"),
        (Harvested, {}, "Harvested"),
        (Culled, {}, "Culled"),
    ],
)
def test_nothing_goes_on_without_a_subclass(kind, options, name, steps):
    model = after(steps, kind, **options)
    run = runs.save(model, "run")
    before = contents(run.path)
    for attempt in (
        run.model,
        lambda: run.simulation().run(1),
        lambda: Dashboard(model),
        *(lambda x=x: LiveWorld.open(x) for x in (run, model, model.simulation)),
    ):
        with pytest.raises(InputError, match=name):
            attempt()
    for words in (("watch", "run"), ("resume", "run", "--steps", 50)):
        assert name in command(*words, status=2).output
    assert contents(run.path) == before
    assert run.replayable is (kind is Culled or (kind is Harvested and not steps))

    again = run.model(kind, **options)
    again.run(30)
    model.run(30)
    assert_holds(runs.save(again, "again"), model.simulation)


def test_a_subclass_that_sets_up_its_world_does_not_do_so_twice():
    class Fed(Ecosystem):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.agents.set("energy", 90)

    with pytest.raises(InputError, match="__init__ changes the world"):
        runs.save(after(10, Fed), "run").model(Fed)


@pytest.mark.skipif(not hasattr(mesa.Model, "schedule_event"), reason="needs Mesa 3.5")
def test_nothing_goes_on_without_a_scheduled_call():
    model = after(5)
    model.schedule_event(model.remove_all_agents, at=8)
    run = runs.save(model, "run")
    for attempt in (run.model, lambda: runs.resume("run", 10), lambda: LiveWorld.open(model)):
        with pytest.raises(InputError, match="scheduled with Mesa"):
            attempt()


def test_a_step_given_to_one_model_counts_as_a_subclass():
    model = after(0)
    model.step = lambda: Ecosystem.step(model)
    with pytest.raises(InputError, match="cannot run that code"):
        runs.resume(runs.save(model, "run").path, 10)


def test_a_subclass_that_takes_no_part_in_steps_can_be_resumed():
    class Mine(Ecosystem):
        def describe(self):
            return "mine"

    run = runs.save(after(10, Mine), "run")
    assert (run.replayable, run.model(Mine).describe()) == (True, "mine")
    assert_holds(runs.resume("run", 20), undisturbed(small(), 20))


@pytest.mark.parametrize(("kind", "uses_tables"), [(Wanderer, False), (Greedy, True)])
def test_a_run_knows_whether_its_tables_drove_behaviour(kind, uses_tables):
    run = runs.save(after(5, animal_types={"grazer": kind}), "run")
    assert (run.uses_tables("grazer"), run.replayable) == (uses_tables, False)


def test_attributes_are_never_quietly_reset(caplog):
    options = {"animal_types": {"grazer": Counting}}
    assert len(runs.save(after(0, **options), "new").model(**options).agents) == 12
    run = runs.save(after(30, **options), "run")
    assert "Counting.meals" in caplog.text
    with pytest.raises(InputError, match=r"does not hold Counting\.meals\."):
        run.model(**options)
    assert Ecosystem(run.simulation(), **options).agents.agg("meals", sum) == 0


@pytest.mark.parametrize(
    ("change", "name"),
    [
        (lambda model: setattr(model, "quota", 5), "Ecosystem.quota"),
        (lambda model: model.agents.set("tag", object()), "Animal.tag"),
        (mesa.Agent, "the class Agent"),
    ],
)
def test_what_else_a_model_holds_is_never_quietly_dropped(change, name):
    model = after(5)
    change(model)
    with pytest.raises(InputError, match=name):
        runs.save(model, "run").model()


def test_looking_at_a_model_leaves_nothing_to_store(caplog):
    model = after(5, model_reporters={"empty": lambda model: len(model.grid.empties)})
    model.agents[0].learner.to_frame()
    model.agents.shuffle()
    assert runs.save(model, "run").model().steps == 5
    assert not caplog.text


REPORTERS = {
    "model_reporters": {"oldest": lambda m: m.agents.agg("age", max), "word": lambda m: "=x"},
    "agent_reporters": {"energy": "energy"},
    "agenttype_reporters": {ecosim.Animal: {"age": "age"}},
    "tables": {"../notes": ["note"]},
}


@pytest.mark.parametrize("stop", [21, 23])
def test_reporters_tables_are_saved_and_continued(stop):
    scenario = small(record__every=7)
    first, whole = (after(steps, scenario=scenario, **REPORTERS) for steps in (stop, 40))
    first.datacollector.add_table_row("../notes", {"note": "hello"})
    later = runs.save(first, "first").model(**REPORTERS)
    later.run(40 - stop)
    for run in (runs.save(later, "run"), folders.write_run(LiveWorld.open(later), Path("shown"))):
        collector = whole.datacollector
        pd.testing.assert_frame_equal(run.timeseries, collector.get_model_vars_dataframe())
        agents = run.reported["agents"].set_index(["Step", "AgentID"])
        pd.testing.assert_frame_equal(agents, collector.get_agent_vars_dataframe())
        assert len(run.reported["agents.Animal"]) == len(agents)
        assert run.reported["tables.../notes"]["note"].tolist() == ["hello"]
    assert command("export", "run", "--columns", "word").stdout.startswith("step,word\n0,'=x\n")
    assert command("export", "run", "Agents").stdout.startswith("Step,AgentID,energy\n")
    oldest = runs.resume("run", 56).read("oldest").set_index("step")["oldest"]
    assert oldest.dropna().index.tolist() == [0, 7, 14, 21, 28, 35]


def test_a_collector_of_the_users_own_is_saved():
    model = after(3)
    model.datacollector = mesa.DataCollector({"time": "steps"})
    model.datacollector.collect(model)
    assert runs.save(model, "run").reported["collected"]["time"].tolist() == [3]


def test_a_reporter_that_cannot_be_stored_is_named():
    model = after(3, model_reporters={"first": lambda model: model.agents[0]})
    with pytest.raises(InputError, match="reporter 'first'"):
        runs.save(model, "run")
    assert not Path("run").exists()


def test_a_lost_reporters_table_leaves_the_rest_usable():
    runs.save(after(10, **REPORTERS), "run")
    next(Path("run/reported").glob("*model*")).write_bytes(b"junk")
    for attempt in (lambda: ecosim.load("run").read("oldest"), lambda: runs.repair("run")):
        with pytest.raises(InputError, match=r"model\.parquet"):
            attempt()
    assert len(runs.resume("run", 20).read("population")) == 21


def test_a_model_stopped_within_a_step_loses_no_row():
    scenario = small(world__width=90, world__height=90, species__grazer__founders=900)
    sim = undisturbed(scenario, 0)
    with (
        mock.patch.object(sim._core, "ensure_capacity", side_effect=MemoryError),
        pytest.raises(MemoryError),
    ):
        sim.run(100)
    assert sim.in_step
    (runs.save(sim, "run").path / "checkpoint.npz").unlink()
    sim = ecosim.load("run").simulation()
    sim.run(2)
    assert_holds(runs.save(sim, "later"), undisturbed(scenario, sim.step))


def test_the_dashboard_starts_again_with_the_minds_that_it_was_given():
    minds = {"grazer": undisturbed(small()).minds()}
    world = LiveWorld.open(after(5, minds=minds)).again()
    world.advance(50)
    assert world.sim.timeseries().equals(after(50, minds=minds).simulation.timeseries())


def reordered(name, *keys):
    genes = {
        "species.grazer.genes": {"epsilon": {"founder_sd": 0.1}, "discount": {"founder_sd": 0.1}}
    }
    data = table = Scenario.load(name, {"steps": 30} | (genes if "genes" in keys else {})).to_dict()
    for key in keys[:-1]:
        table = table[key]
    assert len(table[keys[-1]]) > 1
    table[keys[-1]] = dict(reversed(table[keys[-1]].items()))
    return Scenario.from_dict(data)


@pytest.mark.parametrize(
    "place",
    [("reversal", "food"), ("predator-prey", "species"), ("meadow", "species", "grazer", "genes")],
    ids=lambda place: place[-1],
)
def test_the_command_that_reproduces_a_run_keeps_the_order_of(place):
    scenario = reordered(*place)
    recipe = run_recipe(scenario, SEED)
    for name, text in recipe.files.items():
        Path(name).write_text(text, encoding="utf-8")
    command(*shlex.split(recipe.command)[1:], "--out", "again")
    assert_holds(ecosim.load("again"), undisturbed(scenario))


@settings(max_examples=15)
@example("a\r\nb")
@example("none")
@example('\r"""\\\n\x85\x7f\x00\t\u2028\ufeff')
@given(st.text())
def test_any_text_in_a_scenario_survives(tmp_path_factory, text):
    path, world = tmp_path_factory.mktemp("text"), {"map": "...\r\n.#.\r\n"}
    scenario = Scenario.from_dict(
        {"name": text, "description": text, "steps": 1, "world": world, "food": {"a": {}}}
    )
    runs.run(scenario, SEED, path / "run")
    (path / "run" / "scenario.toml").unlink()
    runs.repair(path / "run")
    assert runs.resume(path / "run", 2).scenario == scenario.changed({"steps": 2})
    (path / "printed.toml").write_bytes(
        command("scenarios", path / "run/scenario.toml").stdout_bytes
    )
    assert Scenario.load(path / "printed.toml", {"steps": 1}) == scenario


def test_a_collector_of_ones_own_keeps_every_row_through_a_second_save():
    def collect(model, steps):
        model.datacollector = mesa.DataCollector(agent_reporters={"energy": "energy"})
        for _ in range(steps):
            model.step()
            model.datacollector.collect(model)
        return model

    first = runs.save(collect(Ecosystem(small(record__every=10), SEED), 20), "first")
    second = runs.save(collect(first.model(), 5), "second")
    assert second.reported["collected.agents"].Step.unique().tolist() == list(range(1, 26))


class Slotted(ecosim.Animal):
    __slots__ = ("count",)


@pytest.mark.parametrize(
    ("change", "lost"),
    [
        (lambda model: setattr(model.agents[0], "count", 7), "Slotted.count"),
        (lambda model: setattr(model, "running", False), "running = False"),
        (lambda model: model.run_for(0.5), "part of a step"),
        (lambda model: model.random.random(), "model.random"),
        (
            lambda model: model.grid.add_property_layer(
                mesa.space.PropertyLayer("heat", model.grid.width, model.grid.height, np.float64(1))
            ),
            "property layer heat",
        ),
    ],
)
def test_no_state_on_the_python_side_is_dropped_silently(change, lost):
    types = {"animal_types": {"grazer": Slotted}}
    model = after(20, **types)
    change(model)
    (runs.save(model, "run").path / "checkpoint.npz").unlink()
    with pytest.raises(InputError, match=lost):
        ecosim.load("run").model(**types)


def test_the_overview_is_not_drawn_through_a_link():
    command("run", "meadow", "--steps", 20, "--out", "run")
    Path("mine.png").write_text("mine")
    Path("run/overview.png").unlink()
    Path("run/overview.png").symlink_to(Path("mine.png").absolute())
    command("resume", "run", "--steps", 30)
    assert Path("mine.png").read_text() == "mine"
