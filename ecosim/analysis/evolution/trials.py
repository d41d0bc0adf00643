"""What the assays share."""

from pathlib import Path

from ecosim.engine import Minds
from ecosim.errors import InputError
from ecosim.scenario import Scenario
from ecosim.seeds import checked_seed, generator
from ecosim.validation import whole_number

ScenarioLike = Scenario | str | Path
_SEEDS = 10**12


def trial_seeds(seed: int, count: int) -> range:
    """A seed for each replicate. Those of different `seed`s do not overlap."""
    first = int(generator(checked_seed(seed), "assay").integers(_SEEDS))
    return range(first, first + count)


def positive(value: int, meaning: str) -> int:
    if not whole_number(value, meaning):
        raise InputError(f"{meaning} should be 1 or more, not 0")
    return int(value)


def loaded_minds(minds: Minds | str | Path | None) -> Minds | None:
    if isinstance(minds, str | Path):
        return Minds.load(minds)
    if minds is not None and not isinstance(minds, Minds):
        raise InputError(f"expected minds, or a file of them, not {type(minds).__name__}")
    return minds
