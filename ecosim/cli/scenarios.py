"""ecosim scenarios"""

import shutil
import textwrap
from typing import Annotated

import typer

from ecosim.cli.common import (
    AsJson,
    Assignments,
    Plugins,
    load_scenario,
    print_json,
    printable,
    say,
)
from ecosim.errors import InputError

Which = Annotated[
    str | None,
    typer.Argument(metavar="[SCENARIO]", help="A name or a file to print. Default: list them."),
]
_NARROWEST, _WIDEST = 50, 100


def scenarios(
    scenario: Which = None,
    assignments: Assignments = None,
    plugins: Plugins = None,
    as_json: AsJson = False,
) -> None:
    """List the shipped scenarios, or print one as a starting file.

    The file has each setting under its help text. For example: ecosim scenarios meadow > mine.toml
    """
    if scenario is None:
        if assignments:
            raise InputError("--set needs a scenario, as in: ecosim scenarios meadow --set steps=9")
        if plugins:
            raise InputError("--plugin needs a scenario that names its component")
        return _list(as_json)
    settings = load_scenario(scenario, assignments, None, plugins)
    if as_json:
        return print_json(settings.to_dict())
    # As bytes, since a scenario file is UTF-8 whatever the terminal's encoding.
    typer.echo(printable(settings.to_toml(comments=True), _escaped).encode(), nl=False)


def _escaped(letter: str) -> str:
    return f"\\u{ord(letter):04x}"


def _list(as_json: bool) -> None:
    from ecosim.scenario import Scenario, shipped_scenarios

    purposes = {name: Scenario.load(name).description for name in shipped_scenarios()}
    if as_json:
        return print_json(purposes)
    indent = max(map(len, purposes)) + 2
    width = min(max(shutil.get_terminal_size().columns, _NARROWEST), _WIDEST)
    for name, purpose in purposes.items():
        lines = textwrap.wrap(purpose, width - indent)
        say(name.ljust(indent) + f"\n{' ' * indent}".join(lines))
    say("\nRun one:    ecosim run NAME\nChange one: ecosim scenarios NAME > mine.toml")
