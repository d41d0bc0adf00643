import io

import numpy as np
import pytest
from PIL import Image
from run_folders import SEED, assert_holds, small, undisturbed, write_often

from ecosim import Scenario, runs
from ecosim.analysis import Animation, plot_overview, plot_world
from ecosim.analysis.plots.world import palette, world_colours, world_image
from ecosim.engine import Simulation

BARE = {"food__grass__rate": 0, "food__grass__initial_cover": 0}


def test_the_picture_is_the_map_the_right_way_up():
    settings = {"world": {"map": "#@.\n..*"}, "food": {"grass": {"initial_cover": 1}}}
    sim = Simulation(Scenario.from_dict({**settings, "species": {"cow": {"founders": 1}}}), 1)
    names = {colour: name for name, colour in world_colours(sim.legend).items()}
    seen = [[names["#" + bytes(pixel).hex().upper()] for pixel in row] for row in world_image(sim)]
    assert seen == [["wall", "cow", "empty"], ["empty", "empty", "grass"]]
    assert [x.get_text() for x in plot_world(sim).get_legend().texts] == ["cow", "grass", "wall"]


def test_the_overview_draws_the_means_and_extremes_of_the_series(tmp_path, monkeypatch):
    write_often(monkeypatch, rows=333)
    run = runs.run(small(steps=2000), SEED, tmp_path)
    population, ax = run.timeseries["population"].to_numpy(), plot_overview(run).axes[0]
    assert ax.lines[0].get_ydata() == pytest.approx([12, *population[1:].reshape(400, 5).mean(1)])
    band = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert (band.min(), band.max()) == (population.min(), population.max())


def test_a_name_is_not_read_as_mathematics(tmp_path):
    figure = plot_overview(runs.run(small(steps=1, name=r"$\nonsense{$"), SEED, tmp_path))
    figure.savefig(io.BytesIO(), dpi=20)
    assert figure.get_suptitle().startswith(r"\$\nonsense{\$")


@pytest.mark.parametrize(
    ("settings", "last"),
    [
        ({"steps": 0}, 0),
        ({"steps": 2999}, 2999),
        ({"steps": 10**6, **BARE}, 50),
        ({"steps": 3, "world__width": 1500, "world__height": 2}, 3),
    ],
)
def test_an_animation_is_bounded_and_leaves_the_run_as_it_was(settings, last, tmp_path):
    scenario, animation = small(**settings), Animation(tmp_path / "a.gif")
    assert_holds(
        runs.run(scenario, SEED, tmp_path / "run", observer=animation), undisturbed(scenario)
    )
    animation.save()
    steps = list(animation.frames)
    assert (steps[0], steps[-1]) == (0, last)
    assert len(set(np.diff(steps[:-1]))) <= 1
    with Image.open(tmp_path / "a.gif") as gif:
        assert min(last + 1, 100) <= gif.n_frames == len(steps) <= 200
        assert max(gif.size) <= 500


def test_the_last_frame_shows_the_last_world(tmp_path):
    animation, sim = Animation(tmp_path / "a.gif"), undisturbed(small(steps=9))
    runs.run(small(steps=9), SEED, tmp_path / "run", observer=animation)
    animation.save()
    with Image.open(tmp_path / "a.gif") as gif:
        gif.seek(9)
        pixels = np.array(gif.convert("RGB"))
    assert (pixels[: 15 * 24 : 24, ::24] == palette(sim.legend)[sim.raster()[::-1]]).all()
