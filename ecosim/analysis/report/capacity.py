"""What a sweep says of one population's carrying capacity, in words, figures and tables."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes
from scipy import stats

from ecosim.analysis.findings import ALL_ANIMALS, Finding
from ecosim.analysis.plots.sweep import plot_arms, plot_response
from ecosim.analysis.report.section import Section
from ecosim.analysis.response import capacity_contrasts, line_labels, numeric_settings
from ecosim.analysis.wording import findings_table
from ecosim.experiments import Sweep
from ecosim.series.verdict import brief_interval, roughly, with_interval

_MOST_ARMS_DRAWN = 40
_MOST_LINES_IN_WORDS = 6
_MOST_SETTINGS_DRAWN = 8
_FEWEST_FOR_CORRELATION = 5
_LINE = "line"


def capacity_section(sweep: Sweep, findings: list[Finding], table: pd.DataFrame) -> Section:
    """`table` is the `capacity_table` of the findings, which are all of one species."""
    species, settings = findings[0].species, numeric_settings(sweep)
    paragraphs, tables = list(_headlines(findings)), [findings_table(findings)]
    if sweep.design.experiment.samples:
        paragraphs += _correlations(table, settings)
        tables = [tables[0].join(table[settings].reset_index(drop=True))]
    elif len(table) <= _MOST_ARMS_DRAWN:
        paragraphs += _trends(sweep, table, settings[0]) if settings else []
        column = "level" if species == ALL_ANIMALS else f"{species}.level"
        contrasts = capacity_contrasts(sweep, table, column)
        paragraphs += _contrast_words(contrasts)
        tables.append(_contrast_table(contrasts))
    figures = list(_figures(sweep, table, settings))
    return Section(f"Carrying capacity: {species}", paragraphs, figures, tables)


def _headlines(findings: list[Finding]) -> Iterator[str]:
    if len(findings) == 1:
        yield from findings[0].sentences()
        return
    verdicts = Counter(finding.capacity.verdict for finding in findings)
    counts = ", ".join(f"{count:,} {verdict}" for verdict, count in verdicts.most_common())
    yield f"Verdicts on the {len(findings):,} arms: {counts}."
    known = [finding for finding in findings if finding.capacity.verdict.has_estimate]
    known.sort(key=lambda finding: -finding.capacity.estimate)
    for word, finding in zip(("highest", "lowest"), known[:1] + known[1:][-1:], strict=False):
        yield f"The level is {word} in “{finding.arm}”. {' '.join(finding.sentences())}"


def _trends(sweep: Sweep, table: pd.DataFrame, setting: str) -> Iterator[str]:
    known = table.dropna(subset="capacity")
    lines = known.groupby(known["arm"].map(line_labels(sweep, setting)), sort=False)
    for label, rows in list(lines)[:_MOST_LINES_IN_WORDS]:
        if len(rows) > 1:
            first, last = (rows.sort_values(setting).iloc[k] for k in (0, -1))
            yield (
                f"{f'For “{label}”, as' if label else 'As'} {setting} goes from "
                f"{first[setting]:g} to {last[setting]:g}, the survivors' level goes from "
                f"{roughly(first['capacity'])} to {roughly(last['capacity'])}."
            )


def _correlations(table: pd.DataFrame, settings: list[str]) -> Iterator[str]:
    known = table.dropna(subset="capacity")
    if len(known) >= _FEWEST_FOR_CORRELATION and known["capacity"].nunique() > 1:
        for setting in (key for key in settings if known[key].nunique() > 1):
            rank = stats.spearmanr(known[setting], known["capacity"]).statistic
            yield (
                f"Over the {len(known):,} arms that have a capacity, its rank correlation with "
                f"{setting} is {rank:+.2f}."
            )


def _contrast_words(contrasts: pd.DataFrame) -> Iterator[str]:
    if len(contrasts):
        clear = ((contrasts["low"] > 0) | (contrasts["high"] < 0)).sum()
        largest = contrasts.loc[contrasts["difference"].abs().idxmax()]
        yield (
            f"Seed by seed, “{largest['arm']}” differs from “{largest['reference']}” by "
            f"{with_interval(largest['difference'], largest['low'], largest['high'])}."
        )
    if len(contrasts) > 1:
        yield (
            f"That is the largest of the {len(contrasts)} paired differences below, of which "
            f"{clear} have an interval that excludes zero. The intervals are not widened for "
            "their number."
        )


def _contrast_table(contrasts: pd.DataFrame) -> pd.DataFrame:
    figures = contrasts[["difference", "low", "high"]].to_numpy()
    texts = {"difference in level (95%)": [brief_interval(*row) for row in figures]}
    return contrasts[["arm", "reference", "pairs"]].assign(**texts)


def _figures(sweep: Sweep, table: pd.DataFrame, settings: list[str]) -> Iterator[tuple[Axes, str]]:
    logs = {k.lower() for k, bounds in sweep.design.experiment.sample.items() if "log" in bounds}
    sampled = bool(sweep.design.experiment.samples)
    for setting in settings[:_MOST_SETTINGS_DRAWN]:
        lines = table.assign(**{_LINE: table["arm"].map(line_labels(sweep, setting))})
        ax = plot_response(lines, setting, _LINE, joined=not sampled)
        ax.set_xscale("log" if setting.lower() in logs else "linear")
        yield ax, f"Carrying capacity against {setting}."
    if not settings and 1 < len(table) <= _MOST_ARMS_DRAWN:
        yield plot_arms(table), "Carrying capacity by arm. An open marker has not settled."
