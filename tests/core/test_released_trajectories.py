"""A scenario that a release accepted keeps its trajectory, bit for bit. See `trajectories`."""

import json
from pathlib import Path

import pytest
from trajectories import differing

RECORDED = sorted((Path(__file__).parents[1] / "fixtures").glob("trajectories-*.json"))


@pytest.mark.parametrize("file", RECORDED, ids=lambda file: file.stem)
def test_shipped_and_random_scenarios_run_as_they_did(file):
    assert differing(json.loads(file.read_text())) == []


def test_another_seed_would_be_noticed():
    recorded = json.loads(RECORDED[0].read_text())
    name, seed, digest = recorded["cases"][0]
    assert differing({**recorded, "cases": [(name, seed + 1, digest)]}) == [name]
