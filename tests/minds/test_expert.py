"""The expert scenario is meadow with a better learner, and nothing else."""

from minds_lab import second_halves

from ecosim import Scenario

EXPERT, MEADOW = Scenario.load("expert"), Scenario.load("meadow")


def test_only_the_way_of_learning_differs_from_meadow():
    expert, meadow = EXPERT.species["grazer"], MEADOW.species["grazer"]
    assert (EXPERT.world, EXPERT.food, EXPERT.events) == (MEADOW.world, MEADOW.food, ())
    assert (
        expert.model_copy(update={"learning": meadow.learning, "senses": meadow.senses}) == meadow
    )
    assert expert.senses.radius == meadow.senses.radius
    learning = expert.learning
    assert (learning.exploration, learning.epsilon) == ("epsilon", 0.1)
    assert learning.epsilon_halves_after is None


def test_it_holds_standing_food_under_125_on_twelve_seeds():
    assert second_halves(EXPERT, range(1, 13)).food.max() <= 125
