"""An experiment worked out into arms and seeds, with every arm checked."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ecosim.engine.simulation import Simulation
from ecosim.engine.terrain import generator
from ecosim.errors import InputError
from ecosim.experiments.experiment import MAX_ARMS, MAX_RUNS, SCENARIO, Experiment
from ecosim.experiments.overrides import as_text, differences, look_up
from ecosim.scenario import Scenario, list_settings

_SEEDS = 10**12  # few enough digits for a spreadsheet
_SAMPLE_DIGITS = 10


class Arm(NamedTuple):
    """One combination of settings."""

    name: str
    group: str | None
    """The named arm that it comes from, if the experiment has any."""
    settings: dict[str, Any]
    """Its value of each setting that the experiment varies."""
    base: int
    changes: dict[str, Any]
    """The overrides that make its scenario from the design's base of that number."""


@dataclass(frozen=True)
class Design:
    """What a sweep runs. Run number n is replicate n // len(arms) of arm n % len(arms)."""

    experiment: Experiment
    bases: list[Scenario]
    arms: list[Arm]
    seed: int
    replicates: int
    minds: dict[str, str]
    """The SHA-256 digest of each file of saved minds."""

    def __len__(self) -> int:
        return len(self.arms) * self.replicates

    def __post_init__(self) -> None:
        _check_size(len(self))

    @property
    def name(self) -> str:
        return self.experiment.name or self.bases[0].name

    def scenario(self, arm: Arm) -> Scenario:
        return self.bases[arm.base].changed(arm.changes)

    def seeds(self) -> range:
        """The seed of each replicate, which is the same in every arm."""
        first = int(generator(self.seed, "replicates").integers(_SEEDS))
        return range(first, first + self.replicates)

    def difference(self, new: "Design") -> str | None:
        """The first way in which another design's runs would differ, replicates aside."""
        return next(
            (
                f"{what} was {as_text(old):.200}, and is now {as_text(now):.200}"
                for what, old, now in self._comparisons(new)
                if old != now
            ),
            None,
        )

    def _comparisons(self, new: "Design") -> Iterator[tuple[str, Any, Any]]:
        yield "the seed", self.seed, new.seed
        yield "series", self.experiment.series, new.experiment.series
        yield "the number of arms", len(self.arms), len(new.arms)
        for number, (before, after) in enumerate(zip(self.arms, new.arms, strict=True), 1):
            yield f"arm {number}", before.name, after.name
            old, now = self.scenario(before).to_dict(), new.scenario(after).to_dict()
            for key, value in differences(old, now).items():
                if key != "description":
                    yield key, look_up(old, key, None)[1], value
        for path, digest in self.minds.items():
            yield f"the digest of {path}", digest, new.minds.get(path)


def _check_size(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InputError(f"{runs:,} runs are more than the limit of {MAX_RUNS:,}")


def work_out(experiment: Experiment, seed: int, replicates: int) -> Design:
    """The design, or an InputError that names the first arm which cannot run."""
    named = experiment.arms or {"": {}}
    count = len(named) * math.prod(map(len, experiment.vary.values())) * (experiment.samples or 1)
    if count > MAX_ARMS:
        raise InputError(f"{count:,} arms are more than the limit of {MAX_ARMS:,}")
    _check_size(count * replicates)
    bases = [experiment.scenario, *(own[SCENARIO] for own in named.values() if SCENARIO in own)]
    design = Design(experiment, bases, [], seed, replicates, {})
    keys = list({key: None for own in named.values() for key in own if key != SCENARIO})
    keys += [*experiment.vary, *experiment.sample]
    steps = {} if experiment.steps is None else {"steps": experiment.steps}
    for group, own in named.items():
        base = bases.index(own.get(SCENARIO, experiment.scenario))
        fixed = experiment.set | steps | {k: v for k, v in own.items() if k != SCENARIO}
        points = _hypercube(experiment, bases[base], seed)
        for values, number in product(product(*experiment.vary.values()), range(len(points))):
            chosen = fixed | dict(zip(experiment.vary, values, strict=True)) | points[number]
            design.arms.append(_arm(design, base, group or None, chosen, keys, number))
    _check_names(design.arms)
    return design


def _arm(
    design: Design,
    base: int,
    group: str | None,
    chosen: dict[str, Any],
    keys: list[str],
    point: int,
) -> Arm:
    experiment = design.experiment
    try:
        scenario = design.bases[base].changed(chosen)
        _check_minds(scenario, design.minds)
    except InputError as error:
        name = _name(experiment, group, chosen, point)
        raise InputError(f"arm '{name}': {error}" if name else str(error)) from None
    data = scenario.model_dump(mode="json")
    found = {key: look_up(data, key, chosen.get(key)) for key in keys}
    settings = {key: as_text(v) if isinstance(v, list | dict) else v for key, v in found.values()}
    if len(design.bases) > 1:
        settings = {SCENARIO: scenario.name} | settings
    name = _name(experiment, group, {key: value for key, (_, value) in found.items()}, point)
    changes = differences(design.bases[base].to_dict(), scenario.to_dict())
    return Arm(name or scenario.name, group, settings, base, changes)


def _name(experiment: Experiment, group: str | None, values: dict[str, Any], point: int) -> str:
    """Such as "learners, rate=5". A key is cut to its last word where that is unambiguous."""
    words = {key: key.lower().rpartition(".")[2] for key in experiment.vary}
    parts = [] if group is None else [group]
    for key, word in words.items():
        short = word if list(words.values()).count(word) == 1 else key.lower()
        parts.append(f"{short}={as_text(values[key])}")
    return ", ".join([*parts, f"sample {point}"] if experiment.samples else parts)


def _check_names(arms: list[Arm]) -> None:
    seen = set()
    for arm in arms:
        if arm.name in seen:
            raise InputError(f"the arm '{arm.name}' occurs twice; give each value once")
        seen.add(arm.name)


def _check_minds(scenario: Scenario, digests: dict[str, str]) -> None:
    paths = {species.minds for species in scenario.species.values() if species.minds}
    if paths:
        Simulation(scenario, 0)  # refuses minds that are damaged, or do not fit
    for path in paths - digests.keys():
        digests[path] = hashlib.sha256(Path(path).read_bytes()).hexdigest()


def _hypercube(experiment: Experiment, base: Scenario, seed: int) -> list[dict[str, Any]]:
    """Points with one in each equal slice of every range. Whole-number settings stay whole."""
    if not experiment.samples:
        return [{}]
    from scipy.stats import qmc  # slow to import

    sampler = qmc.LatinHypercube(len(experiment.sample), rng=generator(seed, "hypercube"))
    whole = {item.key.lower() for item in list_settings(base) if int in item.types}
    columns = [
        _scaled(shares, bounds, key.lower() in whole)
        for (key, bounds), shares in zip(
            experiment.sample.items(), sampler.random(experiment.samples).T, strict=True
        )
    ]
    return [dict(zip(experiment.sample, row, strict=True)) for row in zip(*columns, strict=True)]


def _scaled(shares: np.ndarray, bounds: list[Any], whole: bool) -> list[Any]:
    low, high, *log = bounds
    if whole:
        low, high = math.ceil(low), math.floor(high) + 1
    values = low * (high / low) ** shares if log else low + (high - low) * shares
    return [math.floor(x) if whole else float(f"{x:.{_SAMPLE_DIGITS}g}") for x in values]
