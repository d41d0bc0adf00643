"""Small plugins written to a file, and worlds that use them."""

import textwrap
from pathlib import Path

import ecosim
from ecosim.engine import Simulation

PLUGINS = Path(__file__).parents[1] / "scenarios" / "plugins"
SMALL = {"world.width": 20, "world.height": 15, "food.grass.rate": 2, "species.grazer.founders": 15}
HEAD = "import math\n\nimport numpy as np\n\nimport ecosim\n\n\nclass Idea(ecosim.Component):\n"


def write(folder, body, after=""):
    """A plugin whose class has this body. A line that ends in `# here` has its number returned."""
    text = HEAD + textwrap.indent(textwrap.dedent(body).strip("\n"), "    ") + "\n"
    text += textwrap.dedent(after)
    (folder / "idea.py").write_text(text)
    marked = [k for k, line in enumerate(text.splitlines(), 1) if line.endswith("# here")]
    return folder / "idea.py", next(iter(marked), None)


def scenario(folder, body, settings=None, after=""):
    ecosim.load_plugin(write(folder, body, after)[0])
    return ecosim.Scenario.load("meadow", SMALL | {"components.idea": {}} | (settings or {}))


def worked(name, settings=None):
    ecosim.load_plugin(PLUGINS / f"{name}.py")
    return ecosim.Scenario.load(PLUGINS / f"{name}.toml", settings)


def simulate(scenario, steps, seed=1):
    simulation = Simulation(scenario, seed)
    simulation.run(steps)
    return simulation
