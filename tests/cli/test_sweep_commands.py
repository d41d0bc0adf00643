import html
import json
import re
import shlex

import pandas as pd
import pytest
from sweep_helpers import assert_same, invoke

import ecosim

NAMES = ["<b>x</b>", "[red]", "=1+1", r"$\frac{$"]
QUICK = ["--steps", 100, "--seed", 1, "--workers", 1]


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def succeed(*words):
    result = invoke(*words)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_flags_are_read_as_people_type_them():
    varied = ["--vary", "Species.Grazer.learning.step_size = .5, Average", "--vary"]
    output = succeed("sweep", *varied, 'species.grazer.diet=["grass"],[]', *QUICK, "--json")
    assert json.loads(output)["runs"] == 4
    runs = ecosim.load(json.loads(output)["out"]).runs
    assert runs["species.grazer.learning.step_size"].tolist() == [0.5, 0.5, "average", "average"]
    assert runs.outcome.tolist() == ["completed", "extinct"] * 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["sweep", "--vary", "food.grass.rate"], "takes the form"),
        (["sweep", "--vary", "food.grass.rate=1,,2"], "should be a number"),
        (["sweep", "--sample", "food.grass.rate=1", "--samples", 3], "a higher one"),
        (["sweep", "--arm", ":world.torus=true"], "needs a name"),
        (["sweep", "--arm", "world.torus=true"], "NAME:KEY=VALUE"),
        (["sweep", "medow"], "Did you mean 'meadow'"),
        (["sweep", "--scheduler", "127.0.0.1"], "address is like"),
        (["capacity", "nowhere"], "does not exist"),
        (["report", "."], "not a run or sweep folder"),
    ],
)
def test_bad_input_exits_with_2(words, message):
    result = invoke(*words)
    assert (result.exit_code, message in result.output) == (2, True), result.output


def test_a_failed_run_exits_with_1(monkeypatch):
    monkeypatch.setenv("ECOSIM_MEMORY_MB", "1")
    result = invoke("sweep", "--set", "world.height=4000", "--vary", "world.width=4000", *QUICK)
    assert result.exit_code == 1
    assert "(width=4000) failed: the world is too large" in result.output


def test_names_stay_text_in_the_terminal_the_report_and_the_csv(tmp_path):
    flags = [word for name in NAMES for word in ("--arm", f"{name}:food.grass.energy=1")]
    flags += ["--set", 'name="<i>y</i>\\u001b[31m"', "--steps", 400, *QUICK[2:]]
    terminal = succeed("sweep", *flags, "--out", "s"), succeed("capacity", "s", "--csv", "k.csv")
    succeed("report", "s")
    succeed("export", "s", "--out", "runs.csv")
    page = (tmp_path / "s/report.html").read_text(encoding="utf-8")
    for name in NAMES:
        assert all(name in text and "\x1b" not in text for text in terminal)
        assert f"<td>{html.escape(name)}</td>" in page
    assert "<b>" not in page and "<i>" not in page
    for file in ("k.csv", "runs.csv"):
        assert pd.read_csv(file).arm.tolist() == [name.replace("=", "'=") for name in NAMES]


def test_no_arms_name_is_read_back_from_the_csv_as_missing():
    names = ["None", "NA", "null", "NaN", "N/A", "none"]
    succeed("sweep", *(f"--arm={name}" for name in names), *QUICK, "--out", "s")
    succeed("export", "s", "--out", "runs.csv")
    assert ecosim.load("s").runs.arm.tolist() == names
    for column in ("arm", "group"):
        assert pd.read_csv("runs.csv")[column].str.removeprefix("'").tolist() == names


def test_capacity_of_a_run_is_given_for_each_species():
    ecosim.runs.run(ecosim.Scenario.load("predator-prey", {"steps": 3000}), 1, "r")
    findings = json.loads(succeed("capacity", "r", "--json"))["findings"]
    run = ecosim.load("r")
    assert [x["species"] for x in findings] == ["all animals", *run.scenario.species]
    for finding in findings[1:]:
        counts = run.timeseries.set_index("step")[f"{finding['species']}.population"]
        expected = ecosim.analysis.carrying_capacity(counts)
        assert (finding["verdict"], finding["level"]) == (expected.verdict, expected.mean)
        assert "Mean in this run, steps" in finding["text"] and finding["capacity_low"] is None


@pytest.mark.parametrize(
    "changes",
    [{"steps": 0}, {"steps": 50, "species.grazer.founders": 0}, {"food.grass.energy": 0}],
)
def test_a_run_with_little_to_say_still_has_a_report(changes, tmp_path):
    ecosim.runs.run(ecosim.Scenario.load("meadow", changes), 1, "r")
    verdict = succeed("capacity", "r").splitlines()[1].strip()
    succeed("report", "r")
    assert re.match("Too short|No carrying capacity", verdict)
    assert verdict in (tmp_path / "r/report.html").read_text(encoding="utf-8")


def test_a_report_stands_alone_and_its_command_reproduces_it(tmp_path):
    ranges = ["--sample", "food.grass.rate=4:9", "--samples", 3]
    succeed("sweep", *ranges, "--replicates", 2, *QUICK, "--out", "s")
    succeed("report", "s", "--out", "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    links = re.findall(r'(?:src|href)="(.{1,5})', page)
    assert "data:" in links and all(x.startswith(("data:", "#")) for x in links)
    command = html.unescape(re.search("<pre>(ecosim sweep .*?)</pre>", page)[1])
    succeed(*shlex.split(command)[1:], "--workers", 1)
    assert_same(ecosim.load("again"), ecosim.load("s"))


def test_a_report_never_replaces_the_results():
    succeed("sweep", *QUICK, "--out", "s")
    assert invoke("report", "s", "--out", "s/runs.jsonl").exit_code == 2
    assert invoke("capacity", "s", "--csv", "s/runs.jsonl").exit_code == 2
    assert len(ecosim.load("s").runs) == 1
