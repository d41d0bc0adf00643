"""Views against a naive reading of the grid; hunger; symmetry."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from minds_lab import DOWN, LEFT, RIGHT, STAY, STEPS, UP, alone, scenario, teach

from ecosim import Ecosystem

SYMMETRIES = [
    np.linalg.matrix_power([[0, -1], [1, 0]], turns) @ np.diag([mirror, 1])
    for turns, mirror in product(range(4), (1, -1))
]


def disc(radius):
    span = range(-radius, radius + 1)
    return [(dx, dy) for dx in span for dy in span if 0 < dx * dx + dy * dy <= radius**2]


def content(model, x, y):
    grid = model.grid
    if grid.torus:
        x, y = x % grid.width, y % grid.height
    if grid.out_of_bounds((x, y)):
        return "wall"
    return next((a.species for a in model.agents if a.pos == (x, y)), grid.ground((x, y)))


@pytest.mark.parametrize(("radius", "cells"), [(1, 4), (2, 12), (3, 28), (4, 48)])
@pytest.mark.parametrize("torus", [False, True])
@pytest.mark.parametrize("symmetry", [False, True])
def test_a_view_is_the_cells_within_the_radius(radius, cells, torus, symmetry):
    world = {"world.width": 13, "world.height": 10, "world.torus": torus, "food.grass.rate": 1}
    world |= {"food.berry": {"rate": 0.5, "initial_cover": 0.1}}
    senses = {"radius": radius, "symmetry": symmetry}
    model = Ecosystem(scenario(world=world, founders=10, senses=senses), rng=radius)
    for _ in range(3):
        model.run(7)
        for animal in model.agents:
            view, (x, y) = animal.observe(), animal.pos
            assert len(view.cells) == cells
            naive = {(dx, dy): content(model, x + dx, y + dy) for dx, dy in disc(radius)}
            assert dict(zip(view.offsets, view.cells, strict=True)) == naive


@pytest.mark.parametrize("radius", [1, 2, 3, 4])
def test_views_that_differ_in_any_one_cell_are_different_states(radius):
    animal = alone(senses={"radius": radius})
    views = [animal.learner.view({k: x}) for k, x in product(disc(radius), ("grass", "wall"))]
    for number, view in enumerate(views):
        animal.learner.set_q(view, UP, number)
    assert [animal.learner.q(view)[UP] for view in views] == list(range(len(views)))


@pytest.mark.parametrize("radius", [2, 4])
def test_hunger_is_the_band_of_energy_below_splitting(radius):
    animal = alone(senses={"hunger_levels": 4, "radius": radius})
    levels = {150: 0, 100: 0, 76: 0, 75: 1, 51: 1, 50: 2, 26: 2, 25: 3, 1: 3, 0: 3, -5: 3}
    for energy, level in levels.items():
        animal.energy = energy
        assert animal.observe().hunger == level
    assert alone().observe().hunger is None


@pytest.mark.parametrize("symmetry", [False, True])
def test_each_hunger_level_has_its_own_values(symmetry):
    learner = alone(senses={"hunger_levels": 16, "symmetry": symmetry}).learner
    views = [learner.view({(0, 1): "grass"}, hunger) for hunger in range(16)]
    for hunger, view in enumerate(views):
        learner.set_q(view, UP, hunger)
    assert [learner.q(view)[UP] for view in views] == list(range(16))


def test_the_next_state_has_the_hunger_after_the_move():
    animal = alone(senses={"hunger_levels": 2})
    animal.energy = 50.5
    animal.model.step()
    turn = animal.learner.last_turn
    assert (turn.state.hunger, turn.next_state.hunger) == (0, 1)


def moved(symmetry, offset):
    return tuple((symmetry @ offset).tolist())


@st.composite
def sights(draw):
    radius = draw(st.integers(1, 4))
    things = st.sampled_from(["grass", "wall", "grazer"])
    return radius, draw(st.dictionaries(st.sampled_from(disc(radius)), things, max_size=6))


@settings(derandomize=True, max_examples=80, deadline=None)
@given(sights(), st.integers(0, 3))
def test_a_lesson_reaches_every_image_of_a_view_and_action_and_nothing_else(sight, action):
    radius, contents = sight
    animal = alone(senses={"radius": radius, "symmetry": True}, learning={"step_size": 1})
    learner = animal.learner
    images = [learner.view({moved(m, k): x for k, x in contents.items()}) for m in SYMMETRIES]
    turned = [STEPS.index(moved(m, STEPS[action])) for m in SYMMETRIES]
    taught = set(zip(images, turned, strict=True))
    animal.learn(images[0], action, 1.0, "end")
    assert len(learner) == 1
    for image in images:
        expected = [(image, each) in taught for each in range(4)]
        assert learner.q(image).tolist() == learner.n(image).tolist() == expected


def test_symmetry_folds_the_views_of_radius_one_into_burnsides_count():
    learner = alone(senses={"radius": 1, "symmetry": True}).learner
    for cells in product(["empty", "wall", "grass", "grazer"], repeat=4):
        learner.set_q(learner.view(dict(zip(STEPS, cells, strict=True))), UP, 1)
    assert len(learner) == (4**4 + 2 * 4**3 + 3 * 4**2 + 2 * 4) // 8


def test_staying_is_its_own_image():
    animal = alone(senses={"symmetry": True}, body={"can_stay": True})
    teach(animal, animal.learner.view({(0, 1): "grass", (1, 1): "wall"}), [1, 2, 3, 4, 5])
    mirrored = animal.learner.view({(1, 0): "grass", (1, 1): "wall"})
    assert animal.learner.q(mirrored)[[RIGHT, UP, LEFT, DOWN, STAY]].tolist() == [1, 2, 3, 4, 5]


def test_without_symmetry_images_share_nothing():
    learner = alone().learner
    learner.set_q(learner.view({(0, 1): "grass"}), UP, 1)
    assert not learner.q(learner.view({(1, 0): "grass"})).any()


def test_a_folded_table_shows_the_visits_behind_each_of_its_states():
    model = Ecosystem("expert", rng=1)
    model.run(40)
    for animal in model.agents:
        assert animal.learner.to_frame().filter(regex="^n_").sum(axis=1).min() > 0
