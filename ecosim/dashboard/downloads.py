"""The files that a page offers. The library makes each, from a run folder that is then removed."""

import re
import tempfile
import threading
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

from ecosim import analysis, runs
from ecosim.dashboard.folders import write_run
from ecosim.dashboard.spool import scratch_folder
from ecosim.dashboard.world import LiveWorld, trait_columns
from ecosim.errors import InputError, suggest
from ecosim.runs import plugins
from ecosim.shell import command

_DPI = 200
_NAME_LETTERS = 40
_drawing = threading.Lock()  # Matplotlib's fonts and text parser are shared by all figures


class Download(NamedTuple):
    name: str
    file: IO[bytes]
    """Open at its start. Closing it removes it."""


def prepare(world: LiveWorld, what: str, suffix: str = "") -> Download:
    """The scenario, the data or the figures of a world."""
    if what not in _KINDS:
        raise InputError(f"{what!r:.60} is no download. {suggest(str(what), _KINDS)}")
    ending, write = _KINDS[what]
    name = f"{_plain(world.sim.scenario.name)}{suffix}-step-{world.sim.step}{ending}"
    download = Download(name, tempfile.TemporaryFile(dir=scratch_folder()))  # noqa: SIM115
    write(world, download)
    download.file.seek(0)
    return download


def _plain(name: str) -> str:
    return re.sub(r"\W+", "-", name)[:_NAME_LETTERS].strip("-") or "run"


@contextmanager
def _as_run(world: LiveWorld) -> Iterator[runs.Run]:
    with tempfile.TemporaryDirectory(dir=scratch_folder()) as scratch:
        yield write_run(world, Path(scratch, "run"))


def _scenario(world: LiveWorld, download: Download) -> None:
    sim = world.sim
    if not sim.provenance.replayable:
        raise InputError(
            f"no scenario makes this run again, as it was changed from Python: "
            f"{sim.provenance.describe()}. Save the run instead."
        )
    scenario = sim.replay_scenario() if sim.step else sim.scenario
    files = map(Path, plugins.file_names(scenario.components))
    flags = plugins.flags(dict.fromkeys((plugins.loaded_file(x.stem) or x).name for x in files))
    again = command("ecosim", "run", download.name, "--seed", sim.seed, *flags)
    download.file.write(f"# To run this again: {again}\n{scenario.to_toml()}".encode())


def _data(world: LiveWorld, download: Download) -> None:
    with _as_run(world) as run:
        runs.write_csv(run.chunks(), download.file)


def _figures(world: LiveWorld, download: Download) -> None:
    with _as_run(world) as run, zipfile.ZipFile(download.file, "w") as archive, _drawing:
        for name, drawing in _drawings(world, run):
            for kind in ("png", "svg"):
                with archive.open(f"{name}.{kind}", "w") as file:
                    drawing.figure.savefig(file, format=kind, dpi=_DPI)


def _drawings(world: LiveWorld, run: runs.Run) -> Iterator[tuple[str, Any]]:
    yield "overview", analysis.plot_overview(run)
    yield "world", analysis.plot_world(world.sim)
    for species in world.sim.legend.species:
        yield f"capacity-{species}", analysis.plot_regimes(run, species)
    for species, trait in world.sim.recorder.traits:
        names = [f"{species}.population", f"{species}.deaths", *trait_columns(species, trait)]
        yield f"price-{species}-{trait}", analysis.plot_price(run.read(names), trait, species)


_KINDS = {"scenario": (".toml", _scenario), "data": (".csv", _data), "figures": (".zip", _figures)}
