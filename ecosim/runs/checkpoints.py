"""A run's checkpoint: the engine's snapshot, with a copy of the manifest as it stood then."""

from pathlib import Path

from ecosim.archive import Archive
from ecosim.engine import Simulation, allocation, memory, snapshot
from ecosim.engine.rules.state import LINE
from ecosim.errors import InputError
from ecosim.runs.manifest import CHECKPOINT, Manifest, repairable
from ecosim.runs.recipe import relocated
from ecosim.scenario import Scenario

_RECORDS = ("rows", "graves", "grave_genes")  # the Parquet files hold these
_BYTES_PER_SECOND = 200e6


def write_checkpoint(path: Path, sim: Simulation, manifest: Manifest) -> None:
    archive = sim.snapshot()
    archive.arrays |= {name: archive.arrays[name][:0] for name in _RECORDS}
    archive.header |= {
        "run": manifest.model_dump(mode="json"),
        "scenario": relocated(sim.scenario).to_dict(),
        "settings": relocated(sim.settings).to_dict(),
    }
    archive.write(path / CHECKPOINT)


def likely_seconds(sim: Simulation) -> float:
    """A guess at how long a checkpoint takes, for a state that may have grown since the last."""
    s = sim.state
    return (s.top * LINE + s.animals.nbytes + s.cells.nbytes + s.barren.nbytes) / _BYTES_PER_SECOND


def read_checkpoint(path: Path) -> tuple[Archive, Manifest]:
    file = path / CHECKPOINT
    if file.is_file():  # once as it is read, and once more in the engine
        memory.claim(2 * file.stat().st_size, f"loading {file}")
    try:
        archive = Archive.read(file, snapshot.KIND, snapshot.FORMAT)
        return archive, Manifest.from_dict(archive.header.get("run"), file)
    except InputError as error:
        raise repairable(path, str(error)) from None


def restore(path: Path, manifest: Manifest, scenario: Scenario) -> tuple[Simulation, Manifest]:
    """The simulation at the checkpoint, or at step 0 if there is none, and the manifest of then."""
    file = path / CHECKPOINT
    if not file.exists():
        return begin(manifest, scenario)
    archive, then = read_checkpoint(path)
    if not manifest.follows(then):
        raise repairable(path, f"{file} and the manifest belong to different runs")
    allocation.check_size(scenario)  # here, or too little memory would be taken for damage
    try:
        sim = Simulation.restore(archive)
    except InputError as error:
        raise repairable(path, f"cannot use {file}: {error}") from None
    sim.scenario, sim.settings = scenario, relocated(sim.settings, path.absolute())
    return sim, then


def begin(manifest: Manifest, scenario: Scenario) -> tuple[Simulation, Manifest]:
    """As `restore`, from step 0."""
    blank = Manifest(seed=manifest.seed, scenario_digest=manifest.scenario_digest)
    return Simulation(scenario, manifest.seed), blank
