"""Findings on carrying capacity as text, for the terminal and the report alike."""

import math

import pandas as pd

from ecosim.analysis.findings import Finding
from ecosim.experiments import Sweep
from ecosim.runs import Run
from ecosim.series.verdict import brief_interval, roughly

_NOTHING = "-"


def labels(findings: list[Finding]) -> list[str]:
    """Each finding's arm, and its species too where there are several."""
    several = len({finding.species for finding in findings}) > 1
    return [f"{x.arm}: {x.species}" if several else x.arm for x in findings]


def findings_table(findings: list[Finding]) -> pd.DataFrame:
    """A row of rounded figures for each finding."""
    rows = zip(labels(findings), findings, strict=True)
    return pd.DataFrame([{"arm": label, **_cells(finding)} for label, finding in rows])


def _cells(finding: Finding) -> dict[str, str]:
    pool, risk, share = finding.capacity, finding.capacity.extinction, finding.share_of_ceiling
    level = _NOTHING
    if pool.verdict.has_estimate:
        level = brief_interval(pool.estimate, pool.low, pool.high)
    return {
        "verdict": str(pool.verdict),
        "K if it survives (95%)": level,
        "extinct (95%)": f"{risk.extinct}/{risk.runs} ({risk.low:.0%} to {risk.high:.0%})",
        "ceiling": roughly(finding.ceiling.population) if finding.ceiling.exists else "none",
        "reached": _NOTHING if math.isnan(share) else f"{share:.1%}",
        "food": _NOTHING if math.isnan(finding.standing_food) else roughly(finding.standing_food),
    }


def caveat(source: Run | Sweep) -> str | None:
    """A warning, if the findings rest on less than was asked for."""
    if isinstance(source, Sweep):
        return source.shortfall
    if source.step < source.scenario.steps and source.stop_reason != "extinct":
        return f"The run is unfinished: it is at step {source.step:,} of {source.scenario.steps:,}."
    return None
