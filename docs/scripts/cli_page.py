"""Writes docs/cli.md from the commands' own help."""

from pathlib import Path

from typer.testing import CliRunner

from ecosim.cli import COMMANDS, build_app

PAGE = Path(__file__).parents[1] / "cli.md"
INTRODUCTION = """# The command line

`python docs/scripts/cli_page.py` writes this page from `ecosim COMMAND --help`.

The exit status is 0 when done (extinction is a result), 2 for bad input, 130 after Ctrl-C and 1 for
anything else. With `--json`, stdout holds one JSON object and nothing else.
"""


def section(command: str) -> str:
    options = {"prog_name": "ecosim", "terminal_width": 96, "max_content_width": 96}
    text = CliRunner().invoke(build_app(), [*command.split(), "--help"], **options).output
    return f"## {command}\n\n```text\n{text}```\n"


def page() -> str:
    return "\n".join([INTRODUCTION, *map(section, [*COMMANDS, "plugin new"])])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
