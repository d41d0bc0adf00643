import numpy as np
import pytest

from ecosim import InputError, Scenario
from ecosim.scenario import list_settings, parse_assignment, shipped_scenarios

PLAIN = """extends = "meadow"
steps = 100
[food.grass]
rate = 2.5
[species.grazer]
learning = { rule = "sarsa", step_size = "average" }
"""


def load(tmp_path, content, name="mine.toml", overrides=None):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Scenario.load(tmp_path / name, overrides)


def test_a_file_is_laid_over_what_it_extends(tmp_path):
    load(tmp_path, PLAIN, "base.toml")
    text = 'extends = "base.toml"\nspecies.grazer.learning.epsilon = 0.3'
    scenario = load(tmp_path, text, overrides={"food.grass.energy": np.int64(4)})
    learning, grass = scenario.species["grazer"].learning, scenario.food["grass"]
    assert (learning.rule, learning.epsilon, learning.discount) == ("sarsa", 0.3, 0.5)
    assert (scenario.name, scenario.steps, grass.rate, grass.energy) == ("mine", 100, 2.5, 4)


def test_an_override_reaches_into_an_event():
    events = Scenario.load("reversal", {"events.1.every": 500}).events
    assert [event.every for event in events[:2]] == [500, 4000]
    with pytest.raises(InputError, match=r"events\.6: there is no such event"):
        Scenario.load("reversal", {"events.6.every": 500})


def test_an_inherited_table_can_be_dropped(tmp_path):
    scenario = load(tmp_path, 'extends = "meadow"\nfood.grass = false\n[food.Moss]')
    assert scenario.diet("grazer") == ("Moss",)


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\n\n" + text.replace("\n", "  \n\n\t"),
        str.upper,
        str.title,
    ],
)
def test_loose_typing_gives_the_same_scenario(tmp_path, retype):
    assert load(tmp_path, retype(PLAIN)) == load(tmp_path, PLAIN)


@pytest.mark.parametrize("name", shipped_scenarios())
@pytest.mark.parametrize("comments", [False, True])
def test_a_printed_scenario_reads_back_the_same(tmp_path, name, comments):
    scenario = Scenario.load(name)
    assert load(tmp_path, scenario.to_toml(comments=comments)) == scenario


def test_every_setting_has_help():
    assert all(item.help for item in list_settings(Scenario.load("meadow")))


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("food.grass.rat", 1, "food.grass: unknown setting 'rat'. Did you mean 'rate'"),
        ("food.gras.rate", 1, "no food named 'gras'. Did you mean 'grass'"),
        ("step", 1, "Did you mean 'steps'"),
        ("food.grass.rate", float("nan"), "food.grass.rate: should be a finite number"),
        ("food.grass.rate", -1, "food.grass.rate: should be greater than or equal to 0, not -1"),
        ("food.grass.rate", True, "true is not a possible value"),
        ("world", {"width": 10**5, "height": 10**5}, "too large to hold in memory"),
        ("food.grass", {"rate": 1e6, "pulse_every": 1000}, "items in one step"),
        ("steps", 1.5, "steps: should be a whole number"),
        ("species.grazer.founders", 2401, "2,401 founders are more than the 2,400 cells"),
        ("species.grazer.learning.rule", "sarsaa", "'sarsa'.*not 'sarsaa'"),
        ("species.grazer.learning.step_size", 0, "above 0 and at most 1"),
        ("species.grazer.genes.epsilon", {"min": 0.5}, "outside min and max"),
        ("species.Grass", {}, "more than one food or species"),
        ("species.=1+1", {}, "cannot be a name"),
        ("format", 3, "upgrade ecosim"),
    ],
)
def test_a_bad_setting_is_named(key, value, message):
    with pytest.raises(InputError, match=message):
        Scenario.load("meadow", {key: value})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("steps = = 3", r"not valid TOML.*line 1"),
        ('extends = "mine.toml"', "cycle: mine.toml -> mine.toml"),
        ('extends = "medow"', "Did you mean 'meadow'"),
        ("steps = 1\nSteps = 2", "given twice"),
        ("", "at least one"),
        (PLAIN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, content)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("k=9", 9),
        ("k = .5", ".5"),
        ("k=TRUE", True),
        ("k=q", "q"),
        ('k=["a"]', ["a"]),
        ("k=a=b", "a=b"),
    ],
)
def test_assignments(text, value):
    assert parse_assignment(text) == ("k", value)
