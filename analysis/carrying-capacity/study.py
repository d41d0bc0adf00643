"""Runs the study, and writes its figures and README.md."""

import sys
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from ecosim import analysis
from ecosim.analysis.plots.style import new_axes, style_axes
from ecosim.experiments.overrides import as_text
from ecosim.series.verdict import brief_interval

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from common import Study

POLICY, RATE, SPREAD = "species.grazer.policy", "food.grass.rate", "food.grass.spread"
NAMES = {"random": "random walkers", "learned": "learners", "forager": "scripted forager"}
WORLDS = {
    "meadow": ("Under rain", RATE, "Items that fall in a step"),
    "commons": ("In the commons", SPREAD, "Chance that grass seeds a neighbour"),
}


def capacity_figure(table: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(10, 7), layout="constrained")
    panels = figure.subplots(2, 2, sharex="col").T
    for (top, bottom), (world, (title, supply, label)) in zip(panels, WORLDS.items(), strict=True):
        rows = table[table["scenario"] == world]
        analysis.plot_response(rows, supply, "animals", ceiling=supply == RATE, ax=style_axes(top))
        top.set(title=title, xlabel="", ylabel="K, given survival")
        style_axes(bottom)
        for _, line in rows.groupby("animals", sort=False):
            bottom.plot(line[supply], line["standing_food"], "o-", markersize=4, linewidth=1.2)
        bottom.set(xlabel=label, ylabel="Standing food", ylim=(0, None))
    return figure


def survival_figure(findings: list, group: str) -> Figure:
    ax = new_axes()
    for finding in findings:
        if finding.settings["group"] == group:
            label = NAMES[finding.settings[POLICY]]
            analysis.plot_survival(finding.lasted, finding.extinct, label, ax=ax)
    ax.set_xlabel("Step")
    return ax.figure


def shown(table: pd.DataFrame, rows: str, columns: str) -> pd.DataFrame:
    """K with its interval and any extinctions, as a cross table."""

    def cell(row: pd.Series) -> str:
        if row["verdict"] == "extinct":
            return f"all {row['runs']} died out"
        if pd.isna(row["capacity"]):
            return row["verdict"]
        text = brief_interval(row["capacity"], row["capacity_low"], row["capacity_high"])
        text += ", cycling" * (row["verdict"] == "cycling")
        return text + f"; {row['extinct']} died out" * bool(row["extinct"])

    cells = table.assign(cell=table.apply(cell, axis=1))
    cells[rows] = cells[rows].map(as_text)
    return cells.pivot_table("cell", rows, columns, aggfunc="first", sort=False).reset_index()


def main() -> None:
    study = Study(__file__)
    supply, area = study.sweep(), study.sweep("area.toml")
    findings = analysis.capacity_findings(supply)
    table, areas = analysis.capacity_table(findings), analysis.capacity_table(area)
    table["animals"] = table[POLICY].map(NAMES)
    areas["edges"] = areas["world.torus"].map({False: "walls", True: "torus"})
    study.save(capacity_figure(table), "capacity.png")
    study.save(survival_figure(findings, "rain 3"), "survival.png")

    def gain(group: str, policy: str) -> tuple[float, float, float]:
        arms = (f"{group}, policy={name}" for name in (policy, "random"))
        gap = analysis.paired_difference(supply, *arms)
        return (gap.value, *gap.bounds)

    study.publish(
        replicates=supply.design.replicates,
        steps=supply.scenario().steps,
        arm=lambda group, policy: table.set_index("arm").loc[f"{group}, policy={policy}"],
        gain=gain,
        rain=shown(table[table["scenario"] == "meadow"], RATE, "animals"),
        commons=shown(table[table["scenario"] == "commons"], SPREAD, "animals"),
        areas=shown(areas.rename(columns={"group": "area"}), "area", "edges"),
        shares=areas.groupby("edges")["share_of_ceiling"].apply(list),
        highest_share=pd.concat([table, areas])["share_of_ceiling"].max(),
    )


if __name__ == "__main__":
    main()
