"""Turns a frame into strict JSON, with its arrays beside it as binary buffers."""

import math
from typing import Any

import numpy as np


def encode(frame: Any) -> tuple[Any, list[bytes]]:
    """An array becomes {"$buffer": its place in the list, "type": its dtype}; NaN becomes None."""
    buffers: list[bytes] = []

    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            buffers.append(value.tobytes())
            return {"$buffer": len(buffers) - 1, "type": value.dtype.name}
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [plain(item) for item in value]
        value = value.item() if isinstance(value, np.generic) else value
        return None if isinstance(value, float) and not math.isfinite(value) else value

    return plain(frame), buffers
