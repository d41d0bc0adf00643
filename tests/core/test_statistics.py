"""The engine's statistics against a count kept in Python."""

from collections import Counter

import numpy as np
import pytest
from invariants import table

import ecosim

MOVES = [(0, 1), (1, 0), (0, -1), (-1, 0)]


def steps_to(offset, move=(0, 0)):
    return abs(offset[0] - move[0]) + abs(offset[1] - move[1])


class Watched(ecosim.Animal):
    previous = None

    def act(self, action):
        food, move, home = self.observe().find("grass"), MOVES[action], self.pos
        outcome = super().act(action)
        nearest = min(map(steps_to, food), default=None)
        self.model.counts.update(
            moves=1,
            reward=1 if outcome == "grass" else -0.01,
            blocked=self.pos == home,
            reverse=self.previous == (-move[0], -move[1]),
            saw=bool(food),
            approach=any(steps_to(item, move) < nearest for item in food),
            adjacent=nearest == 1,
            taken=outcome == "grass",
        )
        self.previous = move
        return outcome


def test_flows_and_stocks():
    model = ecosim.Ecosystem("meadow", 2, animal_types={"grazer": Watched}, **{"record.every": 400})
    model.counts = counts = Counter()
    model.run(400)
    row, animals = table(model).iloc[-1], model.agents
    expected = {
        "moves": counts["moves"],
        "reward_per_step": counts["reward"] / counts["moves"],
        "share_blocked": counts["blocked"] / counts["moves"],
        "share_reverse": counts["reverse"] / counts["moves"],
        "share_approach": counts["approach"] / counts["saw"],
        "share_taken": counts["taken"] / counts["adjacent"],
        "energy_in": 10 * counts["taken"],
        "mean_generation": animals.agg("generation", np.mean),
        "mean_states_known": np.mean([len(animal.learner.states()) for animal in animals]),
        "births": max(animals.get("unique_id")) - 50,
    }
    for name, value in expected.items():
        assert row[name] == row[f"grazer.{name}"] == pytest.approx(value), name
    assert row.share_explore == pytest.approx(0.1, abs=0.01)
    assert row.food == sum(model.grid.ground(pos) == "grass" for _, pos in model.grid.coord_iter())


def test_step_zero():
    row = table(ecosim.Ecosystem("meadow", 1)).iloc[0]
    assert (row.step, row.population, row.food, row.births, row.mean_energy) == (0, 50, 720, 0, 50)


def test_a_species_with_no_founders():
    model = ecosim.Ecosystem("meadow", 1, **{"species.ghost": {"founders": 0}})
    model.run(20)
    frame = table(model)
    assert frame["ghost.population"].eq(0).all() and frame["ghost.mean_age"].isna().all()
    assert frame.mean_age.equals(frame["grazer.mean_age"].rename("mean_age"))


def test_a_frame_does_not_change_with_the_model():
    model = ecosim.Ecosystem("meadow", 1, **{"record.every": 8})
    model.run(20)
    frame, mind = table(model), model.agents[0].learner.to_frame()
    kept = frame.copy(deep=True), mind.copy(deep=True)
    model.run(50)
    assert frame.equals(kept[0]) and mind.equals(kept[1])
