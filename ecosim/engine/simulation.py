"""One world in motion, with no Mesa objects around it."""

import secrets
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ecosim.archive import Archive
from ecosim.engine import allocation, founding, interventions, minds, snapshot, terrain, views_met
from ecosim.engine.configure import NEVER, configure
from ecosim.engine.legend import Legend
from ecosim.engine.minds import Minds
from ecosim.engine.recorder import Recorder
from ecosim.engine.room import Room
from ecosim.engine.rules import calls, loop
from ecosim.engine.rules import constants as c
from ecosim.engine.vocabulary import Vocabulary
from ecosim.errors import EcosimError, InputError
from ecosim.scenario import Event, Scenario
from ecosim.scenario.fields import MAX_STEPS
from ecosim.scenario.keys import merge
from ecosim.scenario.problems import validated

CHUNK = 1_000_000  # turns in one bounded piece of work: about a tenth of a second
_PYTHON_TURN_COST = 50


def whole_number(value: Any, meaning: str, most: int = MAX_STEPS) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not 0 <= int(value) <= most:
        raise InputError(f"{meaning} should be a whole number from 0 to {most:,}, not {value!r}")
    return int(value)


def checked_seed(seed: Any) -> int:
    """The seed as a plain int, or a fresh one for None."""
    return secrets.randbits(32) if seed is None else whole_number(seed, "a seed", 2**128)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back while arrays that belong together are replaced."""
    usual = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(usual):
        yield
        return
    caught = []
    signal.signal(signal.SIGINT, lambda *arguments: caught.append(arguments))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        if caught:
            usual(*caught[0])


class Simulation:
    """A scenario and a seed fix the whole trajectory. Use one from one thread at a time."""

    def __init__(
        self,
        scenario: Scenario,
        seed: int | None = None,
        minds: Mapping[str, Minds | str | Path] | None = None,
    ) -> None:
        self.allocate(scenario, scenario, checked_seed(seed))
        terrain.mark_barren(self.state, scenario, self.seed)
        self.prepare()
        views_met.sample(self)
        self._stock(minds or {})
        founding.populate(self)
        calls.write_row(self.state)

    def allocate(self, scenario: Scenario, settings: Scenario, seed: int) -> None:
        """The first half of making a world, new or restored: arrays with nothing in them."""
        self.scenario = scenario
        """The scenario as it began, with each intervention added as an event, to replay it."""
        self.settings = settings
        """The settings in force now."""
        self.seed, self.legend = seed, Legend.of(scenario)
        self.events_done = 0
        self.events_through = -1
        """The last step whose scheduled events have happened."""
        self.python_turn: Callable[[int], None] | None = None
        """Takes the turn of the animal in a slot, for species that are marked as scripted."""
        self.state = s = allocation.new_state(settings, seed)
        self.recorder = Recorder(s, settings)
        self.vocabularies = [
            Vocabulary(s, index, species, self.legend)
            for index, species in enumerate(settings.species.values())
        ]
        self.room = Room(s, partial(_forget_numbers, self.vocabularies))
        configure(s, settings, self.legend)

    def prepare(self) -> None:
        """The second half, once the ground and the views are known."""
        s, species = self.state, self.settings.species
        for index, kind in enumerate(species.values(), 1):
            s.leaves[index] = (kind.learning.initial_value, 0, c.NO_VIEW)
        allocation.add_sites(s, self.settings)
        sets = (allocation.tracked_probes(self.settings, name).values() for name in species)
        self.make_room(views=2 * sum(len(probes) for each in sets for probes in each))
        allocation.add_probes(s, self.settings, self.vocabularies)

    def _stock(self, given: Mapping[str, Minds | str | Path]) -> None:
        sources: dict[int, Minds | str | Path | None]
        sources = {k: kind.minds for k, kind in enumerate(self.settings.species.values())}
        sources |= {self.legend.species_index(name): source for name, source in given.items()}
        for index, source in sources.items():
            if source is not None:
                minds.stock(
                    self, index, source if isinstance(source, Minds) else Minds.load(source)
                )

    @property
    def step(self) -> int:
        return self.state.step

    @property
    def steps_done(self) -> int:
        """The same as `step`, or one fewer while a step is under way."""
        return self.state.step - self.state.in_step

    @property
    def population(self) -> int:
        return self.state.enrolled - self.state.fallen

    @property
    def extinct(self) -> bool:
        """Whether there were animals, there are none, and no event will bring more."""
        return not self.population and self.state.next_id > 1 and not self._awaits_arrivals()

    def run(self, steps: int, *, past_extinction: bool = False) -> None:
        """Take that many more steps, or stop at extinction."""
        until = self.steps_done + whole_number(steps, "steps")
        while self.advance(until, past_extinction=past_extinction):
            pass

    def advance(self, until: int, effort: int = CHUNK, *, past_extinction: bool = False) -> bool:
        """Go toward step `until` for about `effort` turns. True if there is more to do."""
        s, advance, stop, may_end = self.state, loop.advance.direct, until, not past_extinction
        if self.scenario.events:
            if not s.in_step and s.step < until and not (may_end and self.extinct):
                self._carry_out_due_events()
            stop = min(until, self._next_event())
            may_end = may_end and not self._awaits_arrivals()
        effort = max(effort // s.turn_cost, 1)
        while True:
            reason = advance(s, stop, effort, may_end)
            if reason == c.PYTHON_TURN and self.python_turn:
                self.python_turn(s.roster.item(s.cursor - 1))
                effort -= _PYTHON_TURN_COST
            elif reason == c.NEEDS_ROOM:
                self.make_room()
                effort -= effort // 8 + 1
            else:
                return reason != c.EXTINCT and s.step < until

    def make_room(self, *, slots: int = 0, blocks: int = 0, views: int = 0) -> None:
        """Room for a batch of turns, and for so much more."""
        if not (slots or blocks or views) and calls.has_room(self.state):
            return
        with uninterrupted():
            self.recorder.make_room()
            self.room.make(slots=slots, blocks=blocks, views=views)

    def _next_event(self) -> int:
        steps = (event.next_at(self.events_through + 1) for event in self.scenario.events)
        return min((step for step in steps if step is not None), default=NEVER)

    def _awaits_arrivals(self) -> bool:
        return any(
            event.count and event.next_at(self.events_through + 1) is not None
            for event in self.scenario.events
        )

    def _carry_out_due_events(self) -> None:
        step = self.state.step
        if self.events_through < step:
            with uninterrupted():
                for event in self.scenario.events:
                    if event.next_at(step) == step:
                        interventions.carry_out(self, event)
                self.events_through = step

    def intervene(self, action: str, **details: Any) -> Event:
        """Make an event happen now, and add it to `scenario`. See `scenario.Event`."""
        if self.state.in_step:
            raise EcosimError("an intervention comes between steps, and a step is under way")
        event = validated(Event, merge({}, {**details, "action": action, "step": self.step}))
        if event.every is not None:
            raise InputError("an intervention happens once; schedule a repeat in the scenario")
        self._carry_out_due_events()
        event = self.settings.check_event(event, action)
        with uninterrupted():
            interventions.carry_out(self, event)
            self.scenario = self.scenario.model_copy(
                update={"events": (*self.scenario.events, event)}
            )
        return event

    def timeseries(self) -> pd.DataFrame:
        """A row for step 0, for every `record.every` steps, and for the present step."""
        return pd.DataFrame(self.recorder.series(), copy=False)

    def pedigree(self) -> pd.DataFrame:
        """A row for each animal that has lived, by id."""
        if not self.state.pedigree:
            raise InputError("no pedigree was kept: set record.pedigree = true")
        lives = pd.concat([self.recorder.dead(), self.recorder.living()])
        return lives.sort_values("id", ignore_index=True)

    def minds(self, species: str | None = None, *, innate: bool = False) -> Minds:
        """The minds of a species' living animals: as they are, or as they were at birth."""
        return minds.extract(self, self.legend.species_index(species), innate)

    def raster(self) -> np.ndarray:
        """The code of what is in each cell, indexed [y, x]. `legend.names` has their meanings."""
        s = self.state
        codes = terrain.inside(s, s.cells) & c.CODE_MASK
        if any(species.looks_like for species in self.settings.species.values()):
            taken = codes >= s.first_animal
            codes[taken] = (
                s.first_animal + s.animals["species"][terrain.inside(s, s.occupant)[taken]]
            )
        return codes

    def census(self) -> dict[str, np.ndarray]:
        """Columns about the living, oldest first. x and y are -1 for one that is off the grid."""
        return self.recorder.census()

    def snapshot(self) -> Archive:
        """Everything needed to go on. It shares memory with the run, so use it before stepping."""
        with uninterrupted():
            return snapshot.capture(self)

    @classmethod
    def restore(cls, archive: Archive) -> "Simulation":
        """The simulation in a snapshot, after checking every number in it."""
        sim = cls.__new__(cls)
        snapshot.restore(sim, archive)
        return sim

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).restore, (self.snapshot(),)

    def __deepcopy__(self, _: object) -> "Simulation":
        return self.restore(self.snapshot())


def _forget_numbers(vocabularies: list[Vocabulary]) -> None:
    for vocabulary in vocabularies:
        vocabulary.forget_numbers()
