"""What a child's table is made from."""

import numpy as np
import pytest
from agreement import is_near
from minds_lab import LEFT, RULES, UP, alone, children, give_birth, scenario, second_halves, table
from pytest import approx

from ecosim import Ecosystem


def experienced(initial_value=0, **inheritance):
    """An animal with Q("here", up) = 8 after 4 visits."""
    learning = {"step_size": 1, "discount": 0, "initial_value": initial_value}
    animal = alone(learning=learning, inheritance=inheritance)
    for _ in range(4):
        animal.learn("here", UP, 8.0, "next")
    return animal


def entry(animal):
    return animal.learner.q("here")[UP], animal.learner.n("here")[UP]


@pytest.mark.parametrize(
    ("inheritance", "expected"),
    [
        ({"mode": "learned"}, (8, 4)),
        ({"mode": "innate"}, (0, 0)),
        ({"mode": "none"}, (0, 0)),
        ({"mode": "none", "initial_value": 2}, (2, 0)),
        ({"fraction": 0}, (0, 0)),
        ({"fraction": 0.25}, (2, 1)),
        ({"fraction": 0.5, "initial_value": 2}, (5, 2)),
        ({"max_visits": 3}, (8, 3)),
        ({"max_visits": 0}, (8, 0)),
        ({"max_visits": 9}, (8, 4)),
        ({"fraction": 0.75, "max_visits": 2}, (6, 2)),
    ],
)
def test_a_founders_child(inheritance, expected):
    parent = experienced(**inheritance)
    assert entry(give_birth(parent)) == expected
    assert entry(parent) == (8, 4)


def test_a_fraction_is_of_the_way_from_the_parents_own_birth():
    parent = experienced(fraction=0.5)
    parent.learn("there", LEFT, 6.0, "next")
    child = give_birth(parent)
    for _ in range(2):
        child.learn("here", UP, 10.0, "next")
    grandchild = give_birth(child)
    assert entry(grandchild) == (4 + 0.5 * (10 - 4), 3)
    assert grandchild.learner.q("there")[LEFT] == 3


def test_a_second_child_gets_the_same_fraction_as_the_first():
    parent = experienced(fraction=0.5)
    assert children(parent, 3, entry) == [(4, 2)] * 3


def test_capped_visits_let_a_child_learn_quickly_again():
    parent = alone(learning={"step_size": "average", "discount": 0}, inheritance={"max_visits": 1})
    for _ in range(100):
        parent.learn("here", UP, 8.0, "next")
    child = give_birth(parent)
    child.learn("here", UP, 0.0, "next")
    assert entry(child) == (4, 2)


def test_a_child_does_not_inherit_what_dyna_remembers():
    learning = {"rule": "dyna_q", "planning_steps": 50}
    parent = alone(learning=learning, inheritance={"mode": "none"})
    parent.learn("here", UP, 8.0, "next")
    child = give_birth(parent)
    child.learn("there", UP, 1.0, "next")
    assert child.learner.states() == ["there"]


@pytest.mark.parametrize("rule", RULES)
def test_under_innate_nothing_learned_or_copied_reaches_any_descendant(rule):
    teacher = Ecosystem("meadow", rng=1)
    teacher.run(100)
    ancestor = teacher.minds().take([0])
    settings = scenario(
        learning={"rule": rule}, culture={"rate": 0.3}, inheritance={"mode": "innate"}
    )
    model = Ecosystem(settings, rng=2, minds={"grazer": ancestor})
    founding = table(next(iter(model.agents)))
    model.run(3000)
    parents = model.agents.select(lambda a: a.generation > 3 and a.age > 20 and has_space(a))
    assert len(parents) > 10
    assert len(founding) > 20
    for parent in list(parents)[:5]:
        assert table(parent) != founding
        assert children(parent, 1, table) == [founding]


def has_space(animal):
    return "empty" in animal.observe().cells[:4]


def mutating(mode="innate", **grazer):
    """A blank animal that cannot learn, and the one state that it has acted in."""
    inheritance = {"mode": mode, "mutations": 2, "mutation_sd": 0.3}
    animal = alone(learning={"rule": "none"}, inheritance=inheritance, **grazer)
    animal.step()
    return animal, animal.learner.last_turn.state


def test_mutations_are_a_poisson_number_of_normal_changes():
    parent, state = mutating()
    values = np.array(children(parent, 2000, lambda child: child.learner.q(state)))
    assert is_near((values == 0).all(axis=1), np.exp(-2), 0.03)
    assert values.mean() == approx(0, abs=0.02)
    assert np.cov(values.T) == approx(2 * 0.3**2 * np.eye(4), abs=0.025)
    assert len(parent.learner) == 0


@pytest.mark.parametrize(("mode", "kept"), [("innate", True), ("learned", True), ("none", False)])
def test_mutations_are_inherited_unless_children_start_blank(mode, kept):
    parent, _ = mutating(mode)
    parent.model.intervene("set", key="species.grazer.inheritance.mutations", value=30)
    mutant = give_birth(parent)
    parent.model.intervene("set", key="species.grazer.inheritance.mutations", value=0)
    assert table(mutant)
    assert table(give_birth(mutant)) == (table(mutant) if kept else {})


def test_mutation_touches_a_few_states_however_large_the_table():
    model = Ecosystem(scenario(inheritance={"mutations": 2}), rng=1)
    model.run(1500)
    parent = next(animal for animal in model.agents if has_space(animal))
    own = table(parent)
    changed = children(parent, 20, lambda child: len(table(child).items() - own.items()))
    assert len(own) > 200
    assert 1 < np.mean(changed) < 3


EVOLVING = scenario(
    world={"record.every": 10},
    senses={"symmetry": True},
    learning={"rule": "none"},
    inheritance={"mode": "innate", "mutations": 1},
)
SEEDS = range(1, 13)


def test_mutation_and_selection_alone_beat_the_random_walk_on_every_seed():
    evolved = second_halves(EVOLVING, SEEDS)
    walked = second_halves(scenario(world={"record.every": 10}, policy="random"), SEEDS)
    assert evolved.food.max() < 0.5 * walked.food.min()
    assert evolved.population.min() > walked.population.max()
    assert evolved["grazer.food_seeking.reward"].abs().max() == 0


def test_the_same_mutations_without_selection_bring_no_skill():
    drifting, skills = EVOLVING.changed({"species.grazer.inheritance.neutral": True}), []
    for seed in SEEDS:
        model = Ecosystem(drifting, rng=seed)
        model.run()
        skills.append(model.simulation.timeseries()["grazer.food_seeking"].mean())
    blank = model.simulation.timeseries()["grazer.food_seeking"][0]
    assert is_near(skills, blank, 0.15)  # selection takes it from 0.25 to nearly 1
