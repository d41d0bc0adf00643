"""The places from which a model is shown: the command line, Jupyter and Mesa's SolaraViz."""

import re
import socket
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from typer.testing import CliRunner

from ecosim.cli import build_app

DOCS = Path(__file__).parents[2] / "docs" / "dashboard.md"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["medow"], "Did you mean 'meadow'"),
        (["--set", "food.grass.rate=-1"], "food.grass.rate"),
        (["."], "not a run folder"),
        ([".", "--set", "steps=1"], "--set cannot change a run folder"),
    ],
)
def test_bad_input_is_refused_before_serving(arguments, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(build_app(), ["dashboard", "--no-open", *arguments])
    assert result.exit_code == 2
    assert words in result.output


def test_a_port_in_use_is_explained():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        result = CliRunner().invoke(build_app(), ["dashboard", "--no-open", "--port", port])
    assert result.exit_code == 2
    assert f"port {port}" in result.output


def test_headless_use_does_not_import_solara():
    script = (
        "import sys, ecosim, ecosim.cli, ecosim.dashboard\n"
        "ecosim.cli.build_app(); ecosim.Ecosystem(rng=1).run(5); ecosim.dashboard.Session\n"
        "assert not {'solara', 'ipyvue', 'uvicorn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def example(word):
    blocks = re.findall(r"```py(?:thon)?\n(.*?)```", DOCS.read_text(encoding="utf-8"), re.DOTALL)
    return next(block for block in blocks if word in block)


def test_the_examples_in_the_docs_work_in_a_notebook(tmp_path):
    use_dashboard = """
import ipywidgets, sys
assert "solara.server.telemetry" not in sys.modules
from ecosim.dashboard.widget import Page
(page,) = [x for x in ipywidgets.widgets.widget._instances.values() if isinstance(x, Page)]
assert page.controller.answer({"command": "step"})["step"] == model.steps + 1
"""
    use_solaraviz = """
import ipyvuetify, solara
_, shown = solara.render(solara.AppLayout(children=[page]), handle_error=False)
shown.find(ipyvuetify.Btn, children=["Step"]).widget.click()
assert model.steps == 1
assert len(shown.find(ipywidgets.Image)) == 2
shown.find(ipyvuetify.Slider, label="Food rate").widget.v_model = 9
shown.find(ipyvuetify.Btn, children=["Reset"]).widget.click()
shown.find(ipyvuetify.Btn, children=["Step"]).widget.click()
(fresh,) = {animal.model for animal in renderer.space.agents}
assert (fresh.steps, fresh.settings.food["grass"].rate) == (1, 9)
"""
    cells = [example("Dashboard("), use_dashboard, example("SolaraViz(") + use_solaraviz]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    (output,) = notebook.cells[0].outputs
    assert "application/vnd.jupyter.widget-view+json" in output.data
