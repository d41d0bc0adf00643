"""A comparison's effects in plain words."""

import math

import pandas as pd

from ecosim.analysis.evolution import arms
from ecosim.analysis.evolution.effects import HIGHER, SURVIVAL, UNDECIDED
from ecosim.series.verdict import roughly

CANNOT_TELL = "cannot tell with this many seeds"
TOO_MANY_LOST = f"{CANNOT_TELL}, given the runs that died out"
_DIGITS = 3
_SUBJECTS = {
    arms.SELECTION: "Selection",
    arms.LEARNING: "Learning",
    arms.INHERITING: "Passing learning on to children",
    arms.LATE_SELECTION: "Once learning is passed on, selection",
}


def stronger(effects: pd.DataFrame) -> str:
    """Which of the two moves one outcome further, whichever way. `effects` has its rows.

    |L| > |S| just when L - S and L + S have one sign, and each of those is a contrast.
    """
    rows = effects.set_index("contrast").loc[[arms.LEAD, arms.TOGETHER]]
    lead, together = rows.finding
    if UNDECIDED in (lead, together):
        return TOO_MANY_LOST if rows.lost.any() else CANNOT_TELL
    return arms.LEARNING if lead == together else arms.SELECTION


def outcome_verdict(effects: pd.DataFrame) -> str:
    """A paragraph on one outcome. `effects` has its rows."""
    rows, winner = effects.set_index("contrast"), stronger(effects)
    name = str(effects.outcome.iloc[0])
    if winner in (arms.LEARNING, arms.SELECTION):
        loser = arms.SELECTION if winner == arms.LEARNING else arms.LEARNING
        sentences = [f"{name}: {winner} changes it more than {loser} does."]
    else:
        sentences = [f"{name}: selection or learning? We {winner}."]
    for contrast, subject in _SUBJECTS.items():
        if (row := rows.loc[contrast]).finding != UNDECIDED:
            sentences.append(f"{subject} {_movement(row)}.")
    if (row := rows.loc[arms.INTERACTION]).finding != UNDECIDED:
        side = "above" if row.finding == HIGHER else "below"
        sentences.append(f"Together they end {_size(row)} {side} the sum of their effects alone.")
    return " ".join(sentences)


def _movement(row: pd.Series) -> str:
    return f"{'raises' if row.finding == HIGHER else 'lowers'} it by {_size(row)}"


def _size(row: pd.Series) -> str:
    low, high = sorted([abs(row.low), abs(row.high)])
    return f"{roughly(abs(row.estimate))} ({roughly(low)} to {roughly(high)})"


def losses(runs: pd.DataFrame) -> list[str]:
    """What a reader must know of runs that died out, or would have."""
    sentences = []
    if died := _tally(runs, ~runs[SURVIVAL]):
        sentences.append(
            f"Runs died out: {died}. Their traits count as they were late in their lives. Food "
            "and population are those of the survivors, and each effect on them has its interval "
            "widened to the worst case for the runs lost."
        )
    if rescued := _tally(runs, runs.rescued):
        sentences.append(f"Runs count as surviving that needed a rescue: {rescued}.")
    return sentences or ["No run died out."]


def _tally(runs: pd.DataFrame, flags: pd.Series) -> str:
    groups = flags.groupby(runs.arm, sort=False)
    return ", ".join(f"{x.sum()} of {len(x)} in '{arm}'" for arm, x in groups if x.any())


def wide(table: pd.DataFrame, rows: str, middle: str) -> pd.DataFrame:
    """Figures and their intervals as text, with a column for each outcome."""
    columns = {
        outcome: dict(zip(own[rows], _cells(own[[middle, "low", "high"]]), strict=True))
        for outcome, own in table.groupby("outcome", sort=False)
    }
    return pd.DataFrame(columns).rename_axis(rows).reset_index()


def _cells(figures: pd.DataFrame) -> list[str]:
    largest = figures.iloc[:, 0].abs().max()
    digits = max(_DIGITS - math.ceil(math.log10(largest) + 1e-9), 0) if largest > 0 else _DIGITS - 1
    texts = figures.map(lambda x: "-" if math.isnan(x) else f"{x:z.{digits}f}").to_numpy()
    return [x if low == "-" else f"{x} ({low}, {high})" for x, low, high in texts]
