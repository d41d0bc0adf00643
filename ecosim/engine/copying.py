"""Copies and pickles a world by way of its snapshot."""

import copy
from pathlib import Path
from typing import Any

from ecosim.archive import Archive
from ecosim.engine import memory, snapshot
from ecosim.engine.core import Core, locked
from ecosim.scenario import registry
from ecosim.signals import uninterrupted


def read_snapshot(file: Path) -> Archive:
    if file.is_file():  # once as it is read, and once more in the engine
        memory.claim(2 * file.stat().st_size, f"loading {file}")
    return Archive.read(file, snapshot.KIND, snapshot.FORMAT)


class CopyableCore(Core):
    """A simulation and each proxy hold the same one, and so do their copies."""

    @locked
    def capture(self) -> Archive:
        self.check_rules()
        with uninterrupted():
            return snapshot.capture(self)

    @classmethod
    def restore(cls, archive: Archive, code: dict[str, Any] | None = None) -> "CopyableCore":
        core = cls()
        snapshot.restore(core, archive)
        core.code = code or {}
        if code or registry.has_code(core.layout.declared):
            core.bind()
        return core

    @locked
    def __reduce__(self) -> tuple[Any, ...]:
        archive = copy.deepcopy(self.capture())  # another thread may step before it is written
        return type(self).restore, (archive,), {"random": self.random, "rng": self.rng}

    @locked
    def __deepcopy__(self, memo: dict[int, Any]) -> "CopyableCore":
        twin = self.restore(self.capture(), self.code)
        # By way of `memo`, so that the copies of a model and its sets of agents share these too.
        twin.random, twin.rng = copy.deepcopy((self.random, self.rng), memo)
        return twin
