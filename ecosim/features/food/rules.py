"""How food appears and disappears. The work is in proportion to the items, not to the cells."""

import math

from ecosim.engine.native import inline, routine
from ecosim.engine.rules.constants import DIRECTIONS, EMPTY, FIRST_FOOD, FOOD_STREAMS
from ecosim.engine.rules.random import geometric, poisson, randint
from ecosim.engine.rules.space import cell_at, ground, neighbour, seen, show
from ecosim.engine.rules.state import State
from ecosim.features.food.state import QUEUED, RAIN, REGROW, SPREAD, FoodRecord


@inline
def _stream(food: FoodRecord) -> int:
    return FOOD_STREAMS + food.code - FIRST_FOOD


@routine
def sow(s: State, food: FoodRecord, cell: int) -> None:
    """Put an item in an empty cell."""
    show(s, cell, food.code, food.code)
    if food.listed:
        s.items[food.first_item + food.count] = cell
        s.item_at[cell] = food.count
    food.count += 1
    s.food_tally[food.code - FIRST_FOOD].grown += 1


@routine
def clear(s: State, cell: int) -> None:
    """Take away the item in a cell."""
    food = s.foods[ground(s, cell) - FIRST_FOOD]
    show(s, cell, EMPTY, EMPTY if seen(s, cell) == food.code else seen(s, cell))
    food.count -= 1
    if food.listed:
        last = s.items[food.first_item + food.count]
        s.items[food.first_item + s.item_at[cell]] = last
        s.item_at[last] = s.item_at[cell]
    if food.growth == REGROW and not s.barren[cell] & (1 << food.code | QUEUED):
        _wait(s, food, cell)


@routine
def paint(s: State, cell: int, code: int) -> bool:
    """Put a food, a wall or nothing in a cell that holds no animal. True if that changed it."""
    if seen(s, cell) >= s.first_animal or seen(s, cell) == code:
        return False
    if ground(s, cell) >= FIRST_FOOD:
        clear(s, cell)
    if code < FIRST_FOOD:
        show(s, cell, code, code)
    else:
        sow(s, s.foods[code - FIRST_FOOD], cell)
    return True


@inline
def _wait(s: State, food: FoodRecord, cell: int) -> None:
    site = s.bare[food.first_site + (food.queue_start + food.queue_length) % food.site_count]
    site.cell, site.since = cell, food.clock
    food.queue_length += 1
    s.barren[cell] |= QUEUED


@inline
def _rain(s: State, food: FoodRecord, mean: float) -> int:
    """Items fall on random sites. The draws do not depend on what the sites hold."""
    count = poisson(s.streams, _stream(food), mean) if food.anywhere or food.site_count else 0
    for _ in range(count):
        if food.anywhere:
            x = randint(s.streams, _stream(food), s.width)
            cell = cell_at(s, x, randint(s.streams, _stream(food), s.height))
        else:
            cell = s.sites[food.first_site + randint(s.streams, _stream(food), food.site_count)]
        if seen(s, cell) == EMPTY:
            sow(s, food, cell)
    return count


@routine
def _regrow(s: State, food: FoodRecord, weather: float) -> None:
    """Sites grow back in the order they were bared. One that is not empty waits again."""
    food.clock += weather
    while food.queue_length:
        site = s.bare[food.first_site + food.queue_start]
        if food.clock - site.since < food.delay:
            return
        food.queue_start = (food.queue_start + 1) % food.site_count
        food.queue_length -= 1
        if seen(s, site.cell) == EMPTY:
            s.barren[site.cell] ^= QUEUED
            sow(s, food, site.cell)
        else:
            _wait(s, food, site.cell)


@routine
def _spread(s: State, food: FoodRecord, chance: float) -> None:
    """Each item may seed one of its four neighbours."""
    parents, item = food.count, geometric(s.streams, _stream(food), chance)
    while item < parents:
        direction = randint(s.streams, _stream(food), DIRECTIONS)
        cell = neighbour(s, s.items[food.first_item + item], direction)
        if seen(s, cell) == EMPTY and not s.barren[cell] >> food.code & 1:
            sow(s, food, cell)
        item += 1 + geometric(s.streams, _stream(food), chance)


@routine
def _decay(s: State, food: FoodRecord) -> None:
    item = food.count - 1 - geometric(s.streams, _stream(food), food.decay)
    while item >= 0:
        clear(s, s.items[food.first_item + item])
        item -= 1 + geometric(s.streams, _stream(food), food.decay)


@inline
def _weather(s: State, food: FoodRecord) -> float:
    """What the season multiplies growth by, averaged over the steps that one pulse saves up."""
    steps, half_step = food.pulse_every, math.pi / food.season_length
    year = (s.step - (steps - 1) / 2) / food.season_length + food.season_phase
    averaging = math.sin(steps * half_step) / (steps * math.sin(half_step))
    return 1.0 + food.season_strength * math.sin(2.0 * math.pi * year) * averaging


@routine
def grow(s: State, food: FoodRecord) -> int:
    """One step of a food's growth. Returns a rough measure of the work done."""
    weather = _weather(s, food) if food.season_strength else 1.0
    work = 1 + (food.count if food.listed else 0)
    if food.decay:
        _decay(s, food)
    if food.growth == REGROW:
        _regrow(s, food, weather)
    if food.growth == SPREAD:
        _spread(s, food, min(food.spread * weather, 1.0))
    if food.growth in (RAIN, SPREAD) and s.step % food.pulse_every == 0:
        work += _rain(s, food, food.rate * food.pulse_every * weather)
    return work
