"""The largest world that a page will take on, so that a slip of the finger cannot hang it."""

from ecosim.errors import InputError
from ecosim.scenario import Scenario

MAX_CELLS = 4_000_000
MAX_ANIMALS = 500_000
MAX_ITEMS_AT_ONCE = 4_000_000
MAX_PATCH_CELLS = 40_000_000
_PILOT_CELLS, _PILOT_FOUNDERS = 250_000, 5000


def has_quick_pilot(scenario: Scenario) -> bool:
    """Whether the pilot run that the trait `approach` needs is too short to keep a page waiting."""
    return _cells(scenario) <= _PILOT_CELLS and _founders(scenario) <= _PILOT_FOUNDERS


def _cells(scenario: Scenario) -> int:
    return scenario.world.width * scenario.world.height


def _founders(scenario: Scenario) -> int:
    return sum(kind.founders for kind in scenario.species.values())


def check_size(scenario: Scenario) -> None:
    """Refuse a scenario that is too large to watch."""
    check_amount(_cells(scenario), MAX_CELLS, "cells")
    check_amount(_founders(scenario), MAX_ANIMALS, "animals")
    for food in scenario.food.values():
        falling = max(food.rate * food.pulse_every, food.seeding)
        check_amount(falling, MAX_ITEMS_AT_ONCE, "food items falling at once")
        patched = food.patches * (2 * food.patch_radius + 1) ** 2
        check_amount(patched, MAX_PATCH_CELLS, "cells in patches")


def check_amount(amount: float, most: int, things: str) -> None:
    if amount > most:
        raise InputError(
            f"that makes {amount:,.0f} {things}, and the dashboard takes up to {most:,}. "
            "Use `ecosim run` for more."
        )
