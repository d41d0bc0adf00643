"""Copying a neighbour's values for the present state."""

import pytest
from minds_lab import UP, alone, assert_drawn_from, give_birth, scenario, second_halves, teach
from scipy import stats

from ecosim import Animal

MINE, BETTER, WORSE, AS_GOOD = [2, 0, 0, 0], [0, 3, -9, -9], [1, 1, 1, 1], [0, 0, 2, 1]


def neighbour(animal, pos, values, species="grazer", state="here"):
    other = Animal(animal.model, species, pos=pos)
    teach(other, state, values)
    return other


def values_after_imitating(animal):
    teach(animal, "here", MINE)
    animal.imitate("here")
    return animal.learner.q("here").tolist()


@pytest.mark.parametrize(
    ("only_better", "theirs", "expected"),
    [
        (False, BETTER, BETTER),
        (False, WORSE, WORSE),
        (True, BETTER, BETTER),
        (True, WORSE, MINE),
        (True, AS_GOOD, MINE),
        (False, [], MINE),
    ],
)
def test_which_values_are_kept(only_better, theirs, expected):
    animal = alone(culture={"rate": 1, "only_better": only_better})
    neighbour(animal, (6, 6), theirs)
    assert values_after_imitating(animal) == expected


def test_it_takes_its_own_copy_of_one_state_with_the_counts():
    animal = alone(culture={"rate": 1}, learning={"step_size": 1, "discount": 0})
    other = neighbour(animal, (5, 7), BETTER, state="elsewhere")
    other.learn("here", UP, 5.0, "next")
    animal.imitate("here")
    other.learn("here", UP, 7.0, "next")
    assert animal.learner.states() == ["here"]
    assert (animal.learner.q("here")[UP], animal.learner.n("here")[UP]) == (5, 1)
    animal.learn("here", UP, 1.0, "next")
    assert other.learner.q("here")[UP] == 7


@pytest.mark.parametrize(
    ("radius", "pos", "expected"),
    [(1, (6, 6), MINE), (2, (7, 6), MINE), (3, (7, 7), BETTER), (4, (5, 9), BETTER)],
)
def test_only_those_in_sight_are_copied(radius, pos, expected):
    animal = alone(culture={"rate": 1}, senses={"radius": radius})
    neighbour(animal, pos, BETTER)
    assert values_after_imitating(animal) == expected


def test_a_neighbour_across_the_seam_of_a_torus_is_copied():
    animal = alone(culture={"rate": 1}, world={"world.torus": True})
    animal.pos = (0, 0)
    neighbour(animal, (10, 10), BETTER)
    assert values_after_imitating(animal) == BETTER


def test_another_species_is_not_copied_even_if_it_looks_the_same():
    animal = alone(
        culture={"rate": 1}, world={"species.mimic": {"founders": 0, "looks_like": "grazer"}}
    )
    neighbour(animal, (6, 5), BETTER, "mimic")
    assert values_after_imitating(animal) == MINE


def test_it_copies_at_the_set_rate_from_any_neighbour_alike():
    animal = alone(culture={"rate": 0.3})
    for number, pos in enumerate([(5, 6), (3, 5), (6, 4)], 1):
        neighbour(animal, pos, [0, number, 0, 0])
    sources = [int(values_after_imitating(animal)[1]) for _ in range(3000)]
    assert_drawn_from(sources, [0.7, 0.1, 0.1, 0.1])


def test_under_symmetry_a_copy_is_turned_to_fit():
    animal = alone(culture={"rate": 1}, senses={"symmetry": True})
    above, right = (animal.learner.view({offset: "grass"}) for offset in [(0, 1), (1, 0)])
    neighbour(animal, (6, 6), [5], state=above)
    animal.imitate(right)
    assert animal.learner.q(right).tolist() == [0, 5, 0, 0]


@pytest.mark.parametrize(("mode", "expected"), [("learned", BETTER), ("innate", [0] * 4)])
def test_a_copy_counts_as_learned_in_life(mode, expected):
    animal = alone(culture={"rate": 1}, inheritance={"mode": mode})
    neighbour(animal, (6, 6), BETTER)
    animal.imitate("here")
    assert give_birth(animal).learner.q("here").tolist() == expected


def test_culture_helps_children_that_start_blank():
    blank = {"inheritance": {"mode": "none"}, "senses": {"symmetry": True}}
    apart, together = (
        second_halves(scenario(culture=culture, **blank), range(1, 13), 6000).food
        for culture in ({}, {"rate": 1, "only_better": True})
    )
    assert stats.ttest_rel(together, apart, alternative="less").pvalue < 0.01
