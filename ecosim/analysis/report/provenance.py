"""The closing sections of every report."""

from collections.abc import Mapping

from ecosim.analysis.report.section import Section
from ecosim.experiments.commands import Recipe

METHODS = Section(
    "Methods",
    [
        "Burn-in is found by the marginal standard error rule, and K is the mean of what follows. "
        "Its 95% interval is Student's t between the surviving replicates or, for a single run, "
        "comes from a long-run variance that allows for autocorrelation. No K is stated for a "
        "population that is drifting, propped up by rescues, too briefly observed or extinct.",
        "The probability of extinction has an exact (Clopper-Pearson) interval. Survival curves "
        "are Kaplan-Meier estimates with surviving runs censored. The ceiling is the greatest "
        "supply of food energy in a step, over the least that an animal spends in one.",
    ],
)


def methods(sections: list[Section]) -> Section:
    """The statistics that the sections used, each given once."""
    used = dict.fromkeys(sentence for section in sections for sentence in section.statistics)
    return Section(METHODS.title, [" ".join(used)]) if used else METHODS


def reproduction(recipe: Recipe, versions: Mapping[str, str], *notes: str) -> Section:
    """The command, the files that it reads, and the versions that made the results."""
    libraries = ", ".join(f"{name} {version}" for name, version in versions.items())
    files = {f"Save this as {name}": text for name, text in recipe.files.items()}
    paragraphs = [f"Made with {libraries}.", *notes]
    return Section("Reproduce it", paragraphs, listings={"Command": recipe.command} | files)
