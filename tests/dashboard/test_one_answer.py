"""The dashboard, the summary, `capacity`, the report and the figures agree on a run with events."""

import json
import zipfile

import matplotlib as mpl
import pandas as pd
import pytest
from typer.testing import CliRunner

import ecosim
from ecosim.cli import build_app
from ecosim.dashboard import downloads
from ecosim.dashboard.charts import Charts
from ecosim.dashboard.world import LiveWorld

RATE = "food.grass.rate"
FIELDS = ["regime_start", "regime_end", "window_start", "window_end", "verdict", "level", "ceiling"]


def succeed(*words):
    result = CliRunner().invoke(build_app(), list(map(str, words)))
    assert result.exit_code == 0, result.output
    return result.stdout


def test_every_interface_gives_the_same_levels(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    world = LiveWorld.open("meadow", 1)
    world.advance(12_000)
    world.change(RATE, 10)
    world.advance(13_000)
    world.intervene("cull", fraction=0.5)
    world.advance(19_000)
    world.change(RATE, 3.5)
    world.advance(23_000)
    charts = Charts()
    charts.look(world)
    drawn = pd.DataFrame(charts.draw("grazer", "", "", False, False)["regimes"])[FIELDS]

    counts = ecosim.Ecosystem(world.sim.scenario, 1)
    counts.run(23_000)
    counts = counts.simulation.timeseries().set_index("step").population
    means = [counts.loc[x.window_start : x.window_end].mean() for x in drawn.itertuples()]
    assert drawn.level.tolist() == pytest.approx(means)
    assert drawn.regime_start.tolist() == [0, 12_000, 19_000] and drawn.window_start[1] > 13_000
    assert drawn.ceiling.tolist() == [50, 100, 35]
    assert (drawn.level / drawn.ceiling).between(0.85, 1).all()

    (tmp_path / "s.toml").write_text(world.sim.scenario.changed({"steps": 23_000}).to_toml())
    summary = json.loads(succeed("run", "s.toml", "--seed", 1, "--out", "r", "--json"))
    (finding,) = json.loads(succeed("capacity", "r", "--json", "--csv", "k.csv"))["findings"]
    table = pd.read_csv("k.csv")
    for regimes in (summary["species"]["grazer"]["regimes"], finding["regimes"], table):
        pd.testing.assert_frame_equal(pd.DataFrame(regimes)[FIELDS], drawn)
    assert table[["capacity_low", "capacity_high", "level_low", "level_high"]].isna().all(axis=None)

    text = succeed("capacity", "r")
    assert "95%" not in text and "ecosim capacity r" in text
    succeed("report", "r")
    page = (tmp_path / "r/report.html").read_text(encoding="utf-8")
    with mpl.rc_context({"svg.fonttype": "none"}), downloads.prepare(world, "figures").file as file:
        figure = zipfile.ZipFile(file).read("capacity-grazer.svg").decode()
    for shown in (text, page, figure, " ".join(summary["species"]["grazer"]["text"])):
        assert all(f"{mean:.1f}" in shown for mean in means)
