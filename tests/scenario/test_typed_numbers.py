"""A number that reads two ways is refused, and one that reads one way is taken."""

import json
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sweep_helpers import follow, invoke

import ecosim
from ecosim import InputError, Scenario
from ecosim.experiments import sweep
from ecosim.scenario import list_settings, parse_list

POINT, COMMA = "the point may mark decimals or thousands", "no thousands separator"
SET = '[[events]]\nstep = 1\naction = "set"\nkey = "food.grass.{}"\nvalue = {}\n'
INTRODUCE = '[[events]]\nstep = 1\naction = "introduce"\nspecies = "grazer"\ncount = {}\n'


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load(text, tmp_path):
    (tmp_path / "s.toml").write_text(f'extends = "meadow"\n{text}', encoding="utf-8")
    return Scenario.load("s.toml")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("steps = 10.000", POINT),
        ("steps = 1.500", POINT),
        ('steps = "10.000"', POINT),
        ("species.grazer.body.max_age = 2.000", POINT),
        (INTRODUCE.format("1.000"), POINT),
        (SET.format("delay", "1.000"), POINT),
        ('[[events]]\nstep = 1\naction = "paint"\npaint = "wall"\ncells = [[1.000, 2]]', POINT),
        ("steps = 10,000", COMMA),
        ("steps = 10 000", COMMA),
        ("steps = 1.000.000", COMMA),
        ('steps = "10,000"', COMMA),
        ("food.grass.rate = 1,5", COMMA),
    ],
)
def test_a_scenario_file_is_refused_with_the_cause(text, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        load(text, tmp_path)


def test_numbers_with_one_reading_are_taken(tmp_path):
    text = "steps = 1e4\nworld.width = 70.0\nrecord.every = 1_000\nfood.grass.rate = 1.500\n"
    scenario = load(text + SET.format("energy", "10.000"), tmp_path)
    assert (scenario.steps, scenario.world.width, scenario.record.every) == (10_000, 70, 1000)
    assert (scenario.food["grass"].rate, scenario.events[0].value) == (1.5, 10)
    with warnings.catch_warnings(action="error"):
        assert load(scenario.to_toml(), tmp_path) == scenario


def test_every_whole_number_setting_is_guarded():
    scenario = Scenario.load("meadow")
    keys = [item.key for item in list_settings(scenario) if int in item.types]
    assert len(keys) > 15
    for key in keys:
        with pytest.raises(InputError, match=POINT):
            scenario.changed({key: "1.000"})


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run --steps 10.000", POINT),
        ("run --steps=10,000", COMMA),
        ("run --seed 1.000", POINT),
        ("run --set steps=10.000", POINT),
        ("run --set steps=1,000", COMMA),
        ("watch --after 2.000", POINT),
        ("sweep --replicates 1.000", POINT),
        ("sweep --vary steps=1,000", COMMA),
        ("sweep --vary steps=1.000,2.000", POINT),
        ("sweep --arm long:steps=5.000", POINT),
        ("sweep --sample steps=1.000:5.000 --samples 2", POINT),
        ("sweep --sample steps=1,000:5,000 --samples 2", COMMA),
        ("sweep --sample steps=1.2:1.8 --samples 2", "none lies from 1.2 to 1.8"),
        ("compare --invade epsilon=0,05,0,2", COMMA),
    ],
)
def test_a_flag_is_refused_with_the_cause(line, cause, tmp_path):
    result = invoke(*line.split())
    assert (result.exit_code, cause in result.output) == (2, True), result.output
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "text",
    [
        "replicates = 1.000",
        "series = 'all'\nsteps = 10.000",
        "set.steps = 10.000",
        "vary.steps = [500, 1.000]",
        "arms.long.steps = 10.000",
        "samples = 2\nsample.steps = [1.000, 9.000]",
    ],
)
def test_an_experiment_file_is_refused_with_the_cause(text, tmp_path):
    (tmp_path / "e.toml").write_text(text)
    with pytest.raises(InputError, match=POINT):
        sweep("e.toml", workers=1)


@pytest.mark.parametrize("values", ["1,500", "1,500, 2,250", "1,000, 2,000"])
def test_a_files_list_with_commas_in_its_numbers_is_refused(values, tmp_path):
    (tmp_path / "e.toml").write_text(f"[vary]\nsteps = [{values}]\n")
    with pytest.raises(InputError, match=COMMA):
        sweep("e.toml", workers=1)


@pytest.mark.parametrize(
    "text",
    [
        *("1,000", "10,000", "1,500", "1,000,000", "500,1,000", "750,1,500", "1,500, 2,250"),
        *("12,500,25,750", "0,05", "0,5, 1,25", "0,5; 1,5", "none,1,000", "1.000,00"),
    ],
)
def test_a_list_that_reads_two_ways_is_refused(text):
    with pytest.raises(InputError, match="ambiguous"):
        parse_list(text)


@pytest.mark.parametrize(
    "text",
    ["1,2,100", "100,200,300", "50,100", "0,100", "0,1", "0.5,0.05", "1, 500", "3,1,2", "[1,500]"],
)
def test_an_honest_list_is_taken(text):
    assert parse_list(text) == json.loads(f"[{text}]")


@given(st.lists(st.integers(0, 2000) | st.floats(0, 2000), min_size=1, max_size=5))
def test_a_space_after_each_comma_always_serves(values):
    assert parse_list(", ".join(map(str, values))) == values


def test_a_sweeps_own_command_is_never_ambiguous(tmp_path):
    result = sweep(vary={"food.grass.delay": [1, 500]}, steps=1, workers=1)
    follow(result.recipe(), tmp_path, "--workers", 1)
    assert ecosim.load("again").runs["food.grass.delay"].tolist() == [1, 500]


def test_any_sampled_count_stays_whole(tmp_path):
    load(SET.format("rate", 1) + INTRODUCE.format(3) + SET.format("delay", 5), tmp_path)
    counts = ["events.2.count", "events.2.step", "events.3.value", "species.goat.founders"]
    ranges = {key: [1, 9] for key in [*counts, "events.1.value"]}
    goat = {"species.goat": {"founders": 1}}
    runs = sweep("s.toml", set=goat, sample=ranges, samples=9, steps=10, workers=1).runs
    for key in counts:
        assert sorted(runs[key]) == list(range(1, 10))
    assert (runs["events.1.value"] % 1).all()
    assert (runs["grazer.arrivals"] - runs["events.2.count"]).nunique() == 1
