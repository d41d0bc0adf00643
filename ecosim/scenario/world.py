"""Settings of the space and of what grows in it."""

from typing import Literal, Self

from pydantic import field_validator, model_validator

from ecosim.scenario.fields import LARGE, MAX_COUNT, Table, setting
from ecosim.scenario.maps import tidy_map

MAX_CELLS = 2 * 10**9  # the margin included; it keeps a cell's index within 31 bits
MARGIN = 4  # cells of padding on each side: the widest sight
MAX_RAIN = 1e8  # items in one step, which take about a second
MOST_TRAITS = 5  # an animal's record has room for so many scores
APPROACH = "approach"
PolicyTrait = Literal[
    "approach",
    "food_seeking",
    "food_seeking_in_company",
    "wall_avoidance",
    "predator_avoidance",
    "food_preference",
]


class World(Table):
    """The grid."""

    width: int = setting(60, "Cells from left to right. A map sets it.", ge=1)
    height: int = setting(40, "Cells from bottom to top. A map sets it.", ge=1)
    torus: bool = setting(False, "Join opposite edges, in place of walls around the world.")
    shared_cells: bool = setting(False, "Let several animals stand in one cell.")
    map: str | None = setting(
        None,
        "Rows of symbols, top row first: '#' wall, '.' open, '*' fertile, '@' starting place. "
        'map_file = "FILE" reads them from a file.',
    )

    @field_validator("map")
    @classmethod
    def _tidy(cls, text: str | None) -> str | None:
        return None if text is None else tidy_map(text)

    @property
    def padded_cells(self) -> int:
        return (self.width + 2 * MARGIN) * (self.height + 2 * MARGIN)

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if self.padded_cells > MAX_CELLS:
            raise ValueError(
                f"{self.width} x {self.height} is too large to hold in memory: the limit is "
                f"{MAX_CELLS:,} cells, counting a margin of {MARGIN} on each side"
            )
        return self


class Food(Table):
    """One kind of food: what it gives, and where and how it grows."""

    energy: float = setting(
        10.0, "Energy in one item. Negative for a poison.", live=True, ge=-LARGE, le=LARGE
    )
    growth: Literal["rain", "regrow", "spread", "none"] = setting(
        "rain",
        "rain: items fall at random. regrow: a bare cell grows back after a delay. "
        "spread: items seed their neighbours. none: it never grows, like a carcass.",
    )
    initial_cover: float = setting(0.3, "Share of its ground that holds it at step 0.", ge=0, le=1)
    rate: float = setting(
        5.0, "rain: mean number of items that fall in a step.", live=True, ge=0, le=MAX_RAIN
    )
    pulse_every: int = setting(
        1, "rain: save the supply up and drop it every so many steps.", live=True, ge=1, le=10**6
    )
    delay: int = setting(
        300, "regrow: steps until a bare cell grows back.", live=True, ge=1, le=MAX_COUNT
    )
    spread: float = setting(
        0.02, "spread: chance that an item seeds a neighbour in a step.", live=True, ge=0, le=1
    )
    seeding: float = setting(
        0.01, "spread: mean number of stray seeds in a step.", live=True, ge=0, le=MAX_RAIN
    )
    decay: float = setting(0.0, "Chance that an item rots away in a step.", ge=0, le=1)
    patches: int = setting(
        0, "Grow only in this many round patches, placed at random. 0: anywhere.", ge=0, le=10**6
    )
    patch_radius: int = setting(4, "Radius of a patch, in cells.", ge=0, le=1000)
    grows_on: str | None = setting(
        None, "Map symbols that it grows on. Unset: '*', or any open cell if the map has no '*'."
    )
    season_length: int = setting(1000, "Steps in a year.", live=True, ge=2, le=MAX_COUNT)
    season_strength: float = setting(
        0.0,
        "Growth is multiplied by 1 + strength × sin(2π (step / length + phase)). 0: no seasons.",
        live=True,
        ge=0,
        le=1,
    )
    season_phase: float = setting(0.0, "Head start, as a share of a year.", live=True, ge=0, le=1)

    @model_validator(mode="after")
    def _check_pulse(self) -> Self:
        if self.growth == "rain" and self.rate * self.pulse_every > MAX_RAIN:
            raise ValueError(
                f"rate × pulse_every is {self.rate * self.pulse_every:g} items in one step, "
                f"and the limit is {MAX_RAIN:g}"
            )
        return self


class Record(Table):
    """What a run records."""

    every: int = setting(1, "Steps between rows of the time series.", ge=1, le=MAX_COUNT)
    pedigree: bool = setting(False, "Keep a record of each animal's life.")
    traits: tuple[PolicyTrait, ...] = setting(
        ("food_seeking",),
        "Policy traits whose change is split into selection, learning and transmission. "
        "Heritable genes always are.",
    )

    @field_validator("traits")
    @classmethod
    def _check_number(cls, traits: tuple[str, ...]) -> tuple[str, ...]:
        if len(set(traits)) > MOST_TRAITS:
            raise ValueError(f"a run records at most {MOST_TRAITS} policy traits; leave one out")
        return traits
