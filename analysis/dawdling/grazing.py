"""The study's worlds and experiments. Each experiment returns a row for each arm and seed."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from ecosim import Ecosystem, Scenario, analysis
from ecosim.engine.encoder import OFFSETS, unpack_codes
from ecosim.engine.minds import Minds
from ecosim.engine.rules.constants import DIRECTIONS, MOVES
from ecosim.engine.simulation import Simulation
from ecosim.experiments import parallel_map

SEEDS = range(1, 31)
ROWS = 100  # of each time series
ENCOUNTERS, SAMPLE_EVERY = 500, 10
BESIDE = [tuple(move) for move in MOVES[:DIRECTIONS].tolist()]
RAIN = 45.0  # gives about the herd and the standing food of the commons
SMALL, ACROSS, CORRIDOR = 10, 6, 3  # 6 x 6 islands of 10 x 10 cells
RESTRAINTS, MODEST = (0.0, 0.2, 0.5), 0.4
CONTEST = {"settle": 1000, "steps": 3000, "replicates": len(SEEDS), "seed": SEEDS[0]}
MINDS = {
    "learners": {},
    "forager": {"policy": "forager"},
    "modest": {"restraint": MODEST},
    "scattered": {"body": {"dispersal": 1}},
    "neutral": {"inheritance": {"neutral": True}},
    "scattered, neutral": {"body": {"dispersal": 1}, "inheritance": {"neutral": True}},
}
GENE = {"founder_sd": 0.1, "mutation_sd": 0.02}
GENE_START, GENE_STEPS = 0.2, 12_000


def small_islands() -> str:
    """A map like that of `islands`, with as much grass in four times as many pastures."""
    place = np.arange(ACROSS * (SMALL + CORRIDOR) - CORRIDOR) % (SMALL + CORRIDOR)
    cells = np.full((len(place), len(place)), "#")
    cells[place == SMALL // 2, :] = cells[:, place == SMALL // 2] = "."
    cells[np.ix_(place < SMALL, place < SMALL)] = "*"
    return "\n".join(map("".join, cells))


WORLDS = {
    "classic": Scenario.load("classic", {"steps": 200_000}),  # few animals, so more steps
    "meadow": Scenario.load("meadow"),
    "commons": Scenario.load("commons"),
    "rain": Scenario.load("commons", {"food.grass": {"growth": "rain", "rate": RAIN}}),
}
MAPS = {"islands": Scenario.load("islands").world.map, "small islands": small_islands()}
PASTURES = {
    name + label: Scenario.load("islands", {"world.map": rows.replace("#", between)})
    for name, rows in MAPS.items()
    for label, between in (("", "#"), (", no walls", "."))
}


def history(world: Scenario, grazer: dict, seed: int) -> tuple[Simulation, pd.DataFrame]:
    changes = {"species.grazer": grazer, "record.every": world.steps // ROWS}
    sim = Simulation(world.changed(changes), seed)
    sim.run(world.steps, past_extinction=True)
    return sim, sim.timeseries().iloc[1:]


def refusals(sim: Simulation) -> dict[str, float]:
    """Of meetings with food, the shares in which the table's own best move is not to eat."""
    model, meetings = Ecosystem(sim), []
    while len(meetings) < ENCOUNTERS and sim.population:
        model.run(SAMPLE_EVERY)
        for animal in model.agents:
            view = animal.observe()
            eats = np.array([view.at(*cell) == "grass" for cell in BESIDE])
            if eats.any():
                q, tried = animal.learner.q(view), animal.learner.n(view)[eats].any()
                refusal = 1 - eats[q == q.max()].mean()
                meetings.append((0.0, refusal) if tried else (refusal, 0.0))
    return dict(zip(("untried", "tried"), np.mean(meetings, axis=0), strict=True))


def greedy_twins(minds: Minds) -> Minds:
    """The same minds, but that they eat wherever they have tried eating before."""
    beside = unpack_codes(minds.keys)[:, [OFFSETS.index(cell) for cell in BESIDE]]
    known_meal = (beside == minds.names.index("grass")) & (minds.n[:, :DIRECTIONS] > 0)
    q = minds.q.copy()
    q[:, :DIRECTIONS] += known_meal * (np.ptp(q) + 1)
    return replace(minds, q=q)


def garden(world: str, groups: dict[str, Minds], seed: int) -> pd.DataFrame:
    trials = analysis.common_garden(WORLDS[world], groups, replicates=4, seed=seed).trials
    return trials.groupby("arm").mean()


def rear(seed: int) -> list[dict]:
    """One seed of every arm, with the assays on the learners' final minds."""
    arms = [*product(WORLDS, ("learners", "forager"))]
    arms += [*product(("commons", "rain"), ["modest"])]
    arms += [*product(["meadow"], ("scattered", "scattered, neutral"))]
    arms += [*product(("islands", "islands, no walls"), ["learners"])]
    rows, minds = {}, {}
    for world, mind in arms:
        sim, series = history((WORLDS | PASTURES)[world], MINDS[mind], seed)
        late = series.iloc[ROWS // 2 :]
        row = rows[world, mind] = {"world": world, "mind": mind, "replicate": seed}
        row |= {"curve": 100 * (1 - series.share_taken.to_numpy()), "alive": sim.population > 0}
        row |= {"herd": late.population.mean(), "food": late.food.mean()}
        row |= {"early": row["curve"][0], "late": 100 * (1 - late.share_taken.mean())}
        if mind == "learners" and world in WORLDS and sim.population:
            minds[world] = own = sim.minds()
            reward = garden(world, {"own": own, "twin": greedy_twins(own)}, seed).reward_per_step
            row |= {"own reward": reward["own"], "twin reward": reward["twin"]}
            row |= {kind: 100 * share for kind, share in refusals(sim).items()}
    pair = {home: minds[home] for home in ("commons", "rain")}
    for tested in pair:
        for home, taken in garden(tested, pair, seed).share_taken.items():
            rows[home, "learners"][f"in {tested}"] = 100 * (1 - taken)
    return list(rows.values())


def rearing() -> pd.DataFrame:
    return pd.DataFrame([row for rows in parallel_map(rear, SEEDS) for row in rows])


def forager_invasions() -> dict:
    """The scripted forager among learners that are still dawdling, and the reverse.

    `classic` is left out: a contest allows no rescue, and nearly all its herds then die out.
    """
    types = {"learners": {}, "forager": MINDS["forager"]}
    return {
        world: analysis.invasion(WORLDS[world], types, seed=SEEDS[0])
        for world in ("meadow", "commons")
    }


def evolve(job: tuple[str, str, int]) -> dict:
    """Learners whose restraint is a gene. `late` is NaN if they died out."""
    world, mind, seed = job
    grazer = MINDS[mind] | {"restraint": GENE_START, "genes": {"restraint": GENE}}
    sim, series = history(PASTURES[world].changed({"steps": GENE_STEPS}), grazer, seed)
    curve, alive = series["grazer.restraint"].to_numpy(), sim.population > 0
    late = curve[ROWS // 2 :].mean() if alive else np.nan
    row = {"world": world, "mind": mind, "replicate": seed}
    return row | {"curve": curve, "late": late, "alive": alive}


def gene_histories() -> pd.DataFrame:
    jobs = [*product(PASTURES, ("learners", "neutral"), SEEDS)]
    jobs += product(["small islands"], ["scattered"], SEEDS)
    return pd.DataFrame(parallel_map(evolve, jobs))


def restraint_invasions() -> dict:
    return {
        name: analysis.invasibility(world, "restraint", RESTRAINTS, **CONTEST)
        for name, world in {"commons": WORLDS["commons"], **PASTURES}.items()
    }
