"""The reference pages keep up with the code."""

import re
import runpy
from pathlib import Path

from small_worlds import simulate

from ecosim import Scenario
from ecosim.scenario import shipped_scenarios

DOCS = Path(__file__).parents[2] / "docs"


def read(page):
    return (DOCS / page).read_text(encoding="utf-8")


def test_the_settings_page_is_current():
    script = runpy.run_path(str(DOCS / "scripts" / "settings_page.py"))
    assert read("settings.md") == script["page"](), "run python docs/scripts/settings_page.py"


def test_every_recorded_column_is_described():
    sim = simulate(Scenario.load("meadow", {"record.pedigree": True}))
    columns = {name.rpartition(".")[2] for name in [*sim.timeseries(), *sim.pedigree()]}
    assert columns <= set(re.findall(r"`\.?(\w+)`", read("model.md")))


def test_every_shipped_scenario_has_a_section_and_a_picture():
    for name in shipped_scenarios():
        assert f"## {name}\n" in read("scenarios.md")
        assert f"(images/scenarios/{name}.png)" in read("scenarios.md")
        assert (DOCS / "images" / "scenarios" / f"{name}.png").is_file()


def test_the_scenario_files_in_the_guide_load_and_run(tmp_path):
    files = re.findall(r"```toml\n(.*?)```", read("worlds.md"), re.DOTALL)
    assert len(files) > 3
    for text in files:
        (tmp_path / "example.toml").write_text(text, encoding="utf-8")
        assert simulate(Scenario.load(tmp_path / "example.toml"), 1500).population > 0, text
