"""Where animals head when they see nothing, and where that takes them."""

import numpy as np
from scipy.spatial import KDTree

from ecosim import Ecosystem, Scenario

STEPS = range(300, 901, 100)  # after the first boom, and before most extinctions
NEAR_EDGE = 2  # cells
MOVES = {"up": (0, 1), "down": (0, -1), "left": (-1, 0), "right": (1, 0)}
MEASURES = ["heading", "shared with the nearest animal", "near an edge"]


def measure(job: tuple[Scenario, int]) -> np.ndarray:
    """The `MEASURES` of one run, averaged over those of `STEPS` at which it has two animals."""
    model, samples = Ecosystem(*job), []
    for step in STEPS:
        model.run_until(step)
        if len(model.agents) > 1:
            samples.append(sample(model))
    return np.mean(samples, axis=0) if samples else np.full(len(MEASURES), np.nan)


def sample(model: Ecosystem) -> list[float]:
    """An animal's heading is its mean move in an empty view."""
    learners = [animal.learner for animal in model.agents]
    moves, empty = [MOVES[action] for action in learners[0].actions], learners[0].view({})
    headings = np.array([learner.policy(empty) for learner in learners]) @ moves
    places = np.array([animal.pos for animal in model.agents])
    nearest = KDTree(places).query(places, k=2)[1][:, 1]
    corner = [model.scenario.world.width - 1, model.scenario.world.height - 1]
    return [
        np.linalg.norm(headings, axis=1).mean(),
        (headings * headings[nearest]).sum(axis=1).mean(),
        (np.minimum(places, corner - places).min(axis=1) < NEAR_EDGE).mean(),
    ]
