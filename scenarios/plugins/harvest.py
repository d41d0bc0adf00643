"""A harvest with a quota, which stops when the herd is small."""

import ecosim


class Harvest(ecosim.Component):
    """Once a season, hunters take animals at random until the quota is met."""

    quarry: str = ecosim.setting("grazer", "The species that is hunted.")
    quota: int = ecosim.setting(5, "The most animals taken in one season.", ge=0)
    season: int = ecosim.setting(100, "Steps from one harvest to the next.", ge=1)
    reserve: int = ecosim.setting(20, "Hunting stops when only this many are left.", ge=0)

    harvested = ecosim.flow("Animals taken.")
    yield_energy = ecosim.flow("The energy that they held.")

    def end_of_step(self, world):
        if world.step % self.season == 0:
            allowed = min(self.quota, world.count(self.quarry) - self.reserve)
            # The animals come in the step's random order, so the first few are a random sample.
            for animal in world.animals(self.quarry)[: max(allowed, 0)]:
                self.harvested += 1
                self.yield_energy += animal.energy
                world.remove(animal)
