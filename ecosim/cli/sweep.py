"""ecosim sweep"""

from typing import Annotated, Any

import typer

from ecosim.cli.common import (
    FAILED,
    AsJson,
    Assignments,
    Plugins,
    Scheduler,
    Seed,
    Steps,
    SweepFolder,
    Workers,
    print_json,
    progress_bar,
    say,
)
from ecosim.cli.plugin_option import load_plugins, refuse_unused
from ecosim.errors import InputError
from ecosim.shell import command

_MOST_ARMS_SHOWN = 40
_MOST_ERRORS_SHOWN = 5


def _repeated(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=f"{text} May be repeated.")


def sweep(
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE", help="A scenario, an experiment file, or a sweep's folder."
        ),
    ] = "meadow",
    vary: Annotated[list[str] | None, _repeated("KEY=A,B,C", "Values to try, in a grid.")] = None,
    arm: Annotated[list[str] | None, _repeated("NAME:KEY=VALUE", "A named arm's setting.")] = None,
    sample: Annotated[
        list[str] | None, _repeated("KEY=LOW:HIGH[:log]", "A range for a Latin hypercube.")
    ] = None,
    samples: Annotated[int | None, typer.Option(min=1, help="Points in the hypercube.")] = None,
    replicates: Annotated[
        int | None, typer.Option(min=1, help="Runs of each arm. Default: 1, or as before.")
    ] = None,
    assignments: Assignments = None,
    plugins: Plugins = None,
    steps: Steps = None,
    seed: Seed = None,
    series: Annotated[
        str | None,
        typer.Option(metavar="basic|all|none", help="Columns of each time series to store."),
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    out: SweepFolder = None,
    as_json: AsJson = False,
) -> None:
    """Run a scenario over many settings and seeds.

    The arms are every combination of --arm, --vary and --sample. Run the same command again to
    resume, or with more --replicates to add some. Exits with 1 if any run failed.
    """
    from ecosim.experiments.running import carry_out, plan
    from ecosim.scenario import parse_assignment, parse_list

    tables = {
        "vary": _table(vary, "--vary", "food.grass.rate=1,3,9", parse_list),
        "sample": _table(sample, "--sample", "food.grass.rate=1:9", _range),
        "set": dict(map(parse_assignment, assignments or ())),
        "arms": _arms(arm or []),
    }
    numbers = {"samples": samples, "replicates": replicates, "steps": steps, "seed": seed}
    entries: dict[str, Any] = {key: table or None for key, table in tables.items()} | numbers
    given = load_plugins(plugins)
    with progress_bar("Runs") as progress:
        planned = plan(source, entries | {"series": series}, out)
        refuse_unused(given, planned.manifest.design.declared)
        result = carry_out(planned, workers, scheduler, progress)
    _show(result, as_json)
    if result.shortfall:
        raise typer.Exit(FAILED)


def _table(flags: list[str] | None, flag: str, example: str, parse: Any) -> dict[str, Any]:
    table = {}
    for text in flags or ():
        key, _, values = map(str.strip, text.partition("="))
        if not key or not values:
            raise InputError(f"{flag} takes the form {example}, not {text!r}")
        if key in table:
            raise InputError(f"{flag} gives {key} twice")
        try:
            table[key] = parse(values)
        except InputError as error:
            raise InputError(f"{flag} {key}: {error}") from None
    return table


def _range(text: str) -> list[str]:
    return [word.strip() for word in text.split(":")]


def _arms(flags: list[str]) -> dict[str, dict[str, Any]]:
    """NAME alone is an arm that changes nothing. The name ends at its first colon."""
    from ecosim.scenario import parse_assignment

    arms: dict[str, dict[str, Any]] = {}
    for text in flags:
        name, _, assignment = map(str.strip, text.partition(":"))
        if "." in name.partition("=")[0] and "=" in name and not assignment:
            raise InputError(f"--arm takes the form NAME:KEY=VALUE, and {text!r} has no name")
        arms.setdefault(name, {}).update([parse_assignment(assignment)] if assignment else [])
    return arms


def _show(result: Any, as_json: bool) -> None:
    from ecosim.analysis.findings import capacity_findings
    from ecosim.analysis.wording import findings_table
    from ecosim.cli.capacity import show_table

    runs, design = result.runs, result.design
    counts = {x: int((runs["outcome"] == x).sum()) for x in ("completed", "extinct", "failed")}
    if as_json:
        sizes = {"arms": len(design.arms), "replicates": design.replicates, "runs": len(runs)}
        return print_json({"out": result.path, "seed": result.seed} | sizes | counts)
    if len(design.arms) <= _MOST_ARMS_SHOWN and len(result.results):
        show_table(findings_table(capacity_findings(result)))
    outcomes = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    say(f"{result.name}, seed {result.seed}: {outcomes}. The runs are in {result.path}.")
    for _, run in runs[runs["outcome"] == "failed"].head(_MOST_ERRORS_SHOWN).iterrows():
        say(f"Run {run['run']} ({run['arm']}) failed: {run['error']}", aside=True)
    say(result.shortfall or f"For figures: {command('ecosim', 'report', result.path)}")
