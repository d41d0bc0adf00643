import pytest

from ecosim import InputError, Scenario, analysis
from ecosim.experiments import sweep

GRASS, BODY = "food.grass.", "species.grazer.body."
FOX = {"founders": 5, "diet": ["grazer"], "hunting": {"share": 0.5}, "body": {"living_cost": 2}}
DOUBLE = {"step": 10, "action": "set", "key": "food.grass.rate", "value": 10}
BACK = DOUBLE | {"step": 60, "value": 5}
STOCKING = {"step": 1, "every": 9, "action": "introduce", "species": "grazer", "count": 1}


def ceiling(changes, species=None):
    return analysis.energy_ceiling(Scenario.load("meadow", changes), species)


@pytest.mark.parametrize(
    ("changes", "species", "expected"),
    [
        ({}, None, 50),
        ({BODY + "move_cost": 1, BODY + "blocked_cost": 3}, None, 25),
        ({BODY + "move_cost": 1, BODY + "blocked_cost": 3, BODY + "can_stay": True}, None, 50),
        ({GRASS + "growth": "regrow", GRASS + "delay": 100}, None, 240),
        ({GRASS + "growth": "regrow", GRASS + "patches": 3, GRASS + "patch_radius": 1}, None, 0.5),
        ({GRASS + "growth": "spread", GRASS + "spread": 0.01, GRASS + "seeding": 1}, None, 130),
        ({GRASS + "growth": "none"}, None, 0),
        ({"food.toadstool": {"energy": -5}, "food.berry": {"rate": 1}}, None, 60),
        ({"species.fox": FOX}, "FOX", 12.5),
        ({"species.fox": FOX}, None, 50),
        ({"species.fox": FOX | {"hunting": {"energy": 9}}}, "grazer", 50),
        ({"events": [DOUBLE]}, None, 100),
        ({"events": [DOUBLE | {"every": 100}]}, None, 100),
        ({"events": [DOUBLE | {"step": 20_000}]}, None, 50),
    ],
)
def test_the_ceiling_is_supply_over_cost(changes, species, expected):
    assert ceiling(changes, species).population == pytest.approx(expected)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({BODY + "living_cost": 0}, "without spending"),
        ({"species.fox": FOX | {"hunting": {"energy": 9}}}, "each catch"),
        ({BODY + "carcass": "grass"}, "each carcass"),
        ({"events": [DOUBLE | {"every": 100}, BACK | {"every": 100}]}, "keep changing"),
        ({"events": [STOCKING]}, "from outside"),
    ],
)
def test_it_says_why_there_is_none(changes, reason):
    assert not ceiling(changes).exists
    assert reason in ceiling(changes).sentence


def test_an_unknown_species_is_named():
    with pytest.raises(InputError, match="grazer"):
        ceiling({}, "gazer")


def test_under_rain_capacity_is_proportional_to_supply_and_under_the_ceiling(tmp_path):
    """Exactly so on a torus. Walls cost a few per cent, and less in a larger world."""
    arms = {
        f"{n}x": {"world.width": 60 * n, GRASS + "rate": 5 * n, "species.grazer.founders": 50 * n}
        for n in (1, 2, 4)
    }
    vary = {"world.torus": [True, False]}
    result = sweep(arms=arms, vary=vary, replicates=3, seed=1, workers=1, out=tmp_path)
    table = analysis.capacity_table(result)
    torus, walled = table[table["world.torus"]], table[~table["world.torus"]]
    assert torus.ceiling.tolist() == [50, 100, 200]
    assert (table.capacity_high < table.ceiling).all()
    assert torus.share_of_ceiling.max() / torus.share_of_ceiling.min() < 1.01
    assert walled.share_of_ceiling.max() / walled.share_of_ceiling.min() < 1.05


@pytest.mark.parametrize("growth", ["regrow", "spread"])
def test_skilled_foragers_stay_under_the_ceiling(growth, tmp_path):
    changes = {GRASS + "growth": growth, GRASS + "seeding": 2, "species.grazer.policy": "forager"}
    result = sweep(set=changes, steps=4000, seed=1, workers=1, out=tmp_path)
    assert 0 < result.runs.population[0] < ceiling(changes).population
