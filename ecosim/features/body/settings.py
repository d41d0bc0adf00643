"""The table [species.NAME.body]."""

from typing import Self

from pydantic import model_validator

from ecosim.scenario.fields import (
    LARGE,
    MAX_COUNT,
    Name,
    Table,
    energy_setting,
    setting,
    share_setting,
)


class Body(Table):
    """Energy, birth and death."""

    start_energy: float = setting(50.0, "Energy of a founder.", live=True, gt=0, le=LARGE)
    living_cost: float = energy_setting(1.0, "Energy paid in every step.")
    move_cost: float = energy_setting(0.0, "Further energy paid for a move that succeeds.")
    blocked_cost: float = energy_setting(0.0, "Further energy paid for a move that is blocked.")
    can_stay: bool = setting(False, "Add a fifth action: stay in place.")
    split_above: float = setting(
        100.0, "An animal with more energy than this reproduces.", live=True, gt=0, le=LARGE
    )
    birth_cost: float = energy_setting(0.0, "Energy spent on a birth, before the rest is shared.")
    child_share: float = setting(
        0.5, "Share of the parent's energy that the child takes.", live=True, gt=0, lt=1
    )
    dispersal: float = share_setting(
        0.0, "Chance that a newborn trades places with a random animal of its species."
    )
    max_energy: float | None = setting(
        None, "Energy beyond this is lost. Unset: no limit.", live=True, gt=0, le=LARGE
    )
    max_age: int | None = setting(
        None, "An animal dies at this age, in steps. Unset: never.", live=True, ge=1, le=MAX_COUNT
    )
    carcass: Name | None = setting(None, "The food left behind by one that starves or grows old.")
    rescue: bool = setting(
        False, "Refill the last animal's energy when it would starve, and count it.", live=True
    )

    @model_validator(mode="after")
    def _check_energies(self) -> Self:
        if self.birth_cost > self.split_above:
            raise ValueError(
                f"birth_cost ({self.birth_cost:g}) is more than split_above "
                f"({self.split_above:g}), so a parent could not pay it"
            )
        if self.max_energy is not None and self.start_energy > self.max_energy:
            raise ValueError(
                f"start_energy ({self.start_energy:g}) is more than max_energy "
                f"({self.max_energy:g})"
            )
        return self
