"""The Mesa model."""

import math
import warnings
from collections.abc import Mapping
from numbers import Number, Real
from pathlib import Path
from typing import Any, NoReturn

import mesa
import numpy as np
import pandas as pd

from ecosim import mesa_compat
from ecosim.animal import Animal
from ecosim.collector import Collector
from ecosim.engine import Simulation
from ecosim.engine.minds import Minds
from ecosim.engine.provenance import MODEL, full_name
from ecosim.engine.simulation import checked_seed, whole_number
from ecosim.errors import EcosimError, InputError
from ecosim.grid import Grid
from ecosim.herd import Herd
from ecosim.mesa_compat import HAS_CLOCK
from ecosim.scenario import Event, Scenario
from ecosim.scenario.fields import MAX_STEPS

_STEPPING = ("step", "run", "run_model", "run_for", "run_until")


class Ecosystem(mesa_compat.Model):
    """A world of learning animals.

    `scenario` is a `Scenario`, a shipped scenario's name, a path, or a `Simulation` to go on with.
    Further keywords override settings, as in `Ecosystem("meadow", **{"food.grass.rate": 9})`,
    which is how `mesa.batch_run` varies them.
    """

    def __init__(
        self,
        scenario: Scenario | Simulation | str | Path = "meadow",
        rng: Any = None,
        *,
        animal_types: Mapping[str, type[Animal]] | None = None,
        minds: Mapping[str, Minds | str | Path] | None = None,
        model_reporters: Mapping[str, Any] | None = None,
        agent_reporters: Mapping[str, Any] | None = None,
        agenttype_reporters: Mapping[type, Mapping[str, Any]] | None = None,
        tables: Mapping[str, list[str]] | None = None,
        **kwargs: Any,  # SolaraViz in Mesa 3.3 takes any other name for a required argument
    ) -> None:
        if not isinstance(scenario, Simulation):
            seed = _seed_from(kwargs.pop("seed", None) if rng is None else rng)
            reports = model_reporters or agent_reporters or agenttype_reporters
            scenario = Simulation(Scenario.load(scenario, kwargs), seed, minds, settle=not reports)
        elif rng is not None or minds or kwargs:
            raise InputError("a Simulation has its seed, its minds and its settings already")
        self.simulation = scenario
        """The engine's side of this model."""
        super().__init__(self.seed, (scenario.random, scenario.rng))
        self._last_guest = 0
        self._grid: Grid | None = None
        self.herd = Herd(self.simulation, animal_types or {})
        if type(self) is not Ecosystem:
            scenario.provenance.model_type = full_name(type(self))
            own = [x for x in _STEPPING if getattr(type(self), x) is not getattr(Ecosystem, x)]
            scenario.provenance.note_overrides(MODEL, own)
        self.datacollector = self._collector = Collector(
            self,
            model_reporters=model_reporters,
            agent_reporters=agent_reporters,
            agenttype_reporters=agenttype_reporters,
            tables=tables,
        )

    @property
    def grid(self) -> Grid:
        """A view of the engine's cells, so it cannot be replaced."""
        if self._grid is None:
            self._grid = Grid(self)
        return self._grid

    def step(self) -> None:
        """One step: food grows, each animal takes a turn, and a row is recorded."""
        sim = self.simulation
        with sim.driving:
            s = sim.state
            self._advance(s.step - s.in_step + 1, True)

    def run(self, steps: int | None = None) -> None:
        """Take that many more steps, or else go to the scenario's last. Stops at extinction."""
        with self.simulation.driving:
            done = self.simulation.steps_done
            until = self.scenario.steps if steps is None else done + whole_number(steps, "steps")
            self._run(until, whatever_happens=False)

    def run_model(self) -> None:
        self.run()

    def run_for(self, duration: float) -> None:
        """Let so much time pass, a step to each unit. As in Mesa, `running` does not end it."""
        with self.simulation.driving:
            self.run_until(self._now() + _checked_time(duration, "duration"))

    def run_until(self, end_time: float) -> None:
        """Take every step, and make every scheduled call, up to a time."""
        with self.simulation.driving:
            if (end := _checked_time(end_time, "end_time")) < (now := self._now()):
                message = f"end_time {end_time} is earlier than the present time, {now}"
                warnings.warn(message, RuntimeWarning, stacklevel=2)
            else:
                self._run(math.floor(end), whatever_happens=True)
                self._pass_time(end)

    def _run(self, until: int, whatever_happens: bool) -> None:
        sim = self.simulation
        sim.check_schedule(until)
        if "step" in vars(self):
            sim.provenance.note_overrides(MODEL, ["step"])
        while (whatever_happens or self.running) and (before := sim.steps_done) < until:
            if type(self).step is not Ecosystem.step or "step" in vars(self):
                self.step()
                if sim.step == before:
                    raise EcosimError("a subclass's step() must call super().step()")
            else:
                self._advance(min(until, self._next_pause(before)), whatever_happens)
        self._settle()
        self._collector.collect_once(self)

    def _settle(self) -> None:
        """Reporters see a step as its row does: before the events that follow it."""
        self._collector.collect_row(self)
        self.simulation.settle()
        self.herd.catch_up()

    def _next_pause(self, step: int) -> Any:
        """The next step after which Python has something to do, or may have been asked to stop."""
        if self.herd.scripted or self._has_scheduled_calls() or self._is_observed():
            return step + 1
        every = self.simulation.state.every
        return step + every - step % every if self._collector.has_reporters else math.inf

    def _advance(self, until: int, past_extinction: bool) -> None:
        sim, herd, reports = self.simulation, self.herd, self._collector.has_reporters
        if not herd.is_attached:
            herd.prepare_to_run(self)
        if reports:
            self._collector.collect_row(self)
        if HAS_CLOCK:
            herd.report_changes(self, self._is_observed())
            if until == sim.steps_done + 1:
                self._start_step(until)
        try:
            while sim.advance(until, past_extinction=past_extinction, settle=not reports):
                if not (past_extinction or self._running):  # another thread has stopped it
                    break
        finally:
            if HAS_CLOCK and (sim.step < until or self.time < sim.step):
                self._set_time(sim.step)
            herd.catch_up()
        if reports:
            self._settle()
        if HAS_CLOCK:
            self._pass_time(sim.step)

    def reset_rng(self, rng: Any = None) -> None:
        """Reseed all that draws from now on: the engine, `random` and `rng`. It is an event.

        Without a seed, they start again from the present one.
        """
        sim = self.simulation
        seed = sim.stream_seed if rng is None else checked_seed(_seed_from(rng))
        self.intervene("reseed", seed=seed)
        self.random, self.rng = sim.random, sim.rng

    def reset_randomizer(self, seed: Any = None) -> None:
        """The same as `reset_rng`."""
        self.reset_rng(seed)

    def intervene(self, action: str, **details: Any) -> Event:
        """Make a scenario event happen now, such as `intervene("cull", fraction=0.5)`.

        It is added to `scenario.events`, so `Ecosystem(model.scenario, model.seed)` replays it.
        """
        self._collector.collect_row(self)
        try:
            return self.simulation.intervene(action, **details)
        finally:
            self.herd.catch_up()

    def minds(self, species: str | None = None, *, innate: bool = False) -> Minds:
        """The minds of a species' living animals, to save or to found another model with."""
        return self.simulation.minds(species, innate=innate)

    def pedigree(self) -> pd.DataFrame:
        """A row for each animal that has lived. Needs record.pedigree."""
        return self.simulation.pedigree()

    @property
    def scenario(self) -> Scenario:
        """The scenario as it began, with the interventions so far as events."""
        if mesa_compat.is_asked_by_solara_viz():
            raise AttributeError("scenario")
        return self.simulation.scenario

    @scenario.setter
    def scenario(self, value: Any) -> None:
        if hasattr(self, "herd"):  # before that, it is Mesa 3.5 offering a scenario of its own
            raise AttributeError("make a new Ecosystem, or change a setting with intervene()")

    @property
    def settings(self) -> Scenario:
        """The settings in force now."""
        return self.simulation.settings

    @property
    def seed(self) -> int:
        """The seed that was given, or the one that was drawn."""
        return self.simulation.seed

    @property
    def steps(self) -> int:
        return self.simulation.state.step

    @steps.setter
    def steps(self, value: int) -> None:
        if hasattr(self, "herd"):
            raise AttributeError("steps is counted by the engine")

    @property
    def running(self) -> bool:
        return self._running and not self.simulation.extinct

    @running.setter
    def running(self, value: bool) -> None:
        self._running = value

    @property
    def agents(self) -> Any:
        self.herd.watch(self)
        agents = self._registered
        if len(agents) < len(self.herd.by_slot):  # as after select(inplace=True)
            with self.simulation.lock:
                for animal in self.herd.by_slot.values():
                    agents.add(animal)
        return agents

    @property
    def agents_by_type(self) -> Any:
        self.herd.watch(self)
        return super().agents_by_type

    @property
    def agent_types(self) -> list[type]:
        return list(self.agents_by_type)

    def register_agent(self, agent: mesa.Agent) -> None:
        """An animal has the engine's id for it. Other agents count down from -1."""
        self.check_own(agent)
        if self._is_registered(agent):
            return
        if isinstance(agent, Animal):
            self._register_as(agent, self.herd.enrol(agent))
        else:
            self._last_guest -= 1
            self._register_as(agent, self._last_guest)

    def deregister_agent(self, agent: mesa.Agent) -> None:
        self.check_own(agent)
        with self.simulation.lock:
            if isinstance(agent, Animal):
                self.herd.release(agent)
            else:
                self.grid.remove_agent(agent)
            super().deregister_agent(agent)

    def check_own(self, agent: mesa.Agent) -> None:
        """Refuse an agent of another model."""
        if getattr(agent, "model", self) is not self:
            raise InputError(f"{agent!r} belongs to another model")

    def remove_all_agents(self) -> None:
        self.herd.watch(self)
        super().remove_all_agents()

    def __copy__(self) -> NoReturn:
        raise InputError("a shallow copy would share this model's world: use copy.deepcopy")


def _checked_time(value: Any, meaning: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= MAX_STEPS:
        raise InputError(f"{meaning} should be a number from 0 to {MAX_STEPS:,}, not {value!r}")
    return float(value)


def _seed_from(rng: Any) -> Any:
    """Mesa also takes generators and seed sequences. One number is drawn from those."""
    if rng is None or isinstance(rng, Number | str):
        return rng
    return int(np.random.default_rng(rng).integers(2**63))
