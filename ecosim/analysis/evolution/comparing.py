"""Selection against learning, over paired seeds."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from ecosim.analysis.evolution import wording
from ecosim.analysis.evolution.arms import ARMS, CONTRASTS, comparison_arms
from ecosim.analysis.evolution.decomposition import TERMS, add_sums
from ecosim.analysis.evolution.effects import (
    SURVIVAL,
    UNDECIDED,
    arm_means,
    checked_replicates,
    paired_effects,
)
from ecosim.analysis.evolution.trials import ScenarioLike, positive
from ecosim.engine.allocation import trait_names
from ecosim.engine.rules.state import PRICE_TERMS
from ecosim.errors import InputError
from ecosim.experiments import Sweep, sweep
from ecosim.paths import user_path
from ecosim.runs.folder import MANIFEST
from ecosim.scenario import Scenario

REPLICATES = 20
FOOD, POPULATION = "standing food", "population"
_ROWS = 1000  # of each run's time series
_KEYS = ["run", "arm", "replicate", "seed"]
_SWITCH = ".inheritance.neutral"


def compare(
    scenario: ScenarioLike = "meadow",
    *,
    species: str | None = None,
    replicates: int | None = None,
    mutations: float | None = None,
    out: str | Path | None = None,
    **options: Any,
) -> "Comparison":
    """Run every arm on the same seeds, as a sweep in the folder `out`. Call it again to resume.

    There are 20 replicates unless the folder has another number. The options are `sweep`'s: seed,
    workers, scheduler and progress.
    """
    scenario = Scenario.load(scenario)
    if replicates is not None:
        checked_replicates(replicates)
    elif out is None or not (user_path(out) / MANIFEST).exists():
        replicates = REPLICATES
    positive(scenario.steps, "steps")
    arms = comparison_arms(scenario, species, mutations)
    every = max(scenario.record.every, scenario.steps // _ROWS | 1)  # odd: out of step with cycles
    thinned = scenario.changed({"record.every": every, "record.pedigree": False})
    return Comparison(sweep(thinned, arms=arms, replicates=replicates, out=out, **options))


def compared_species(runs: Sweep) -> str | None:
    """The species whose arms a sweep compares, if it is a comparison."""
    arms = runs.design.arms
    if tuple(arm.name for arm in arms) != ARMS:
        return None
    return next((key.split(".")[1] for key in arms[0].settings if key.endswith(_SWITCH)), None)


@dataclass(frozen=True)
class Comparison:
    """The analysis of a sweep that `compare` made. Levels are means over a run's second half."""

    sweep: Sweep

    def __post_init__(self) -> None:
        if not isinstance(self.sweep, Sweep) or compared_species(self.sweep) is None:
            raise InputError(f"{self.sweep!r:.100} is not a sweep that `ecosim compare` made")

    @property
    def species(self) -> str:
        return str(compared_species(self.sweep))

    @cached_property
    def traits(self) -> list[str]:
        """The species' recorded policy traits, then its genes."""
        scenario = self.sweep.scenario()
        own = [trait for owner, trait in trait_names(scenario) if owner == self.species]
        return sorted(own, key=scenario.species[self.species].genes.__contains__)

    @property
    def outcomes(self) -> list[str]:
        return [*self.traits, FOOD, POPULATION, SURVIVAL]

    @cached_property
    def _results(self) -> pd.DataFrame:
        """Only seeds with a result in every arm: quick runs, such as extinct ones, end first."""
        results = self.sweep.results
        whole = results[results.groupby("replicate").arm.transform("size") == len(ARMS)]
        if whole.empty:
            raise InputError(f"no seed has a result in every arm. {self.sweep.shortfall}")
        return whole.sort_values("run")

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each run.

        Where the species died out, food and population are NaN. A trait is then taken over the
        second half of the time that it lived, since the trait may be the very thing that killed it.
        """
        results, name = self._results, self.species
        alive = results[f"{name}.final_population"] > 0
        columns = {trait: f"{name}.{trait}" for trait in self.traits}
        table = results[_KEYS].assign(**{trait: results[x] for trait, x in columns.items()})
        for row, run in results.run[~alive].items():
            series = self.sweep.timeseries(run)
            series = series[series[f"{name}.population"] > 0]
            late = series[2 * series.step >= series.step.min() + series.step.max()]
            table.loc[row, self.traits] = late[list(columns.values())].mean().to_numpy()
        table[FOOD] = results["food"].where(alive)
        table[POPULATION] = results[f"{name}.population"].where(alive)
        return table.assign(**{SURVIVAL: alive}, rescued=results[f"{name}.rescues"] > 0)

    @cached_property
    def means(self) -> pd.DataFrame:
        """Each arm's mean of each outcome, with its own 95% interval."""
        return arm_means(self.runs, self.outcomes)

    @cached_property
    def effects(self) -> pd.DataFrame:
        """Each contrast in each outcome. All these intervals hold at once, at 95%."""
        return paired_effects(self.runs, CONTRASTS, self.outcomes)

    def price(self, trait: str) -> pd.DataFrame:
        """A row for each run, extinct or not, with the Price terms added up over its whole life."""
        if trait not in self.traits:
            raise InputError(f"{trait!r} is not a trait. Choose from: {', '.join(self.traits)}.")
        results, column = self._results, f"{self.species}.{trait}"
        terms = {term: results[f"{column}.{term}"] for term in PRICE_TERMS}
        table = add_sums(results[_KEYS].assign(**terms))
        return table[list(dict.fromkeys([*_KEYS, *TERMS, *PRICE_TERMS]))]

    @property
    def stronger(self) -> dict[str, str]:
        """For each outcome: "learning", "selection", or why we cannot tell which moves it more."""
        groups = self.effects.groupby("outcome", sort=False)
        return {str(outcome): wording.stronger(rows) for outcome, rows in groups}

    @property
    def paragraphs(self) -> list[str]:
        """The verdict on each outcome, and what was lost. Survival has one only if it differs."""
        verdicts = [
            wording.outcome_verdict(rows)
            for outcome, rows in self.effects.groupby("outcome", sort=False)
            if outcome != SURVIVAL or (rows.finding != UNDECIDED).any()
        ]
        shortfall = self.sweep.shortfall
        missing = [f"Only seeds with a result in every arm count. {shortfall}"] if shortfall else []
        return [*verdicts, *wording.losses(self.runs), *missing]

    @property
    def verdict(self) -> str:
        return "\n".join(self.paragraphs)

    @property
    def design(self) -> str:
        """What was run, in words."""
        scenario = self.sweep.scenario()
        inheritance = scenario.species[self.species].inheritance
        return (
            f"{self.species} in {scenario.name}: {self.runs.replicate.nunique()} seeds an arm, "
            f"{scenario.steps:,} steps, and {inheritance.mutations:g} table mutations a birth of "
            f"size {inheritance.mutation_sd:g}. Levels are means over the second half. "
            "The effects' intervals hold all at once, at 95%."
        )

    def means_table(self) -> pd.DataFrame:
        """`means` as text, with a column for each outcome."""
        return wording.wide(self.means, "arm", "mean")

    def effects_table(self) -> pd.DataFrame:
        """`effects` as text, with a column for each outcome."""
        return wording.wide(self.effects, "contrast", "estimate")

    def __str__(self) -> str:
        return self.verdict
