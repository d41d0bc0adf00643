"""Overriding parts of an animal's turn in plain Python."""

import numpy as np
import pytest
from invariants import assert_ledger_balances, assert_mesa_agrees_with_engine, table

import ecosim


def run(kind, steps=60, **settings):
    model = ecosim.Ecosystem("meadow", 1, animal_types={"grazer": kind}, **settings)
    model.run(steps)
    return model


def test_choosing():
    class Climber(ecosim.Animal):
        def choose(self, state):
            return np.int64(0)

    model = ecosim.Ecosystem("meadow", 1, animal_types={"grazer": Climber})
    columns = {animal: animal.pos[0] for animal in model.agents}
    model.run(45)
    assert all(animal.pos[0] == x and animal.pos[1] > 33 for animal, x in columns.items())
    assert table(model).share_explore.max() == 0


def test_reward():
    class Ascetic(ecosim.Animal):
        def reward(self, outcome):
            return -2 if outcome == "grass" else 0

    frame = table(run(Ascetic))
    assert (frame.reward_per_step * frame.moves).sum() == pytest.approx(-2 * frame.food_eaten.sum())


@pytest.mark.parametrize(
    ("simplify", "check"),
    [
        (lambda view: view.without("grazer"), lambda state: not state.find("grazer")),
        (lambda view: (view.at(0, 1), len(view.find("grass")) > 2), lambda state: len(state) == 2),
    ],
)
def test_observing(simplify, check):
    class Simple(ecosim.Animal):
        def observe(self):
            return simplify(super().observe())

    for animal in run(Simple).agents:
        assert len(animal.learner.to_frame()) == len(animal.learner) > 0
        assert all(map(check, animal.learner.states()))


def test_the_whole_step():
    class Mayfly(ecosim.Animal):
        def step(self):
            self.energy += 1
            if self.age == 3:
                self.remove()

    model = run(Mayfly)
    assert (model.steps, table(model).deaths_removed.sum()) == (3, 50)
    assert_ledger_balances(table(model))


def test_init_and_remove_are_called_once_for_each_animal():
    log = []

    class Logged(ecosim.Animal):
        def __init__(self, model):
            super().__init__(model)
            log.append(("born", self.unique_id))

        def remove(self):
            log.append(("died", self.unique_id))
            super().remove()

    frame = table(run(Logged, 1500))
    assert len(log) == len(set(log)) == 50 + frame.births.sum() + frame.deaths.sum()


def test_a_subclass_added_mid_run_breeds_true():
    class Mutant(ecosim.Animal):
        def reward(self, outcome):
            return 7.0

    model = ecosim.Ecosystem("meadow", 1)
    model.run(10)
    mutant = Mutant(model, energy=900, pos=min(model.grid.empties - {(0, 0)}))
    model.run(10)
    family = model.agents_by_type[Mutant]
    assert len(family) > 3 and set(family.get("lineage")) == {mutant.unique_id}
    assert mutant.lifetime_reward == pytest.approx(70)
    assert_mesa_agrees_with_engine(model)


def test_stepping_goes_on_after_an_exception():
    class Clumsy(ecosim.Animal):
        def choose(self, state):
            return 9 if (self.unique_id, self.model.steps) == (20, 5) else super().choose(state)

    model = ecosim.Ecosystem("meadow", 1, animal_types={"grazer": Clumsy})
    with pytest.raises(ecosim.InputError, match=r"9 is not an action.*3 \(left\)"):
        model.run(10)
    model.step()
    model.run(5)
    assert table(model).step.tolist() == list(range(11))
    assert_ledger_balances(table(model))


@pytest.mark.parametrize(
    ("types", "cause"), [({"grazr": ecosim.Animal}, "grazer"), ({"grazer": int}, "not a subclass")]
)
def test_bad_animal_types_are_refused(types, cause):
    with pytest.raises(ecosim.InputError, match=cause):
        ecosim.Ecosystem(animal_types=types)
