import io
import os
import re
import sys

import pandas as pd
import pytest
from rich.console import Console
from run_folders import SEED, command, small, undisturbed

import ecosim
from ecosim import runs
from ecosim.cli.live.viewer import Viewer


def screen(viewer, width=80, height=24, **options):
    options |= {"force_terminal": True, "legacy_windows": False}
    console = Console(file=io.StringIO(), width=width, height=height, **options)
    lines = console.render_lines(viewer.frame(console, live=True), pad=False)
    return ["".join(segment.text for segment in line) for line in lines]


def test_outside_a_terminal_it_prints_the_trained_world_and_ends(tmp_path):
    (tmp_path / "small.toml").write_text(small().to_toml())
    text = command("watch", tmp_path / "small.toml", "--after", 300, "--seed", SEED).stdout
    model = ecosim.Ecosystem(undisturbed(small(), 300))
    oldest = min(model.agents, key=lambda animal: animal.unique_id)
    expected = [[".#*G"[code] for code in row] for row in model.simulation.raster()]
    expected[oldest.pos[1]][oldest.pos[0]] = "@"
    assert [list(line[:20]) for line in text.splitlines()[2:]] == expected[::-1]
    shown = [float(q) for q in re.findall(r"  (?:up|right|down|left) +(\S+)", text)]
    assert shown == pytest.approx(oldest.learner.q(oldest.observe()), abs=5e-4)
    assert "\x1b" not in text


def test_it_goes_on_from_a_run_folder_and_leaves_that_alone(tmp_path):
    runs.run(small(), SEED, tmp_path)
    text = command("watch", tmp_path, "--after", 10, "--steps", 2).stdout
    assert re.findall(r"step (\d+)", text) == ["410", "411", "412"]
    assert runs.load_run(tmp_path).step == 400
    assert "are fixed" in command("watch", tmp_path, "--seed", 1, status=2).stderr


def test_it_follows_another_when_one_dies_and_watching_changes_nothing():
    viewer, followed = Viewer(undisturbed(small(), 0), None, 8, None), set()
    for step in range(400):
        viewer.press("s")
        assert viewer.animal.alive
        followed.add(viewer.animal.unique_id)
        if step % 20 == 0:
            screen(viewer)
    assert len(followed) > 1
    assert "died" in screen(viewer)[-1]
    table = viewer.model.simulation.timeseries()
    pd.testing.assert_frame_equal(table, undisturbed(small()).timeseries())


@pytest.mark.parametrize("size", [(80, 24), (50, 12), (200, 60)])
def test_a_big_world_gets_a_window_around_the_animal(size):
    viewer = Viewer(undisturbed(small(world__width=700, world__height=500), 0), None, 8, None)
    for key in "nsnn":
        viewer.press(key)
        for lines in (
            screen(viewer, *size, color_system="256"),
            screen(viewer, *size, no_color=True),
        ):
            assert len(lines) <= size[1]
            assert max(map(len, lines)) <= size[0]
        assert sum(line[: size[0] - 32].count("@") for line in lines[2:]) == 1


def test_extinction_is_shown():
    text = command("watch", "--set", "food.grass=false", "--after", 99, "--steps", 5).stdout
    assert re.findall(r"step \d+, \w+", text) == ["step 50, extinct"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_keys_pause_step_and_quit_and_the_terminal_is_put_back(monkeypatch):
    import termios

    keys, terminal = os.openpty()
    viewer, usual = Viewer(undisturbed(small(), 0), None, 8, None), termios.tcgetattr(terminal)
    draw = viewer.frame

    def type_once_drawn(*arguments, **options):
        os.write(keys, b" sss+q")
        return draw(*arguments, **options)

    monkeypatch.setattr(viewer, "frame", type_once_drawn)
    viewer.paused = True
    with os.fdopen(terminal) as stdin, os.fdopen(keys):
        monkeypatch.setattr(sys, "stdin", stdin)
        viewer.play(Console(file=io.StringIO(), force_terminal=True))
        assert termios.tcgetattr(terminal) == usual
    assert (viewer.model.steps, viewer.paused, viewer.speed) == (3, True, 16)
