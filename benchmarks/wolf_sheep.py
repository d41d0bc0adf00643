"""Times Mesa's bundled wolf-sheep model, sized to hold about as many animals as the argument."""

import inspect
import json
import sys
import time
from typing import Any

from mesa.examples.advanced.wolf_sheep import model as example

STEPS = 1000
ANIMALS_PER_CELL = 0.1  # about what it sustains at its default settings


def build(animals: int) -> Any:
    side = round((animals / ANIMALS_PER_CELL) ** 0.5)
    settings = {"width": side, "height": side, "initial_sheep": animals * 4 // 5}
    settings |= {"initial_wolves": animals // 5}
    if "scenario" in inspect.signature(example.WolfSheep).parameters:  # Mesa 3.5
        return example.WolfSheep(scenario=example.WolfSheepScenario(rng=1, **settings))
    from mesa.experimental.devs import ABMSimulator

    return example.WolfSheep(seed=1, simulator=ABMSimulator(), **settings)


def main() -> None:
    model = build(int(sys.argv[1]))
    start = time.perf_counter()
    getattr(model, "simulator", model).run_for(STEPS)
    seconds = time.perf_counter() - start
    counts = model.datacollector.get_model_vars_dataframe()[["Wolves", "Sheep"]].sum(axis=1)
    print(json.dumps({"population": counts.mean(), "animal_steps_per_s": counts.sum() / seconds}))


if __name__ == "__main__":
    main()
