"""Takes a simulation over steps that a folder holds already, and checks that they agree."""

from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path

import pyarrow as pa

from ecosim.engine import Simulation
from ecosim.errors import InputError
from ecosim.runs import records
from ecosim.runs.manifest import Manifest, Part
from ecosim.runs.parts import Parts, tables

Progress = Callable[[int, int], None]
"""Called now and then with the present step and the last."""


class Replay:
    """From the step at which the manifest was `then` to the step at which it is `now`."""

    def __init__(self, path: Path, sim: Simulation, then: Manifest, now: Manifest) -> None:
        self._path, self._sim, self._until = path, sim, now.step
        self._tables = tables(path, now)
        self._awaited = [
            deque(parts.final()[len(then.contents(parts.table).parts) :]) for parts in self._tables
        ]
        self.surplus: list[pa.Table] = []
        """For each table, the rows that have been taken from the simulation and are in no file."""

    def parts(self, progress: Progress | None) -> Iterator[tuple[Parts, Path, Part, pa.Table]]:
        """Each file that the steps pass, with its rows made afresh."""
        sim = self._sim
        while sim.step < self._until or any(self._awaited):
            records.advance(sim, self._until, past_extinction=True)
            if records.is_full(sim) or sim.step >= self._until:
                yield from self._match()
            if sim.step >= self._until and any(self._awaited):
                raise self._diverged()
            if progress:
                progress(sim.step, self._until)

    def finish(self, progress: Progress | None = None) -> None:
        deque(self.parts(progress), maxlen=0)

    def _match(self) -> Iterator[tuple[Parts, Path, Part, pa.Table]]:
        fresh = list(records.take(self._sim))
        pairs = zip(self.surplus, fresh, strict=False)
        self.surplus = [pa.concat_tables(pair) for pair in pairs] or fresh
        for k, (parts, awaited) in enumerate(zip(self._tables, self._awaited, strict=True)):
            while awaited and awaited[0][1].rows <= len(self.surplus[k]):
                file, part = awaited.popleft()
                rows, self.surplus[k] = self.surplus[k][: part.rows], self.surplus[k][part.rows :]
                if parts.fingerprint(rows) != part.fingerprint:
                    raise self._diverged()
                yield parts, file, part, rows

    def _diverged(self) -> InputError:
        return InputError(
            f"{self._path} cannot be computed again: its scenario and seed give other numbers "
            "than it holds. The model was changed from Python before it was saved, or was run "
            "with other versions than these (see its manifest)."
        )
