"""ecosim export"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ecosim.cli.common import Force, Plugins, say
from ecosim.cli.plugin_option import load_plugins_for
from ecosim.errors import InputError, suggest
from ecosim.outputs import check_output

if TYPE_CHECKING:
    from ecosim.runs import Run

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A run folder or a sweep folder.")]
What = Annotated[
    str | None,
    typer.Argument(
        metavar="[WHAT]",
        help="Of a run: timeseries (the default), pedigree, minds, or a table of a saved "
        "model's reporters, such as agents. Of a sweep: runs.",
    ),
]
Out = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Default: print a table on standard output.")
]
Columns = Annotated[
    str | None, typer.Option(metavar="A,B", help="Only these columns of the time series.")
]
Species = Annotated[str | None, typer.Option(help="Whose minds, if there are several species.")]
Innate = Annotated[bool, typer.Option("--innate", help="The minds as they were at birth.")]

_CHOICES = {"run": ("timeseries", "pedigree", "minds"), "sweep": ("runs",)}
_APPLIES_TO = {"--columns": "timeseries", "--species": "minds", "--innate": "minds"}


def export(
    folder: Folder,
    what: What = None,
    out: Out = None,
    columns: Columns = None,
    species: Species = None,
    innate: Innate = False,
    plugins: Plugins = None,
    force: Force = False,
) -> None:
    """Write a table as CSV, or save a population's minds.

    A file of minds can found another world, through the setting species.NAME.minds. Only the minds
    of a run that was killed may need its --plugin.
    """
    import ecosim
    from ecosim.runs import Run, write_csv

    load_plugins_for(folder, plugins)
    stored = ecosim.load(folder)
    if isinstance(stored, Run):
        what = _chosen(what, "run", *stored.manifest["reported"])
    else:
        what = _chosen(what, "sweep")
    for (option, subject), value in zip(
        _APPLIES_TO.items(), (columns, species, innate), strict=True
    ):
        if value and what != subject:
            raise InputError(f"{option} goes with {subject}, not with {what}")
    if out is not None:
        out = check_output(out, force)
    elif what == "minds":
        raise InputError("minds go to a file: add --out FILE, such as --out minds.npz")
    if out and isinstance(stored, Run) and what == "minds":
        minds = stored.minds(species, innate=innate)
        minds.save(str(out), force)
        say(f"Wrote {len(minds):,} minds to {out}", aside=True)
        return
    table: Any = _table(stored, what, columns) if isinstance(stored, Run) else stored.runs
    write_csv(table, out or sys.stdout.buffer, force)
    if out:
        say(f"Wrote {out}", aside=True)


def _chosen(what: str | None, kind: str, *reported: str) -> str:
    from ecosim.scenario.keys import spelled

    choices = (*_CHOICES[kind], *reported)
    if what is None:
        return choices[0]
    if spelled(what, choices) not in choices:
        raise InputError(
            f"a {kind} has no {what!r} to export. {suggest(what, choices)} Name a file with --out."
        )
    return spelled(what, choices)


def _table(run: "Run", what: str, columns: str | None) -> Any:
    if run.step < run.scenario.steps and run.stop_reason != "extinct":
        say(f"The run stands at step {run.step:,} of {run.scenario.steps:,}.", aside=True)
    if what == "pedigree":
        return run.pedigree
    if what != "timeseries":
        return run.reported[what]
    return run.chunks(columns and [name.strip() for name in columns.split(",") if name.strip()])
