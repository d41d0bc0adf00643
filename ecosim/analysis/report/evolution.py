"""The report's sections on selection and learning. Each list is empty where it does not apply."""

from pathlib import Path

import pandas as pd

from ecosim.analysis.evolution import wording
from ecosim.analysis.evolution.comparing import Comparison, compared_species
from ecosim.analysis.evolution.decomposition import TERMS, price, tracked_traits
from ecosim.analysis.evolution.effects import arm_means
from ecosim.analysis.evolution.fitness import reward_and_fitness
from ecosim.analysis.evolution.pairwise import Invasibility
from ecosim.analysis.evolution.policy import probe_policy
from ecosim.analysis.evolution.sources import pedigree_of, series_of, simulation_of
from ecosim.analysis.plots import assays, evolution
from ecosim.analysis.plots.policy import plot_policy
from ecosim.analysis.report.section import Section
from ecosim.errors import InputError
from ecosim.experiments import Sweep
from ecosim.runs import Run

_PRICE = (
    "The Price equation splits the change in a trait's mean into selection (who dies and who "
    "breeds), learning (change within a life), transmission (child minus parent) and arrivals. In "
    "one run the selection term includes drift, and large terms can cancel. To tell what each "
    "force causes, compare many seeds with it and without it: ecosim compare."
)
_POLICY = (
    "The arrows in a cell are the chances of each move when that is the only thing in sight, "
    "averaged over the animals alive at the end, exploration included."
)


def run_sections(run: Run) -> list[Section]:
    series = series_of(run)
    if not series.population.any():
        return []
    return [*_price(series), *_policy(run), *_pedigree(run), *_invasibility(run.path)]


def sweep_sections(sweep: Sweep) -> list[Section]:
    comparison = _comparison(Comparison(sweep)) if compared_species(sweep) else []
    return [*comparison, *_invasibility(sweep.path)]


def _price(series: pd.DataFrame) -> list[Section]:
    rows, figures = [], []
    for species, trait in tracked_traits(series):
        if len(table := price(series, trait, species)):
            totals = table[["change", *TERMS]].sum(skipna=False).round(4)
            rows.append({"species": species, "trait": trait, **totals})
            figure = evolution.plot_price(series, trait, species)
            figures.append((figure, f"Why {trait} changed in {species}."))
    title = "Selection and learning"
    return [Section(title, [_PRICE], figures, [pd.DataFrame(rows)])] if rows else []


def _policy(run: Run) -> list[Section]:
    try:
        simulation = simulation_of(run)
    except InputError as error:
        return [Section("Policy", [str(error)])]
    figures = []
    for species in simulation.legend.species:
        table = probe_policy(simulation, species)
        for (trait, _), views in table.groupby(["trait", "sees"], sort=False):
            figures.append((plot_policy(views, trait), f"{trait} in {species}."))
    return [Section("Policy", [_POLICY], figures)] if figures else []


def _pedigree(run: Run) -> list[Section]:
    try:
        pedigree = pedigree_of(run)
    except InputError as error:
        return [Section("Founder lines, genes, and reward against fitness", [str(error)])]
    sections = []
    for species in pedigree.species.unique():
        figures = [(evolution.plot_muller(pedigree, species), "A band for each founder's line.")]
        figures += [
            (evolution.plot_gene(pedigree, gene, species), f"The gene {gene} among the living.")
            for gene in run.scenario.species[species].genes
        ]
        sections.append(Section(f"Founder lines and genes of {species}", figures=figures))
        fitness = reward_and_fitness(pedigree, species)
        if len(fitness.cohorts):
            caption = "Reward and offspring both grow with lifespan; the excess takes that out."
            shown = [(evolution.plot_reward_and_fitness(fitness), caption)]
            sections.append(Section(f"Reward against fitness in {species}", [str(fitness)], shown))
    return sections


def _comparison(comparison: Comparison) -> list[Section]:
    title = "Selection or learning?"
    try:
        paragraphs = [comparison.design, *comparison.paragraphs]
    except InputError as error:
        return [Section(title, [str(error)])]
    figures = [
        (assays.plot_means(comparison.means), "Each arm, with its 95% interval over seeds."),
        (assays.plot_effects(comparison.effects), "The effects. Grey ones could be zero."),
    ]
    tables = [comparison.means_table(), comparison.effects_table()]
    sections = [Section(title, paragraphs, figures, tables)]
    for trait in comparison.traits:
        terms = arm_means(comparison.price(trait), TERMS[:-1])
        caption = "Totals over each run, extinct or not, with 95% intervals over seeds."
        figure, table = assays.plot_means(terms), wording.wide(terms, "arm", "mean")
        sections.append(Section(f"Price terms of {trait}", (), [(figure, caption)], [table]))
    return sections


def _invasibility(folder: Path) -> list[Section]:
    try:
        results = Invasibility.saved_in(folder)
    except InputError as error:
        return [Section("Invasibility", [str(error)])]
    caption = "+ invades, − is repelled, and with no sign we cannot tell. A neutral type has 1."
    return [
        Section(
            f"Invasibility of {result.gene} in {result.species}",
            [result.sentence],
            [(assays.plot_invasibility(result), caption)],
        )
        for result in results
    ]
