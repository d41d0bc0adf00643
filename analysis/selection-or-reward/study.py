"""Runs the study, and writes its figures and README.md."""

import sys
from dataclasses import dataclass
from pathlib import Path

import figures
import pandas as pd
from figures import TRAITS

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
ARMS = ["neither", "selection only", "learning only", "both innate"]
ARMS += ["learning passed on", "both learned"]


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
        return rows[name]

    def mean(self, arm: str, column: str) -> Interval:
        return analysis.mean_interval(self.values(arm, column))

    def gap(self, arm: str, other: str, column: str) -> Interval:
        difference = self.values(arm, column) - self.values(other, column)
        assert difference.notna().all(), f"a run of {arm} or {other} died out"
        return analysis.mean_interval(difference)

    def died(self, arm: str) -> int:
        return int((self.values(arm, "final_population") == 0).sum())

    def level(self, world: str, arm: str, outcome: str = "") -> Interval:
        """An arm of a comparison. The outcome is the world's own trait, unless one is named."""
        table = self.comparisons[world].means.set_index(["arm", "outcome"])
        return tuple(table.loc[(arm, outcome or trait_of(world)), ["mean", "low", "high"]])

    def effect(self, world: str, contrast: str, outcome: str = "") -> Interval:
        table = self.comparisons[world].effects.set_index(["contrast", "outcome"])
        row = table.loc[(contrast, outcome or trait_of(world))]
        return row.estimate, row.low, row.high


def trait_of(world: str) -> str:
    return TRAITS[world.split(",")[0]]


def sign(figures: Interval, reference: float = 0) -> int:
    """1 or -1 if the interval lies above or below the reference, and otherwise 0."""
    return int(figures[1] > reference) - int(figures[2] < reference)


def check_wording(r: Results) -> None:
    """Stop if the runs no longer bear out what the page says in words."""
    small_meadow, small_loophole = "meadow, small table", "loophole, small table"
    seeking, walls = "food_seeking.selection", "wall_avoidance.selection"
    assert r.mean("meadow", "food_seeking.reward")[1] > 2 * r.mean("meadow", seeking)[2]
    for world, direction in zip(TRAITS, (1, -1, -1), strict=True):
        assert sign(r.mean(world, f"{trait_of(world)}.reward")) == 1, world
        assert sign(r.mean(world, f"{trait_of(world)}.selection")) == direction, world
    for world in WORLDS:
        assert r.level(world, "learning passed on")[1] > 0.95, world
    assert sign(r.gap("loophole", "loophole, closed", walls)) == 0
    assert sign(r.mean("loophole, closed", walls)) == -1
    assert sign(r.gap("sweet-trap", "sweet-trap, neutral", "food_preference")) == -1

    assert sign(r.effect("meadow", "selection")) == 1
    assert sign(r.effect("meadow", "learning minus selection")) == 1
    assert sign(r.effect(small_meadow, "learning minus selection")) == -1
    selected, learned = (r.level(small_meadow, arm)[0] for arm in ARMS[1:3])
    assert selected > 0.99 and r.mean("unmutated", "food_seeking")[1] > (selected + learned) / 2
    assert r.effect("meadow", "passing learning on")[1] > r.effect("meadow", "learning")[2]
    assert sign(r.effect("meadow", "selection, learning passed on", "standing food")) == 1
    contrasts = ("selection", "learning", "both together")
    assert [sign(r.effect("sweet-trap", name)) for name in contrasts] == [-1, 1, 0]
    assert sign(r.effect("loophole", "selection")) == 0
    assert sign(r.level(small_loophole, "selection only"), 0.75) == -1
    assert sign(r.level(small_loophole, "both innate"), 0.75) == 1
    assert sign(r.effect(small_loophole, "learning", "population")) == -1
    assert min(r.level(world, "both learned")[1] for world in ("loophole", small_loophole)) > 0.95
    assert sign(r.mean("unlearned, closed", "wall_avoidance"), 0.75) == 1
    assert r.mean("mutable meadow", "food_seeking")[2] < 0.7
    assert sign(r.mean("mutable sweet-trap", "food_preference"), 0.5) == -1
    assert sign(r.mean("mutable loophole", "wall_avoidance"), 0.75) >= 0

    assert sign(r.gap("meadow, genes", "meadow, genes, neutral", "reward_grass")) == 0
    assert sign(r.mean("sweet-trap, genes", "reward_root.selection")) == 1
    assert sign(r.mean("sweet-trap, genes", "reward_berry"), 1) == 0
    assert r.mean("sweet-trap, genes", "reward_root")[2] < 1
    assert sign(r.mean("sweet-trap, genes", "food_preference"), 0.5) == -1
    assert sign(r.gap("sweet-trap, genes", "sweet-trap", "population")) == 1
    assert sign(r.mean("loophole, genes, closed", "reward_blocked.selection")) == -1
    assert sign(r.mean("loophole, genes", "reward_blocked.selection")) == 0
    assert sign(r.gap("loophole, genes", "loophole", "wall_avoidance")) == -1
    assert sign(r.gap("loophole, genes", "loophole, genes, neutral", "wall_avoidance")) == 0
    assert sign(r.gap("loophole, genes", "loophole, genes, closed", "reward_blocked")) == 1


def main() -> None:
    study = Study(__file__)
    sweep, controls = study.sweep(), study.sweep("controls.toml")
    design, comparisons = sweep.design, {}
    for name, changes in WORLDS.items():
        scenario = Scenario.load(name.split(",")[0], changes)
        out = RUNS / study.folder.name / name.replace(", small table", "-small")
        comparisons[name] = analysis.compare(
            scenario, replicates=design.replicates, seed=design.seed, out=out
        )
    results = Results(pd.concat([sweep.runs, controls.runs]), comparisons)
    check_wording(results)

    study.save(figures.price_figure(sweep), "price.png")
    study.save(figures.arms_figure(comparisons, ARMS), "arms.png")
    study.save(figures.genes_figure(sweep.runs), "genes.png")
    study.publish(
        r=results,
        traits=TRAITS,
        worlds=WORLDS,
        arms=ARMS,
        seeds=design.replicates,
        steps=sweep.scenario().steps,
        mutation=comparisons["meadow"].sweep.scenario().species["grazer"].inheritance,
    )


if __name__ == "__main__":
    main()
