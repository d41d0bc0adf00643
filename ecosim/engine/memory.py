"""How much memory is left, and a pool of blocks that grows without being copied."""

import gc
import mmap
import os
import sys
import threading
import weakref
from contextlib import suppress

import numpy as np
import psutil

from ecosim.engine import cgroups
from ecosim.engine.rules.state import BRANCHES, LEAF, LINE, State
from ecosim.errors import InputError, OutOfMemoryError

MB = 2**20
LIMIT_VARIABLE = "ECOSIM_MEMORY_MB"
_SLACK = 0.9  # of what is free: the rest is for writing a checkpoint
_TRIVIAL = 2 * MB  # not worth asking the system about
_HUGE_PAGE = 2 * MB
_IDLE_POOLS = 56 * MB  # that finished models may hold before they are looked for


def available() -> int:
    """Bytes that this process can still take."""
    process = psutil.Process()
    used = process.memory_info()
    free = min([psutil.virtual_memory().available, *cgroups.headrooms()])
    if sys.platform == "linux" and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        free = min(free, cap - used.vms)
    if (limit := os.environ.get(LIMIT_VARIABLE)) is not None:
        if not limit.isdecimal():
            raise InputError(f"{LIMIT_VARIABLE} should be a whole number of MB, not {limit!r}")
        free = min(free, int(limit) * MB - used.rss)
    return max(int(free * _SLACK), 0)


def claim(size: int, purpose: str) -> None:
    """Raise OutOfMemoryError now, rather than be killed later."""
    if size <= _TRIVIAL or size <= available():
        return
    gc.collect()  # finished models may still be held by their own agents
    if size > (free := available()):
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
        _pools.add(self)

    @property
    def size(self) -> int:
        return len(self._map)

    def grow(self, blocks: int) -> None:
        s, size = self._s, _whole_pages(blocks)
        s.nodes, s.leaves = np.empty((0, BRANCHES), np.int32), np.empty(0, LEAF)
        try:
            self._map.resize(size)
        except (AttributeError, BufferError, OSError, SystemError):  # still in view, or no mremap
            claim(size, "the Q tables")
            old, self._map = self._map, _mapped(size)
            self._map[: s.top * LINE] = memoryview(old)[: s.top * LINE]
        finally:
            self._publish()

    def _publish(self) -> None:
        self._s.leaves = np.frombuffer(self._map, LEAF)
        self._s.nodes = np.frombuffer(self._map, np.int32).reshape(-1, BRANCHES)


class _Pools:
    """Frees the pools of finished models.

    A Mesa model and its agents refer to each other, so only Python's collector can. That counts
    objects and does not see these bytes, so it is run here whenever they have doubled.
    """

    def __init__(self) -> None:
        self._members: weakref.WeakSet[Pool] = weakref.WeakSet()
        self._lock, self._in_use = threading.RLock(), 0

    def add(self, pool: Pool) -> None:
        with self._lock:
            if (size := self._size()) > 2 * self._in_use + _IDLE_POOLS:
                gc.collect()
                self._in_use = self._size()
            self._in_use = min(self._in_use, size)
            self._members.add(pool)

    def _size(self) -> int:
        return sum(pool.size for pool in self._members)


_pools = _Pools()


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
