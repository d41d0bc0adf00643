"""The one folder in which a page may save runs and open them. A visitor never names a path."""

import tempfile
from pathlib import Path
from typing import Any

from ecosim import runs
from ecosim.dashboard.world import World
from ecosim.errors import InputError
from ecosim.runs import records
from ecosim.runs.folder import DEFAULT_PARENT, MANIFEST
from ecosim.runs.manifest import KIND, Manifest
from ecosim.runs.writer import Writer

DEFAULT_FOLDER = DEFAULT_PARENT
MAX_LISTED = 200


def saved_runs(folder: Path) -> list[dict[str, Any]]:
    """The runs directly inside a folder, newest first. Links are not followed."""
    found = []
    for path in (file.parent for file in folder.glob(f"[!.]*/{MANIFEST}")):
        try:
            manifest = {} if path.is_symlink() else runs.read_manifest(path, KIND)
            found.append(
                {"name": path.name, **{k: manifest[k] for k in ("step", "seed", "created")}}
            )
        except (InputError, KeyError):
            continue
    found.sort(key=lambda run: (str(run["created"]), run["name"]), reverse=True)
    return [{**run, "seed": str(run["seed"])} for run in found[:MAX_LISTED]]


def open_run(folder: Path, name: str) -> World:
    if name not in [run["name"] for run in saved_runs(folder)]:
        raise InputError(f"there is no saved run named {name!r:.60}")
    return World.open(runs.load_run(folder / name))


def save_run(world: World, folder: Path) -> Path:
    """Store a world under a new name. It is used up, so pass a fork."""
    path = runs.new_folder(world.sim.scenario.name, folder)
    try:
        with tempfile.TemporaryDirectory(dir=folder, prefix=".saving-") as scratch:
            write_run(world, Path(scratch, "run"))
            path.rmdir()
            Path(scratch, "run").rename(path)
    except Exception:
        if path.exists():
            path.rmdir()
        raise
    return path


def write_run(world: World, path: Path) -> runs.Run:
    """Save the state alone, and then give the folder its rows from the three places they are in."""
    latest = records.take(world.sim)
    runs.save(world.sim, path)
    manifest = Manifest.read(path)
    writer, reason = Writer(path, world.sim, manifest), manifest.stop_reason
    if world.origin:
        world.origin.copy_history(writer.tables)
    for batch in world.spool:
        writer.append(batch)
    writer.append(latest)
    writer.commit(reason)
    return runs.load_run(path)
