"""One run of a sweep, as a worker does it. It reads and writes no files."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

import ecosim
from ecosim.engine import Columns, Minds, Simulation
from ecosim.errors import EcosimError
from ecosim.experiments.assay import Assay
from ecosim.experiments.summary import Summary, judge_populations, population_columns
from ecosim.runs import plugins
from ecosim.runs.checksums import as_parquet
from ecosim.scenario import Scenario

COMPLETED, EXTINCT, FAILED = "completed", "extinct", "failed"
VERSION: str = ecosim.__version__
TRAJECTORY = ("births", "deaths", "moves", "food_eaten")
"""Totals in a run's row that tell it from any other run."""
_ROWS_AT_ONCE = 50_000
_LABELS = {"run", "arm", "group", "scenario", "replicate", "seed", "error"}
_LABELS |= {"ecosim", "check", "series_check"}


class SweepTask(NamedTuple):
    scenario: dict[str, Any]
    seed: int
    series: str
    version: str
    assay: str | None = None


class TaskResult(NamedTuple):
    row: dict[str, Any]
    series: bytes = b""
    """A Parquet file, or nothing."""

    @classmethod
    def failure(cls, error: BaseException) -> "TaskResult":
        kind = "" if isinstance(error, EcosimError) else f"{type(error).__name__}: "
        return cls({"outcome": FAILED, "error": f"{kind}{error}"})


def perform(task: SweepTask, minds: Mapping[str, Minds]) -> TaskResult:
    """The run's result, or its failure. `minds` stands in for the files of those names."""
    if task.version != VERSION:
        raise EcosimError(f"a worker has ecosim {VERSION}, and the sweep needs {task.version}")
    try:
        return _perform(task, minds)
    except Exception as error:
        return TaskResult.failure(error)


def _perform(task: SweepTask, minds: Mapping[str, Minds]) -> TaskResult:
    scenario = Scenario.from_dict(task.scenario)
    own = {name: minds[kind.minds] for name, kind in scenario.species.items() if kind.minds}
    simulation, summary = Simulation(scenario, task.seed, own), Summary(scenario)
    judged, pieces = population_columns(scenario), []
    assay = None if task.assay is None else Assay(simulation, task.assay, own)
    for columns in series_in_pieces(simulation, assay):
        summary.add(columns)
        stored = _stored_names(task.series, columns, scenario, summary.traits)
        assayed = filter(Assay.reads, columns) if assay else ()
        pieces.append({name: columns[name] for name in (*judged, *stored, *assayed)})
    whole = {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}
    row = {"outcome": EXTINCT if simulation.extinct else COMPLETED, "last_step": simulation.step}
    row |= judge_populations(whole, scenario, simulation.extinct)
    taken = row.keys() | _LABELS  # only a component's column can have one of these names
    row |= {f"components.{k}" if k in taken else k: x for k, x in summary.row().items()}
    row |= assay.row(whole) if assay else {}
    return TaskResult(row, _parquet({name: whole[name] for name in stored}) if stored else b"")


def series_in_pieces(simulation: Simulation, assay: Assay | None = None) -> Iterator[Columns]:
    """The time series in pieces, so that a long run does not hold every column."""
    recorder = simulation.recorder
    for stop in [0, *assay.steps] if assay else [simulation.scenario.steps]:
        while simulation.advance(stop):
            if recorder.row_count >= _ROWS_AT_ONCE:
                yield recorder.take_rows()
            if recorder.death_record_count >= _ROWS_AT_ONCE:
                recorder.take_dead()
        if assay:
            assay.sample(stop)
    yield recorder.series()


def _stored_names(
    series: str, columns: Columns, scenario: Scenario, traits: list[str]
) -> list[str]:
    if series != "basic":
        return list(columns) if series == "all" else []
    species = [f"{name}.population" for name in scenario.species]
    foods = [f"{name}.food" for name in scenario.food]
    totals = ["step", "population", "food", "births", "deaths", "rescues"]
    return [*totals, *species, *foods, *traits, *plugins.columns(scenario)]


def _parquet(columns: Columns) -> bytes:
    deltas = {name: "DELTA_BINARY_PACKED" for name, x in columns.items() if x.dtype.kind == "i"}
    return as_parquet(pa.table(columns), column_encoding=deltas, store_schema=False).to_pybytes()
