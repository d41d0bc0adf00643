import pytest

from ecosim import Scenario, runs
from ecosim.analysis import write_report
from ecosim.experiments import sweep

RATE, GRAZER = "food.grass.rate", "species.grazer."
QUICK = {"seed": 1, "workers": 1}


def reported(source):
    write_report(source)
    return source


@pytest.fixture(scope="session")
def drought(tmp_path_factory):
    """A run in which the rain lessens, then stops, and would have come back too late."""
    changes = {3000: 3.5, 5000: 0, 9000: 10}
    events = [{"step": k, "action": "set", "key": RATE, "value": x} for k, x in changes.items()]
    settings = {"steps": 10_000, "events": events, "record.pedigree": False}
    scenario = Scenario.load("expert", settings)
    return reported(runs.run(scenario, 1, tmp_path_factory.mktemp("drought")))


@pytest.fixture(scope="session")
def grid(tmp_path_factory):
    """Four settings, and a treatment whose name is long and not in Latin letters."""
    vary = {RATE: [5, 9], GRAZER + "learning.epsilon": [0.05, 0.2], "world.torus": [False, True]}
    arms = {"学習する草食動物" * 5: {}, "Случайное_блуждание_" * 3: {GRAZER + "policy": "random"}}
    out = tmp_path_factory.mktemp("grid")
    return reported(
        sweep("expert", vary=vary, arms=arms, replicates=3, steps=600, **QUICK, out=out)
    )
