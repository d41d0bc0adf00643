"""Founder lines and genes through time, from the pedigree."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ecosim.analysis.evolution.sources import Source, lives_of
from ecosim.errors import InputError, suggest
from ecosim.scenario.keys import spelled
from ecosim.validation import whole_number

POINTS = 300
QUANTILES = (0.0, 0.05, 0.25, 0.5, 0.75, 0.95, 1.0)


def lineage_counts(
    source: Source, species: str | None = None, until: int | None = None
) -> pd.DataFrame:
    """The living descendants of each founder, itself included, at evenly spaced steps.

    There is a column for each founder's id. `source` may be a pedigree.
    """
    lives, end = lives_of(source, species)
    end = end if until is None else min(whole_number(until, "until"), end)
    founders, lines = np.unique(lives.lineage, return_inverse=True)
    counts = {
        step: np.bincount(lines[alive], minlength=len(founders))
        for step, alive in _censuses(lives, end)
    }
    return pd.DataFrame(
        np.array(list(counts.values())), pd.Index(counts, name="step"), pd.Index(founders)
    )


def gene_distribution(
    source: Source, gene: str | None = None, species: str | None = None
) -> pd.DataFrame:
    """Quantiles of a gene among the living, at evenly spaced steps. `source` may be a pedigree."""
    lives, end = lives_of(source, species)
    added = lives.columns[lives.columns.get_loc("lifetime_reward") + 1 :]  # genes, then fields
    genes = [column for column in added if lives[column].notna().any()]
    name = genes[0] if gene is None and len(genes) == 1 else spelled(str(gene), genes)
    if name not in genes:
        raise InputError(f"{gene!r} is not one of this species' genes. {suggest(name, genes)}")
    values, missing = lives[name].to_numpy(float), np.full(len(QUANTILES), np.nan)
    rows = {
        step: np.quantile(values[alive], QUANTILES) if alive.any() else missing
        for step, alive in _censuses(lives, end)
    }
    table = pd.DataFrame(list(rows.values()), pd.Index(rows, name="step"), QUANTILES)
    table.attrs = {"gene": name}
    return table


def _censuses(lives: pd.DataFrame, end: int) -> Iterator[tuple[int, np.ndarray]]:
    born, died = lives.born.to_numpy(), lives.died.fillna(end + 1).to_numpy(np.int64)
    for step in np.unique(np.linspace(0, end, POINTS + 1).round().astype(int)).tolist():
        yield step, (born <= step) & (step < died)
