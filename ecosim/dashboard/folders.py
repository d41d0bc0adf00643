"""The one folder in which a page may save runs and open them. A visitor never names a path."""

from pathlib import Path
from typing import Any

from ecosim import runs
from ecosim.dashboard.world import LiveWorld
from ecosim.errors import InputError
from ecosim.runs.folder import DEFAULT_PARENT, MANIFEST, removed_on_error
from ecosim.runs.manifest import KIND
from ecosim.runs.saving import store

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


def open_run(folder: Path, name: str) -> LiveWorld:
    if name not in [run["name"] for run in saved_runs(folder)]:
        raise InputError(f"there is no saved run named {name!r:.60}")
    return LiveWorld.open(runs.load_run(folder / name))


def save_run(world: LiveWorld, folder: Path) -> runs.Run:
    """Store a world under a new name."""
    path = runs.new_folder(world.sim.scenario.name, folder)
    with removed_on_error(path):
        return write_run(world, path)


def write_run(world: LiveWorld, path: Path) -> runs.Run:
    return store(world.sim, path, taken=world.spool, frames=world.collected)
