"""What a user may get wrong from Python gives an error or the right result, and never a crash."""

import copy
from concurrent.futures import ThreadPoolExecutor

import mesa
import numpy as np
import pytest
from invariants import assert_ledger_balances, assert_mesa_agrees_with_engine, table

import ecosim
from ecosim.errors import EcosimError


def meadow(seed=1, steps=0, **options):
    model = ecosim.Ecosystem("meadow", seed, **options)
    model.run(steps)
    return model


FOREIGN = {
    "deregister": lambda model, animal: model.deregister_agent(animal),
    "register": lambda model, animal: model.register_agent(animal),
    "place": lambda model, animal: model.grid.place_agent(animal, min(model.grid.empties)),
    "move": lambda model, animal: model.grid.move_agent(animal, min(model.grid.empties)),
    "lift": lambda model, animal: model.grid.remove_agent(animal),
    "to empty": lambda model, animal: model.grid.move_to_empty(animal),
    "to one of": lambda model, animal: model.grid.move_agent_to_one_of(animal, [(0, 0)]),
    "swap": lambda model, animal: model.grid.swap_pos(model.agents[0], animal),
}


@pytest.mark.parametrize("misuse", FOREIGN)
@pytest.mark.parametrize("other", [lambda _: meadow(2), copy.deepcopy])
def test_an_animal_of_another_model_is_refused(misuse, other):
    model = meadow()
    second = other(model)
    before = [each.agents.get("pos") for each in (model, second)]
    with pytest.raises(ecosim.InputError, match="another model"):
        FOREIGN[misuse](model, second.agents[-1])
    assert [each.agents.get("pos") for each in (model, second)] == before
    assert model.simulation.provenance.replayable and second.simulation.provenance.replayable


def test_a_shallow_copy_is_refused_and_a_deep_one_is_a_world_apart():
    model = meadow()
    for original in (model, model.agents[0]):
        with pytest.raises(ecosim.InputError, match="copy"):
            copy.copy(original)
    twin = copy.deepcopy(model.agents[0])
    twin.remove()
    assert (len(model.agents), len(twin.model.agents)) == (50, 49)


def test_objects_that_the_engine_has_outrun_touch_no_other_animal():
    model, control = meadow(), meadow(steps=4000)
    held = list(model.agents)
    learners = [animal.learner for animal in held]
    model.simulation.run(4000)
    living = set(model.simulation.census()["id"])
    dead = [k for k, animal in enumerate(held) if animal.unique_id not in living]
    assert len(dead) > 30
    for k in dead:
        assert (held[k].alive, held[k].pos, held[k].energy, held[k].age) == (False, None, 0, None)
        with pytest.raises(EcosimError, match="dead"):
            learners[k].set_q(learners[k].view({}), 0, 1.0)
        held[k].remove()
        with pytest.raises(ecosim.InputError, match="cannot be added again"):
            model.register_agent(held[k])
    assert table(model).equals(table(control))
    assert_mesa_agrees_with_engine(model)


def test_two_models_around_one_simulation_agree():
    first = meadow()
    second = ecosim.Ecosystem(first.simulation)
    pairs = list(zip(first.agents, second.agents, strict=True))
    for one, same in pairs[:10]:
        one.remove()
        same.remove()
    assert len(first.agents) == len(second.agents) == first.simulation.population == 40


def test_a_view_from_another_world_is_understood_or_refused():
    learner = meadow(steps=500).agents[0].learner
    alike = meadow(2).agents[0].learner.view({(0, 1): "grass"})
    assert learner.q(alike).tolist() == learner.q(learner.view({(0, 1): "grass"})).tolist()
    wider = meadow(**{"species.grazer.senses.radius": 4}).agents[0].observe()
    with pytest.raises(ecosim.InputError, match="does not fit"):
        learner.q(wider)


@pytest.mark.parametrize(
    "drive", [lambda m: m.run(1500), lambda m: [m.step() for _ in range(1500)]]
)
def test_threads_that_step_take_turns(drive):
    model = meadow(model_reporters={"count": lambda m: len(m.agents)})
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(drive, [model] * 3))
    frame = table(model)
    assert frame.drop(columns="count").equals(table(meadow(steps=4500)))
    assert frame["count"].tolist() == frame.population.tolist()


class Plain(ecosim.Animal):
    def reward(self, outcome):
        return super().reward(outcome)


@pytest.mark.parametrize(("types", "steps"), [({}, 2000), ({"grazer": Plain}, 300)])
def test_a_thread_may_look_and_meddle_while_another_steps(types, steps):
    model = meadow(animal_types=types, **{"species.grazer.senses.radius": 3})
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(lambda: [model.step() for _ in range(steps)])
        while not running.done():
            try:
                animal = model.agents[0]
                animal.learner.q(animal.observe())
                animal.energy = 70
                copy.deepcopy(model.simulation)
            except (EcosimError, RuntimeError, IndexError):  # it died, or the set changed meanwhile
                pass
        running.result()
    assert model.steps == steps
    assert_ledger_balances(table(model))
    assert_mesa_agrees_with_engine(model)


@pytest.mark.parametrize("part", ["choose", "reward"])
def test_a_turn_may_wait_for_a_thread_that_looks_at_the_model(part):
    with ThreadPoolExecutor(1) as pool:

        def asking(self, argument):
            return pool.submit(getattr(ecosim.Animal, part), self, argument).result(timeout=20)

        kind = type("Asking", (ecosim.Animal,), {part: asking})
        assert table(meadow(steps=3, animal_types={"grazer": kind})).equals(table(meadow(steps=3)))


def test_a_turn_cannot_step_its_model():
    class Impatient(ecosim.Animal):
        def live(self):
            self.model.step()

    with pytest.raises(EcosimError, match="step is under way"):
        meadow(steps=1, animal_types={"grazer": Impatient})


@pytest.mark.parametrize("kind", [np.uint8, np.int8, np.int16, np.uint64])
@pytest.mark.parametrize("torus", [False, True])
def test_numpy_coordinates_mean_what_plain_ones_do(kind, torus):
    model = meadow(**{"world.torus": torus, "species.grazer.senses.hunger_levels": 3})
    grid, animal = model.grid, model.agents[0]
    for pos in [(0, 0), (59, 39), (3, 30), animal.pos]:
        for typed in (tuple(map(kind, pos)), np.array(pos, kind)):
            assert grid.ground(typed) == grid.ground(pos)
            assert grid.is_cell_empty(typed) == grid.is_cell_empty(pos)
            near = grid.get_neighborhood(typed, moore=True, radius=kind(2))
            assert near == meadow(**{"world.torus": torus}).grid.get_neighborhood(
                pos, True, False, 2
            )
    x, y = animal.pos
    places = sorted(grid.empties, key=lambda p: (p[0] - x) ** 2 + (p[1] - y) ** 2)[0:600:599]
    grid.move_agent_to_one_of(animal, [tuple(map(kind, p)) for p in places], selection="closest")
    assert animal.pos == places[0]
    model.intervene("paint", paint="wall", cells=[tuple(map(kind, places[1]))])
    assert grid.ground(places[1]) == "wall"
    animal.learner.set_q(animal.learner.view({}, hunger=kind(2)), 0, 7)
    assert animal.learner.q(animal.learner.view({}, hunger=2))[0] == 7


@pytest.mark.parametrize("calls_mesa", ["first", "never"])
@pytest.mark.parametrize("raises", [True, False])
def test_the_dead_leave_whatever_their_remove_does(calls_mesa, raises):
    asked = []

    class Reluctant(ecosim.Animal):
        def remove(self):
            asked.append(self.unique_id)
            if calls_mesa == "first":
                super().remove()
            if raises:
                raise KeyError("no")

    model = meadow(steps=1, animal_types={"grazer": Reluctant})
    held = model.agents
    try:
        model.intervene("cull", fraction=0.5)
    except KeyError:
        assert raises
    else:
        assert not raises
    assert len(held) == len(model.agents_by_type[Reluctant]) == len(set(asked)) == len(asked) == 25
    assert_mesa_agrees_with_engine(model)


@pytest.mark.parametrize("early", [True, False])
def test_a_birth_whose_init_raises_is_not_lost(early):
    failures = [60]

    class Fragile(ecosim.Animal):
        def __init__(self, model):
            if not early:
                super().__init__(model)
            if model.simulation._core.state.next_id > 60 and failures:
                raise ValueError(failures.pop())
            if early:
                super().__init__(model)

    model = meadow(animal_types={"grazer": Fragile})
    with pytest.raises(ValueError, match="60"):
        model.run(500)
    model.run(50)
    assert_mesa_agrees_with_engine(model)
    assert_ledger_balances(table(model))


def test_an_init_that_forgets_its_base_is_explained():
    class Forgetful(ecosim.Animal):
        def __init__(self, model):
            pass

    with pytest.raises(EcosimError, match=r"Forgetful.__init__ must call super"):
        meadow(steps=1, animal_types={"grazer": Forgetful})


def test_a_swap_that_cannot_be_made_changes_nothing():
    model = meadow()
    first, second, guest = *model.agents[:2], mesa.Agent(model)
    model.grid.place_agent(guest, second.pos)
    before = model.agents.get("pos")
    with pytest.raises(ecosim.InputError, match="another animal"):
        model.grid.swap_pos(first, guest)
    assert model.agents.get("pos") == before


@pytest.mark.parametrize(("name", "value"), [("torus", True), ("width", 9), ("height", 9)])
def test_the_shape_of_the_grid_is_the_engines(name, value):
    model = meadow()
    with pytest.raises(AttributeError, match=f"world.{name}"):
        setattr(model.grid, name, value)
    with pytest.raises(AttributeError):
        model.grid = mesa.space.MultiGrid(9, 9, True)
    assert (model.grid.torus, model.grid.width, model.grid.height) == (False, 60, 40)


def test_an_intervention_cannot_be_put_off():
    model = ecosim.Ecosystem("meadow", rng=1)
    with pytest.raises(ecosim.InputError, match="schedule one for step 500"):
        model.intervene("cull", fraction=0.5, step=500)
    assert model.intervene("cull", fraction=0.5, step=0).step == 0


def test_founding_minds_are_the_models_own():
    first = ecosim.Ecosystem("meadow", rng=1)
    first.run(5)
    minds = first.minds()
    model, before = ecosim.Ecosystem("meadow", rng=1, minds={"grazer": minds}), minds.q.copy()
    minds.q[:] = 7
    assert (model.simulation.founding_minds["grazer"].q == before).all()


def test_an_animal_is_made_once_and_copied_whole():
    class Tagged(ecosim.Animal):
        __slots__ = ("tag",)

    model = ecosim.Ecosystem("meadow", rng=1)
    animal = Tagged(model)
    animal.tag, _ = "red", animal.learner
    with pytest.raises(ecosim.InputError, match="made already"):
        animal.__init__(model)
    twin = copy.deepcopy(model).agents[-1]
    twin.learner.set_q(twin.learner.view(), 0, 5.0)
    assert (twin.tag, len(twin.learner), len(animal.learner)) == ("red", 1, 0)
    assert len(model.agents) == model.simulation.population


def test_a_recorded_column_is_like_a_list():
    model = ecosim.Ecosystem("meadow", rng=1)
    model.run(2)
    steps = model.datacollector.model_vars["step"]
    assert steps == [0, 1, 2] != steps[1:] and repr(steps) == "[0, 1, 2]"
