"""The sections of a report on a sweep."""

import math
from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ecosim.analysis.findings import ALL_ANIMALS, Finding, capacity_findings, capacity_table
from ecosim.analysis.plots import style
from ecosim.analysis.plots.capacity import plot_survival
from ecosim.analysis.plots.sweep import plot_trajectories
from ecosim.analysis.report import evolution
from ecosim.analysis.report.capacity import capacity_section
from ecosim.analysis.report.provenance import methods, reproduction
from ecosim.analysis.report.section import Opening, Section
from ecosim.analysis.wording import labels
from ecosim.experiments import Sweep
from ecosim.experiments.overrides import as_text
from ecosim.experiments.task import FAILED

_MOST_PANELS, _PANEL_COLUMNS = 12, 3
_PANEL_INCHES = (3.2, 2.1)
_MOST_VALUES_LISTED = 12


def sweep_sections(sweep: Sweep) -> list[Section]:
    sections = evolution.sweep_sections(sweep)
    if not (sections and isinstance(sections[0], Opening)):
        sections = [*_capacity_sections(sweep), *sections]
    one_run = "To make one run alone, give its settings and seed to ecosim run."
    return [*sections, methods(sections), reproduction(sweep.recipe(), sweep.versions, one_run)]


def _capacity_sections(sweep: Sweep) -> list[Section]:
    findings = capacity_findings(sweep)
    table = capacity_table(findings)
    parts = [
        capacity_section(sweep, [findings[k] for k in rows.index], rows)
        for _, rows in table.groupby("species", sort=False)
    ]
    return [_design(sweep), *parts, *_extinction(findings), *_trajectories(sweep)]


def _design(sweep: Sweep) -> Section:
    design, runs = sweep.design, sweep.runs
    outcomes = ", ".join(f"{n:,} {name}" for name, n in runs["outcome"].value_counts().items())
    facts = (
        f"Arms: {len(design.arms):,}. Replicates of each: {design.replicates:,}. Runs: {outcomes}. "
        "Each replicate has one seed, which it keeps in every arm."
    )
    varied = [
        {"varied": key, "values": _values(values)}
        for key, values in sweep.arms.drop(columns="arm").items()
    ]
    failures = runs.loc[runs["outcome"] == FAILED, ["run", "arm", "error"]]
    about = design.experiment.description or design.bases[0].description
    return Section("Design", [about, facts], tables=[pd.DataFrame(varied), failures])


def _values(column: pd.Series) -> str:
    values = column.dropna().drop_duplicates().tolist()
    if len(values) <= _MOST_VALUES_LISTED:
        return ", ".join(map(as_text, values))
    if pd.api.types.is_numeric_dtype(column):
        return f"{len(values):,} values from {min(values):.4g} to {max(values):.4g}"
    return f"{len(values):,} values"


def _extinction(findings: list[Finding]) -> Iterator[Section]:
    named = [x for x in zip(labels(findings), findings, strict=True) if x[1].extinct.any()]
    named = [x for x in named if x[1].species != ALL_ANIMALS] or named
    if not named:
        return
    rows = [
        {"arm": label, "died out": f"{x.extinct.sum()} of {len(x.extinct)}"}
        | {"median step of extinction": x.median_extinction_step}
        for label, x in named
    ]
    text = (
        f"Populations died out in {len({x.arm for _, x in named}):,} of "
        f"{len({x.arm for x in findings}):,} arms. There, K describes the survivors alone."
    )
    replicated = [x for x in named if len(x[1].lasted) > 1]
    figures = [_survival_figure(replicated)] if replicated else []
    yield Section("Extinction", [text], figures, [pd.DataFrame(rows)])


def _survival_figure(named: list[tuple[str, Finding]]) -> tuple[Axes, str]:
    shown = sorted(named, key=lambda x: -x[1].extinct.sum())[: len(style.PALETTE)]
    ax = style.new_axes()
    for label, finding in shown:
        plot_survival(finding.lasted, finding.extinct, label, ax=ax)
    ax.set_xlabel("Step")
    ax.legend(fontsize="small", frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    which = "" if len(shown) == len(named) else f" in the {len(shown)} arms with most extinctions"
    return (
        ax,
        f"Kaplan-Meier survival{which}. A tick marks runs that were alive at their last step.",
    )


def _trajectories(sweep: Sweep) -> Iterator[Section]:
    if sweep.design.experiment.series == "none":
        return
    names = sweep.results["arm"].unique()
    shown = names[:: math.ceil(len(names) / _MOST_PANELS)]
    columns = min(len(shown), _PANEL_COLUMNS)
    rows = math.ceil(len(shown) / columns)
    size = (_PANEL_INCHES[0] * max(columns, 2), _PANEL_INCHES[1] * rows + 0.4)
    figure = Figure(figsize=size, layout="constrained")
    for place, name in enumerate(shown, 1):
        ax = style.style_axes(figure.add_subplot(rows, columns, place))
        plot_trajectories(sweep, name, ax=ax).set_ylim(bottom=0)
        ax.title.set_fontsize("small")
        ax.locator_params(axis="x", nbins=4)
    which = "each arm" if len(shown) == len(names) else f"{len(shown)} of the {len(names):,} arms"
    caption = f"The first replicates of {which}, smoothed."
    yield Section("Populations over time", figures=[(figure, caption)])
