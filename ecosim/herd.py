"""Keeps Mesa's agent objects in step with the engine's animals.

No object exists until someone looks. From then on the objects are brought up to date whenever the
engine hands control back to Python, so that a set of agents held by a user is never stale.
"""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import mesa

from ecosim.animal import OTHER_PARTS, Animal, overrides
from ecosim.engine import Simulation, terrain
from ecosim.engine.provenance import HOOKS, MODEL, SOME_SPECIES
from ecosim.engine.recorder import living_slots
from ecosim.engine.rules import calls
from ecosim.engine.rules.constants import JOURNAL, NOBODY
from ecosim.errors import EcosimError, InputError
from ecosim.learner import checked_amount

if TYPE_CHECKING:
    from ecosim.model import Ecosystem

# A species whose class overrides one of these takes its turns in Python.
_METHODS = (*HOOKS, "step", "choose", *OTHER_PARTS)


class Herd:
    def __init__(self, sim: Simulation, animal_types: Mapping[str, type[Animal]]) -> None:
        self._sim = sim
        self._model: Ecosystem | None = None  # until it is watched
        self._types = [Animal] * len(self._sim.legend.species)
        self._lineage_types: dict[int, type[Animal]] = {}  # of founders made by hand
        self._given: set[str] = set()  # the species that have been given a class
        self.scripted: set[int] = set()
        """The species that take their turns in Python."""
        self.by_slot: dict[int, Animal] = {}
        self._changes, self._adopting = 0, NOBODY
        self.is_attached = False
        for name, kind in animal_types.items():
            if not (isinstance(kind, type) and issubclass(kind, Animal)):
                raise InputError(f"animal_types: {kind!r} is not a subclass of ecosim.Animal")
            self._types[self._sim.legend.species_index(name)] = kind
        for index in map(sim.legend.species_index, animal_types):
            self._given.add(sim.legend.species[index])
            self._note_type(index, self._types[index])
        if animal_types:
            self._given.add(SOME_SPECIES)
        sim.with_classes.add(MODEL)

    def _note_type(self, index: int, kind: type[Animal]) -> None:
        methods = [name for name in _METHODS if overrides(kind, name)]
        if kind is not Animal:
            self._sim.provenance.note_animal_type(self._sim.legend.species[index], kind, methods)
        if methods and index not in self.scripted:
            self.scripted.add(index)
            self.is_attached = False

    def __getstate__(self) -> dict[str, Any]:
        """A copy of the simulation has no count of changes, and knows nothing of the classes."""
        return {**vars(self), "_changes": -JOURNAL - 1, "is_attached": False}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._sim.with_classes.add(MODEL)

    def watch(self, model: "Ecosystem") -> None:
        """Make the objects, and keep them up to date from now on."""
        if self._model is None:
            with self._sim.lock:
                self._model, self._changes = model, -JOURNAL - 1
        if self._adopting == NOBODY:
            self.catch_up()

    def prepare_to_run(self, model: "Ecosystem") -> None:
        """Tell the engine which species take their turns in Python."""
        sim = self._sim
        if not self.is_attached:
            sim.with_classes |= self._given
            if self.scripted:
                sim.state.species["scripted"][list(self.scripted)] = True
                sim.state.any_scripted, sim.python_turn = True, self._take_turn
                self.watch(model)
            self.is_attached = True

    def report_changes(self, model: "Ecosystem", each: bool) -> None:
        """With `each`, catch up at every birth and death, so that no short life goes unseen."""
        self._sim.state.reports_changes = each
        if each:
            self._sim.on_change = self.catch_up
            self.watch(model)

    def _take_turn(self, slot: int) -> None:
        if self._sim.state.changes != self._changes:
            self.catch_up()
        if (animal := self.by_slot.get(slot)) is None:  # a hook has removed it
            return
        step = animal.step
        if animal._only_chooses and getattr(step, "__func__", None) is Animal.step:
            animal._step_around_choose()
            return
        try:  # a turn may wait for a thread that looks at the model
            self._sim.lock.release()
            step()
        finally:
            self._sim.lock.acquire()

    def catch_up(self) -> None:
        """Retire the objects of the dead, and make objects for the newborn in order of birth.

        If a subclass or an observer raises, the others are seen to first.
        """
        if self._model is None or self._sim.state.changes == self._changes:
            return
        with self._sim.lock:
            try:
                errors = list(self._compare(self._model))
                if errors:
                    raise errors[0]
            except BaseException:  # that, or Ctrl-C: compare everything next time
                self._changes -= JOURNAL + 1
                raise

    def _compare(self, model: "Ecosystem") -> Iterator[Exception]:
        s, by_slot = self._sim.state, self.by_slot
        if s.changes - self._changes <= JOURNAL:
            slots = {s.journal.item(k % JOURNAL) for k in range(self._changes, s.changes)}
        else:
            slots = {*by_slot, *living_slots(s).tolist()}
        self._changes, holds = s.changes, calls.holds.direct
        for slot in sorted(slots):
            if slot in by_slot and not holds(s, slot, by_slot[slot]._id):
                try:
                    self._retire(model, by_slot[slot])
                except Exception as error:
                    yield error
        ids = s.animals["id"]
        for id_, slot in sorted((ids.item(slot), slot) for slot in slots if slot < len(ids)):
            if slot not in by_slot and holds(s, slot, id_):
                try:
                    self._adopt(model, slot)
                except Exception as error:
                    yield error

    def _retire(self, model: "Ecosystem", animal: Animal) -> None:
        try:
            animal.remove()
        finally:  # an override may raise, or forget to call Mesa's
            if self.by_slot.get(animal._slot) is animal:
                mesa.Agent.remove(animal)

    def _adopt(self, model: "Ecosystem", slot: int) -> None:
        record = self._sim.state.animals[slot]
        kind = self._lineage_types.get(record["lineage"].item(), self._types[record["species"]])
        self._adopting = slot
        try:
            kind(model)
            if self._adopting == slot:
                raise EcosimError(f"{kind.__name__}.__init__ must call super().__init__(model)")
        finally:
            self._adopting = NOBODY

    def slot_for(self, animal: Animal, species: str | None, energy: float | None, pos: Any) -> int:
        """The slot for an object being made: the adopted animal's, or a new founder's."""
        slot, self._adopting = self._adopting, NOBODY
        return self._found(type(animal), species, energy, pos) if slot == NOBODY else slot

    def enrol(self, animal: Animal) -> int:
        """Make an object the one for its animal. Returns the animal's id."""
        if animal._is_made:
            raise InputError(f"{animal!r} cannot be added again: make a new Animal")
        self.by_slot[animal._slot] = animal
        return animal._id

    def _found(
        self, kind: type[Animal], species: str | None, energy: float | None, pos: Any
    ) -> int:
        sim, s = self._sim, self._sim.state
        if species is None and self._types.count(kind) == 1:
            species = sim.legend.species[self._types.index(kind)]
        index = sim.legend.species_index(species)
        energy = s.species[index]["start_energy"] if energy is None else energy
        energy, cell = checked_amount(energy, "energy"), terrain.cell_to_enter(s, pos, NOBODY)
        sim.ensure_capacity()
        if kind is not self._types[index]:
            self._lineage_types[s.next_id] = kind
            if sim.legend.species[index] not in sim.provenance.overrides:
                self._given.add(sim.legend.species[index])
            self._note_type(index, kind)
        sim.note_change("an animal was added")
        self._changes += 1
        return calls.arrive(s, index, cell, energy)

    def release(self, animal: Animal) -> None:
        """Take an animal out of the world, if it is alive, and forget its object. Hold the lock."""
        if calls.holds.direct(self._sim.state, animal._slot, animal._id):
            self._sim.ensure_capacity()
            self._sim.note_change("an animal was removed")
            calls.remove(self._sim.state, animal._slot)
        if self.by_slot.get(animal._slot) is animal:
            del self.by_slot[animal._slot]
