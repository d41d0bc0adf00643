"""Walls, the torus, shared cells and maps."""

import numpy as np
import pytest
from small_worlds import DOWN, LEFT, RIGHT, UP, holds, simulate, staged, symbols, the

from ecosim import Ecosystem, Scenario
from ecosim.errors import InputError

MAP = "#####\n#@.*#\n#@**#\n##..#\n"


@pytest.mark.parametrize(("can_stay", "rate"), [(False, 1), (True, 4 / 5)])
def test_a_random_walkers_mean_squared_displacement_grows_linearly(can_stay, rate):
    side, walkers = 201, 4000
    body = {"living_cost": 0, "can_stay": can_stay}
    sim = simulate(
        {
            "world": {"width": side, "height": side, "torus": True, "shared_cells": True},
            "species": {"ant": {"founders": walkers, "policy": "random", "body": body}},
        }
    )
    start = sim.census()
    for steps in (1, 9, 40, 50):
        sim.run(steps)
        now = sim.census()
        squares = sum(((now[k] - start[k] + side // 2) % side - side // 2) ** 2 for k in "xy")
        # A squared displacement is close to exponential, so its deviation equals its mean.
        assert squares.mean() == pytest.approx(rate * sim.step, rel=4 / walkers**0.5)


@pytest.mark.parametrize(
    ("torus", "action", "pos"),
    [(False, LEFT, (0, 0)), (False, DOWN, (0, 0)), (True, LEFT, (2, 0)), (True, DOWN, (0, 1))],
)
def test_an_edge_blocks_or_wraps(torus, action, pos):
    ant = the(staged("...\na..", {"ant": {}}, torus=torus), "ant")
    ant.act(action)
    assert ant.pos == pos


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("size", [(1, 1), (1, 3), (2, 2), (3, 2), (5, 4), (9, 11)])
def test_sight_wraps_round_a_torus_however_small(size, shared):
    width, height = size
    world = {"width": width, "height": height, "torus": True, "shared_cells": shared}
    ant = {"founders": 1 + width // 2, "senses": {"radius": 4}, "body": {"rescue": True}}
    data = {"world": world, "food": {"grass": {"rate": 0.3}}, "species": {"ant": ant}}
    model = Ecosystem(Scenario.from_dict(data), rng=0)
    offsets = [(dx, dy) for dx in range(-4, 5) for dy in range(-4, 5) if 0 < dx**2 + dy**2 <= 16]
    for _ in range(10):
        model.run(7)
        names = np.array(model.simulation.legend.names)[model.simulation.raster()]
        for animal in model.agents:
            x, y = animal.pos
            seen = {(dx, dy): str(names[(y + dy) % height, (x + dx) % width]) for dx, dy in offsets}
            assert animal.observe() == animal.learner.view(seen)


@pytest.mark.parametrize(("shared", "together"), [(False, 1), (True, 2)])
def test_animals_share_a_cell_only_if_allowed(shared, together):
    model = staged("ab.", {"ant": {}, "bee": {}}, shared_cells=shared)
    the(model, "ant").act(RIGHT)
    assert len(model.grid.get_cell_list_contents([(1, 0)])) == together
    the(model, "bee").act(RIGHT)
    assert model.grid.get_cell_list_contents([(2, 0)]) == [the(model, "bee")]
    assert len(model.grid.get_cell_list_contents([(1, 0)])) == together - 1


def test_a_crowded_grid_agrees_with_its_animals():
    crowd = {"world": {"width": 4, "height": 3, "shared_cells": True}, "food.grass.rate": 30}
    model = Ecosystem(Scenario.load("meadow", crowd), rng=0)
    for _ in range(20):
        on_grid = [(a.unique_id, pos) for agents, pos in model.grid.coord_iter() for a in agents]
        assert sorted(on_grid) == sorted((a.unique_id, a.pos) for a in model.agents)
        model.run(5)


def test_a_map_sets_walls_fertile_ground_and_starting_places():
    data = {
        "world": {"map": MAP},
        "food": {"grass": {"initial_cover": 1}},
        "species": {"ant": {"founders": 2}},
    }
    sim = simulate(data)
    for name, symbol in {"wall": "#", "grass": "*", "ant": "@"}.items():
        np.testing.assert_array_equal(holds(sim, name), symbols(sim.scenario) == symbol)
    for _ in range(40):
        sim.run(1)
        assert set(symbols(sim.scenario)[holds(sim, "grass")]) <= {"*"}


def test_up_is_toward_the_top_row_of_the_map():
    assert the(staged("g\na\n#", {"ant": {}}, {"grass": {}}), "ant").act(UP) == "grass"


@pytest.mark.parametrize("inline", [False, True])
def test_a_map_typed_on_windows_reads_like_a_clean_one(tmp_path, inline):
    def save(path, text):
        path.write_text(text, encoding="utf-8-sig", newline="\r\n")

    typed = "\n" + MAP.replace("\n", "  \n") + "\n\n"
    (tmp_path / "maps").mkdir()
    save(tmp_path / "maps" / "pen.txt", typed)
    line = f'Map = """{typed}"""' if inline else r"map_file = 'maps\pen.txt'"
    save(tmp_path / "pen.toml", f"[World]\n{line}\n[food.grass]\n")
    world = Scenario.load(tmp_path / "pen.toml").world
    assert (world.map, world.width, world.height) == (MAP, 5, 4)


EVENT = '[[events]]\nstep = 5\naction = "freeze"\n[[events]]\nstep = 9\naction = "set"\nvalue = 3\n'


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[world]\nmap = "...\\n...\\n.."', ["world.map", "ragged", "row 3"]),
        ('[world]\nmap = "...\\n.x."', ["world.map", "'x'", "row 2, column 2"]),
        ('[world]\nmap_file = "absent.txt"', ["absent.txt"]),
        ('[species.grazer]\ndiet = ["gras"]', ["species.grazer.diet", "'gras'", "grass"]),
        (EVENT + 'key = "food.grass.rat"', ["events[2]", "'rat'", "rate"]),
        (EVENT + 'key = "food.moss.rate"', ["events[2]", "'moss'", "grass"]),
        (EVENT + 'key = "world.width"', ["events[2]", "world.width cannot change"]),
    ],
)
def test_a_faulty_world_is_refused_on_loading_and_the_place_is_named(tmp_path, text, words):
    (tmp_path / "bad.toml").write_text(f'extends = "meadow"\n{text}')
    with pytest.raises(InputError) as refusal:
        Scenario.load(tmp_path / "bad.toml")
    assert [word for word in words if word not in str(refusal.value)] == []


@pytest.mark.parametrize("size", [1, 2])
def test_a_crowd_stays_youngest_first_whoever_comes_and_goes(size):
    world = {"width": size, "height": 1, "torus": True, "shared_cells": True}
    species = {"grazer": {"founders": 150}, "fox": {"founders": 30, "diet": ["grazer", "fox"]}}
    species["fox"]["hunting"] = {"success": 0.1}
    model = Ecosystem("meadow", 1, world=world, species=species)
    for _ in range(12):
        model.step()
        for animal in model.agents.shuffle().select(at_most=5):
            animal.remove()
        for crowd, (x, y) in model.grid.coord_iter():
            here = model.agents.select(lambda animal, x=x, y=y: animal.pos == (x, y))
            assert crowd == list(here.sort("unique_id"))
            assert (
                model.simulation.legend.names[model.simulation.raster()[y, x]] == crowd[0].species
            )
    assert model.simulation.timeseries().deaths_eaten.sum() > 3
