"""The Mesa model."""

import gc
import math
import sys
import weakref
from collections.abc import Mapping
from functools import cached_property
from numbers import Number
from pathlib import Path
from typing import Any

import mesa
import numpy as np
import pandas as pd

from ecosim.animal import Animal
from ecosim.collector import Collector
from ecosim.engine import Simulation
from ecosim.engine.minds import Minds
from ecosim.engine.simulation import whole_number
from ecosim.errors import EcosimError, InputError
from ecosim.grid import Grid
from ecosim.herd import Herd
from ecosim.scenario import Event, Scenario

_HAS_EVENTS = hasattr(mesa.Model, "schedule_event")  # Mesa 3.5 has a clock and scheduled calls
_SOLARA_VIZ = "mesa.visualization.solara_viz"
_SWEEP_EVERY = 8
_recent: "weakref.WeakSet[Ecosystem]" = weakref.WeakSet()


class Ecosystem(mesa.Model):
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
        _free_finished_models(self)
        if not isinstance(scenario, Simulation):
            seed = _seed_from(kwargs.pop("seed", None) if rng is None else rng)
            scenario = Simulation(Scenario.load(scenario, kwargs), seed, minds)
        elif rng is not None or minds or kwargs:
            raise InputError("a Simulation has its seed, its minds and its settings already")
        self.simulation = scenario
        """The engine's side of this model."""
        super().__init__(rng=self.seed)
        # Mesa wraps step to count steps. Here the engine counts them.
        del self.step, self._user_step
        if _HAS_EVENTS:
            self._event_generators.clear()
            self._event_list.clear()
            del self._default_schedule
            self.time = float(self.steps)
        self._last_guest = 0
        self.herd = Herd(self.simulation, animal_types or {})
        self.datacollector = self._collector = Collector(
            self,
            model_reporters=model_reporters,
            agent_reporters=agent_reporters,
            agenttype_reporters=agenttype_reporters,
            tables=tables,
        )

    @cached_property
    def grid(self) -> Grid:
        return Grid(self)

    def step(self) -> None:
        """One step: food grows, each animal takes a turn, and a row is recorded."""
        self._advance(self.simulation.steps_done + 1, past_extinction=True)

    def run(self, steps: int | None = None) -> None:
        """Take that many more steps, or else go to the scenario's last. Stops at extinction."""
        sim = self.simulation
        done = sim.steps_done
        until = self.scenario.steps if steps is None else done + whole_number(steps, "steps")
        while self.running and (before := sim.steps_done) < until:
            if type(self).step is not Ecosystem.step or "step" in vars(self):
                self.step()
                if sim.step == before:
                    raise EcosimError("a subclass's step() must call super().step()")
            else:
                self._advance(min(until, self._next_pause(before)), past_extinction=False)
        self._collector.collect_once(self)

    def _next_pause(self, step: int) -> float:
        """The next step after which Python has something to do."""
        if _HAS_EVENTS and len(self._event_list):
            return step + 1
        every = self.scenario.record.every
        return step + every - step % every if self._collector.has_reporters else math.inf

    def _advance(self, until: Any, past_extinction: bool) -> None:
        sim, reports = self.simulation, self._collector.has_reporters
        self.herd.prepare_to_run(self)
        if reports and sim.step % sim.state.every == 0 and not sim.state.in_step:
            self._collector.collect_once(self)
        if _HAS_EVENTS and len(self._event_list):
            self._advance_time(math.nextafter(sim.steps_done + 1, 0))
        try:
            while sim.advance(until, past_extinction=past_extinction) and self._running:
                pass
        finally:
            self.herd.catch_up()
        if _HAS_EVENTS:
            self._advance_time(max(sim.step, self.time))
        if reports and sim.step % sim.state.every == 0:
            self._collector.collect_once(self)

    def run_model(self) -> None:
        self.run()

    def run_for(self, duration: int) -> None:
        self.run(duration)

    def run_until(self, end_time: int) -> None:
        self.run(max(end_time - self.steps, 0))

    def intervene(self, action: str, **details: Any) -> Event:
        """Make a scenario event happen now, such as `intervene("cull", fraction=0.5)`.

        It is added to `scenario.events`, so `Ecosystem(model.scenario, model.seed)` replays it.
        """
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
        # In Mesa 3.5, SolaraViz refuses any `scenario` but its own kind, and accepts having none.
        if sys._getframe(1).f_globals.get("__name__") == _SOLARA_VIZ:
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
        if len(self._all_agents) < len(self.herd.by_slot):  # as after select(inplace=True)
            for animal in self.herd.by_slot.values():
                self._all_agents.add(animal)
        return self._all_agents

    @property
    def agents_by_type(self) -> Any:
        self.herd.watch(self)
        return self._agents_by_type

    @property
    def agent_types(self) -> list[type]:
        return list(self.agents_by_type)

    def register_agent(self, agent: mesa.Agent) -> None:
        """An animal has the engine's id for it. Other agents count down from -1."""
        super().register_agent(agent)
        getattr(mesa.Agent, "_ids", {}).pop(self, None)  # Mesa 3.3 would keep the model for ever
        if isinstance(agent, Animal):
            agent.unique_id = agent._id
        else:
            agent.unique_id = self._last_guest = self._last_guest - 1

    def deregister_agent(self, agent: mesa.Agent) -> None:
        if isinstance(agent, Animal):
            self.herd.release(agent)
        else:
            self.grid.remove_agent(agent)
        super().deregister_agent(agent)

    def remove_all_agents(self) -> None:
        self.herd.watch(self)
        super().remove_all_agents()


def _seed_from(rng: Any) -> Any:
    """Mesa also takes generators and seed sequences. One number is drawn from those."""
    if rng is None or isinstance(rng, Number | str):
        return rng
    return int(np.random.default_rng(rng).integers(2**63))


def _free_finished_models(new: Ecosystem) -> None:
    """A model is freed when it is dropped, unless its agents, grid or reporters were used.

    Those refer back to it, and Python's collector cannot see how large it is.
    """
    if len(_recent) >= _SWEEP_EVERY:
        _recent.clear()
        gc.collect()
    _recent.add(new)
