"""Mesa's MultiGrid, reading and writing the engine's cells in place of lists of its own."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import mesa
import numpy as np
from mesa.space import MultiGrid

from ecosim.animal import Animal
from ecosim.engine import terrain
from ecosim.engine.rules.constants import CODE_BITS, CODE_MASK, NOBODY, WALL

if TYPE_CHECKING:
    from ecosim.model import Ecosystem

Position = tuple[int, int]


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
        world = model.scenario.world
        super().__init__(1, 1, world.torus)  # at full size it would build a list for every cell
        self.width, self.height = world.width, world.height
        self.num_cells = world.width * world.height
        self._model = model
        self._guests: dict[Position, list[mesa.Agent]] = {}
        self._grid = _Computed(self.width, self._column)

    def _column(self, x: int) -> _Computed:
        return _Computed(self.height, partial(self._agents_at, x))

    def _agents_at(self, x: int, y: int) -> list[mesa.Agent]:
        s, herd = self._model.simulation.state, self._model.herd
        agents, cell = list(self._guests.get((x, y), ())), terrain.cell_index(s, x, y)
        slot = s.occupant.item(cell) if s.cells.item(cell) & CODE_MASK >= s.first_animal else NOBODY
        while slot != NOBODY:
            herd.watch(self._model)
            agents.append(herd.by_slot[slot])
            slot = s.animals["below"].item(slot)
        return agents

    def ground(self, pos: Position) -> str:
        """What lies in a cell, under any animal: "empty", "wall" or a food's name."""
        sim = self._model.simulation
        cell = terrain.cell_index(sim.state, *self.torus_adj(pos))
        return sim.legend.names[sim.state.cells[cell] >> CODE_BITS]

    def place_agent(self, agent: mesa.Agent, pos: Position) -> None:
        if not isinstance(agent, Animal):
            pos = self.torus_adj(pos)
            self.remove_agent(agent)
            self._guests.setdefault(pos, []).append(agent)
        agent.pos = pos

    def move_agent(self, agent: mesa.Agent, pos: Position) -> None:
        self.place_agent(agent, pos)

    def remove_agent(self, agent: mesa.Agent) -> None:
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
