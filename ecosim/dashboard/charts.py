"""The lines of the four charts. Every statistic among them comes from `ecosim.analysis`."""

import copy
import time
from typing import Any

import numpy as np
import pandas as pd

from ecosim import analysis
from ecosim.dashboard.history import History, Series
from ecosim.dashboard.world import BEHAVIOURS, World, trait_columns
from ecosim.scenario import Event

DRAWN_BINS = 300
SHARE_BINS = 100  # a share of a few moves is mostly noise
MAX_MARKS = 200
_PRICE_LINES = ("selection", "learning", "transmission", "arrival")
_NONE_LEFT = {"verdict": "extinct", "sentence": "No carrying capacity: there are none left."}
_REST_PER_ESTIMATE = 30  # while it moves, a capacity takes one part in so many of the time


class Charts:
    """Call `look` with the session locked, and then `draw` while the world moves on."""

    def __init__(self) -> None:
        self._ceiling: tuple[Any, dict[str, Any]] = (None, {})
        self._capacity: tuple[Any, dict[str, Any]] = (None, {})
        self._next_estimate = 0.0

    def look(self, world: World) -> None:
        world.catch_up()
        sim = world.sim
        self._history: History = copy.copy(world.history)
        self._legend, self._traits, self._step = sim.legend, sim.recorder.traits, sim.step
        self._scenario, self._counts = sim.scenario, sim.state.species["population"].tolist()
        self._events = [event for event in sim.scenario.events if event.step <= sim.events_through]

    def draw(self, species: str, trait: str, recent: bool, moving: bool) -> dict[str, Any]:
        """Capacity, ceiling and behaviour are those of one species, and the split of one trait."""
        legend = self._legend
        species = species if species in legend.species else next(iter(legend.species), "")
        traits = [name for owner, name in self._traits if owner == species]
        listed = self._scenario.record.traits  # a scenario lists first the one that it is about
        traits.sort(key=lambda name: listed.index(name) if name in listed else -1)
        trait = trait if trait in traits else next(iter(traits), "")
        counts = {name: f"{name}.population" for name in legend.species}
        foods = {name: f"{name}.food" for name in legend.foods}
        shares = {name: f"{species}.{name}" for name in BEHAVIOURS if species}
        names = [*counts.values(), *foods.values()]
        names += [f"{species}.deaths", *trait_columns(species, trait)] if trait else []
        series = self._history.recent() if recent else self._history.whole(names, DRAWN_BINS)
        history, columns = self._history, list(shares.values())
        smooth = history.recent(SHARE_BINS) if recent else history.whole(columns, SHARE_BINS)
        return {
            "steps": series.steps,
            "behaviour_steps": smooth.steps,
            "species": species,
            "trait": trait,
            "traits": traits,
            "population": [_line(series, name, column) for name, column in counts.items()],
            "food": [_line(series, name, column) for name, column in foods.items()],
            "behaviour": [{"name": name, "y": smooth.mean(x)} for name, x in shares.items()],
            "split": _split(series, species, trait) if trait else [],
            "capacity": self._estimate(species, moving) if species else None,
            "ceiling": self._energy_ceiling(species) if species else None,
            "marks": [_mark(event) for event in self._events[-MAX_MARKS:]],
        }

    def _energy_ceiling(self, species: str) -> dict[str, Any]:
        if self._ceiling[0] != (subject := (species, len(self._events))):
            so_far = {"events": tuple(self._events), "steps": self._step + 1}
            ceiling = analysis.energy_ceiling(self._scenario.model_copy(update=so_far), species)
            changes = [x.step for x in self._events if (x.key or x.foods) and not x.every]
            drawn = {"level": ceiling.population, "from": max(changes, default=0)}
            self._ceiling = subject, {**drawn, "sentence": ceiling.sentence}
        return self._ceiling[1]

    def _estimate(self, species: str, moving: bool) -> dict[str, Any]:
        """The capacity since the last one-off event, before which it was another world."""
        if not self._counts[self._legend.species.index(species)]:
            return _NONE_LEFT
        since = max((event.step + 1 for event in self._events if not event.every), default=0)
        subject, known = (species, since, self._step), self._capacity[0]
        if known == subject or (
            moving and known and known[:2] == subject[:2] and time.monotonic() < self._next_estimate
        ):
            return self._capacity[1]
        began = time.monotonic()
        self._capacity = subject, _capacity(self._history, species, since)
        self._next_estimate = began + max(_REST_PER_ESTIMATE * (time.monotonic() - began), 0.5)
        return self._capacity[1]


def _line(series: Series, name: str, column: str) -> dict[str, Any]:
    low, high = series.extremes(column)
    return {"name": name, "y": series.mean(column), "low": low, "high": high}


def _mark(event: Event) -> dict[str, Any]:
    return {
        "step": event.step,
        "every": event.every,
        "until": event.until,
        "text": event.describe(),
    }


def _capacity(history: History, species: str, since: int) -> dict[str, Any]:
    count, rescues = f"{species}.population", f"{species}.rescues"
    series = history.whole([count, rescues])
    kept = np.append(0, series.steps[:-1] + 1) >= since  # bins that begin after the event
    index = pd.Index(series.steps[kept].astype(int), name="step")
    levels = series.mean(count)[kept]
    capacity = analysis.carrying_capacity(
        pd.Series(levels, index), pd.Series(series.total(rescues)[kept], index)
    )
    return {
        "verdict": capacity.verdict.value,
        "sentence": capacity.sentence,
        "estimate": capacity.estimate,
        "low": capacity.low,
        "high": capacity.high,
        "from": capacity.burn_in,
    }


def _split(series: Series, species: str, trait: str) -> list[dict[str, Any]]:
    """The running sum of each Price term. A bin is a row of a run that was recorded less often."""
    mean, *terms = trait_columns(species, trait)
    stocks = {name: series.last(name) for name in (f"{species}.population", mean)}
    flows = {name: series.total(name) for name in (f"{species}.deaths", *terms)}
    table = analysis.price(pd.DataFrame({"step": series.steps, **stocks, **flows}), trait, species)
    rows = np.searchsorted(table["step"].to_numpy(), series.steps, side="right")
    sums = {name: np.append(0, np.cumsum(table[name].to_numpy()))[rows] for name in _PRICE_LINES}
    sums["change"] = sum(sums.values(), np.zeros(len(rows)))
    return [{"name": name, "y": y} for name, y in sums.items() if name != "arrival" or y.any()]
