"""A scenario that a release accepted keeps its trajectory, bit for bit. See `trajectories`."""

import json
import shutil
from pathlib import Path

import pytest
from trajectories import differing

import ecosim

FIXTURES = Path(__file__).parents[1] / "fixtures"
RECORDED = sorted(FIXTURES.glob("trajectories-*.json"))


@pytest.mark.parametrize("file", RECORDED, ids=lambda file: file.stem)
def test_shipped_and_random_scenarios_run_as_they_did(file):
    assert differing(json.loads(file.read_text())) == []


@pytest.mark.parametrize(
    "stored", sorted(FIXTURES.glob("format-*/plugin-run")), ids=lambda x: x.parent.name
)
def test_a_run_with_a_plugin_goes_on_with_its_own_copy_of_it(stored, tmp_path):
    later = json.loads((stored.parent / "expected.json").read_text())["plugin-run"]
    folder = shutil.copytree(stored, tmp_path / "run")
    ecosim.load_plugin(folder / "plugins/disease.py")
    table = ecosim.runs.resume(folder, later["step"][-1]).timeseries
    assert table[list(later)].to_dict("list") == later and sum(later["infections"])


def test_another_seed_would_be_noticed():
    recorded = json.loads(RECORDED[0].read_text())
    name, seed, digest = recorded["cases"][0]
    assert differing({**recorded, "cases": [(name, seed + 1, digest)]}) == [name]
