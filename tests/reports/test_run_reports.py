import html
import re
import shutil
from pathlib import Path

import pytest
from report_pages import Page, numbers
from run_folders import command, small

import ecosim
from ecosim import analysis, runs
from ecosim.analysis.report import Term
from ecosim.analysis.report.glossary import GLOSSARY, Glossary

FIXTURES = Path(__file__).parents[1] / "fixtures/format-1"


def assert_reads_without_a_manual(page):
    """It opens as it should, defines a term where it first uses it, and puts keys last."""
    tags = [tag for tag, _ in page.blocks]
    opening = tags[: tags.index("h2")]
    assert opening[:3] == ["h1", "p", "p"] and page.blocks[1][1].endswith("?")
    assert opening.count("img") == 1
    assert page.all("h2")[-2:] == ["Methods", "Settings"]
    assert not re.search(r"(food|species|world)\.\w+\.?\w|\bnan\b", page.between(None, "Settings"))
    defined = page.all("dt")
    assert len(defined) == len(set(defined))
    for term in GLOSSARY:
        forms = re.compile(rf"\b({term.pattern or re.escape(term.name) + 's?'})(?!\w)", re.I)
        uses = [k for k, (tag, x) in enumerate(page.blocks) if tag != "pre" and forms.search(x)]
        if uses and term.name != "Natural selection":  # which reports on evolution redefine
            place = page.blocks.index(("dt", term.name))
            assert "h2" not in tags[uses[0] + 1 : place], term.name


def test_every_kind_of_report_reads_without_a_manual(drought, grid):
    for source in (drought, grid):
        assert_reads_without_a_manual(Page(source.path / "report.html"))


@pytest.mark.parametrize("kind", ["run", "sweep", "comparison"])
def test_what_the_release_stored_gets_a_report(kind, tmp_path):
    folder = shutil.copytree(FIXTURES / kind, tmp_path / kind)
    page = Page(analysis.write_report(folder))
    assert_reads_without_a_manual(page)
    assert "in ecosim 0.1.0." in page.between("Methods", "Settings")
    assert page.all("pre")[0].startswith("ecosim run " if kind == "run" else "ecosim sweep ")


def test_a_definition_brings_the_terms_that_it_needs_and_comes_once():
    glossary = Glossary([Term("Herd", "The animals of one arm."), Term("Arm", "A limb.")])
    new = glossary.introduce("An alarm, and two", "HERDS")
    assert [term.definition for term in new] == ["The animals of one arm.", "A limb."]
    assert glossary.introduce("The herd's arm") == []


def test_the_events_are_those_that_happened(drought):
    page = Page(drought.path / "report.html")
    assert [list(row.values())[:2] for row in page.rows("What happened")] == [
        ["After step 3,000", "The grass supply was set to 3.5"],
        ["After step 5,000", "The grass supply was set to 0"],
    ]
    assert "1 scheduled event never happened" in page.between("Events", "Methods")
    assert "set to 10" not in page.between(None, "Settings")


def test_each_regime_has_the_level_of_its_own_steps_in_the_report_and_the_overview(drought):
    page, counts = Page(drought.path / "report.html"), drought.timeseries.set_index("step")
    rows, ax = page.rows("Verdict"), analysis.plot_overview(drought).axes[0]
    assert [row["Ceiling"] for row in rows] == ["50", "35", "0"]
    assert rows[2]["Verdict"] == "extinct" and f"died out at step {drought.step:,}" in page.opening
    for row, line, regime in zip(rows, ax.lines[1:], [(0, 3000), (3001, 5000)], strict=False):
        first, last = numbers(row["Steps"])
        mean = counts.population.loc[first:last].mean()
        assert regime[0] <= first < last <= regime[1]
        assert f"mean in this run, steps {row['Steps']}, was {mean:.1f} animals" in page.opening
        assert line.get_xydata().ravel() == pytest.approx([first, mean, last, mean])
    assert [line.get_xdata()[0] for line in ax.lines[3:]] == [3000, 5000]
    assert "ecosim capacity " in page.opening and "95%" not in page.between(None, "Methods")


class Contrary(ecosim.Animal):
    def choose(self, state):
        return self.unique_id % 4

    def learn(self, *transition):
        pass


def test_a_run_with_python_code_shows_nothing_that_the_code_made_untrue(tmp_path):
    model = ecosim.Ecosystem(small(record__pedigree=False), 1, animal_types={"grazer": Contrary})
    model.run(20)
    runs.save(model, tmp_path / "run")
    page = Page(analysis.write_report(tmp_path / "run"))
    text = page.between(None, None)
    assert "Contrary" in text and "How an animal chose and learned was set by Python" in text
    assert not page.all("pre")
    assert not re.search("ecosim c|--set|Q-learning|States known|On seeing|Learning term", text)


@pytest.fixture
def folder(tmp_path):
    return runs.run(small(steps=0, species__grazer__founders=0), 1, tmp_path / "run").path


def test_a_named_file_is_replaced_only_by_force(folder, tmp_path):
    (mine := tmp_path / "thesis.html").write_text("mine")
    assert "--force" in command("report", folder, "--out", mine, status=2).output
    assert mine.read_text() == "mine"
    command("report", folder, "--out", mine, "--force")
    assert "was absent" in Page(mine).opening


def test_only_the_folders_own_untouched_report_is_refreshed(folder):
    path = analysis.write_report(folder)
    own = path.read_bytes()
    head = own[: own.index(b"<title>")]
    for ecosims in (own, head + b"<title>Run: meadow</title>, as the release wrote it"):
        path.write_bytes(ecosims)
        assert analysis.write_report(folder).read_bytes() == own
    for users in (b"<p>My notes</p>", b"", own.replace(b"</h1>", b"</h1>My note"), own + b"PS"):
        path.write_bytes(users)
        command("report", folder, status=2)
        assert path.read_bytes() == users


def test_the_command_repeats_a_run_that_was_saved_early(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = ecosim.Ecosystem(small(record__pedigree=False), 3)
    model.run(30)
    runs.save(model, "run")
    page = analysis.write_report("run").read_text(encoding="utf-8")
    words = html.unescape(re.search("<pre>ecosim (.*?)</pre>", page)[1]).split()
    command(*words, "--out", "again")
    assert ecosim.load("again").timeseries.equals(ecosim.load("run").timeseries)


def test_the_answer_ends_where_a_species_dies_out(tmp_path):
    events = [{"step": 600, "action": "cull", "species": "walker", "fraction": 1}]
    events += [{"step": 1200, "action": "set", "key": "food.grass.rate", "value": 8}]
    changes = {"steps": 1300, "events": events, "record.traits": []}
    run = runs.run(ecosim.Scenario.load("competition", changes), 1, tmp_path)
    (story,) = [x for x in Page(analysis.write_report(run)).all("p") if x.startswith("The walker")]
    assert story.endswith("culled at random, it died out at step 601.")
