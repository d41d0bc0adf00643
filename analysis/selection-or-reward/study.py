"""Runs the study, and writes its figures and README.md."""

import sys
from dataclasses import dataclass
from pathlib import Path

import figures
import pandas as pd

from ecosim import Scenario, analysis

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from common import RUNS, Study

Interval = tuple[float, float, float]
SMALL_TABLE = {"species.grazer.senses": {"radius": 1, "symmetry": True}}  # as in sweet-trap
WORLDS = {
    "meadow": {},
    "meadow, small table": SMALL_TABLE,
    "sweet-trap": {},
    "loophole": {},
    "loophole, small table": SMALL_TABLE,
}


@dataclass(frozen=True)
class Results:
    """Estimates with their intervals, for the page and for the checks on its wording."""

    runs: pd.DataFrame
    comparisons: dict[str, analysis.Comparison]

    def values(self, arm: str, column: str) -> pd.Series:
        """A column by seed. TRAIT.selection is the sum of its two parts."""
        rows, name = self.runs[self.runs.arm == arm].set_index("replicate"), f"grazer.{column}"
        if column.endswith(".selection"):
            trait = name.removesuffix(".selection")
            return rows[f"{trait}.survival"] + rows[f"{trait}.fertility"]
        return rows[name if name in rows else column]

    def mean(self, arm: str, column: str) -> Interval:
        return analysis.mean_interval(self.values(arm, column))

    def gap(self, arm: str, other: str, column: str) -> Interval:
        difference = self.values(arm, column) - self.values(other, column)
        assert difference.notna().all(), f"a run of {arm} or {other} died out"
        return analysis.mean_interval(difference)

    def died(self, arm: str) -> int:
        return int((self.values(arm, "final_population") == 0).sum())

    def level(self, world: str, arm: str, outcome: str = "") -> Interval:
        """An arm of a comparison. The outcome is the world's leading one, unless one is named."""
        result = self.comparisons[world]
        table = result.means.set_index(["arm", "outcome"])
        return tuple(table.loc[(arm, outcome or result.outcomes[0]), ["mean", "low", "high"]])

    def effect(self, world: str, contrast: str, outcome: str = "", rate: int = 0) -> Interval:
        """At the end of the runs, and at the main rate of mutation or, for 1, at the other."""
        result = self.comparisons[world]
        table, last = result.trends, result.scenario.steps
        table = table[(table.mutations == result.rates[1]) & (table.step == last)]
        table = (table if rate else result.effects).set_index(["contrast", "outcome"])
        row = table.loc[(contrast, outcome or result.outcomes[0])]
        return row.estimate, row.low, row.high

    def stronger(self, world: str, passed_on: bool) -> str:
        result = self.comparisons[world]
        winner = result.judge(result.outcomes[0], passed_on=passed_on).stronger
        return {"learning": "reward", "selection": "selection"}.get(winner, "no winner")


def sign(figures: Interval, reference: float = 0) -> int:
    """1 or -1 if the interval lies above or below the reference, and otherwise 0."""
    return int(figures[1] > reference) - int(figures[2] < reference)


def main() -> None:
    study = Study(__file__)
    sweeps = [study.sweep(f"{name}.toml") for name in ("experiment", "controls", "long")]
    comparisons = {
        name: analysis.compare(
            Scenario.load(name.split(",")[0], changes),
            seed=1,
            out=RUNS / study.folder.name / name.replace(", small table", "-small"),
        )
        for name, changes in WORLDS.items()
    }
    study.save(figures.price_figure(sweeps[0]), "price.png")
    study.save(figures.genes_figure(sweeps[0].runs), "genes.png")
    for world in figures.TRAITS:
        figure = analysis.plot_forces(comparisons[world])
        figure.axes[-1].set_xlabel(f"Step in {world}")
        study.save(figure, f"{world}.png")
    results = Results(pd.concat([sweep.runs for sweep in sweeps]), comparisons)
    study.publish(r=results, sign=sign, traits=figures.TRAITS, worlds=WORLDS)


if __name__ == "__main__":
    main()
