"""ecosim capacity"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ecosim.cli.common import AsJson, Force, print_json, printable, say
from ecosim.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from ecosim.analysis.findings import Finding

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A run's or a sweep's folder.")]
_MOST_IN_WORDS = 12


def capacity(
    folder: Folder,
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the figures as a table.")
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Estimate carrying capacity, or say why there is none.

    For each arm and species: K with its 95% interval, given survival; the probability of
    extinction; the ceiling that the energy budget sets; standing food; and overshoot.
    """
    from ecosim.analysis.findings import capacity_findings, capacity_table
    from ecosim.analysis.wording import caveat, findings_table, labels
    from ecosim.loading import load
    from ecosim.runs import write_csv

    if csv and csv.suffix.lower() != ".csv":
        raise InputError(f"--csv takes a name that ends in .csv, not {csv}")
    source = load(folder)
    findings = capacity_findings(source)
    if csv:
        write_csv(capacity_table(findings, regimes=True), csv, force)
    if as_json:
        described = [_described(finding) for finding in findings]
        return print_json({"folder": folder, "caveat": caveat(source), "findings": described})
    if len(findings) > 1:
        show_table(findings_table(findings))
    if len(findings) <= _MOST_IN_WORDS:
        for label, finding in zip(labels(findings), findings, strict=True):
            say("\n  ".join([label, *finding.sentences()]))
    if warning := caveat(source):
        say(warning)


def _described(finding: "Finding") -> dict[str, Any]:
    curve = finding.survival.reset_index().to_dict("list")
    return finding.row() | {"text": " ".join(finding.sentences()), "survival": curve}


def show_table(table: "pd.DataFrame") -> None:
    """Print a table of text in aligned columns."""
    from rich.cells import cell_len, set_cell_size

    rows = [list(map(printable, row)) for row in [table.columns, *table.to_numpy()]]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(map(set_cell_size, row, widths)).rstrip())
    say()
