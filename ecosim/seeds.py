"""Seeds, and the independent sources of randomness that follow from one."""

import secrets
import zlib
from numbers import Number
from typing import Any

import numpy as np

from ecosim.scenario.events import MAX_SEED
from ecosim.validation import whole_number


def checked_seed(seed: Any) -> int:
    """The seed as a plain int, or a fresh one for None."""
    return secrets.randbits(32) if seed is None else whole_number(seed, "a seed", MAX_SEED)


def seed_from(rng: Any) -> int:
    """Mesa also takes generators and seed sequences. One number is drawn from those."""
    if rng is None or isinstance(rng, Number | str):
        return checked_seed(rng)
    return int(np.random.default_rng(rng).integers(2**63))


def seed_sequence(seed: int, purpose: str) -> np.random.SeedSequence:
    """An independent source of randomness for each purpose."""
    return np.random.SeedSequence(seed, spawn_key=(zlib.crc32(purpose.encode()),))


def generator(seed: int, purpose: str) -> np.random.Generator:
    return np.random.default_rng(seed_sequence(seed, purpose))
