"""The plugins in scenarios/plugins, against what theory and a plain implementation give."""

import numpy as np
import plugin_lab as lab
import pytest
from agreement import agrees, is_near
from invariants import assert_ledger_balances, assert_price_terms_sum_to_change


@pytest.mark.parametrize("file", sorted(lab.PLUGINS.glob("*.py")), ids=lambda file: file.stem)
def test_each_is_short_and_its_ledgers_balance(file):
    assert len(file.read_text().splitlines()) < 80
    table = lab.simulate(lab.worked(file.stem), 300).timeseries()
    assert_ledger_balances(table)
    assert_price_terms_sum_to_change(table)


@pytest.mark.parametrize("reproduction_number", [0.5, 2, 4])
def test_a_well_mixed_disease_has_the_prevalence_of_the_sis_model(reproduction_number):
    """Everyone is in reach of everyone, and nobody is born or dies. It tends to 1 - 1 / R0."""
    size, recovery = 200, 0.04
    spread = reproduction_number * recovery / size
    settings = {
        "world": {"width": 15, "height": 15},
        "food.grass": {"rate": 0, "initial_cover": 0},
        "species.grazer": {"founders": size, "policy": "random", "body": {"living_cost": 0}},
        "components.disease": {
            "spread": spread,
            "recovery": recovery,
            "cost": 0,
            "start_sick": 0.5,
            "reach": 100,
        },
    }
    scenario = lab.worked("disease", settings)
    runs = (lab.simulate(scenario, 1000, seed).timeseries() for seed in range(8))
    prevalence = [table.infected[250:].mean() / size for table in runs]
    assert is_near(prevalence, max(1 - 1 / reproduction_number, 0), 0.035)


def test_the_disease_is_endemic_in_its_meadow_and_shrinks_the_herd():
    late = lab.simulate(lab.worked("disease"), 10_000).timeseries()[5000:]
    assert late.infected.min() > 0
    cost = late.energy_spent.sum() / late.moves.sum()
    assert cost == pytest.approx(1 + 0.2 * late.infected.sum() / late.population.sum(), abs=0.01)
    assert late.population.mean() < 43


def test_the_harvest_takes_its_quota_and_spares_the_reserve():
    table = lab.simulate(lab.worked("harvest", {"components.harvest.quota": 12}), 3000).timeseries()
    seasons = table[(table.step % 100 == 0) & (table.step > 0)]
    before = seasons.population + seasons.harvested
    assert seasons.harvested.tolist() == np.clip(before - 20, 0, 12).tolist()
    assert table.harvested.sum() == table.deaths_removed.sum() > 100


def test_sugarscape_matches_a_plain_implementation():
    """Its survivors, vision and metabolism over 20 seeds, with their standard errors."""
    scenario = lab.worked("sugarscape", {"record.every": 500})
    ends = [lab.simulate(scenario, 500, seed).timeseries().iloc[-1] for seed in range(20)]
    for column, mean, error, tolerance in (
        ("population", 227, 1.3, 7),
        ("mean_vision", 3.84, 0.02, 0.1),
        ("mean_metabolism", 1.81, 0.01, 0.05),
    ):
        assert agrees([end[column] for end in ends], (mean, error * 20**0.5, 20), tolerance)
