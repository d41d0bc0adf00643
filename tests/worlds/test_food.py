"""Food growth against its analytic curves."""

import math

import numpy as np
import pytest
from scipy import ndimage
from small_worlds import RIGHT, field, holds, simulate, staged, the

CELLS = 100 * 100
COVER_ERROR = 4 * math.sqrt(0.25 / CELLS)  # four standard errors at worst


def cover(sim):
    return sim.timeseries().food.to_numpy() / CELLS


@pytest.mark.parametrize("seed", range(3))
def test_rain_fills_the_empty_cells_exponentially(seed):
    expected = 1 - 0.8 * np.exp(-50 * np.arange(601) / CELLS)
    sim = field(600, seed=seed, rate=50, initial_cover=0.2)
    np.testing.assert_allclose(cover(sim), expected, atol=COVER_ERROR)


@pytest.mark.parametrize("seed", range(3))
def test_regrowth_fills_them_linearly_within_one_delay(seed):
    expected = 0.2 + 0.8 * np.minimum(np.arange(301) / 200, 1)
    observed = cover(field(300, seed=seed, growth="regrow", delay=200, initial_cover=0.2))
    np.testing.assert_allclose(observed, expected, atol=COVER_ERROR)
    assert observed[199] < observed[200] == 1


def test_decay_alone_is_geometric():
    sim = field(200, growth="none", decay=0.02, initial_cover=1)
    np.testing.assert_allclose(cover(sim), 0.98 ** np.arange(201), atol=COVER_ERROR)


def test_rain_and_decay_balance():
    missed = math.exp(-200 / CELLS)
    expected = (1 - missed) / (1 - 0.95 * missed)
    assert cover(field(1000, rate=200, decay=0.05))[200:].mean() == pytest.approx(expected, 0.01)


def test_pulses_bring_the_same_supply_all_at_once():
    grown = field(400, 1000, 1000, rate=5, pulse_every=20, initial_cover=0).timeseries().food_grown
    assert list(np.flatnonzero(grown)) == list(range(20, 401, 20))
    assert grown.sum() == pytest.approx(2000, abs=4 * math.sqrt(2000))


@pytest.mark.parametrize("pulse_every", [1, 25, 100])
def test_seasons_leave_the_yearly_supply_of_rain_as_it_is(pulse_every):
    seasons = {"season_length": 100, "season_strength": 1, "season_phase": 0.25}
    sim = field(1000, 1000, 1000, rate=5, initial_cover=0, pulse_every=pulse_every, **seasons)
    assert sim.timeseries().food_grown.sum() == pytest.approx(5000, abs=4 * math.sqrt(5000))


@pytest.mark.parametrize("phase", [0, 0.25])
def test_rain_follows_the_seasons(phase):
    seasons = {"season_length": 20, "season_strength": 0.8, "season_phase": phase}
    table = field(2000, 2000, 2000, rate=10, initial_cover=0, **seasons).timeseries()[1:]
    expected = 10 * (1 + 0.8 * np.sin(2 * np.pi * (np.arange(20) / 20 + phase)))
    observed = table.groupby(table.step % 20).food_grown.mean()
    assert (abs(observed - expected) < 4 * np.sqrt(expected / 100)).all()


def test_regrowth_follows_the_seasons():
    seasons = {"season_length": 200, "season_strength": 1}
    sim = field(300, growth="regrow", delay=300, initial_cover=0, **seasons)
    weather = 1 + np.sin(2 * np.pi * np.arange(1, 301) / 200)
    expected = np.minimum(weather.cumsum() / 300, 1)
    np.testing.assert_allclose(cover(sim)[1:], expected, atol=COVER_ERROR)


@pytest.mark.parametrize("growth", ["rain", "regrow", "spread"])
def test_a_patch_is_a_disc_that_food_never_leaves(growth):
    patch = {"patches": 1, "patch_radius": 3, "rate": 50, "delay": 5, "spread": 0.5}
    grass = holds(field(200, 12, 12, torus=True, growth=growth, **patch), "grass")
    y, x = np.mgrid[-6:6, -6:6]
    disc = x * x + y * y <= 9
    assert any((np.roll(disc, shift, (0, 1)) == grass).all() for shift in np.ndindex(12, 12))


def test_there_are_as_many_patches_as_asked_for():
    sim = field(0, 500, 500, patches=5, patch_radius=2, initial_cover=1)
    assert ndimage.label(holds(sim, "grass"))[1] == 5


def test_an_eaten_cell_grows_back_after_exactly_the_delay():
    model = staged("ag.", {"ant": {}}, {"grass": {"growth": "regrow", "delay": 7}})
    ant = the(model, "ant")
    assert ant.act(RIGHT) == "grass"
    ant.remove()
    for _ in range(8):
        model.step()
    assert model.simulation.timeseries().food.tolist() == [1, 0, 0, 0, 0, 0, 0, 1, 1]


def test_foods_that_regrow_divide_their_ground():
    food = {"growth": "regrow", "delay": 10, "initial_cover": 0}
    sim = simulate({"world": {"width": 100, "height": 100}, "food": dict.fromkeys("abc", food)}, 10)
    shares = [holds(sim, name).mean() for name in "abc"]
    assert sum(shares) == pytest.approx(1)
    assert shares == pytest.approx([1 / 3] * 3, abs=COVER_ERROR)


def test_spread_seeds_an_empty_cell_from_each_of_its_four_neighbours():
    sim = field(1, 300, 300, torus=True, growth="spread", spread=0.4, seeding=0, initial_cover=0.3)
    expected = 0.7 * 300**2 * (1 - (1 - 0.3 * 0.4 / 4) ** 4)
    assert sim.timeseries().food_grown[1] == pytest.approx(expected, abs=4 * math.sqrt(expected))


def test_spread_creeps_one_cell_a_step_and_stops_at_walls():
    grass = {"growth": "spread", "spread": 1, "seeding": 0, "initial_cover": 0}
    sim = simulate({"world": {"map": "......#.."}, "food": {"grass": grass}})
    sim.intervene("paint", paint="grass", cells=[[0, 0]])
    sim.run(200)
    assert set(sim.timeseries().food.diff()[2:]) == {0, 1}
    assert holds(sim, "grass")[0].tolist() == [True] * 6 + [False] * 3


def test_bare_ground_stays_bare_but_for_seeding():
    bare = {"growth": "spread", "initial_cover": 0}
    assert cover(field(2000, spread=1, seeding=0, **bare)).max() == 0
    seeded = field(2000, spread=0, seeding=0.1, **bare).timeseries().food.iloc[-1]
    assert seeded == pytest.approx(200, abs=4 * math.sqrt(200))
