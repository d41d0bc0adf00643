"""A rule's access to the grid, to its component's own state, and to chance."""

import math

from ecosim.engine.accessors.checks import amount, cell_of, is_inside, on_grid, place_of
from ecosim.engine.native import entry, inline
from ecosim.engine.rules import random as draws
from ecosim.engine.rules import space
from ecosim.engine.rules.constants import FOOD_STREAMS, NOBODY
from ecosim.engine.rules.hooks import check_may_change
from ecosim.engine.rules.state import State
from ecosim.errors import AccessError
from ecosim.features.food import rules as food

FACTS = ("step", "width", "height", "torus", "population")
MOST_POISSON = 1e8  # it takes about a second


@entry
def fact(s: State, which: int) -> float:
    """One of `FACTS`."""
    return (s.step, s.width, s.height, int(s.torus), s.slots_used - s.dead_count)[which]


@entry
def count(s: State, kind: int) -> int:
    """The items of a food, or the animals of a species, by its place among all of those."""
    foods = len(s.foods)
    return s.foods[kind].count if kind < foods else s.species[kind - foods].population


@entry
def contains(s: State, x: int, y: int) -> bool:
    return is_inside(s, x, y)


@entry
def is_free(s: State, x: int, y: int) -> bool:
    return is_inside(s, x, y) and space.is_open(s, cell_of(s, x, y))


@entry
def ground(s: State, x: int, y: int) -> int:
    return space.ground(s, cell_of(s, x, y))


@entry
def paint(s: State, x: int, y: int, code: int) -> bool:
    check_may_change(s)
    return food.paint(s, cell_of(s, x, y), code)


@entry
def distance(s: State, slot: int, other: int) -> float:
    here, there = place_of(s, s.animals[slot]), place_of(s, s.animals[other])
    dx, dy = abs(here % s.stride - there % s.stride), abs(here // s.stride - there // s.stride)
    if s.torus:
        dx, dy = min(dx, s.width - dx), min(dy, s.height - dy)
    return math.sqrt(dx * dx + dy * dy)


@entry
def value(s: State, index: int) -> float:
    return s.values[index]


@entry
def number(s: State, slot: int, index: int, column: int) -> float:
    """A numeric setting. In a rule for an animal it is that animal's own, as it may be a gene."""
    return s.values[index] if slot == NOBODY else s.genes[s.animals[slot].gene_row, column]


@entry
def set_value(s: State, index: int, value: float) -> None:
    check_may_change(s)
    s.values[index] = amount(s, value)


@entry
def set_flow(s: State, index: int, column: int, total: float) -> None:
    """Rules see a flow's total since step 0, so that they cannot tell where rows are recorded."""
    check_may_change(s)
    s.component_tally[column, len(s.species)] += amount(s, total) - s.values[index]
    s.values[index] = total


@entry
def layer_at(s: State, layer: int, x: int, y: int) -> float:
    x, y = on_grid(s, x, y)
    return s.layers[layer, y * s.width + x]


@entry
def set_layer(s: State, layer: int, x: int, y: int, value: float) -> None:
    check_may_change(s)
    x, y = on_grid(s, x, y)
    s.layers[layer, y * s.width + x] = amount(s, value)


@inline
def _stream(s: State) -> int:
    check_may_change(s)
    return FOOD_STREAMS + len(s.foods) + s.rules[s.rule].component


@entry
def random(s: State) -> float:
    return draws.uniform(s.streams, _stream(s))


@entry
def chance(s: State, probability: float) -> bool:
    return draws.uniform(s.streams, _stream(s)) < amount(s, probability)


@entry
def randint(s: State, low: int, high: int) -> int:
    if amount(s, low) > amount(s, high):
        s.culprits[0], s.culprits[1] = low, high
        raise AccessError("there is no whole number from {0:g} to {1:g}")
    return low + draws.randint(s.streams, _stream(s), high - low + 1)


@entry
def normal(s: State, mean: float, sd: float) -> float:
    return amount(s, mean) + amount(s, sd) * draws.normal(s.streams, _stream(s))


@entry
def poisson(s: State, mean: float) -> int:
    if not 0 <= mean <= MOST_POISSON:
        s.culprits[0] = mean
        raise AccessError("the mean of a Poisson count should be from 0 to 1e8, not {0:g}")
    return draws.poisson(s.streams, _stream(s), mean)
