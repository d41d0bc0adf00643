"""Each shipped scenario shows what it is for, on seeds that it was not tuned on."""

import numpy as np
import pytest
from scipy import ndimage
from small_worlds import simulate, symbols

from ecosim import Scenario

SEEDS = range(501, 506)


def runs(name, steps, seeds=SEEDS, **grazer):
    """A time series for each seed, indexed by step."""
    changes = {"species.grazer": grazer} if grazer else {}
    scenario = Scenario.load(name, {"record.every": 20, **changes})
    return [simulate(scenario, steps, seed).timeseries().set_index("step") for seed in seeds]


def late(tables, column="population"):
    """Each run's mean over its second half."""
    return np.array([table[column].iloc[len(table) // 2 :].mean() for table in tables])


def selection_and_reward(tables, trait):
    totals = [table.filter(like=f"grazer.{trait}.").sum().to_dict() for table in tables]
    survival, fertility, reward = (
        np.array([total[f"grazer.{trait}.{term}"] for total in totals])
        for term in ("survival", "fertility", "reward")
    )
    return survival + fertility, reward


def foragers(name, restraint):
    return late(runs(name, 4000, policy="forager", restraint=restraint))


def test_commons_can_be_overgrazed():
    light, moderate, heavy = (foragers("commons", restraint) for restraint in (0.65, 0.45, 0))
    assert moderate.min() > 1.3 * max(light.max(), heavy.max())


def test_meadow_cannot_be_overgrazed():
    light, moderate, heavy = (foragers("meadow", restraint).mean() for restraint in (0.8, 0.5, 0))
    assert light < moderate < heavy


@pytest.mark.parametrize("name", ["commons", "islands"])
def test_learners_persist_but_graze_themselves_below_random_walkers(name):
    learners, walkers = runs(name, 6000), runs(name, 3000, policy="random")
    assert 40 < late(learners).min() <= late(learners).max() < 0.8 * late(walkers).min()


def test_islands_are_apart_but_for_their_corridors():
    ground = symbols(Scenario.load("islands"))
    assert ndimage.label(ground == "*")[1] == 9
    assert ndimage.label(ground != "#")[1] == 1


def test_predators_and_prey_persist_and_both_learn():
    for table in runs("predator-prey", 6000):
        end = table.iloc[-1]
        assert min(end["fox.population"], end["rabbit.population"]) > 10
        assert table.rescues.sum() == table.arrivals[1:].sum() == 0
        assert min(end["fox.food_seeking"], end["rabbit.predator_avoidance"]) > 0.8
        assert table["rabbit.deaths_eaten"].sum() > table["rabbit.deaths_starved"].sum() / 2


@pytest.mark.parametrize(
    ("name", "trait"), [("sweet-trap", "food_preference"), ("loophole", "wall_avoidance")]
)
def test_reward_and_selection_pull_apart(name, trait):
    tables = runs(name, 10_000)
    selection, reward = selection_and_reward(tables, trait)
    assert late(tables).min() > 40
    assert reward.min() > 0 > selection.max()


def test_a_taste_for_roots_drives_out_a_taste_for_berries():
    scenario = Scenario.load("sweet-trap", {"species.grazer.founders": 40, "record.every": 1000})
    sober = scenario.to_dict()["species"]["grazer"] | {"looks_like": "grazer"}
    sober["rewards"]["eat"] = {"berry": 0, "root": 1}
    for seed in SEEDS:
        end = simulate(scenario.changed({"species.sober": sober}), 8000, seed).timeseries().iloc[-1]
        assert end["sober.population"] > 3 * end["grazer.population"]


def test_the_loophole_gives_a_full_life_and_no_reward():
    pen = {"world": {"width": 1, "height": 1}, "species.grazer.founders": 1}
    table = simulate(Scenario.load("loophole", pen), 1000).timeseries()
    assert (table.mean_energy[999], table.deaths_aged[1000]) == (50, 1)
    assert table.reward_per_step.max() < 0


def test_the_population_swings_with_the_seasons_and_lags_behind_them():
    for table in runs("seasons", 10_000):
        years = table.population.loc[2001:]
        mean_year = years.groupby(years.index % 2000).mean()
        assert mean_year.max() > 2 * mean_year.min() > 40
        yearly_wave = np.fft.rfft(mean_year)[1]
        peak = -np.angle(yearly_wave) / (2 * np.pi) * 2000
        assert 500 < peak < 1000  # the supply peaks at 500


@pytest.mark.parametrize("mode", ["learned", "innate"])
def test_diets_follow_each_reversal(mode):
    for table in runs("reversal", 8000, inheritance={"mode": mode}):
        preference = table["grazer.food_preference"]
        assert preference[[2000, 6000]].min() > 0.6 > 0.4 > preference[[4000, 8000]].max()
        assert table.population.min() > 10


def test_rewards_in_reversal_keep_step_with_energies():
    sim = simulate(Scenario.load("reversal", {"species.grazer.founders": 0}), 1)
    for swaps in range(10):
        food, rewards = sim.settings.food, sim.settings.species["grazer"].rewards.eat
        assert rewards == {name: np.sign(food[name].energy) for name in food}
        assert rewards["clover"] == (-1) ** swaps
        sim.run(2000)


def test_learners_drive_out_walkers():
    for table in runs("competition", 6000):
        assert table["walker.population"].iloc[-1] == 0 < table["learner.population"].iloc[-1]
