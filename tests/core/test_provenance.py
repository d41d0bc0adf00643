"""A simulation knows whether its scenario and seed make it again."""

import copy
import pickle

import mesa
import pytest
from dutiful import Chooser, Dutiful
from hypothesis import given, settings
from hypothesis import strategies as st

import ecosim
from ecosim.engine import Simulation

SMALL = {"world": {"width": 12, "height": 9}, "food.grass.rate": 3, "species.grazer.founders": 12}
CHANGES = {
    "energy": lambda _, a: setattr(a, "energy", a.energy + 1),
    "moved": lambda m, a: m.grid.move_to_empty(a),
    "removed": lambda _, a: a.remove(),
    "added": lambda m, _: ecosim.Animal(m),
    "Q value": lambda _, a: a.learner.set_q(a.learner.view({}), 0, 1),
    "turns": lambda _, a: a.step(),
    "in Python": lambda _, a: a.pos and a.choose(a.observe()),
}
HARMLESS = {
    "run": lambda m, _: m.run(5),
    "step": lambda m, _: m.step(),
    "look": lambda _, a: a.pos and (a.learner.q(a.observe()), a.reward("grass")),
    "guest": lambda m, _: m.grid.place_agent(mesa.Agent(m), (0, 0)),
    "cull": lambda m, _: m.intervene("cull", fraction=0.2),
    "paint": lambda m, _: m.intervene("paint", paint="grass", cells=[(1, 1), (2, 2)]),
    "set": lambda m, _: m.intervene("set", key="food.grass.rate", value=m.steps % 5),
    "reseed": lambda m, _: m.reset_rng(m.steps),
}
COPIES = (
    copy.deepcopy,
    lambda sim: pickle.loads(pickle.dumps(sim)),
    lambda sim: Simulation.restore(sim.snapshot()),
)


def state(sim):
    census = {name: values.tolist() for name, values in sim.census().items()}
    return sim.timeseries().to_csv(), census, sim.raster().tolist(), sim.settings.food


@pytest.mark.parametrize("change", CHANGES)
def test_each_change_from_outside_is_recorded_and_kept(change):
    model = ecosim.Ecosystem("meadow", 1, **SMALL)
    model.run(5)
    CHANGES[change](model, model.agents[0])
    model.run(5)
    provenance = model.simulation.provenance
    assert not provenance.replayable
    assert change in provenance.describe() and "step 5" in provenance.describe()
    assert all(duplicate(model.simulation).provenance == provenance for duplicate in COPIES)


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from(sorted(HARMLESS) * 6 + sorted(CHANGES)), max_size=10),
    st.sampled_from([1, 4]),
)
def test_what_says_that_it_replays_does(actions, every):
    events = [{"step": 0, "every": 5, "action": "introduce", "species": "grazer", "count": 1}]
    model = ecosim.Ecosystem("meadow", 1, events=events, **SMALL, **{"record.every": every})
    for action in actions:
        (HARMLESS | CHANGES)[action](model, model.agents_by_type[ecosim.Animal][0])
    sim = model.simulation
    assert sim.provenance.replayable == set(actions).isdisjoint(CHANGES)
    if sim.provenance.replayable:
        replay = ecosim.Ecosystem(ecosim.Scenario.from_dict(sim.replay_scenario().to_dict()), 1)
        replay.run()
        assert state(replay.simulation) == state(sim)
        for each in (replay, model):
            each.run(10 - each.steps % 5)  # to a step whose event is still to come
        assert state(replay.simulation) == state(sim)


def test_a_run_that_a_scheduled_cull_ended_replays_to_its_end():
    sim = Simulation(
        ecosim.Scenario.load("meadow", {"events": [{"step": 9, "action": "cull", "fraction": 1}]}),
        1,
    )
    sim.run(50)
    replay = ecosim.Ecosystem(sim.replay_scenario(), 1)
    replay.run()
    assert (sim.step, replay.steps, len(replay.agents)) == (9, 9, 0)


def test_minds_from_python_are_recorded_and_carried():
    minds = ecosim.Ecosystem("meadow", 1).minds()
    sim = ecosim.Ecosystem("meadow", 1, minds={"Grazer": minds}).simulation
    assert "minds" in sim.provenance.describe()
    assert [len(duplicate(sim).founding_minds["grazer"]) for duplicate in COPIES[:2]] == [50, 50]


class Harvested(ecosim.Ecosystem):
    def step(self):
        super().step()
        self.intervene("cull", fraction=0.01)


def test_a_world_does_not_go_on_without_its_models_class():
    twin = copy.deepcopy(Harvested("meadow", 1))
    bare = copy.deepcopy(twin.simulation)
    with pytest.raises(ecosim.InputError, match="Harvested"):
        bare.run(1)
    for driver in (twin.simulation, Harvested(bare)):
        driver.run(1)
    assert twin.steps == bare.step == 1


def test_subclasses_are_known_before_the_first_step():
    provenance = Harvested(animal_types={"grazer": Chooser}).simulation.provenance
    assert provenance.model_type.endswith("Harvested") and provenance.replayable
    assert provenance.animal_types == {"grazer": ["dutiful.Chooser"]}
    assert provenance.overrides == {"grazer": ["choose"], "": ["step"]}
    assert provenance.scripted == ["grazer"]


def test_a_world_does_not_go_on_without_its_animals_class():
    model = ecosim.Ecosystem("meadow", 1, animal_types={"grazer": Dutiful})
    model.run(2)
    sim = copy.deepcopy(model.simulation)
    for driver in (sim, ecosim.Ecosystem(sim)):
        with pytest.raises(ecosim.InputError, match="Dutiful"):
            driver.run(1)
    ecosim.Ecosystem(sim, animal_types={"grazer": ecosim.Animal}).run(1)
    assert sim.step == 3 and not sim.provenance.replayable


def test_copies_keep_their_origin():
    sim = ecosim.Ecosystem("meadow", 1).simulation
    sim.origin = ("earlier", "rows")
    assert [duplicate(sim).origin for duplicate in COPIES[:2]] == [sim.origin] * 2
