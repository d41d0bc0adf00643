"""The manual's examples run, and its links lead somewhere."""

import re
import runpy
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from ecosim.cli import COMMANDS, build_app

ROOT = Path(__file__).parents[2]
PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("analysis/*/README.md")),
]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=name)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for code in blocks(page, "python"):
        exec(compile(code, name(page), "exec"), namespace)
    assert len(namespace) > 2


def test_the_tutorial_commands_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = ROOT / "docs/tutorial.md"
    (tmp_path / "orchard.toml").write_text(blocks(page, "toml")[0], encoding="utf-8")
    commands = [
        shlex.split(line, comments=True) for line in "".join(blocks(page, "sh")).splitlines()
    ]
    commands = [words[1:] for words in commands if words[0] == "ecosim" and words[1] != "dashboard"]
    assert len(commands) > 5
    for arguments in commands:
        result = CliRunner().invoke(build_app(), arguments)
        assert result.exit_code == 0, (arguments, result.output)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(
        r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [name(page) for page in PAGES[1:] if f"({name(page)}" not in readme] == []


def test_the_command_line_page_has_every_option():
    """Compared by option, since the layout of help differs between versions of Typer."""
    current = runpy.run_path(str(ROOT / "docs/scripts/cli_page.py"))["page"]()
    stored = (ROOT / "docs/cli.md").read_text(encoding="utf-8")
    options = re.compile(r"^(?:## \w+|  --[\w-]+)", re.M)
    assert options.findall(stored) == options.findall(current), (
        "run python docs/scripts/cli_page.py"
    )
    assert len(options.findall(stored)) > 2 * len(COMMANDS)
