"""A layer's methods for a rule. They go cell by cell, so that every value is checked."""

from typing import Any

import numpy as np

SIDES = ("width", "height")
ADVICE = "Use [x, y] for one cell of a layer, and .array() and .assign(values) for all of them."


def array(layer: Any) -> np.ndarray:
    """A copy, indexed [x, y]."""
    values = np.full((layer.width, layer.height), layer[0, 0])
    for y in range(layer.height):
        for x in range(layer.width):
            values[x, y] = layer[x, y]
    return values


def assign(layer: Any, values: Any) -> None:
    """Set every cell, from one number or from an array indexed [x, y]."""
    whole = np.broadcast_to(values, (layer.width, layer.height))
    for y in range(layer.height):
        for x in range(layer.width):
            layer[x, y] = whole[x, y]


METHODS = {"array": array, "assign": assign}
