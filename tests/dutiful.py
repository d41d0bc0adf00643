"""Subclasses that change nothing, and so must match the compiled loop bit for bit."""

import ecosim


class Chooser(ecosim.Animal):
    def choose(self, state):
        return super().choose(state)


class Dutiful(ecosim.Animal):
    def step(self):
        super().step()

    def reward(self, outcome):
        return super().reward(outcome)
