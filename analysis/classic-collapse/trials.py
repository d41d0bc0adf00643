"""The arms of the study, and one run of an arm.

An animal's heading is its best action in the empty view, the one with nothing in sight.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

import ecosim
from ecosim.engine.rules.constants import DIRECTIONS, MOVES

STEPS, SEEDS = 20_000, range(1, 41)
LOOK_EVERY = 50  # steps between looks at a herd, and between plantings
HEALTHY_UNTIL = 5000  # a healthy herd is left alone for so long
TURN_EVERY = (50, 100, 400)
NUDGE = 0.05  # by which a planted heading leads the other actions
FEW = 10  # animals
NEAR = 5  # cells from a wall

Edit = Callable[[ecosim.Ecosystem, np.random.Generator], None]


def rewrite(model: ecosim.Ecosystem, change: Callable[[np.ndarray], Any]) -> None:
    """Change the four values of the empty view in every table, and nothing else."""
    empty = model.agents[0].learner.view()
    for animal in model.agents:
        for action, value in enumerate(change(animal.learner.q(empty))):
            animal.learner.set_q(empty, action, value)


def favour(q: np.ndarray, action: int) -> np.ndarray:
    return np.where(np.arange(DIRECTIONS) == action, q.max() + NUDGE, q)


def turn_apart(model: ecosim.Ecosystem, rng: np.random.Generator) -> None:
    rewrite(model, lambda q: np.roll(q, rng.integers(DIRECTIONS)))


def turn_together(model: ecosim.Ecosystem, rng: np.random.Generator) -> None:
    turn = rng.integers(DIRECTIONS)
    rewrite(model, lambda q: np.roll(q, turn))


def write_back(model: ecosim.Ecosystem, _: np.random.Generator) -> None:
    rewrite(model, lambda q: q)


def plant_shared(model: ecosim.Ecosystem, _: np.random.Generator) -> None:
    rewrite(model, lambda q: favour(q, model.seed % DIRECTIONS))


def plant_own(model: ecosim.Ecosystem, rng: np.random.Generator) -> None:
    rewrite(model, lambda q: favour(q, rng.integers(DIRECTIONS)))


def freeze(model: ecosim.Ecosystem, _: np.random.Generator) -> None:
    model.intervene("freeze")


def freeze_level(model: ecosim.Ecosystem, rng: np.random.Generator) -> None:
    freeze(model, rng)
    rewrite(model, lambda q: np.full(DIRECTIONS, q.max()))


@dataclass(frozen=True)
class Arm:
    """`meadow` with settings of the grazer, and an edit made at `start` and `every` so often."""

    grazer: dict[str, Any] = field(default_factory=dict)
    edit: Edit | None = None
    every: int = STEPS
    start: int = 0
    torus: bool = False

    def model(self, seed: int) -> ecosim.Ecosystem:
        changes = {f"species.grazer.{key}": value for key, value in self.grazer.items()}
        changes |= {"world.torus": self.torus, "record.every": LOOK_EVERY}
        return ecosim.Ecosystem(ecosim.Scenario.load("meadow", changes), rng=seed)


CLASSIC = {"learning.step_size": "average", "learning.discount": 0.9}
BLANK = {"learning.rule": "none"}  # every action ties, so they walk at random
WATCHED = {"classic rule": Arm(CLASSIC), "default rule": Arm(), "random walkers": Arm(BLANK)}
ARMS = WATCHED | {
    "discount 0.5": Arm(CLASSIC | {"learning.discount": 0.5}),
    "step size 0.1": Arm(CLASSIC | {"learning.step_size": 0.1}),
    "step size 0.01": Arm(CLASSIC | {"learning.step_size": 0.01}),
    "floor of 0.01": Arm(CLASSIC | {"learning.step_size_floor": 0.01}),
    "blocked move punished": Arm(CLASSIC | {"rewards.blocked": -1}),
    "neutral control": Arm(CLASSIC | {"inheritance.neutral": True}),
    "blank children": Arm(CLASSIC | {"inheritance.mode": "none"}),
    "symmetry": Arm(CLASSIC | {"senses.symmetry": True}),
    "torus": Arm(CLASSIC, torus=True),
    "written back": Arm(CLASSIC, write_back, LOOK_EVERY),
    **{f"apart {every}": Arm(CLASSIC, turn_apart, every) for every in TURN_EVERY},
    **{f"together {every}": Arm(CLASSIC, turn_together, every) for every in TURN_EVERY},
    "learners, shared": Arm({}, plant_shared, LOOK_EVERY, HEALTHY_UNTIL),
    "learners, own": Arm({}, plant_own, LOOK_EVERY, HEALTHY_UNTIL),
    "walkers, shared": Arm(BLANK, plant_shared, LOOK_EVERY, HEALTHY_UNTIL),
    "walkers, own": Arm(BLANK, plant_own, LOOK_EVERY, HEALTHY_UNTIL),
    "frozen": Arm({}, freeze, start=HEALTHY_UNTIL),
    "frozen, level": Arm({}, freeze_level, start=HEALTHY_UNTIL),
}


def trial(name: str, seed: int) -> dict[str, Any]:
    """How one run ended."""
    arm, rng = ARMS[name], np.random.default_rng(seed)
    model = arm.model(seed)
    model.run(arm.start)
    while model.steps < STEPS and len(model.agents):
        if arm.edit:
            arm.edit(model, rng)
        model.run(min(arm.every, STEPS - model.steps))
    series, alive = model.simulation.timeseries(), len(model.agents) > 0
    result = {"arm": name, "replicate": seed, "survival": alive, "lasted": model.steps}
    return result | {
        "late_food": series.food[series.step > STEPS / 2].mean() if alive else np.nan,
        "last_food": series.food.iloc[-1],
        "not_starved": series.deaths.sum() - series.deaths_starved.sum(),
    }


def headings(model: ecosim.Ecosystem) -> dict[int, int]:
    """By id, for the animals that have a single best action in the empty view."""
    empty = model.agents[0].learner.view()
    values = {animal.unique_id: animal.learner.q(empty) for animal in model.agents}
    return {key: int(q.argmax()) for key, q in values.items() if (q == q.max()).sum() == 1}


def herd_state(model: ecosim.Ecosystem, before: dict[int, int], now: dict[int, int]) -> dict:
    census, size = model.simulation.census(), np.array([model.grid.width, model.grid.height])
    places = np.column_stack([census["x"], census["y"]])
    state = {"near_wall": (np.minimum(places, size - 1 - places).min(axis=1) < NEAR).mean()}
    if len(now) >= FEW:
        counts = np.bincount(list(now.values()), minlength=DIRECTIONS)
        kept = [now[key] == before[key] for key in now.keys() & before.keys()]
        state |= {
            "agreement": counts @ (counts - 1) / (len(now) * (len(now) - 1)),
            "persistence": np.mean(kept) if kept else np.nan,
            # Along the commonest heading: 0 at the wall behind, and 1 at the wall ahead.
            "advance": 0.5 + (places / (size - 1) - 0.5).mean(axis=0) @ MOVES[counts.argmax()],
        }
    return state | {"step": model.steps}


def watch(name: str, seed: int) -> pd.DataFrame:
    """The time series of an untouched run, with the herd's headings and whereabouts."""
    model, rows, before = ARMS[name].model(seed), [], {}
    while model.steps < STEPS and len(model.agents):
        now = headings(model)
        rows.append(herd_state(model, before, now))
        before = now
        model.run(LOOK_EVERY)
    table = model.simulation.timeseries().merge(pd.DataFrame(rows), on="step")
    return table.assign(arm=name, replicate=seed)
