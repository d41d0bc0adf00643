"""How much memory is left, and a pool of blocks that grows without being copied."""

import mmap
import os
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from ecosim.engine.rules.state import BRANCHES, LEAF, LINE, State
from ecosim.errors import InputError, OutOfMemoryError

MB = 2**20
LIMIT_VARIABLE = "ECOSIM_MEMORY_MB"
_SLACK = 0.9  # of what is free: the rest is for writing a checkpoint
_TRIVIAL = 2 * MB  # not worth asking the system about
_CGROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")
_HUGE_PAGE = 2 * MB


def available() -> int:
    """Bytes that this process can still take."""
    free, process = psutil.virtual_memory().available, psutil.Process()
    used = process.memory_info()
    with suppress(OSError, ValueError):  # no container, or one without a limit
        free = min(free, int(_CGROUP_LIMIT.read_text()) - used.rss)
    if sys.platform == "linux" and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        free = min(free, cap - used.vms)
    if (limit := os.environ.get(LIMIT_VARIABLE)) is not None:
        if not limit.isdecimal():
            raise InputError(f"{LIMIT_VARIABLE} should be a whole number of MB, not {limit!r}")
        free = min(free, int(limit) * MB - used.rss)
    return max(int(free * _SLACK), 0)


def claim(size: int, purpose: str) -> None:
    """Raise OutOfMemoryError now, rather than be killed later."""
    if size > _TRIVIAL and size > (free := available()):
        raise OutOfMemoryError(
            f"not enough memory for {purpose}: it needs {size // MB:,} MB, "
            f"and {free // MB:,} MB are free"
        )


def grown(array: np.ndarray, length: int, purpose: str) -> np.ndarray:
    """A longer copy of an array, filled up with zeros. Its records start on cache lines."""
    shape = (length, *array.shape[1:])
    size = int(np.prod(shape)) * array.itemsize
    claim(size, purpose)
    raw = np.zeros(size + LINE, np.uint8)
    start = -raw.ctypes.data % LINE
    longer = raw[start : start + size].view(array.dtype).reshape(shape)
    longer[: len(array)] = array
    return longer


class Pool:
    """The memory behind State.nodes and State.leaves."""

    def __init__(self, s: State, blocks: int) -> None:
        self._s, self._map = s, _mapped(_whole_pages(blocks))
        self._publish()

    def grow(self, blocks: int) -> None:
        s, size = self._s, _whole_pages(blocks)
        s.nodes, s.leaves = np.empty((0, BRANCHES), np.int32), np.empty(0, LEAF)
        try:
            self._map.resize(size)
        except (BufferError, OSError, SystemError):  # still in view, or a system without mremap
            claim(size, "the Q tables")
            old, self._map = self._map, _mapped(size)
            self._map[: s.top * LINE] = memoryview(old)[: s.top * LINE]
        finally:
            self._publish()

    def _publish(self) -> None:
        self._s.leaves = np.frombuffer(self._map, LEAF)
        self._s.nodes = np.frombuffer(self._map, np.int32).reshape(-1, BRANCHES)


def _whole_pages(blocks: int) -> int:
    return -(-blocks * LINE // _HUGE_PAGE) * _HUGE_PAGE


def _mapped(size: int) -> mmap.mmap:
    if sys.platform == "win32":
        return mmap.mmap(-1, size)
    memory = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)
    if sys.platform == "linux":
        with suppress(OSError):  # a kernel without huge pages
            memory.madvise(mmap.MADV_HUGEPAGE)
    return memory
