"""Python subclasses that a plugin registers."""

import copy
import pickle
import signal
import textwrap

import pandas as pd
import pytest
from invariants import (
    assert_ledger_balances,
    assert_mesa_agrees_with_engine,
    assert_price_terms_sum_to_change,
)
from plugin_lab import SMALL, simulate
from run_folders import assert_holds

import ecosim
from ecosim import InputError, RuleError, Simulation, runs
from ecosim.experiments import sweep
from ecosim.scenario import registry

PLUGIN = """
    import ecosim


    @ecosim.register
    class Whimsical(ecosim.Animal):
        whim: float = ecosim.setting(0.2, "Chance of a random move.", ge=0, le=1)
        nerve = ecosim.animal_field(float, inherited=True, trait=True)
        meals = ecosim.animal_field(int)
        meals_of_the_dead = ecosim.flow()

        def __init__(self, model, *arguments, **keywords):
            super().__init__(model, *arguments, **keywords)
            self.nerve += self.random.random()

        def choose(self, state):
            if self.random.random() < self.whim:
                return self.random.randrange(4)
            return super().choose(state)

        def reward(self, outcome):
            self.meals += outcome == "grass"
            return super().reward(outcome)

        def remove(self):
            self.meals_of_the_dead += self.meals
            super().remove()


    @ecosim.register
    class Ranch(ecosim.Ecosystem):
        season: int = ecosim.setting(7, "Steps between two sales.", ge=1)
        sales = ecosim.world_field(int)
        dung = ecosim.layer(float)
        all_dung = ecosim.sum_of(dung)

        def setup(self):
            Whimsical(self, pos=min(self.grid.empties))

        def step(self):
            if self.steps % self.season == 0:
                self.agents.shuffle()[0].reproduce()
            super().step()
            self.dung *= 0.9
            self.dung[self.agents[0].pos] += 1
            if self.steps % self.season == 0:
                self.sales += 1
                self.intervene("cull", fraction=0.1)

        @ecosim.stock
        def eldest(self):
            return self.agents.agg("age", max)
"""
EVENTS = [{"step": 7, "action": "introduce", "species": "grazer", "count": 3, "every": 7}]
WORLD = SMALL | {"steps": 40, "record.pedigree": True, "events": EVENTS}
BOTH = WORLD | {"components.whimsical": {}, "components.ranch": {}}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "loaded", {})


def load(text=PLUGIN, settings=BOTH):
    with open("idea.py", "w") as file:  # noqa: PTH123
        file.write(textwrap.dedent(text))
    ecosim.load_plugin("idea.py")
    return ecosim.Scenario.load("meadow", settings)


def assert_same(sim, expected):
    pd.testing.assert_frame_equal(sim.timeseries(), expected.timeseries(), check_exact=True)
    pd.testing.assert_frame_equal(sim.pedigree(), expected.pedigree(), check_exact=True)


@pytest.mark.parametrize("every", [1, 6])
def test_every_route_gives_one_trajectory(every):
    world = load(settings=BOTH | {"record.every": every})
    expected = simulate(world, 40)
    frame, lives = expected.timeseries(), expected.pedigree()
    assert expected.provenance.replayable and expected.scenario == world
    assert expected.components.ranch.sales == 5 and frame.arrivals.iloc[0] == 16
    assert frame.eldest.iloc[-1] == expected.census()["age"].max()
    assert frame.meals_of_the_dead.sum() == lives.meals[lives.cause != "alive"].sum() > 0
    assert frame["grazer.nerve.transmission"].sum() > 0 == frame["grazer.nerve.culture"].sum()
    assert_ledger_balances(frame)
    assert_price_terms_sum_to_change(frame)

    model = ecosim.Ecosystem(world, rng=1)
    assert type(model).__name__ == "Ranch" and ecosim.Ecosystem(model.simulation) is model
    for _ in range(14):
        model.step()
        model.datacollector.get_model_vars_dataframe()
    sim = model.simulation
    twins = [copy.deepcopy(model), pickle.loads(pickle.dumps(model)), copy.deepcopy(sim)]
    for twin in (*twins, Simulation.restore(sim.snapshot()), model):
        twin.run()
        assert_same(getattr(twin, "simulation", twin), expected)
        assert getattr(twin, "simulation", twin).provenance.replayable
    assert_mesa_agrees_with_engine(model)


def test_runs_resume_and_sweeps_need_nothing_more():
    world = load()
    result = sweep(world, seed=1, series="all", workers=2, out="sweep")
    seed = result.seed_of(0)
    expected = simulate(world, 40, seed)
    pd.testing.assert_frame_equal(result.timeseries(0), expected.timeseries(), check_exact=True)

    runs.run(world.changed({"steps": 14}), seed, "run")
    registry.loaded.clear()
    assert ecosim.load("run").timeseries.eldest.iloc[-1] == 14
    with pytest.raises(InputError, match="--plugin"):
        runs.resume("run", 40)
    load()
    run = runs.resume("run", 40)
    assert_holds(run, expected)
    assert run.replayable and run.model().sales == 5
    assert runs.save(run.model(), "again").replayable


def test_an_intervention_is_replayed_and_other_changes_are_noted():
    model = ecosim.Ecosystem(load(), rng=1)
    model.run(14)
    model.intervene("cull", fraction=0.3)
    model.intervene("set", key="components.whimsical.whim", value=1)
    model.run(10)
    assert model.agents[0].whim == 1 and model.simulation.provenance.replayable
    assert_same(simulate(model.scenario, 24), model.simulation)
    for change in (lambda m: m.random.random(), lambda m: setattr(m, "sales", 0)):
        twin = copy.deepcopy(model)
        change(twin)
        twin.step()
        assert not twin.simulation.provenance.replayable


def test_a_class_that_is_given_names_itself_and_its_setting_can_be_a_gene():
    load()
    ranch, whimsical = (registry.loaded[x].python_type for x in ("ranch", "whimsical"))
    genes = {"species.grazer.genes.whimsical_whim": {"founder_sd": 0.05}}
    model = ranch("meadow", rng=1, animal_types={"grazer": whimsical}, **WORLD, **genes)
    assert list(model.scenario.components) == ["ranch", "whimsical"]
    assert model.agents.get("whim") == model.simulation.census()["whimsical_whim"].tolist()
    assert len({*model.agents.get("whim")}) > 10


def test_undeclared_state_is_never_lost(caplog):
    forgetful = PLUGIN.replace("        meals = ecosim.animal_field(int)\n", "").replace(
        "self.nerve += self", "self.meals = 0\n            self.nerve += self"
    )
    world = load(forgetful)
    expected = simulate(world, 40)
    runs.run(world.changed({"steps": 14}), 1, "run")
    assert "does not hold Whimsical.meals" in caplog.text
    assert_holds(runs.resume("run", 40), expected)
    with pytest.raises(InputError, match=r"without Whimsical\.meals"):
        Simulation.restore(expected.snapshot()).run(1)


def test_ctrl_c_waits_for_the_end_of_the_models_step():
    interrupt = "            self.model_step_is_half_done()\n            self.dung *="
    text = PLUGIN.replace("            self.dung *=", interrupt)
    text += "\n        def model_step_is_half_done(self):\n            pass\n"
    world = load(text)
    expected, sim = simulate(world, 40), Simulation(world, 1)
    type(sim.model).model_step_is_half_done = lambda model: (
        model.steps == 14 and signal.raise_signal(signal.SIGINT)
    )
    with pytest.raises(KeyboardInterrupt):
        sim.run()
    assert sim.step == 14
    twin = Simulation.restore(sim.snapshot())
    twin.run()
    assert_same(twin, expected)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("self.sales += 1", "self.sales += 1 // (self.steps - 14)", "ZeroDivisionError.*step 14"),
        ('outcome == "grass"', "0.5", "meals should be a whole number"),
        ("self.nerve += self.random.random()", "self.nerv += 1", "no attribute 'nerv'"),
        ("self.random.randrange(4)", "self.whims", "no attribute 'whims'"),
        ('self.agents.agg("age", max)', "max([])", "ValueError"),
        ("self.random.randrange(4)", "random.randrange(4)", "self.random"),
    ],
)
def test_a_mistake_has_the_users_line(old, new, words):
    text = PLUGIN.replace(old, new).replace("import ecosim", "import random, ecosim")
    line = next(k for k, x in enumerate(text.splitlines(), 1) if new in x)
    with pytest.raises(RuleError, match=rf"idea.py, line {line}: .*{words}"):
        runs.run(load(text), 1, "run")
    if "14" in words:
        assert ecosim.load("run").step == 13


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("def setup(self)", "def __init__(self)", "Prepare a new world in setup"),
        ("meals = ecosim", "age = ecosim", "cannot declare age"),
        ("            super().step()\n", "", r"must call super\(\).step\(\)"),
        ("class Ranch(ecosim.Ecosystem)", "class Ranch", "takes a subclass of Animal or"),
        ('self.agents.agg("age", max)', "self.random.random()", "only looks"),
        ("self.random.randrange(4)", "9", "9 is not an action"),
    ],
)
def test_a_class_that_does_not_fit(old, new, words):
    with pytest.raises(InputError, match=rf"idea.py, line \d+: .*{words}"):
        simulate(load(PLUGIN.replace(old, new)), 5)
