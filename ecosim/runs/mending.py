"""Makes a run folder's damaged files again, from the rest of it or from its scenario and seed."""

from contextlib import suppress
from itertools import count
from pathlib import Path

from ecosim.errors import InputError
from ecosim.paths import user_path
from ecosim.runs import checkpoints, recipe
from ecosim.runs.folder import MANIFEST, DamageError, locked
from ecosim.runs.manifest import CHECKPOINT, Manifest
from ecosim.runs.parts import damage, tables
from ecosim.runs.replay import Progress, Replay
from ecosim.runs.writer import Writer
from ecosim.scenario import Scenario

SET_ASIDE = "damaged"


def repair(path: str | Path, progress: Progress | None = None) -> list[Path]:
    """Mend a run folder, and return the files that were made again.

    Whatever stood in their place is moved to the folder `damaged` inside it, and not deleted.
    """
    path = user_path(path)
    if not (path / CHECKPOINT).exists():
        Manifest.read(path)  # before the lock, which would make a mistyped folder
    with locked(path):
        mender = _Mender(path, progress)
        manifest = mender.manifest()
        scenario = mender.scenario(manifest)
        mender.rows(manifest, scenario)
        mender.checkpoint(manifest, scenario)
    return mender.made


class _Mender:
    def __init__(self, path: Path, progress: Progress | None) -> None:
        self._path, self._progress = path, progress
        self.made: list[Path] = []
        self._spare: Manifest | None = None
        with suppress(DamageError):
            archive, self._spare = checkpoints.read_checkpoint(path)
            self._spare_scenario = archive.header.get("scenario")

    def manifest(self) -> Manifest:
        """The manifest, unless the copy in the checkpoint describes the files better."""
        spare = self._spare
        try:
            manifest = Manifest.read(self._path)
        except DamageError:
            if spare is None:
                raise InputError(
                    f"{self._path} has neither a sound manifest nor a sound checkpoint. "
                    f"The first line of its {recipe.SCENARIO} says how to run it again."
                ) from None
        else:
            if spare is None or manifest.follows(spare) or self._lost(manifest) < self._lost(spare):
                return manifest
        self._set_aside(self._path / MANIFEST)
        spare.write(self._path)
        return spare

    def _lost(self, manifest: Manifest) -> float:
        """The share of the files in a manifest that are not as it says."""
        files = [entry for parts in tables(self._path, manifest) for entry in parts.files()]
        return sum(bool(damage(*entry)) for entry in files) / len(files) if files else 1.0

    def scenario(self, manifest: Manifest) -> Scenario:
        try:
            return recipe.read_scenario(self._path, manifest)
        except DamageError:
            spare = self._spare and self._spare_scenario
            if not isinstance(spare, dict) or recipe.digest(spare) != manifest.scenario_digest:
                raise InputError(
                    f"{self._path} has neither a sound {recipe.SCENARIO} nor a sound checkpoint. "
                    f"Run the scenario again, with --seed {manifest.seed}."
                ) from None
        self._set_aside(self._path / recipe.SCENARIO)
        total = max(spare.get("steps", 0), manifest.step)
        recipe.write_scenario(self._path, {**spare, "steps": total}, manifest.seed)
        return recipe.read_scenario(self._path, manifest)

    def rows(self, manifest: Manifest, scenario: Scenario) -> None:
        """Run from step 0 as far as the last damaged file."""
        final = [entry for parts in tables(self._path, manifest) for entry in parts.final()]
        lost = {file for file, part in final if damage(file, part)}
        if not lost:
            return
        replay = Replay(self._path, *checkpoints.begin(manifest, scenario), manifest)
        for parts, file, part, rows in replay.parts(self._progress):
            if file in lost:
                self._set_aside(file)
                part.checksum = parts.write(file, rows).checksum
                manifest.write(self._path)
                lost.remove(file)
            if not lost:
                return

    def checkpoint(self, manifest: Manifest, scenario: Scenario) -> None:
        """The checkpoint, and the last rows, which are read from the state that it holds."""
        path = self._path
        tails = [entry for parts in tables(path, manifest) for entry in parts.tail()]
        lost = [file for file, part in tails if damage(file, part)]
        try:
            sim, then = checkpoints.restore(path, manifest, scenario)
        except DamageError:
            sim, then = checkpoints.begin(manifest, scenario)
            lost.append(path / CHECKPOINT)
        if lost:
            replay, writer = Replay(path, sim, then, manifest), Writer(path, sim, manifest)
            replay.finish(self._progress)
            for file in lost:
                self._set_aside(file)
            writer.append(replay.surplus)
            writer.flush()
            writer.commit(manifest.stop_reason)

    def _set_aside(self, file: Path) -> None:
        self.made.append(file)
        if file.exists():
            folder = self._path / SET_ASIDE
            folder.mkdir(exist_ok=True)
            names = (folder / f"{number}-{file.name}" for number in count(1))
            file.rename(next(name for name in names if not name.exists()))
