"""A new built-in setting, with a field and a column, is one new file in ecosim/features."""

import sys
from pathlib import Path

import pytest
from plugin_lab import SMALL, simulate
from run_folders import command

import ecosim
from ecosim import features
from ecosim.engine import Simulation
from ecosim.experiments.transport import Bundle
from ecosim.features.traits.state import PRICE_TERMS
from ecosim.scenario import list_settings, registry

WEAR = """
import ecosim


class Wear(ecosim.Component):
    rate: float = ecosim.setting(0.5, "Wear in each step.", ge=0)
"""
FIELD = """
    worn = ecosim.animal_field(float, at_birth=1, trait=True)
    total_wear = ecosim.sum_of(worn)

    def after_move(self, world, animal):
        animal.worn += self.rate
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Writes the file, as a new version of ecosim would have it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(features, "__path__", [*features.__path__, str(tmp_path)])
    monkeypatch.setattr(registry, "built_in", {})

    def write(text):
        sys.modules.pop("ecosim.features.wear", None)
        (tmp_path / "wear.py").write_text(text)

    yield write
    sys.modules.pop("ecosim.features.wear", None)


def test_one_file_gives_a_setting_a_field_and_a_column_with_no_plugin(install):
    install(WEAR + FIELD)
    command("run", "meadow", "--set", "components.wear.rate=2", "--steps", 10, "--out", "run")
    command("resume", "run", "--steps", 20)
    series = ecosim.load("run").timeseries.set_index("step")
    assert series.total_wear[5] == 50 * (1 + 2 * 5) and series.index[-1] >= 20
    assert not Path("run/plugins").exists() and not Bundle(["wear"])
    assert "--plugin" not in Path("run/scenario.toml").read_text()

    scenario = ecosim.Scenario.load("meadow", {"components.wear": {}})
    assert "components.wear.rate" in [item.key for item in list_settings(scenario)]
    assert set(simulate(scenario, 4).census()["worn"]) == {3}
    assert "total_wear" not in simulate(ecosim.Scenario.load("meadow"), 4).timeseries()


def test_a_checkpoint_goes_on_after_the_feature_gains_a_field(install):
    install(WEAR)
    old = simulate(ecosim.Scenario.load("meadow", SMALL | {"components.wear": {}}), 30)
    install(WEAR + FIELD)
    new = Simulation.restore(old.snapshot())
    assert set(new.census()["worn"]) == {1}
    for simulation in (old, new):
        simulation.run(40)
    before, after = old.timeseries(), new.timeseries()
    assert after[before.columns].equals(before)
    terms = [f"grazer.worn.{term}" for term in PRICE_TERMS]
    assert after[terms].to_numpy().sum() == pytest.approx(after["grazer.worn"].iloc[-1] - 1)
    assert after["grazer.worn"].iloc[-1] > 2
