"""The Mesa agent. Its attributes read and write the engine's state, and it holds none itself."""

from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NoReturn

import mesa

from ecosim.engine import Simulation, terrain
from ecosim.engine.provenance import PYTHON_TURNS
from ecosim.engine.rules import calls
from ecosim.engine.rules.constants import NO_VIEW, NOWHERE
from ecosim.errors import EcosimError, InputError
from ecosim.learner import Learner, checked_amount

if TYPE_CHECKING:
    from ecosim.model import Ecosystem

OTHER_PARTS = ("observe", "imitate", "act", "reward", "learn", "live")  # of a turn, beside choose
_OUTCOMES = ("nothing", "blocked")


def overrides(kind: type["Animal"], *methods: str) -> bool:
    return any(getattr(kind, name) is not getattr(Animal, name) for name in methods)


def _field(name: str, text: str) -> property:
    def read(self: "Animal") -> Any:
        with self._sim.lock:
            s = self._sim.state
            is_alive = calls.holds.direct(s, self._slot, self._id)
            return s.animals[name].item(self._slot) if is_alive else None

    return property(read, doc=text)


class Animal(mesa.Agent):
    """One animal. Once it is dead, its pos and other facts of life are None and its energy is 0.

    Making one adds a founder to the model. Without `pos` it is off the grid, and does not act
    until it is placed. The engine makes the objects for its own animals by calling `cls(model)`.
    """

    model: "Ecosystem"
    _is_made = False
    _only_chooses = _observes_as_usual = True

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        cls._only_chooses = not overrides(cls, *OTHER_PARTS)
        cls._observes_as_usual = not overrides(cls, "observe", "imitate")

    def __init__(
        self,
        model: "Ecosystem",
        species: str | None = None,
        *,
        energy: float | None = None,
        pos: tuple[int, int] | None = None,
    ) -> None:
        self._sim: Simulation = model.simulation
        with self._sim.lock:
            model.herd.watch(model)
            self._slot = model.herd.slot_for(self, species, energy, pos)
            record = self._sim.state.animals[self._slot]
            self._id, self._kind = int(record["id"]), int(record["species"])
            try:
                super().__init__(model)
            finally:
                self._is_made = True
            model.herd.prepare_to_run(model)

    # One turn. Override any of these; each calls the rule that the compiled loop calls.

    def step(self) -> None:
        """Observe, choose, act, learn, and then starve or split."""
        if self._only_chooses:
            with self._sim.lock:
                self._step_around_choose()
            return
        if self._observes_as_usual:
            with self._sim.lock:
                if (state := self._begin_turn()) is None:
                    return
        elif self.pos is None:
            return
        else:
            state = self.observe()
            self.imitate(state)
        action = self.choose(state)
        reward = self.reward(self.act(action))
        self.learn(state, action, reward, self.observe())
        self.live()

    def _begin_turn(self) -> Any:
        """`observe` and `imitate` in one call, or None if it is off the grid. Hold the lock."""
        sim = self._sim
        number = calls.begin_turn.direct(sim.state, self._slot, self._id)
        if number == NO_VIEW:
            if self.pos is None:
                return None
            number = calls.begin_turn(self._ready().state, self._slot, self._id)
        if not sim.has_python_turns:
            sim.note_change(PYTHON_TURNS)
        return sim.encoders[self._kind].state(number)

    def _step_around_choose(self) -> None:
        """The whole turn in two calls to the engine, in a third of the time. Hold the lock."""
        if (state := self._begin_turn()) is None:
            return
        sim = self._sim
        s, words = sim.state, sim.encoders[self._kind]
        try:
            sim.lock.release()
            action = words.action(self.choose(state))
        finally:
            sim.lock.acquire()
        if not calls.can_act.direct(s, self._slot, self._id):
            self._ready()
        if calls.finish_turn.direct(s, self._slot, words.number(state), action):
            self.model.herd.catch_up()

    def observe(self) -> Any:
        """The present state: a `View`. An override may return a number, a string or a tuple."""
        with self._sim.lock:
            sim = self._ready(only_looks=True)
            return sim.encoders[self._kind].state(calls.observe.direct(sim.state, self._slot))

    def imitate(self, state: Any) -> None:
        """With the chance culture.rate, copy a neighbour's values for this state."""
        with self._sim.lock:
            sim = self._ready()
            calls.imitate.direct(sim.state, self._slot, sim.encoders[self._kind].number(state))

    def choose(self, state: Any) -> int:
        """An action: 0 up, 1 right, 2 down, 3 left, or 4 stay if the body can."""
        with self._sim.lock:
            sim = self._ready()
            number = sim.encoders[self._kind].number(state)
            return calls.choose.direct(sim.state, self._slot, number)

    def act(self, action: int) -> str:
        """Take an action. The outcome is "nothing", "blocked", or the name of what it ate."""
        action = self._sim.encoders[self._kind].action(action)
        with self._sim.lock:
            outcome = calls.act.direct(self._ready().state, self._slot, action)
        if outcome < len(_OUTCOMES):
            return _OUTCOMES[outcome]
        self.model.herd.catch_up()
        return self._sim.legend.names[outcome]

    def reward(self, outcome: str) -> float:
        """The reward for the outcome of the action just taken."""
        code = _OUTCOMES.index(outcome) if outcome in _OUTCOMES else self._sim.legend.code(outcome)
        with self._sim.lock:
            return calls.reward_for.direct(self._ready(only_looks=True).state, self._slot, code)

    def learn(self, state: Any, action: int, reward: float, next_state: Any) -> None:
        """Update the table for one transition, by the species' rule."""
        words, reward = self._sim.encoders[self._kind], checked_amount(reward, "a reward")
        with self._sim.lock:
            s = self._ready().state
            before, after = words.number(state), words.number(next_state)
            calls.learn.direct(s, self._slot, before, words.action(action), reward, after)

    def live(self) -> None:
        """Die if out of energy or too old; reproduce if there is energy to spare."""
        with self._sim.lock:
            calls.live.direct(self._ready().state, self._slot)
        self.model.herd.catch_up()

    def _ready(self, only_looks: bool = False) -> Simulation:
        """The simulation, if this animal can act, with room for that. Hold the lock."""
        sim = self._sim
        if not calls.can_act.direct(sim.state, self._slot, self._id):
            if self.pos is None:
                problem = "is not on the grid" if self.alive else "is dead"
                raise EcosimError(f"{self.species} {self._id} {problem}")
            sim.ensure_capacity()
        if not (sim.has_python_turns or only_looks):
            sim.note_change(PYTHON_TURNS)
        return sim

    # What it is. The engine is asked each time, as its slot may have passed to another animal.

    @property
    def alive(self) -> bool:
        with self._sim.lock:
            return calls.holds.direct(self._sim.state, self._slot, self._id)

    @property
    def species(self) -> str:
        return self._sim.legend.species[self._kind]

    @property
    def _record(self) -> Any:
        """Hold the lock while it is in use."""
        if not calls.holds.direct(self._sim.state, self._slot, self._id):
            raise EcosimError(f"{self.species} {self._id} is dead")
        return self._sim.state.animals[self._slot]

    @property
    def pos(self) -> tuple[int, int] | None:
        s = self._sim.state
        with self._sim.lock:
            cell = calls.cell_of.direct(s, self._slot, self._id)
        return None if cell == NOWHERE else terrain.position(s, cell)

    @pos.setter
    def pos(self, pos: tuple[int, int] | None) -> None:
        if pos is None and not (self._is_made and self.alive):  # Mesa starts each agent so
            return
        s = self._sim.state
        with self._sim.lock:
            record, cell = self._record, terrain.cell_to_enter(s, pos, self._slot)
            if cell != record["cell"]:
                self._sim.note_change("an animal was moved")
                calls.relocate(s, self._slot, cell)

    @property
    def energy(self) -> float:
        """Setting it shows in the ledger, as energy added or lost."""
        s = self._sim.state
        with self._sim.lock:
            return calls.energy_of.direct(s, self._slot, self._id)

    @energy.setter
    def energy(self, energy: float) -> None:
        energy = checked_amount(energy, "energy")
        with self._sim.lock:
            record, tally = self._record, self._sim.state.tally[self._kind]
            if change := energy - record["energy"]:
                self._sim.note_change("an animal's energy was set")
                tally["added" if change > 0 else "lost"] += abs(change)
                record["energy"] = energy

    @property
    def age(self) -> int | None:
        born = self.born
        return None if born is None else self._sim.step - born

    born = _field("born", "The step in which it was born or arrived.")
    generation = _field("generation", "0 for a founder.")
    parent_id = _field("parent", "Its parent's unique_id, or 0 for a founder.")
    lineage = _field("lineage", "The unique_id of the founder from which it descends.")
    offspring = _field("offspring", "How many children it has had.")
    lifetime_reward = _field("lifetime_reward", "The sum of its rewards.")

    @property
    def genes(self) -> MappingProxyType[str, float]:
        """Its own value of each gene that is heritable in its species."""
        sim = self._sim
        with sim.lock:
            names = sim.settings.species[self.species].genes if self.alive else {}
            columns = {name: sim.legend.gene_column(name) for name in names}
            genes = sim.state.genes
            return MappingProxyType(
                {k: genes.item(self._record["gene_row"], x) for k, x in columns.items()}
            )

    @cached_property
    def learner(self) -> Learner:
        """Its Q table and its policy."""
        return Learner(self)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "learner"}

    def __copy__(self) -> NoReturn:
        raise InputError(
            "an animal is a view of its model, so a copy would be the same animal: make a new one "
            "with Animal(model), or keep its facts with model.simulation.census()"
        )

    def __str__(self) -> str:
        return repr(self)

    def __repr__(self) -> str:
        facts = f"at {self.pos}, energy {self.energy:g}" if self.alive else "dead"
        return f"<{type(self).__name__} {self._id}: {self.species}, {facts}>"
