"""One seed gives one trajectory, however the model is driven."""

import copy
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from dutiful import Chooser, Dutiful
from invariants import assert_ledger_balances, table

import ecosim
from ecosim.engine import Simulation
from ecosim.engine.learners.trie.rules import UNCACHED_BLOCKS

STEPS = 600


def outcome(model):
    census = pd.DataFrame(model.simulation.census())
    return table(model), census, model.agents[0].learner.to_frame()


def assert_same(model, expected):
    for ours, theirs in zip(outcome(model), expected, strict=True):
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True)


@pytest.fixture(scope="module")
def expected():
    model = ecosim.Ecosystem("meadow", rng=7)
    model.run(STEPS)
    return outcome(model)


def test_single_steps(expected):
    model = ecosim.Ecosystem("meadow", rng=np.int64(7))
    for _ in range(STEPS):
        model.step()
    assert_same(model, expected)
    assert_ledger_balances(expected[0], ["grazer"])


@pytest.mark.parametrize("kind", [Chooser, Dutiful])
def test_a_subclass_that_only_calls_super(expected, kind):
    model = ecosim.Ecosystem("meadow", rng=7, animal_types={"grazer": kind})
    model.run(STEPS)
    assert_same(model, expected)


def test_inspection_on_the_way(expected):
    model = ecosim.Ecosystem("meadow", rng=7)
    for _ in range(STEPS // 50):
        model.run(50)
        for animal in model.agents.shuffle().select(at_most=3):
            animal.learner.policy(animal.observe())
            animal.learner.q(("made", "up", model.steps))
            animal.learner.to_frame()
            model.grid.get_neighbors(animal.pos, moore=True)
        table(model)
        model.minds()
    assert_same(model, expected)


@pytest.mark.parametrize("every", [7, 100, 10_000])
def test_any_recording_interval(expected, every):
    model = ecosim.Ecosystem("meadow", rng=7, **{"record.every": every})
    model.run(33)
    table(model)
    model.run(STEPS - 33)
    frame, census, _ = outcome(model)
    full = expected[0].set_index("step")
    assert frame.step.tolist() == sorted({*range(0, STEPS, every), STEPS})
    assert census.equals(expected[1])
    for stock in ("population", "food", "energy_stored", "grazer.food_seeking"):
        assert frame[stock].tolist() == full[stock][frame.step].tolist()
    for flow in ("births", "deaths", "moves", "energy_spent", "grazer.food_seeking.reward"):
        assert frame[flow].cumsum().tolist() == pytest.approx(
            full[flow].cumsum()[frame.step].tolist()
        )


@pytest.mark.parametrize("types", [None, {"grazer": Dutiful}])
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies_go_on_alike_and_apart(expected, duplicate, types):
    model = ecosim.Ecosystem("meadow", rng=7, animal_types=types)
    model.run(250)
    model.agents[-1].note = "kept"
    twin = duplicate(model)
    assert twin.agents[-1].note == "kept"
    for each in (twin, model):
        each.run(STEPS - 250)
        assert_same(each, expected)


def test_a_pickle_goes_on_in_a_new_process(expected):
    model = ecosim.Ecosystem("meadow", rng=7)
    model.run(250)
    code = (
        "import pickle, sys; model = pickle.load(sys.stdin.buffer); "
        f"model.run({STEPS - 250}); pickle.dump(model, sys.stdout.buffer)"
    )
    output = subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps(model))
    assert_same(pickle.loads(output), expected)


def test_any_chunk_size(expected):
    sim = Simulation(ecosim.Scenario.load("meadow"), 7)
    chunks = 0
    while sim.advance(STEPS, effort=200):
        chunks += 1
    assert chunks > 100
    assert_same(ecosim.Ecosystem(sim), expected)


def test_large_worlds_fetch_ahead_to_the_same_result():
    large = {"world": {"width": 500, "height": 500}, "food.grass.rate": 2000}
    large |= {"species.grazer": {"founders": 20_000}}
    compiled = ecosim.Ecosystem("meadow", 1, **large)
    compiled.run(60)
    assert compiled.simulation._core.state.top > UNCACHED_BLOCKS
    twin = ecosim.Ecosystem(copy.deepcopy(compiled.simulation), animal_types={"grazer": Dutiful})
    for model in (compiled, twin):
        model.run(4)
    assert_same(twin, outcome(compiled))


def test_a_drawn_seed_is_kept_and_seeds_differ():
    first = ecosim.Ecosystem()
    again, other = ecosim.Ecosystem(rng=first.seed), ecosim.Ecosystem(rng=first.seed + 1)
    for model in (first, again, other):
        model.run(50)
    assert table(first).equals(table(again))
    assert not table(first).equals(table(other))


def test_learning_settings_leave_the_map_and_the_rain_alone():
    roomy = {"world": {"width": 400, "height": 400}, "food.grass.initial_cover": 0}
    models = [
        ecosim.Ecosystem("meadow", 5, **roomy, **{"species.grazer.learning.epsilon": epsilon})
        for epsilon in (0.1, 0.9)
    ]
    assert models[0].agents.get("pos") == models[1].agents.get("pos")
    for model in models:
        model.run(40)
    first, second = (model.simulation.raster() == 2 for model in models)
    assert (first & second).sum() > 0.97 * first.sum() > 150


@pytest.mark.parametrize("seed", [-1, 1.5, "a", True])
def test_a_bad_seed_is_refused(seed):
    with pytest.raises(ecosim.InputError, match="seed"):
        ecosim.Ecosystem(rng=seed)
