"""Sugarscape, as in Epstein and Axtell's Growing Artificial Societies (1996), chapter 2."""

from pathlib import Path

import mesa
import numpy as np

import ecosim

MAP = Path(mesa.__file__).parent / "examples/advanced/sugarscape_g1mt/sugar-map.txt"
CAPACITY = np.loadtxt(MAP)  # the most sugar that each cell holds, on a 50 x 50 grid


class Sugarscape(ecosim.Component):
    """Each agent jumps to the richest free cell in sight, eats all its sugar, and pays to live."""

    growback: float = ecosim.setting(1.0, "Sugar that a cell regains in a step.", ge=0)
    most_vision: int = ecosim.setting(6, "The furthest that an agent may see.", ge=1, le=24)
    most_metabolism: int = ecosim.setting(4, "The most that an agent may burn in a step.", ge=1)

    sugar = ecosim.layer(float)
    vision = ecosim.animal_field(int, inherited=True, trait=True)
    metabolism = ecosim.animal_field(int, inherited=True, trait=True)
    total_sugar = ecosim.sum_of(sugar, "Sugar on the ground.")
    mean_vision = ecosim.mean_of(vision)
    mean_metabolism = ecosim.mean_of(metabolism)

    def setup(self, world):
        self.regrow(world, CAPACITY.max())

    def arrived(self, world, animal):
        animal.vision = world.randint(1, self.most_vision)
        animal.metabolism = world.randint(1, self.most_metabolism)
        animal.energy = world.randint(5, 25)

    def grow(self, world):
        self.regrow(world, self.growback)

    def regrow(self, world, amount):
        for x in range(world.width):
            for y in range(world.height):
                self.sugar[x, y] = min(self.sugar[x, y] + amount, CAPACITY[x, y])

    def choose(self, world, animal, action):
        return "stay"  # in place of a step of one cell; the jump follows

    def after_move(self, world, animal):
        x, y = self.best_cell(world, animal)
        world.move(animal, x, y)
        world.feed(animal, self.sugar[x, y])
        self.sugar[x, y] = 0
        world.spend(animal, animal.metabolism)

    def best_cell(self, world, animal):
        """The richest, then the nearest, and then any of those that still tie."""
        here = best = (animal.x, animal.y)
        most, nearest, ties = self.sugar[here], 0, 1
        for distance in range(1, animal.vision + 1):
            for dx, dy in ((0, 1), (1, 0), (0, -1), (-1, 0)):
                x, y = here[0] + dx * distance, here[1] + dy * distance
                if world.is_free(x, y) and self.sugar[x, y] >= most:
                    if self.sugar[x, y] > most:
                        most, nearest, ties = self.sugar[x, y], distance, 0
                    if distance == nearest:
                        ties += 1
                        best = (x, y) if world.chance(1 / ties) else best
        return best
