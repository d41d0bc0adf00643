"""The scenario in a run folder, with a copy of each file that it names."""

import hashlib
import json
import tomllib
from pathlib import Path
from typing import Any

import tomli_w

from ecosim.errors import InputError
from ecosim.outputs import atomic
from ecosim.runs.manifest import Manifest, repairable
from ecosim.scenario import Scenario, read_toml

SCENARIO, MINDS = "scenario.toml", "minds"


def copy_minds(path: Path, scenario: Scenario, missing_ok: bool) -> None:
    for name, species in scenario.species.items():
        if species.minds is not None and (not missing_ok or Path(species.minds).exists()):
            try:
                content = Path(species.minds).read_bytes()
            except OSError as error:
                raise InputError(
                    f"species.{name}.minds: cannot read {species.minds}: {error.strerror}"
                ) from None
            (path / MINDS).mkdir(exist_ok=True)
            with atomic(_minds_file(path, name)) as file:
                file.write(content)


def _minds_file(path: Path, species: str) -> Path:
    return path / MINDS / f"{species}.npz"


def relocated(scenario: Scenario, path: Path = Path()) -> Scenario:
    """The scenario with its saved minds taken from a run folder; by default, from any."""
    species = {
        name: kind.model_copy(update={"minds": kind.minds and _minds_file(path, name).as_posix()})
        for name, kind in scenario.species.items()
    }
    return scenario.model_copy(update={"species": species})


def write_scenario(path: Path, tables: dict[str, Any], seed: int) -> None:
    text = tomli_w.dumps(tables, multiline_strings="map" in tables["world"])
    with atomic(path / SCENARIO) as file:
        file.write(f"# To run this again: ecosim run {SCENARIO} --seed {seed}\n{text}".encode())


def write_total(path: Path, steps: int, seed: int) -> None:
    """Change the number of steps, and keep the other settings as the run's ecosim wrote them."""
    write_scenario(path, {**read_toml(path / SCENARIO), "steps": steps}, seed)


def read_scenario(path: Path, manifest: Manifest) -> Scenario:
    """The folder's scenario, if nothing but its length has changed since the run began."""
    file = path / SCENARIO
    try:
        if digest(read_toml(file)) != manifest.scenario_digest:
            raise InputError(f"{file} is damaged, or was edited after the run began")
        return Scenario.load(file)
    except InputError as error:
        raise repairable(path, str(error)) from None


def digest(tables: dict[str, Any]) -> str:
    """Of the settings as a file holds them, whatever its comments, line ends and steps."""
    text = json.dumps(tomllib.loads(tomli_w.dumps({**tables, "steps": 0})), default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]
