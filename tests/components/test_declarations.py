"""What a class declares, and how a scenario carries that."""

import copy
import pickle
from typing import Literal

import cloudpickle
import pytest
from plugin_lab import SMALL

import ecosim
from ecosim import InputError, Scenario, Simulation
from ecosim.scenario import list_settings, registry

CELL = """
import ecosim

RATION = 1.0

class Feeder(ecosim.Component):
    def after_move(self, world, animal):
        world.feed(animal, RATION * (animal.x >= 0))
"""


@pytest.fixture(autouse=True)
def nothing_loaded(monkeypatch):
    monkeypatch.setattr(registry, "loaded", {})
    monkeypatch.setenv("ECOSIM_DEBUG_RULES", "1")


def test_a_cells_digest_follows_what_its_rules_read():
    notebook = {"__name__": "notebook"}
    exec(CELL, notebook)
    first = Scenario.load("meadow", SMALL | {"components.feeder": {}})
    sim = Simulation(first, 1)
    notebook["x"] = 3
    assert Scenario.load(first) is first
    notebook["RATION"] = 2.0
    assert Scenario.load(first).declared != first.declared
    with pytest.raises(InputError, match="Define it as it was"):
        Simulation(first, 1)
    assert copy.deepcopy(sim).component_classes == {"feeder": notebook["Feeder"]}
    registry.loaded.clear()
    with pytest.raises(InputError, match="as it was in its notebook"):
        Simulation(first, 1)


def test_a_scenario_with_a_component_is_like_any_other(tmp_path):
    class Toll(ecosim.Component, name="Road_Toll"):
        value: int = ecosim.setting(2, "The fee.", ge=0.5, lt=4.5)
        mode: Literal["flat", "steep"] = ecosim.setting("flat", "How it grows.")

    (tmp_path / "a.toml").write_text('extends = "meadow"\n[Components.ROAD_TOLL]\nMode = "Steep"\n')
    (tmp_path / "b.toml").write_text('extends = "a"\n[components.road_toll]\nvalue = 3\n')
    scenario = Scenario.load(tmp_path / "b.toml")
    values = {item.key: item.value for item in list_settings(scenario)}
    assert [values[f"components.road_toll.{key}"] for key in ("value", "mode")] == [3, "steep"]
    (tmp_path / "c.toml").write_text(scenario.to_toml(comments=True))
    twins = [copy.deepcopy(scenario), pickle.loads(pickle.dumps(scenario))]
    assert all(twin == scenario for twin in (*twins, Scenario.load(tmp_path / "c.toml")))
    for fee in (1, 4):
        changed = scenario.changed({"components.Road_toll.VALUE": fee})
        assert changed.components["road_toll"].value == fee
    for fee in (0, 5):
        with pytest.raises(InputError, match="value: should be"):
            scenario.changed({"components.road_toll.value": fee})
    assert not scenario.changed({"components.road_toll": False}).declared


@pytest.mark.parametrize(
    ("name", "hint", "words"),
    [("copy", str, "cannot be named copy"), ("mode", Literal["Flat"], "'Flat' in lower case")],
)
def test_a_setting_that_would_mislead_is_refused(name, hint, words):
    body = {name: ecosim.setting("flat", "Help."), "__annotations__": {name: hint}}
    with pytest.raises(InputError, match=words):
        type("Idea", (ecosim.Component,), body | {"__module__": __name__}).declaration()


def test_a_class_that_is_sent_by_value_keeps_its_order_and_its_digest(monkeypatch):
    senses = "".join(
        f"    @ecosim.sense(2)\n    def {name}(self, world, animal):\n        return {level}\n"
        for name, level in (("warm", 1), ("dark", 0))
    )
    notebook = {"__name__": "notebook"}
    exec(CELL + senses, notebook)
    declared, content = notebook["Feeder"].declaration(), cloudpickle.dumps(notebook["Feeder"])
    monkeypatch.setattr(cloudpickle.cloudpickle, "_DYNAMIC_CLASS_TRACKER_BY_ID", {})  # as elsewhere
    twin = pickle.loads(content)
    assert twin is not notebook["Feeder"] and twin.declaration() == declared
    assert [rule.name for rule in twin.rules()] == ["after_move", "warm", "dark"]
