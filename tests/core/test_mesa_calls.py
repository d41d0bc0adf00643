"""Mesa's own calls do to an Ecosystem what Mesa says that they do."""

import copy
import pickle
import warnings

import mesa
import numpy as np
import pytest
from dutiful import Dutiful
from invariants import table

import ecosim

since_3_4 = pytest.mark.skipif(not hasattr(mesa.Model(), "time"), reason="Mesa 3.4 and later")
HAS_CALLS = hasattr(mesa.Model, "schedule_event")
since_3_5 = pytest.mark.skipif(not HAS_CALLS, reason="Mesa 3.5 and later")
BARREN = {"food.grass.rate": 0, "food.grass.initial_cover": 0}  # all starve in step 50
DRIVES = {
    "run": lambda model, steps: model.run(steps),
    "run_for": lambda model, steps: model.run_for(float(steps)),
    "step": lambda model, steps: [model.step() for _ in range(steps)],
}


def meadow(steps=0, **options):
    model = ecosim.Ecosystem("meadow", 1, **options)
    model.run(steps)
    return model


def draws(model):
    """Something from each source of chance."""
    model.intervene("cull", fraction=0.3)
    culled = tuple(model.agents.get("unique_id"))
    model.run(20)
    order = tuple(model.agents.shuffle().get("unique_id"))
    grown = tuple(table(model).food_grown[-20:])
    return culled, grown, tuple(model.agents.get("pos")), order, model.rng.random()


@pytest.mark.parametrize("reset", ["reset_rng", "reset_randomizer"])
def test_reseeded_copies_differ_in_everything_and_one_seed_gives_one_future(reset):
    burned_in = meadow(300)
    futures = []
    for seed in (7, 8, np.int64(7)):
        twin = copy.deepcopy(burned_in)
        getattr(twin, reset)(seed)
        futures.append(draws(twin))
    assert all(first != second for first, second in zip(*futures[:2], strict=True))
    assert futures[0] == futures[2]


def test_reseeding_reaches_actions_that_were_drawn_already():
    still = {"species.grazer.learning": {"rule": "sarsa", "epsilon": 1}, "world.width": 600}
    model, places = meadow(5, **still), []
    for seed in (1, 2):
        twin = copy.deepcopy(model)
        twin.reset_rng(seed)
        twin.step()
        places.append(twin.agents.get("pos"))
    assert np.mean([a == b for a, b in zip(*places, strict=True)]) < 0.5  # by chance, a quarter


def test_reseeding_reaches_an_event_that_is_due_at_its_step():
    model, survivors = meadow(20, events=[{"step": 20, "action": "cull", "fraction": 0.5}]), []
    for seed in (1, 2):
        twin = copy.deepcopy(model)
        twin.reset_rng(seed)
        twin.step()
        survivors.append(twin.agents.get("unique_id"))
    assert survivors[0] != survivors[1] and len(survivors[1]) < 35


def test_reseeding_replays_and_without_a_seed_starts_the_present_one_again():
    model = meadow(50)
    model.reset_rng(np.random.default_rng(3))
    first = model.random.random(), model.rng.random()
    model.run(50)
    model.reset_rng()
    assert (model.random.random(), model.rng.random()) == first
    model.run(50)
    replay = ecosim.Ecosystem(model.scenario, model.seed)
    replay.run(150)
    assert table(replay).equals(table(model)) and not table(model).equals(table(meadow(150)))
    assert replay.random.random() == first[0]
    assert model.simulation.provenance.replayable


@pytest.mark.parametrize(
    "duplicate",
    [
        copy.deepcopy,
        lambda model: pickle.loads(pickle.dumps(model)),
        lambda model: ecosim.Ecosystem(model.simulation.restore(model.simulation.snapshot())),
    ],
)
def test_a_copy_keeps_the_place_of_every_generator(duplicate):
    model = meadow(10)
    model.reset_rng(5)
    draws(model)
    twin = duplicate(model)
    assert draws(twin) == draws(model)
    for each in (twin, model):
        each.reset_rng(6)
    assert draws(twin) == draws(model)


@pytest.mark.parametrize("drive", DRIVES)
def test_agent_rows_are_labelled_with_their_step(drive):
    reporters = {
        "agent_reporters": {"age": "age"},
        "agenttype_reporters": {ecosim.Animal: {"e": "energy"}},
    }
    model = meadow(**reporters, **{"record.every": 10})
    DRIVES[drive](model, 25)
    model.run_for(0.5)
    collector = model.datacollector
    assert collector.get_agent_vars_dataframe().age.groupby("Step").max().to_dict() == {
        step: step for step in (0, 10, 20, 25)
    }
    rows = collector.get_agenttype_vars_dataframe(ecosim.Animal).groupby("Step").size()
    assert rows.to_dict() == table(model).set_index("step").population.to_dict()


@pytest.mark.parametrize("every", [1, 7])
@pytest.mark.parametrize("pause", [0, 20, 21])
def test_reporters_agree_with_the_engine_around_an_intervention(every, pause):
    options = {"model_reporters": {"count": lambda m: len(m.agents)}}
    model = meadow(pause, **options, **{"record.every": every})
    model.intervene("cull", fraction=0.5)
    replay = ecosim.Ecosystem(model.scenario, model.seed, **options)
    replay.run(pause)
    assert table(model)["count"].tolist() == table(model).population.tolist()
    assert table(replay).equals(table(model)) and len(replay.agents) == len(model.agents)


def test_model_vars_are_lists_of_the_tables_columns():
    model = meadow(**{"record.every": 3}, model_reporters={"count": lambda m: len(m.agents)})
    for steps in (0, 1, 2, 800, 1):
        DRIVES["step"](model, steps)
        columns = model.datacollector.model_vars
        last = {name: columns[name][-1] for name in ("step", "population", "count", "births")}
        frame = table(model)
        for name, value in last.items():
            column, expected = columns[name], frame[name].tolist()
            assert value == expected[-1] and list(column) == column[:] == expected
            assert column[-300::7] == expected[-300::7]
    with pytest.raises(IndexError):
        columns["population"][len(frame)]


def batch(parameters, **options):
    parameters = {**parameters, "model_reporters": [{"count": lambda m: len(m.agents)}]}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return mesa.batch_run(
            ecosim.Ecosystem, {**parameters, "seed": 1}, display_progress=False, **options
        )


@pytest.mark.parametrize("every", [1, 10])
@pytest.mark.parametrize("period", [-1, 1, 5])
def test_batch_run_gives_each_step_its_own_row(every, period):
    rows = batch({"record.every": every}, max_steps=45, data_collection_period=period)
    expected = table(meadow(45)).set_index("step")
    for row in rows:
        assert row["Step"] == row["step"]
        assert row["population"] == row["count"] == expected.population[row["Step"]]
        assert row["food"] == expected.food[row["Step"]]
    wanted = {-1: [45], 1: [*range(0, 45, every), 45]}
    assert period not in wanted or [row["Step"] for row in rows] == wanted[period]


@pytest.mark.parametrize("every", [1, 7])
def test_batch_run_reports_the_step_of_extinction(every):
    (row,) = batch({**BARREN, "record.every": every}, max_steps=200)
    assert (row["Step"], row["population"], row["count"]) == (50, 0, 0)


def test_batch_run_has_a_row_for_each_agent():
    rows = batch({"agent_reporters": [{"age": "age"}], "record.every": 10}, max_steps=15)
    assert {row["AgentID"]: row["age"] for row in rows} == {
        animal.unique_id: animal.age for animal in meadow(15).agents
    }


def test_batch_run_still_serves_other_models():
    class Counter(mesa.Model):
        def __init__(self, **_):
            super().__init__()
            self.datacollector = mesa.DataCollector({"n": "steps"}, {"id": "unique_id"})
            self.datacollector.collect(self)

        def step(self):
            self.datacollector.collect(self)

    ecosim.Ecosystem()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        (row,) = mesa.batch_run(Counter, {}, max_steps=5, display_progress=False)
    assert row["Step"] == row["n"] == 5


def test_run_for_and_run_until_take_any_time_and_go_past_extinction():
    model = meadow(**BARREN)
    model.run_for(10.0)
    model.run_for(0.75)
    model.run_for(np.float32(0.5))
    assert model.steps == 11
    model.run_until(70)
    assert (model.steps, model.running) == (70, False)
    with pytest.warns(RuntimeWarning, match="earlier"):
        model.run_until(60)
    for bad in (float("nan"), float("inf"), -1, "9"):
        with pytest.raises(ecosim.InputError, match="duration"):
            model.run_for(bad)


@pytest.mark.parametrize("drive", ["run", "step"])
def test_a_turn_can_stop_the_run_at_its_step(drive):
    class Whistler(ecosim.Animal):
        def live(self):
            self.model.running = self.model.steps < 12

    model = meadow(animal_types={"grazer": Whistler})
    while model.running:
        DRIVES[drive](model, 100 if drive == "run" else 1)
    assert model.steps == 12


def test_an_abm_simulator_takes_steps():
    from mesa.experimental.devs import ABMSimulator

    model, seen = meadow(), []

    def note():
        seen.append(model.steps)

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        simulator = ABMSimulator()
    simulator.setup(model)
    simulator.schedule_event_absolute(note, 12)
    simulator.run_for(20)
    simulator.run_for(10)
    assert seen == [12] and table(model).equals(table(meadow(30)))


@since_3_4
@pytest.mark.parametrize("drive", DRIVES)
def test_the_time_is_the_step_in_turns_and_reporters(drive):
    times = set()

    class Punctual(Dutiful):
        def live(self):
            times.add((self.model.time, self.model.steps))

    model = meadow(animal_types={"grazer": Punctual}, model_reporters={"time": "time"})
    DRIVES[drive](model, 9)
    assert times == {(k, k) for k in range(1, 10)}
    assert table(model).time.tolist() == list(range(10))


@since_3_4
def test_the_time_ends_where_the_run_does():
    model = meadow(1000, **BARREN)
    assert model.time == 50
    model.run_until(model.time + 10)
    assert model.time == model.steps == 60


@since_3_5
@pytest.mark.parametrize("drive", DRIVES)
def test_a_call_scheduled_within_a_turn_comes_on_time(drive):
    fired = []

    def note():
        fired.append((model.time, model.steps))

    class Planner(ecosim.Animal):
        def live(self):
            if (self.unique_id, self.model.steps) == (1, 20):
                self.model.schedule_event(note, after=5)

    model = meadow(animal_types={"grazer": Planner})
    DRIVES[drive](model, 40)
    assert fired == [(25, 25)]


@since_3_5
def test_run_until_waits_for_a_scheduled_reintroduction():
    model = meadow(**BARREN)

    def restock():
        model.intervene("introduce", species="grazer", count=9)

    model.schedule_event(restock, at=80)
    model.run_until(100)
    assert (model.steps, len(model.agents)) == (100, 9)


@since_3_5
@pytest.mark.parametrize("drive", DRIVES)
def test_signals_tell_of_every_birth_and_death(drive):
    from mesa.experimental.mesa_signals import ModelSignals

    options = {"scenario": "predator-prey", "rng": 1, "record.pedigree": True}
    options |= {"species.fox.founders": 400, "species.rabbit.body.start_energy": 400}
    model, control = ecosim.Ecosystem(**options), ecosim.Ecosystem(**options)
    added, removed = {}, []

    def on_added(signal):
        (animal,) = signal.additional_kwargs["args"]
        added[animal.unique_id] = (model.steps, animal.pos is not None)

    def on_removed(signal):
        removed.append(signal.additional_kwargs["args"][0].unique_id)

    model.observe("agents", ModelSignals.AGENT_ADDED, on_added)
    model.observe("agents", ModelSignals.AGENT_REMOVED, on_removed)
    DRIVES[drive](model, 60)
    control.run(60)
    lives = model.pedigree().set_index("id")
    assert (lives.born == lives.died).any()  # some were eaten in the step of their birth
    assert added == {id_: (born, True) for id_, born in lives.born[lives.born > 0].items()}
    assert sorted(removed) == lives.died.dropna().index.tolist()
    assert table(model).equals(table(control)) and model.simulation.provenance.replayable
    guest = mesa.Agent(model)
    assert guest.unique_id == -1 and -1 in added
