"""Mesa's MultiGrid, reading and writing the engine's cells in place of lists of its own."""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import mesa
import numpy as np
from mesa.space import MultiGrid

from ecosim.animal import Animal
from ecosim.engine import terrain
from ecosim.engine.rules.constants import CODE_BITS, CODE_MASK, WALL

if TYPE_CHECKING:
    from ecosim.model import Ecosystem

Position = tuple[int, int]
_FIXED = ("width", "height", "torus")


class _Computed(Sequence[Any]):
    """A list whose items are worked out when asked for."""

    def __init__(self, length: int, item: Callable[[int], Any]) -> None:
        self._indices, self._item = range(length), item

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self._item(k) for k in self._indices[index]]
        return self._item(self._indices[index])


class Grid(MultiGrid):
    """An animal cannot be put in a wall, nor on another unless world.shared_cells is set.

    Other Mesa agents may be placed anywhere. Animals do not see them.
    """

    def __init__(self, model: "Ecosystem") -> None:
        world = model.settings.world
        super().__init__(1, 1, world.torus)  # at full size it would build a list for every cell
        self.width, self.height = world.width, world.height
        self.num_cells = world.width * world.height
        self._guests: dict[Position, list[mesa.Agent]] = {}
        self._grid = _Computed(self.width, self._column)
        self._model = model

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _FIXED and "_model" in vars(self) and value != getattr(self, name):
            raise AttributeError(f"a grid's {name} is fixed: make a model with world.{name} set")
        super().__setattr__(name, value)

    def _column(self, x: int) -> _Computed:
        return _Computed(self.height, partial(self._agents_at, x))

    def _agents_at(self, x: int, y: int) -> list[mesa.Agent]:
        sim, herd = self._model.simulation, self._model.herd
        agents, cell = list(self._guests.get((x, y), ())), terrain.cell_index(sim.state, x, y)
        if sim.state.cells.item(cell) & CODE_MASK >= sim.state.first_animal:
            with sim.lock:
                herd.watch(self._model)
                slots = terrain.slots_in(sim.state, cell)
                agents += [herd.by_slot[slot] for slot in slots if slot in herd.by_slot]
        return agents

    def ground(self, pos: Position) -> str:
        """What lies in a cell, under any animal: "empty", "wall" or a food's name."""
        sim = self._model.simulation
        cell = terrain.cell_index(sim.state, *self.torus_adj(pos))
        return sim.legend.names[sim.state.cells[cell] >> CODE_BITS]

    def torus_adj(self, pos: Position) -> Position:
        return super().torus_adj(terrain.plain_position(pos))

    def get_neighborhood(
        self, pos: Position, moore: bool, include_center: bool = False, radius: int = 1
    ) -> Sequence[Position]:
        pos, radius = terrain.plain_position(pos), operator.index(radius)
        return super().get_neighborhood(pos, moore, include_center, radius)

    def move_agent_to_one_of(
        self, agent: mesa.Agent, pos: list[Position], *choices: Any, **named: Any
    ) -> None:
        self._model.check_own(agent)
        places = list(map(terrain.plain_position, pos))
        super().move_agent_to_one_of(agent, places, *choices, **named)

    def swap_pos(self, agent_a: mesa.Agent, agent_b: mesa.Agent) -> None:
        """Mesa lifts both agents first, so both must be sure of their new cells before that."""
        s = self._model.simulation.state
        with self._model.simulation.lock:
            for agent, other in ((agent_a, agent_b), (agent_b, agent_a)):
                self._model.check_own(agent)
                if isinstance(agent, Animal) and not isinstance(other, Animal):
                    terrain.cell_to_enter(s, other.pos, agent._slot)
            super().swap_pos(agent_a, agent_b)

    def place_agent(self, agent: mesa.Agent, pos: Position) -> None:
        self._model.check_own(agent)
        if not isinstance(agent, Animal):
            pos = self.torus_adj(pos)
            self.remove_agent(agent)
            self._guests.setdefault(pos, []).append(agent)
        agent.pos = pos

    def move_agent(self, agent: mesa.Agent, pos: Position) -> None:
        self.place_agent(agent, pos)

    def remove_agent(self, agent: mesa.Agent) -> None:
        self._model.check_own(agent)
        if agent in self._guests.get(agent.pos, ()):
            self._guests[agent.pos].remove(agent)
        agent.pos = None

    def is_cell_empty(self, pos: Position) -> bool:
        """Whether a cell has neither an agent nor a wall. It may have food."""
        return super().is_cell_empty(pos) and self.ground(pos) != "wall"

    @property
    def empty_mask(self) -> np.ndarray:
        s = self._model.simulation.state
        seen = terrain.inside(s, s.cells).T & CODE_MASK
        mask = (seen != WALL) & (seen < s.first_animal)
        for pos, guests in self._guests.items():
            mask[pos] &= not guests
        return mask

    @property
    def empties(self) -> set[Position]:
        return {(x, y) for x, y in np.argwhere(self.empty_mask).tolist()}
