"""One world in motion, with no Mesa objects around it."""

import copy
import random
import secrets
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial, wraps
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np
import pandas as pd

from ecosim.archive import Archive
from ecosim.engine import allocation, founding, interventions, minds, snapshot, terrain, views_met
from ecosim.engine.agenda import Agenda
from ecosim.engine.capacity import Capacity
from ecosim.engine.components.layout import Layout
from ecosim.engine.configure import configure
from ecosim.engine.encoder import StateEncoder
from ecosim.engine.legend import Legend
from ecosim.engine.minds import Minds
from ecosim.engine.provenance import GIVEN_MINDS, PYTHON_TURNS, Provenance
from ecosim.engine.recorder import Recorder
from ecosim.engine.rules import calls, loop
from ecosim.engine.rules import constants as c
from ecosim.errors import EcosimError, InputError
from ecosim.features.traits.tracking import add_probes, tracked_probes
from ecosim.scenario import Event, Scenario, registry
from ecosim.scenario.events import MAX_SEED
from ecosim.scenario.fields import MAX_STEPS
from ecosim.scenario.keys import merge
from ecosim.scenario.problems import validated

if TYPE_CHECKING:
    from ecosim.engine.components.binding import Binding

CHUNK = 1_000_000  # turns in one bounded piece of work: about a tenth of a second
_PYTHON_TURN_COST = 50
Method = TypeVar("Method", bound=Callable[..., Any])


def whole_number(value: Any, meaning: str, most: int = MAX_STEPS) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not 0 <= int(value) <= most:
        raise InputError(f"{meaning} should be a whole number from 0 to {most:,}, not {value!r}")
    return int(value)


def checked_seed(seed: Any) -> int:
    """The seed as a plain int, or a fresh one for None."""
    return secrets.randbits(32) if seed is None else whole_number(seed, "a seed", MAX_SEED)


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


def locked(method: Method) -> Method:
    """Make a method hold `self.lock`."""

    @wraps(method)
    def holding(self: Any, *arguments: Any, **keywords: Any) -> Any:
        with self.lock:
            return method(self, *arguments, **keywords)

    return cast(Method, holding)


class Simulation:
    """A scenario and a seed fix the whole trajectory, unless `provenance` says otherwise."""

    def __init__(
        self,
        scenario: Scenario,
        seed: int | None = None,
        minds: Mapping[str, Minds | str | Path] | None = None,
        *,
        settle: bool = True,
    ) -> None:
        self.allocate(scenario, checked_seed(seed))
        self.scenario = scenario
        terrain.mark_barren(self.state, scenario, self.seed)
        self.bind()
        self.prepare()
        views_met.sample(self)
        self._give_minds(minds or {})
        founding.populate(self)
        if self._binding:
            self.ensure_capacity()
            calls.set_up(self.state)
            self.serve_requests()
            self.recorder.series()  # which refuses a column whose name is taken
        calls.write_row(self.state)
        self.check_rules()
        if settle:  # as in `advance`
            self.settle()

    def allocate(self, settings: Scenario, seed: int) -> None:
        """The first half of making a world, new or restored: arrays with nothing in them."""
        self.settings = settings
        """The settings in force now."""
        self.seed, self.legend = seed, Legend.of(settings)
        self.stream_seed = seed
        """The seed from which the random streams were last started."""
        self.random, self.rng = random.Random(seed), np.random.default_rng(seed)
        """For Python code. The engine reseeds and stores them, and never draws from them."""
        self.provenance = Provenance()
        self.origin: Any = None
        """Whatever holds the earlier records of a stored run. Copies keep it."""
        self.founding_minds: dict[str, Minds] = {}
        """The minds that the founders were given, by species. Copies keep them too."""
        self.revision = 0
        """How often the state has been changed other than by a step."""
        self.events_done = 0
        self.events_through = -1
        """The last step after which events have happened."""
        self.lock = threading.RLock()
        """Held by whatever reads or changes the arrays, but let go while a user's turn runs."""
        self.driving = threading.RLock()
        """Held by the thread that takes steps, so that others wait. Take it before `lock`."""
        self._is_advancing = self.has_python_turns = False
        self.with_classes: set[str] = set()
        """The keys of `provenance.overrides` for which a model has supplied a class."""
        self.python_turn: Callable[[int], None] = _nothing
        """Takes the turn of the animal in a slot, for species that are marked as scripted."""
        self.on_change: Callable[[], None] = _nothing
        """Follows each turn with a birth or a death, while `state.reports_changes` is set."""
        self.layout = Layout(self.legend, settings.declared)
        self._binding: Binding | None = None
        self.state = s = allocation.new_state(settings, seed, self.layout)
        self.recorder = Recorder(s, settings)
        self.encoders = [
            StateEncoder(s, index, settings, self.legend) for index in range(len(settings.species))
        ]
        self.capacity = Capacity(s, settings, partial(_forget_numbers, self.encoders))
        configure(s, settings, self.legend)
        self.layout.configure(s, settings)

    @locked
    def bind(self) -> None:
        """Take up the components' rules. Looking at a restored world needs none; going on does."""
        if self.layout.declared and self._binding is None:
            from ecosim.engine.components.binding import Binding  # slow, and most worlds need none

            self._binding = Binding(self.state, self.settings, self.layout)

    def check_rules(self) -> None:
        """Raise the error, if a rule has failed. The world can then be read, but cannot go on."""
        if self.state.fault and self._binding:
            raise self._binding.fault()

    def serve_requests(self) -> None:
        """Between steps: do what rules have asked for, and run those for arrivals and deaths."""
        if self.state.request_end and not self.state.in_step:
            self._help_along(c.NEEDS_CAPACITY, self.step, CHUNK, False)
        self.check_rules()

    def prepare(self) -> None:
        """The second half, once the ground and the views are known."""
        s, species = self.state, self.settings.species
        allocation.add_sites(s, self.settings)
        sets = (tracked_probes(self.settings, name).values() for name in species)
        self.ensure_capacity(views=2 * sum(len(probes) for each in sets for probes in each))
        add_probes(s, self.settings, self.encoders)

    def _give_minds(self, given: Mapping[str, Minds | str | Path]) -> None:
        sources: dict[int, Minds | str | Path | None]
        sources = {k: kind.minds for k, kind in enumerate(self.settings.species.values())}
        sources |= {self.legend.species_index(name): source for name, source in given.items()}
        if given:
            self.note_change(GIVEN_MINDS)
        for index, source in sources.items():
            if source is not None:
                loaded = source if isinstance(source, Minds) else Minds.load(source)
                minds.give_to_founders(self, index, loaded)
                self.founding_minds[self.legend.species[index]] = loaded

    @property
    @locked
    def scenario(self) -> Scenario:
        """The scenario as it began, with each intervention added as an event, to replay it."""
        return self._agenda.scenario

    @scenario.setter
    def scenario(self, scenario: Scenario) -> None:
        self._agenda = Agenda(scenario, self.settings, max(self.events_through + 1, self.step))

    @locked
    def replay_scenario(self) -> Scenario:
        """The scenario whose run ends at this step, after just the events that have happened."""
        step, events = self.step, list(self.scenario.events)
        here = [k for k, event in enumerate(events) if event.next_at(step) == step]
        if here and self.events_through == step and not any(events[k].immediate for k in here):
            events[here[0]] = events[here[0]].model_copy(update={"immediate": True})
        return self.scenario.model_copy(update={"steps": step, "events": tuple(events)})

    def note_change(self, what: str) -> None:
        """Record a change from outside that is not an event, and so will not be replayed."""
        self.provenance.changes.setdefault(what, self.state.step)
        self.revision += 1

    @property
    def step(self) -> int:
        return self.state.step

    @property
    def steps_done(self) -> int:
        """The same as `step`, or one fewer while a step is under way."""
        return self.state.step - self.state.in_step

    @property
    def population(self) -> int:
        return self.state.slots_used - self.state.dead_count

    @property
    def extinct(self) -> bool:
        """Whether there were animals, there are none, and no event will bring more."""
        return not self.population and self.state.next_id > 1 and not self._agenda.arrivals

    def run(self, steps: int, *, past_extinction: bool = False) -> None:
        """Take that many more steps, or stop at extinction."""
        with self.driving:
            until = self.steps_done + whole_number(steps, "steps")
            while self.advance(until, past_extinction=past_extinction):
                pass

    def check_schedule(self, until: int) -> None:
        """Refuse a step that cannot be reached, because events clash before it."""
        self._agenda.check_until(until)

    def advance(
        self, until: int, effort: int = CHUNK, *, past_extinction: bool = False, settle: bool = True
    ) -> bool:
        """Go toward step `until` for about `effort` turns. True if there is more to do.

        Without `settle`, the caller looks at the step that was reached and then calls `settle`.
        """
        with self.lock:
            s, agenda, stop, may_end = self.state, self._agenda, until, not past_extinction
            if self._is_advancing:
                raise EcosimError("a step is under way, in a turn that called this or in a thread")
            if self._binding is None and self.layout.declared:
                self.bind()
            if self.provenance.overrides:
                self.provenance.check_code(self.with_classes)
            if agenda.next_step < until:
                agenda.check_until(until)
                if agenda.next_step == s.step and not (may_end and self.extinct):
                    self.carry_out_due_events()
                stop = min(until, agenda.next_step)
            may_end, effort = may_end and not agenda.arrivals, effort // s.turn_cost or 1
            reason = loop.advance.direct(s, stop, effort, may_end)
            if reason >= c.NEEDS_CAPACITY:
                self._help_along(reason, stop, effort, may_end)
            if settle and agenda.next_step == s.step:
                self.settle()
            return s.step < until and (past_extinction or not self.extinct)

    def _help_along(self, reason: int, until: int, effort: int, may_end: bool) -> None:
        """Do what the compiled loop asks for within a step, until it stops between two."""
        s, advance = self.state, loop.advance.direct
        try:
            self._is_advancing = True
            while reason >= c.NEEDS_CAPACITY:
                if reason == c.PYTHON_TURN:
                    if not self.has_python_turns:
                        self.has_python_turns = True
                        self.note_change(PYTHON_TURNS)
                    self.python_turn(s.roster.item(s.cursor - 1))
                    effort -= _PYTHON_TURN_COST
                elif reason == c.CHANGED:
                    self.on_change()
                    effort -= _PYTHON_TURN_COST
                elif reason == c.FAULT:
                    self.check_rules()
                else:
                    self.ensure_capacity()
                    effort -= effort // 8 + 1
                reason = advance(s, until, effort, may_end)
        finally:
            self._is_advancing = self.has_python_turns = False

    @locked
    def ensure_capacity(self, *, slots: int = 0, entries: int = 0, views: int = 0) -> None:
        """Room for a batch of turns, and for so much more."""
        if not (slots or entries or views) and calls.has_capacity(self.state):
            return
        with uninterrupted():
            self.recorder.ensure_capacity()
            self.capacity.ensure(slots=slots, entries=entries, views=views)

    def settle(self) -> None:
        """Carry out this step's events now, if one of them is immediate."""
        due = self._agenda.next_step == self.state.step and self._agenda.due(self.step)
        if due and any(event.immediate for event in due.values()):
            self.carry_out_due_events()

    @locked
    def carry_out_due_events(self) -> None:
        """Carry out the events that follow this step, unless they have happened."""
        if not self.state.in_step and (batch := self._due_batch()):
            with uninterrupted():
                self._carry_out(batch)
            if self.state.reports_changes:
                self.on_change()

    def _due_batch(self) -> interventions.Batch:
        self.check_schedule(self.step + 1)
        batch, settings = [], self.settings
        for event in self._agenda.due(self.step).values():
            settings = interventions.settings_after(settings, event)
            batch.append((event, settings))
        return batch

    def _carry_out(self, batch: interventions.Batch) -> None:
        self.bind()
        self.check_rules()
        self.ensure_capacity()
        interventions.carry_out(self, batch)
        self._agenda.tick_off(self.step)
        self.events_through = self.step
        self.revision += 1

    @locked
    def intervene(self, action: str, **details: Any) -> Event:
        """Make an event happen now, and add it to `scenario`. See `scenario.Event`.

        The events that are scheduled for this step happen too, unless it is refused.
        """
        if self.state.in_step:
            raise EcosimError("an intervention comes between steps, and a step is under way")
        timing = {"step": self.step, "immediate": True}
        event = validated(Event, merge({}, {**details, "action": action, **timing}))
        if event.every is not None:
            raise InputError("an intervention happens once; schedule a repeat in the scenario")
        batch = self._due_batch()
        settings = batch[-1][1] if batch else self.settings
        event = settings.check_event(event, action)
        settings = interventions.settings_after(settings, event)
        clashes = self._agenda.clashes_after(event, settings)
        with uninterrupted():
            if batch and event.action == "reseed":  # first, so that it reaches those events too
                place, events = min(self._agenda.due(self.step)), list(self.scenario.events)
                events.insert(place, event)
                self._carry_out([(event, self.settings), *batch])
                self.scenario = self.scenario.model_copy(update={"events": tuple(events)})
            else:
                self._carry_out([*batch, (event, settings)])
                self._agenda.add(event, clashes)
        return event

    @locked
    def timeseries(self) -> pd.DataFrame:
        """A row for step 0, for every `record.every` steps, and for the present step."""
        return pd.DataFrame(self.recorder.series(), copy=False)

    @locked
    def pedigree(self) -> pd.DataFrame:
        """A row for each animal that has lived, by id."""
        if not self.state.pedigree:
            raise InputError("no pedigree was kept: set record.pedigree = true")
        lives = pd.concat([self.recorder.dead(), self.recorder.living()])
        return lives.sort_values("id", ignore_index=True)

    @locked
    def minds(self, species: str | None = None, *, innate: bool = False) -> Minds:
        """The minds of a species' living animals: as they are, or as they were at birth."""
        return minds.extract(self, self.legend.species_index(species), innate)

    @locked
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

    @locked
    def census(self) -> dict[str, np.ndarray]:
        """Columns about the living, oldest first. x and y are -1 for one that is off the grid."""
        return self.recorder.census()

    @locked
    def snapshot(self) -> Archive:
        """Everything needed to go on. It shares memory with the run, so use it before stepping."""
        self.check_rules()
        with uninterrupted():
            return snapshot.capture(self)

    @classmethod
    def restore(cls, archive: Archive) -> "Simulation":
        """The simulation in a snapshot, after checking every number in it."""
        sim = cls.__new__(cls)
        snapshot.restore(sim, archive)
        if registry.has_code(sim.layout.declared):
            sim.bind()
        return sim

    def __reduce__(self) -> tuple[Any, ...]:
        with self.lock:  # the arrays are copied, as another thread may step before they are used
            archive = copy.deepcopy(self.snapshot())
        kept = {name: getattr(self, name) for name in ("random", "rng", "origin", "founding_minds")}
        return type(self).restore, (archive,), kept

    @locked
    def __deepcopy__(self, memo: dict[int, Any]) -> "Simulation":
        twin = self.restore(self.snapshot())
        # By way of `memo`, so that the copies of a model and its sets of agents share these too.
        twin.random, twin.rng = copy.deepcopy((self.random, self.rng), memo)
        twin.origin, twin.founding_minds = self.origin, dict(self.founding_minds)
        return twin

    def __copy__(self) -> "Simulation":
        return copy.deepcopy(self)


def _nothing(*_: int) -> None:
    pass


def _forget_numbers(encoders: list[StateEncoder]) -> None:
    for encoder in encoders:
        encoder.forget_numbers()
