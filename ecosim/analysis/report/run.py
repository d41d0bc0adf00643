"""The sections of a report on one run."""

import pandas as pd

from ecosim.analysis.findings import ALL_ANIMALS, Finding, capacity_findings
from ecosim.analysis.growth import FEWEST_COUNTS
from ecosim.analysis.plots.capacity import plot_density_dependence
from ecosim.analysis.plots.overview import plot_overview
from ecosim.analysis.plots.regimes import plot_regimes
from ecosim.analysis.report import evolution
from ecosim.analysis.report.provenance import METHODS, reproduction
from ecosim.analysis.report.section import Section
from ecosim.experiments.commands import run_recipe
from ecosim.experiments.summary import population_columns
from ecosim.runs import Run

_GROWTH_INTERVALS = 400
_MOST_EVENTS = 50
_OVERVIEW = "Populations, food and learning over the run, and the world at its last step."


def run_sections(run: Run) -> list[Section]:
    table = run.read(population_columns(run.scenario))
    scenario = run.scenario.model_copy(update={"steps": max(run.step, run.scenario.steps)})
    notes = [run.replay_note] if run.replay_note else []
    return [
        _overview(run),
        *(_capacity(run, finding, table) for finding in capacity_findings(run)),
        *evolution.run_sections(run),
        METHODS,
        reproduction(run_recipe(scenario, run.seed), run.manifest["versions"], *notes),
    ]


def _overview(run: Run) -> Section:
    scenario, world = run.scenario, run.scenario.world
    founders = ", ".join(f"{name} ({kind.founders:,})" for name, kind in scenario.species.items())
    facts = (
        f"A world of {world.width:,} × {world.height:,} cells ran for {run.step:,} steps with "
        f"seed {run.seed}. Founders: {founders or 'none'}."
    )
    events = [
        {"step": event.step, "event": event.describe(), "repeats every": event.every or ""}
        for event in scenario.events[:_MOST_EVENTS]
    ]
    figures = [(plot_overview(run), _OVERVIEW)]
    return Section("Overview", [scenario.description, facts], figures, [pd.DataFrame(events)])


def _capacity(run: Run, finding: Finding, table: pd.DataFrame) -> Section:
    species = None if finding.species == ALL_ANIMALS else finding.species
    counts = table.set_index("step")[f"{species}.population" if species else "population"]
    figures = [(plot_regimes(run, species), "The population, and the verdict on it.")]
    every = max(len(counts) // _GROWTH_INTERVALS, 1)
    if species and (counts.iloc[::every] > 0).sum() > 2 * FEWEST_COUNTS:
        caption = "Growth against density. Capacity is where growth crosses zero."
        figures.append((plot_density_dependence(counts, every), caption))
    return Section(f"Carrying capacity: {finding.species}", finding.sentences(), figures)
