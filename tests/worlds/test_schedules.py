"""A schedule that is accepted never fails later, and a refusal changes nothing."""

from itertools import combinations, product

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ecosim import Ecosystem, InputError, Scenario
from ecosim.engine import Simulation
from ecosim.errors import OutOfMemoryError
from ecosim.scenario import clashes, list_settings, live

COST, SPLIT = "species.grazer.body.birth_cost", "species.grazer.body.split_above"
TINY = Scenario.load("meadow", {"world": {"width": 4, "height": 4}, "species.grazer.founders": 0})


def change(step, key, value, **timing):
    return {"step": step, "action": "set", "key": key, "value": value, **timing}


REPEATING = [change(100, COST, 60, every=1000), change(200, COST, 0, every=1000)]
REPEATING += [change(500, SPLIT, 55)]


def first_clash(events, steps):
    """By living through every step."""
    values = {COST: 0, SPLIT: 100}
    for step, event in product(range(steps), events):
        if step in range(event["step"], event.get("until", steps) + 1, event.get("every", steps)):
            values[event["key"]] = event["value"]
            if values[COST] > values[SPLIT]:
                return step
    return None


@st.composite
def changes(draw):
    key, step = draw(st.sampled_from([COST, SPLIT])), draw(st.integers(0, 150))
    timing = {"every": draw(st.integers(1, 12))} if draw(st.integers(0, 3)) else {}
    if timing and draw(st.booleans()):
        timing["until"] = step + draw(st.integers(0, 200))
    return change(
        step, key, draw(st.sampled_from([10, 60] if key == COST else [55, 100])), **timing
    )


@settings(max_examples=300)
@given(st.lists(changes(), min_size=2, max_size=6))
def test_the_check_finds_the_step_that_living_through_it_does(events):
    scenario = Scenario.stored(TINY.to_dict() | {"events": events})
    (group,) = clashes.groups_in(scenario, scenario.events).values()
    found = group.first_clash(scenario, 0)
    assert (found.step if found and found.step < 600 else None) == first_clash(events, 600)


@settings(max_examples=60)
@given(st.lists(changes(), max_size=3), st.lists(changes(), min_size=1, max_size=4))
def test_an_intervention_is_refused_just_if_the_run_would_fail(events, wishes):
    events = [{**event, "until": 200} if "every" in event else event for event in events]
    if first_clash(events, 201) is not None:
        return
    sim = Simulation(TINY.changed({"events": events}), 1)
    for wish in sorted(wishes, key=lambda wish: wish["step"]):
        sim.run(wish["step"] - sim.step)
        wish, before = change(wish["step"], wish["key"], wish["value"]), sim.settings
        if first_clash([*events, wish], 201) is None:
            sim.intervene("set", key=wish["key"], value=wish["value"])
            events = [*events, wish]
        else:
            with pytest.raises(InputError, match="birth_cost"):
                sim.intervene("set", key=wish["key"], value=wish["value"])
            assert sim.settings == before
    sim.run(201 - sim.step)
    assert len(Scenario.from_dict(sim.scenario.to_dict()).events) == len(events)


def test_only_settings_of_one_group_limit_each_other():
    base = TINY.changed({"species.grazer.genes": {"reward_grass": {}, "reward_blocked": {}}})
    valid = {}
    for item in list_settings(base):
        key = tuple(item.key.split("."))
        tried = [*item.bounds.values(), 1e-6, 1, 50, 99, 1e6, *item.choices, True, "none"]
        tried = [x for x in tried if item.live and accepts(base, {key: x})]
        numbers = sorted(x for x in tried if not isinstance(x, str))
        valid[key] = {*numbers[:1], *numbers[-1:], *(x for x in tried if isinstance(x, str))}
    linked = [
        (one, other)
        for one, other in combinations(valid, 2)
        if one[:2] == other[:2]
        and not all(accepts(base, {one: x, other: y}) for x, y in product(valid[one], valid[other]))
    ]
    assert len(linked) >= 3
    assert all(clashes.group_of(base, a) == clashes.group_of(base, b) for a, b in linked)


def accepts(scenario, values):
    try:
        live.check_values(scenario, values)
    except InputError:
        return False
    return True


def test_a_repeat_that_clashes_is_refused_with_its_step():
    with pytest.raises(InputError, match=r"events\[1\], repeated after step 1,100.*birth_cost"):
        TINY.changed({"steps": 3000, "events": REPEATING})


@pytest.mark.parametrize("stored", [False, True])
def test_a_run_that_ends_before_the_clash_opens_and_is_not_taken_past_it(stored):
    tables = TINY.to_dict() | {"steps": 3000 if stored else 1100, "events": REPEATING}
    model = Ecosystem((Scenario.stored if stored else Scenario.from_dict)(tables), 1)
    with pytest.raises(InputError, match="cannot go past step 1,100"):
        model.run(2000)
    assert model.steps == 0
    model.run(1100)
    assert Simulation.restore(model.simulation.snapshot()).step == 1100


def test_endless_schedules_are_checked_without_being_lived():
    primes = [change(0, COST, 9, every=999_983), change(1, SPLIT, 70, every=1_000_003)]
    dance = [(SPLIT, 100), (COST, 60), (COST, 0), (SPLIT, 55)]
    dance = [change(k, *pair, every=4) for k, pair in enumerate(dance)]
    for events in (primes, dance):
        TINY.changed({"steps": 10**15, "events": events})
    with pytest.raises(InputError, match="after step 1,000,000,000,001"):
        TINY.changed({"steps": 10**15, "events": [*dance, change(10**12, SPLIT, 55)]})


def test_a_schedule_too_tangled_to_check_is_refused(monkeypatch):
    monkeypatch.setattr(clashes, "MOST_REPEATS", 1000)
    dance = [(SPLIT, 100), (COST, 60), (COST, 0), (SPLIT, 55)]
    events = [change(0, *pair, every=997) for pair in dance] + [change(0, COST, 1, every=1009)]
    with pytest.raises(InputError, match="too many to check"):
        TINY.changed({"steps": 10**9, "events": events})


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("food.grass.rate", -1, "rate"),
        ("food.grass.delay", 2.5, "whole"),
        ("food.gras.rate", 1, "grass"),
        ("world.width", 9, "cannot change"),
        ("species.grazer.genes.epsilon.mutation_sd", 0.1, "cannot change"),
        ("species.grazer.rewards.eat.grazer", 1, "grazer"),
    ],
)
def test_a_bad_value_is_refused_wherever_it_stands(key, value, cause):
    good = [change(k, "food.grass.delay", k) for k in (1, 9)]
    for bad in (change(5, key, value), change(10**9, key, value, every=3)):
        with pytest.raises(InputError, match=cause):
            TINY.changed({"events": [*good, bad]})


def test_a_refused_intervention_leaves_this_steps_events_to_come():
    model = Ecosystem("meadow", 1, events=[{"step": 0, "action": "cull", "fraction": 0.5}])
    with pytest.raises(InputError):
        model.intervene("set", key=COST, value=500)
    assert len(model.agents) == 50


def test_a_steps_events_happen_together_or_not_at_all(monkeypatch):
    events = [{"step": 0, "action": "cull", "fraction": 0.5}]
    events += [{"step": 0, "action": "introduce", "species": "grazer", "count": 10**7}]
    model = Ecosystem("meadow", 1, events=events, **{"world.shared_cells": True})
    monkeypatch.setenv("ECOSIM_MEMORY_MB", str(psutil.Process().memory_info().rss // 2**20 + 200))
    for _ in range(2):
        with pytest.raises(OutOfMemoryError):
            model.step()
    assert (model.steps, len(model.agents)) == (0, 50)


def test_extinction_at_the_step_of_an_event_ends_the_run():
    barren = {"food.grass": {"rate": 0, "initial_cover": 0}}
    sim = Simulation(Scenario.load("meadow", {**barren, "events": [change(50, COST, 1)]}), 1)
    assert [sim.advance(100), sim.step] == [False, 50]
