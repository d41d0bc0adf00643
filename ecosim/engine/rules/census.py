"""Counting the living, and writing a row of the time series."""

from ecosim.engine.native import prefetch, routine
from ecosim.engine.rules.price import trait_value
from ecosim.engine.rules.state import LINE, State

_AHEAD = 16


@routine
def take_census(s: State) -> None:
    """Add the stocks to the sheet. They are counted afresh, so they can check the flows."""
    s.sheet[0] = s.step
    for k in range(len(s.foods)):
        s.food_tally[k].standing = s.foods[k].count
    for k in range(s.enrolled):
        prefetch(s.animals, s.roster[k + _AHEAD], 0)
        prefetch(s.animals, s.roster[k + _AHEAD], LINE)
        a = s.animals[s.roster[k]]
        if a.alive:
            kind, tally = s.species[a.species], s.tally[a.species]
            tally.population += 1
            tally.energy += a.energy
            tally.age += s.step - a.born
            tally.generation += a.generation
            tally.known += a.known
            for t in range(kind.first_trait, kind.end_trait):
                value = trait_value(s, a, s.traits[t])
                s.trait_tally[t].total += value
                s.trait_tally[t].squares += (value - s.traits[t].total / kind.population) ** 2


@routine
def write_row(s: State) -> None:
    take_census(s)
    sheet, rows, row = s.sheet, s.rows, s.row_count
    for k in range(len(sheet)):
        rows[row, k] = sheet[k]
        sheet[k] = 0.0
    s.row_count += 1
