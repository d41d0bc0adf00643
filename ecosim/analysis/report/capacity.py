"""What a sweep says of one population's carrying capacity, in figures and tables."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
from matplotlib.ticker import LogLocator

from ecosim.analysis.findings import Finding, capacity_table
from ecosim.analysis.plots import style
from ecosim.analysis.plots.sweep import plot_arms, plot_response, plot_spreads
from ecosim.analysis.report.arms import Arms
from ecosim.analysis.report.exhibits import captioned
from ecosim.analysis.report.levels import (
    ceiling_method,
    levels_table,
    population_name,
    regime_methods,
)
from ecosim.analysis.report.names import capitalised, counted, listed
from ecosim.analysis.report.section import Captioned, Section
from ecosim.analysis.response import Factor, Levels, known_mean, rank_correlation

_MOST_LINES, _MOST_ROWS = 6, 30
_MOST_FIGURES, _MOST_TICKS = 8, 5
_DECADE = 10  # over less, a log scale would have too few ticks
_X, _LINE = "x", "line"


class PopulationLevels:
    """One species, or all animals together, in each arm of a sweep that has a result for it."""

    def __init__(self, arms: Arms, findings: list[Finding]) -> None:
        self.arms, self.species = arms, findings[0].species
        self.findings = {arms.positions[finding.arm]: finding for finding in findings}
        self.levels = Levels.of(arms.sweep, findings)
        self.means = known_mean(self.levels.counted)
        """Each arm's level over all its runs. One that died out counts as zero."""
        self.name = population_name(self.species)
        self._table = capacity_table(findings).assign(arm=[*map(arms.name, self.findings)])

    @cached_property
    def correlations(self) -> dict[str, tuple[float, float, float]]:
        """With each sampled setting, strongest first. A point's arms are averaged to one."""
        points = self.arms.design.experiment.samples or 1
        means, found = known_mean(self.means.reshape(-1, points)), {}
        for key in self.arms.ranges:
            values = np.array([self.arms.sampled(key, point) for point in range(points)])
            found[key] = rank_correlation(values, means)
        return dict(sorted(found.items(), key=lambda item: -np.nan_to_num(abs(item[1][0]))))

    def marginal_means(self, factor: Factor) -> np.ndarray:
        """The mean at each value, over those combinations of the rest that every value has."""
        means = self.means[factor.arms]
        return known_mean(means[:, np.isfinite(means).all(axis=0)].T)

    @cached_property
    def figures(self) -> list[Captioned]:
        """The one that says most comes first."""
        arms = self.arms
        if arms.ranges:
            return [self._scatter(key) for key in list(self.correlations)[:_MOST_FIGURES]]
        numeric = sorted((x for x in arms.factors if x.numeric), key=lambda x: -len(x.values))
        lines = [self._lines(x) for x in numeric if len(arms) // len(x.values) <= _MOST_LINES]
        if lines:
            return lines
        if len(arms.factors) > 1:
            return [self._spreads()]
        starts = range(0, len(self._table), _MOST_ROWS)[:_MOST_FIGURES]
        return [self._rows(start) for start in starts]

    def _lines(self, factor: Factor) -> Captioned:
        values = [factor.values[factor.places[arm]] for arm in self.findings]
        lines = [", ".join(self.arms.conditions(arm, but=factor)) for arm in self.findings]
        return self._response(factor.key, values, lines, joined=True)

    def _scatter(self, key: str) -> Captioned:
        values = [self.arms.sampled(key, arm) for arm in self.findings]
        grid = len(self.arms.factors)
        lines = [", ".join(self.arms.conditions(arm)[:grid]) for arm in self.findings]
        return self._response(key, values, lines, joined=False)

    def _response(
        self, key: str | None, values: list[float], lines: list[str], joined: bool
    ) -> Captioned:
        table, ax = self._table.assign(**{_X: values, _LINE: lines}), style.new_panel()
        plot_response(table, _X, _LINE, joined=joined, ax=ax)
        ax.set_xlabel(style.wrapped(capitalised(self.arms.setting(key, unit=True)), 48))
        if "log" in self.arms.ranges.get(str(key), ()) and max(values) > _DECADE * min(values):
            ax.set_xscale("log")
            subs = (1, 3) if max(values) < _DECADE**2 * min(values) else (1,)
            ax.xaxis.set_major_locator(LogLocator(subs=subs, numticks=_MOST_TICKS + 1))
            ax.xaxis.set_major_formatter("{x:g}")
            ax.xaxis.set_minor_formatter("")
        else:
            ax.locator_params("x", nbins=_MOST_TICKS)
        style.legend_below(ax.figure)
        return ax, f"The {self.name} against the {self.arms.setting(key)}. {self._marks()}"

    def _rows(self, start: int) -> Captioned:
        table, count = self._table[start : start + _MOST_ROWS], len(self._table)
        some = f"arms {start + 1} to {start + len(table)} of {count:,}"
        which = "each arm" if len(table) == count else some
        ax = plot_arms(table)
        ax.set_ylabel("")
        unsettled = table["capacity"].isna() & table["level"].notna()
        hollow = " An open one has not settled." * bool(unsettled.any())
        return ax, f"The {self.name} in {which}. {self._marks()}{hollow}"

    def _marks(self) -> str:
        bars = ", with its 95% interval" * bool(self._table["level_low"].notna().any())
        return f"Each point is one arm's mean{bars}."

    def _spreads(self) -> Captioned:
        rows = []
        for factor in self.arms.factors:
            room = max(_MOST_ROWS // len(self.arms.factors), 2)
            shown = factor.order[:: -(-len(factor.values) // room)]
            rows.append({self.arms.condition(factor, k): self.means[factor.arms[k]] for k in shown})
        some = sum(map(len, rows)) < sum(len(factor.values) for factor in self.arms.factors)
        return plot_spreads(rows), (
            f"The {self.name} at {'some values' if some else 'each value'} of each setting. A dot "
            "is one arm, and the bar is their mean. A run that died out counts as zero."
        )

    def section(self, figures: list[Captioned]) -> Section:
        findings = list(self.findings.values())
        named = [replace(x, arm=str(arm)) for arm, x in self.findings.items()]
        table = levels_table(named)
        names = self.arms.columns(table.pop("Arm").astype(int).tolist())
        means_first = sorted(table, key=lambda heading: not heading.startswith("Mean"))
        table = pd.concat([names, table[means_first]], axis=1)
        caption = f"The {self.name} in each arm."
        return Section(
            f"Carrying capacity: {self.species}",
            list(self._summary(findings)),
            figures,
            [captioned(table, caption)],
            statistics=list(self.statistics()),
        )

    def statistics(self) -> Iterator[str]:
        """How the levels were measured."""
        findings = [x for finding in self.findings.values() for x in finding.regimes]
        yield from regime_methods(findings)
        yield (
            "A population's level was its mean over the later half of the steps, averaged over "
            "the runs in which it survived. It was called a carrying capacity only if those runs "
            "had settled or were cycling."
        )
        if any(x.capacity.survivors > 1 for x in findings):
            yield "Its 95% interval was Student's t between those runs."
        yield "The share of runs that died out has an exact (Clopper-Pearson) 95% interval."
        yield from ceiling_method(findings)

    def _summary(self, findings: list[Finding]) -> Iterator[str]:
        verdicts = Counter(str(finding.capacity.verdict) for finding in findings).most_common()
        if len(findings) == 1:
            yield " ".join(findings[0].own_sentences())
        else:
            counts = listed(
                f"“{verdict}” in {counted(count, 'arm')}" for verdict, count in verdicts
            )
            yield f"The verdict on the {self.name} is {counts}."
        if any(finding.earlier for finding in findings):
            yield "That is after the last lasting change. The table also has the regimes before it."
