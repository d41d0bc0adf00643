"""A disease that spreads between neighbours: susceptible, infected, and susceptible again."""

import ecosim


class Disease(ecosim.Component):
    """Sickness passes between animals that are near each other, and costs energy."""

    spread: float = ecosim.setting(
        0.5, "Chance in a step that a sick animal infects each one near it.", ge=0, le=1
    )
    reach: float = ecosim.setting(2.0, "How far it can pass, in cells.", ge=0, le=1000)
    recovery: float = ecosim.setting(0.005, "Chance in a step of recovering.", ge=0, le=1)
    cost: float = ecosim.setting(0.2, "Energy lost in each step of sickness.", ge=0)
    start_sick: float = ecosim.setting(0.2, "Share of founders that are sick.", ge=0, le=1)

    sick = ecosim.animal_field(bool, at_birth=False)
    infected = ecosim.count_of(sick, "Animals that are sick.")
    infections = ecosim.flow("New cases.")

    def arrived(self, world, animal):
        animal.sick = world.chance(self.start_sick)

    def after_move(self, world, animal):
        if animal.sick:
            world.spend(animal, self.cost)
            for other in world.neighbours(animal, self.reach):
                if not other.sick and world.chance(self.spread):
                    other.sick = True
                    self.infections += 1
            animal.sick = not world.chance(self.recovery)
