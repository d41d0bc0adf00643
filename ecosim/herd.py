"""Keeps Mesa's agent objects in step with the engine's animals.

No object exists until someone looks. From then on the objects are brought up to date whenever the
engine hands control back to Python, so that a set of agents held by a user is never stale.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ecosim.animal import OTHER_PARTS, Animal, overrides
from ecosim.engine import Simulation, terrain
from ecosim.engine.recorder import living_slots
from ecosim.engine.rules import calls
from ecosim.engine.rules.constants import JOURNAL, NOBODY
from ecosim.errors import InputError
from ecosim.learner import checked_amount

if TYPE_CHECKING:
    from ecosim.model import Ecosystem

# A species whose class overrides one of these takes its turns in Python.
_METHODS = ("__init__", "remove", "step", "choose", *OTHER_PARTS)


class Herd:
    def __init__(self, sim: Simulation, animal_types: Mapping[str, type[Animal]]) -> None:
        self._sim = sim
        self._model: Ecosystem | None = None  # until it is watched
        self._types = [Animal] * len(self._sim.legend.species)
        for name, kind in animal_types.items():
            if not (isinstance(kind, type) and issubclass(kind, Animal)):
                raise InputError(f"animal_types: {kind!r} is not a subclass of ecosim.Animal")
            self._types[self._sim.legend.species_index(name)] = kind
        self._lineage_types: dict[int, type[Animal]] = {}  # of founders made by hand
        self._scripted = {k for k, kind in enumerate(self._types) if overrides(kind, *_METHODS)}
        self.by_slot: dict[int, Animal] = {}
        self._changes, self._adopting = 0, NOBODY

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_changes": 0}  # as in a restored simulation

    def watch(self, model: "Ecosystem") -> None:
        """Make the objects, and keep them up to date from now on."""
        if self._model is None:
            self._model, self._changes = model, -JOURNAL - 1
        if self._adopting == NOBODY:
            self.catch_up()

    def prepare_to_run(self, model: "Ecosystem") -> None:
        """Tell the engine which species take their turns in Python."""
        if self._scripted and self._sim.python_turn is None:
            self.watch(model)
            self._sim.state.species["scripted"][list(self._scripted)] = True
            self._sim.state.any_scripted, self._sim.python_turn = True, self._take_turn

    def _take_turn(self, slot: int) -> None:
        if self._sim.state.changes != self._changes:
            self.catch_up()
        self.by_slot[slot].step()

    def catch_up(self) -> None:
        """Retire the objects of the dead, and make objects for the newborn in order of birth."""
        s = self._sim.state
        if s.changes == self._changes or self._model is None:
            return
        if s.changes - self._changes <= JOURNAL:
            slots = {s.journal.item(k % JOURNAL) for k in range(self._changes, s.changes)}
        else:
            slots = {*self.by_slot, *living_slots(s).tolist()}
        self._changes, ids, alive = s.changes, s.animals["id"], s.animals["alive"]
        present = sorted((ids.item(slot) * alive.item(slot), slot) for slot in slots)
        dead = [self.by_slot.pop(k) for id_, k in present if self._holds_other(k, id_)]
        for animal in dead:
            animal._slot = NOBODY
        try:
            for animal in dead:
                animal.remove()
            for id_, slot in present:
                if id_ and slot not in self.by_slot and s.animals["alive"][slot]:
                    self._adopt(self._model, slot)
        except BaseException:  # from a subclass, or Ctrl-C: compare everything next time
            self._changes -= JOURNAL + 1
            raise

    def _holds_other(self, slot: int, id_: int) -> bool:
        return slot in self.by_slot and self.by_slot[slot]._id != id_

    def _adopt(self, model: "Ecosystem", slot: int) -> None:
        record = self._sim.state.animals[slot]
        kind = self._lineage_types.get(record["lineage"].item(), self._types[record["species"]])
        self._adopting = slot
        try:
            kind(model)
        finally:
            self._adopting = NOBODY

    def slot_for(self, animal: Animal, species: str | None, energy: float | None, pos: Any) -> int:
        """The slot for an object being made: the adopted animal's, or a new founder's."""
        slot, self._adopting = self._adopting, NOBODY
        if slot == NOBODY:
            slot = self._found(type(animal), species, energy, pos)
        self.by_slot[slot] = animal
        return slot

    def _found(
        self, kind: type[Animal], species: str | None, energy: float | None, pos: Any
    ) -> int:
        sim, s = self._sim, self._sim.state
        if species is None and self._types.count(kind) == 1:
            species = sim.legend.species[self._types.index(kind)]
        index = sim.legend.species_index(species)
        energy = s.species[index]["start_energy"] if energy is None else energy
        energy, cell = checked_amount(energy, "energy"), terrain.cell_to_enter(s, pos, NOBODY)
        sim.make_room()
        if kind is not self._types[index]:
            self._lineage_types[s.next_id] = kind
        if overrides(kind, *_METHODS) and index not in self._scripted:
            self._scripted.add(index)
            sim.python_turn = None
        slot = calls.arrive(s, index, cell, energy)
        self._changes = s.changes
        return slot

    def release(self, animal: Animal) -> None:
        """Take a living animal out of the world."""
        if animal.alive:
            self._sim.make_room()
            calls.remove(self._sim.state, animal._slot)
            del self.by_slot[animal._slot]
            animal._slot = NOBODY
