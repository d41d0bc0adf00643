"""The Mesa agent. Its attributes read and write the engine's state, and it holds none itself."""

from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import mesa

from ecosim.engine import Simulation, terrain
from ecosim.engine.rules import calls
from ecosim.engine.rules.constants import NO_VIEW, NOBODY, NOWHERE
from ecosim.errors import EcosimError
from ecosim.learner import Learner, checked_amount

if TYPE_CHECKING:
    from ecosim.model import Ecosystem

OTHER_PARTS = ("observe", "imitate", "act", "reward", "learn", "live")  # of a turn, beside choose
_OUTCOMES = ("nothing", "blocked")


def overrides(kind: type["Animal"], *methods: str) -> bool:
    return any(getattr(kind, name) is not getattr(Animal, name) for name in methods)


def _field(name: str, text: str) -> property:
    return property(lambda self: self._record[name].item() if self.alive else None, doc=text)


class Animal(mesa.Agent):
    """One animal. Once it is dead, its pos and other facts of life are None and its energy is 0.

    Making one adds a founder to the model. Without `pos` it is off the grid, and does not act
    until it is placed. The engine makes the objects for its own animals by calling `cls(model)`.
    """

    model: "Ecosystem"
    _slot = NOBODY
    _only_chooses = True

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        cls._only_chooses = not overrides(cls, *OTHER_PARTS)

    def __init__(
        self,
        model: "Ecosystem",
        species: str | None = None,
        *,
        energy: float | None = None,
        pos: tuple[int, int] | None = None,
    ) -> None:
        model.herd.watch(model)
        slot = model.herd.slot_for(self, species, energy, pos)
        record = model.simulation.state.animals[slot]
        self._id, self._kind = int(record["id"]), int(record["species"])
        super().__init__(model)
        self._slot = slot
        model.herd.prepare_to_run(model)

    # One turn. Override any of these; each calls the rule that the compiled loop calls.

    def step(self) -> None:
        """Observe, choose, act, learn, and then starve or split."""
        if self._only_chooses:
            self._step_around_choose()
        elif self.pos is not None:
            state = self.observe()
            self.imitate(state)
            action = self.choose(state)
            reward = self.reward(self.act(action))
            self.learn(state, action, reward, self.observe())
            self.live()

    def _step_around_choose(self) -> None:
        """The same rules in two calls to the engine, which takes a third of the time."""
        sim = self.model.simulation
        number = calls.begin_turn.direct(sim.state, self._slot)
        if number == NO_VIEW:
            if self.pos is None:
                return
            number = calls.begin_turn(self._ready().state, self._slot)
        words = sim.vocabularies[self._kind]
        state = words.state(number)
        action = words.action(self.choose(state))
        if calls.finish_turn.direct(self._ready().state, self._slot, words.number(state), action):
            self.model.herd.catch_up()

    def observe(self) -> Any:
        """The present state: a `View`. An override may return a number, a string or a tuple."""
        sim = self._ready()
        return sim.vocabularies[self._kind].state(calls.observe.direct(sim.state, self._slot))

    def imitate(self, state: Any) -> None:
        """With the chance culture.rate, copy a neighbour's values for this state."""
        sim = self._ready()
        calls.imitate.direct(sim.state, self._slot, sim.vocabularies[self._kind].number(state))

    def choose(self, state: Any) -> int:
        """An action: 0 up, 1 right, 2 down, 3 left, or 4 stay if the body can."""
        sim = self._ready()
        number = sim.vocabularies[self._kind].number(state)
        return calls.choose.direct(sim.state, self._slot, number)

    def act(self, action: int) -> str:
        """Take an action. The outcome is "nothing", "blocked", or the name of what it ate."""
        sim = self._ready()
        outcome = calls.act.direct(
            sim.state, self._slot, sim.vocabularies[self._kind].action(action)
        )
        if outcome < len(_OUTCOMES):
            return _OUTCOMES[outcome]
        self.model.herd.catch_up()
        return sim.legend.names[outcome]

    def reward(self, outcome: str) -> float:
        """The reward for the outcome of the action just taken."""
        sim = self._ready()
        code = _OUTCOMES.index(outcome) if outcome in _OUTCOMES else sim.legend.code(outcome)
        return calls.reward_for.direct(sim.state, self._slot, code)

    def learn(self, state: Any, action: int, reward: float, next_state: Any) -> None:
        """Update the table for one transition, by the species' rule."""
        sim = self._ready()
        words, reward = sim.vocabularies[self._kind], checked_amount(reward, "a reward")
        before, after = words.number(state), words.number(next_state)
        calls.learn.direct(sim.state, self._slot, before, words.action(action), reward, after)

    def live(self) -> None:
        """Die if out of energy or too old; reproduce if there is energy to spare."""
        calls.live.direct(self._ready().state, self._slot)
        self.model.herd.catch_up()

    def _ready(self) -> Simulation:
        sim = self.model.simulation
        if not calls.can_act.direct(sim.state, self._slot):
            if self.pos is None:
                problem = "is not on the grid" if self.alive else "is dead"
                raise EcosimError(f"{self.species} {self.unique_id} {problem}")
            sim.make_room()
        return sim

    # What it is.

    @property
    def alive(self) -> bool:
        return self._slot != NOBODY

    @property
    def species(self) -> str:
        return self.model.simulation.legend.species[self._kind]

    @property
    def _record(self) -> Any:
        if not self.alive:
            raise EcosimError(f"{self.species} {self.unique_id} is dead")
        return self.model.simulation.state.animals[self._slot]

    @property
    def pos(self) -> tuple[int, int] | None:
        s = self.model.simulation.state
        cell = calls.cell_of.direct(s, self._slot)
        return None if cell == NOWHERE else terrain.position(s, cell)

    @pos.setter
    def pos(self, pos: tuple[int, int] | None) -> None:
        if pos is not None or self.alive:
            slot, s = self._record["slot"], self.model.simulation.state
            calls.relocate(s, slot, terrain.cell_to_enter(s, pos, slot))

    @property
    def energy(self) -> float:
        """Setting it shows in the ledger, as energy added or lost."""
        return float(self._record["energy"]) if self.alive else 0.0

    @energy.setter
    def energy(self, energy: float) -> None:
        change = checked_amount(energy, "energy") - self._record["energy"]
        self.model.simulation.state.tally[self._kind]["added" if change > 0 else "lost"] += abs(
            change
        )
        self._record["energy"] = energy

    @property
    def age(self) -> int | None:
        return None if self.born is None else self.model.steps - self.born

    born = _field("born", "The step in which it was born or arrived.")
    generation = _field("generation", "0 for a founder.")
    parent_id = _field("parent", "Its parent's unique_id, or 0 for a founder.")
    lineage = _field("lineage", "The unique_id of the founder from which it descends.")
    offspring = _field("offspring", "How many children it has had.")
    lifetime_reward = _field("lifetime_reward", "The sum of its rewards.")

    @property
    def genes(self) -> MappingProxyType[str, float]:
        """Its own value of each gene that is heritable in its species."""
        sim = self.model.simulation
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

    def __str__(self) -> str:
        return repr(self)

    def __repr__(self) -> str:
        facts = f"at {self.pos}, energy {self.energy:g}" if self.alive else "dead"
        return f"<{type(self).__name__} {self.unique_id}: {self.species}, {facts}>"
