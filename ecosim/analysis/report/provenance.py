"""The closing sections of every report: its methods, and then its settings."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from ecosim.analysis.report.names import capitalised, setting_name, value_name
from ecosim.analysis.report.section import Section
from ecosim.experiments.commands import Recipe
from ecosim.scenario import Scenario, list_settings

_MOST_EVENTS = 12
_TOLD_ELSEWHERE = ("name", "description", "events")


def methods_section(
    versions: Mapping[str, str], design: str, model: Iterable[str], sections: Sequence[Section]
) -> Section:
    """The design, the model, and the statistics that the other sections used."""
    version = versions.get("ecosim", "")
    start = f"We simulated an individual-based model in ecosim {version}".rstrip()
    used = dict.fromkeys(sentence for section in sections for sentence in section.statistics)
    return Section("Methods", [f"{start}. {design}", *model, " ".join(used)])


def events_paragraph(clauses: Sequence[str]) -> str:
    """A sentence for each event, and a count of those that are too many to tell."""
    told = [f"{capitalised(clause)}." for clause in clauses[:_MOST_EVENTS]]
    if len(clauses) > len(told):
        told.append(f"The scenario gives the other events, {len(clauses) - len(told):,} in all.")
    return " ".join(told)


def settings_table(scenario: Scenario, varied: Iterable[str] = ()) -> pd.DataFrame:
    """The settings that are not at their defaults, but for those that were varied."""
    left_out = {key.lower() for key in (*varied, *_TOLD_ELSEWHERE)}
    rows = [
        (capitalised(setting_name(x.key, scenario, unit=True)), value_name(x.key, x.value), x.key)
        for x in list_settings(scenario)
        if x.value != x.default and x.key.lower() not in left_out
    ]
    return pd.DataFrame(rows, columns=["Setting", "Value", "Key in a scenario file"])


def settings_section(
    versions: Mapping[str, str],
    recipe: Recipe | None,
    paragraphs: Iterable[str],
    tables: Sequence[pd.DataFrame],
) -> Section:
    """The settings, the versions that made the results and, if one does, a command to do so."""
    libraries = ", ".join(f"{name} {version}" for name, version in versions.items())
    listings = {}
    if recipe:
        listings = {"This command makes the results again:": recipe.command}
        listings |= {f"It needs this file, saved as {k}:": x for k, x in recipe.files.items()}
    said = [*paragraphs, f"The results were made with {libraries}."]
    return Section("Settings", said, tables=tables, listings=listings)


def described(kind: str, description: str) -> str:
    """An author's own words, which later changes to the settings may have outdated."""
    return description and f"The {kind} describes itself in these words: “{description.strip()}”"
