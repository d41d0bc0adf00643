"""A newborn that trades places with a random animal."""

import numpy as np
import pytest

import ecosim
from ecosim.engine import Simulation


def distances_to_parents(dispersal, shared_cells):
    """How far each child is from its parent at the end of the step of its birth."""
    settings = {"species.grazer.body.dispersal": dispersal, "world.shared_cells": shared_cells}
    run, distances = Simulation(ecosim.Scenario.load("meadow", settings), 1), []
    for _ in range(1500):
        run.run(1)
        census = run.census()
        place = dict(zip(census["id"], np.c_[census["x"], census["y"]], strict=True))
        born = census["age"] == 0
        for child, parent in zip(census["id"][born], census["parent"][born], strict=True):
            distances += [np.abs(place[child] - place[parent]).sum()] if parent in place else []
    return np.array(distances)


@pytest.mark.parametrize(("dispersal", "shared_cells"), [(0, False), (0.4, False), (1, True)])
def test_it_is_the_share_of_children_that_start_life_far_from_home(dispersal, shared_cells):
    distances = distances_to_parents(dispersal, shared_cells)
    assert len(distances) > 250
    assert (distances > 1).mean() == pytest.approx(dispersal, abs=0.08)


def test_it_leaves_the_same_cells_taken():
    runs = [
        Simulation(ecosim.Scenario.load("meadow", {"species.grazer.body.dispersal": x}), 1)
        for x in (0, 1)
    ]
    while not runs[0].timeseries().births.any():
        for run in runs:
            run.run(1)
    home, away = (run.timeseries().iloc[-1] for run in runs)
    assert (home.population, home.births) == (away.population, away.births)
    assert not np.array_equal(runs[0].census()["x"], runs[1].census()["x"])
    assert np.count_nonzero(runs[0].raster() != runs[1].raster()) <= 8  # two may have moved since
