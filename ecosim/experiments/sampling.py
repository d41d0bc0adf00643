"""Points in an experiment's sampled ranges."""

import math
from typing import Any

import numpy as np

from ecosim.errors import InputError
from ecosim.experiments.experiment import Experiment
from ecosim.experiments.map_files import with_texts
from ecosim.scenario import Scenario, registry
from ecosim.scenario.catalogue import holds_count
from ecosim.scenario.files import overridden
from ecosim.scenario.keys import spelled
from ecosim.scenario.numbers import check_count
from ecosim.seeds import generator

_DIGITS = 10


def hypercube(
    experiment: Experiment, base: Scenario, fixed: dict[str, Any], seed: int
) -> list[dict[str, Any]]:
    """Points with one in each equal slice of every range. Whole-number settings stay whole."""
    if not experiment.samples:
        return [{}]
    from scipy.stats import qmc  # slow to import

    sampler = qmc.LatinHypercube(len(experiment.sample), rng=generator(seed, "hypercube"))
    fixed, columns = with_texts(fixed, experiment.maps), []
    for (key, bounds), shares in zip(
        experiment.sample.items(), sampler.random(experiment.samples).T, strict=True
    ):
        if _holds_count(_target(key, base, fixed), base):
            columns.append([math.floor(x) for x in _scaled(shares, *_whole_range(key, bounds))])
        else:
            columns.append([float(f"{x:.{_DIGITS}g}") for x in _scaled(shares, *bounds)])
    return [dict(zip(experiment.sample, row, strict=True)) for row in zip(*columns, strict=True)]


def _holds_count(key: str, base: Scenario) -> bool:
    match key.lower().split("."):
        case ["components", name, setting] if name in base.declared:
            return holds_count(base.declared[name].table(), setting)
        case ["components", name, setting] if component := registry.find(name):
            return holds_count(component.declaration().table(), setting)
    return holds_count(Scenario, key)


def _target(key: str, base: Scenario, fixed: dict[str, Any]) -> str:
    """The setting that a key's values end in, which for an event's value is another."""
    match key.lower().split("."):
        case ["events", number, "value"]:
            event = overridden(base.to_dict(), fixed | {key: 0})["events"][int(number) - 1]
            return str(event.get(spelled("key", event)))
    return key


def _whole_range(key: str, bounds: list[Any]) -> list[Any]:
    """The range from the first whole number to just past the last."""
    low, high, *scale = bounds
    try:
        check_count(bounds)
    except ValueError as error:
        raise InputError(f"sample: {key}: {error}") from None
    if math.ceil(low) > high:
        raise InputError(f"sample: {key} is a whole number, and none lies from {low:g} to {high:g}")
    return [math.ceil(low), math.floor(high) + 1, *scale]


def _scaled(shares: np.ndarray, low: float, high: float, log: str = "") -> np.ndarray:
    return low * (high / low) ** shares if log else low + (high - low) * shares
