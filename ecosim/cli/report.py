"""ecosim report"""

from pathlib import Path
from typing import Annotated

import typer

from ecosim.cli.common import AsJson, print_json, say


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run's or a sweep's folder.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: report.html in the folder.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write one self-contained HTML page on a run or a sweep.

    It has the findings in words, figures, and the command that reproduces them.
    """
    from ecosim.analysis.report.page import write_report

    path = write_report(folder, out)
    if as_json:
        return print_json({"report": path})
    say(f"Wrote {path}")
