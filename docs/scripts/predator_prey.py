"""Prints whether predator-prey persists, and what learning does for each species."""

import numpy as np
import pandas as pd
from scenario_runs import SEEDS, finished, print_row, second_half, with_margin

from ecosim import Scenario
from ecosim.analysis import extinction_probability
from ecosim.engine import Simulation
from ecosim.engine.minds import Minds

SPECIES = ("rabbit", "fox")
ARMS = {
    "both learn": {},
    "both learn, no danger reward": {"species.rabbit.rewards.danger": 0},
    "random rabbits": {"species.rabbit.policy": "random"},
    "random foxes": {"species.fox.policy": "random"},
    "both random": {f"species.{name}.policy": "random" for name in SPECIES},
}
ARENA = Scenario.load(
    "predator-prey",
    {
        "species.rabbit": {"founders": 200, "learning": {"frozen": True}},
        "species.fox": {"founders": 60, "learning": {"frozen": True}},
    },
)
ARENA_STEPS = 45  # too few for any animal to starve


def print_arm(name: str, tables: list[pd.DataFrame]) -> None:
    risk = extinction_probability([not all(table.iloc[-1]) for table in tables])
    kept = f"{risk.runs - risk.extinct} ({1 - risk.high:.0%} to {1 - risk.low:.0%})"
    means = ([second_half(table)[f"{k}.population"].mean() for table in tables] for k in SPECIES)
    print_row(name, kept, *map(with_margin, means))


def caught(minds: dict[str, Minds], seed: int) -> int:
    """Rabbits caught in the arena. A species with no minds given walks at random."""
    sim = Simulation(ARENA, seed, minds)
    sim.run(ARENA_STEPS)
    return sim.timeseries()["rabbit.deaths_eaten"].sum()


def arena_trials(trained: Simulation, fearless: Simulation) -> dict[str, int]:
    rabbits = {"random": {}, "trained": {"rabbit": trained.minds("rabbit")}}
    rabbits["fearless"] = {"rabbit": fearless.minds("rabbit")}
    foxes = {"random": {}, "trained": {"fox": trained.minds("fox")}}
    return {
        f"{rabbit} rabbits, {fox} foxes": caught(rabbits[rabbit] | foxes[fox], trained.seed)
        for rabbit in rabbits
        for fox in foxes
    }


if __name__ == "__main__":
    tables: dict[str, list[pd.DataFrame]] = {arm: [] for arm in ARMS}
    trials = []
    for sims in zip(*(finished("predator-prey", arm) for arm in ARMS.values()), strict=True):
        for arm, sim in zip(ARMS, sims, strict=True):
            tables[arm].append(sim.timeseries()[["step", "rabbit.population", "fox.population"]])
        if all(tables["both learn"][-1].iloc[-1]):
            trials.append(arena_trials(*sims[:2]))
    print_row("arm", f"both persist, of {len(SEEDS)}", *SPECIES)
    for arm in ARMS:
        print_arm(arm, tables[arm])
    print_row("arena", "rabbits caught", "against trained rabbits and trained foxes")
    arena = pd.DataFrame(trials)
    for name, counts in arena.items():
        difference = np.subtract(counts, arena["trained rabbits, trained foxes"])
        print_row(name, with_margin(counts), with_margin(difference))
