"""Mesa's DataCollector, holding the engine's time series beside the user's own reporters."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import mesa
import pandas as pd

from ecosim.engine import Simulation
from ecosim.engine.columns import Columns
from ecosim.errors import InputError

if TYPE_CHECKING:
    from ecosim.model import Ecosystem


class _Series:
    """The engine's columns, worked out once for each moment at which they are asked for."""

    def __init__(self, sim: Simulation) -> None:
        self._sim = sim
        self._cached: tuple[Any, Columns] = (None, {})

    def columns(self) -> Columns:
        sim = self._sim
        now = (sim.step, sim.state.changes, sim.recorder.row_count)
        if self._cached[0] != now:
            self._cached = now, sim.recorder.series()
        return self._cached[1]


class _Column(Sequence[Any]):
    """One of the engine's columns, where Mesa expects a list."""

    def __init__(self, series: _Series, name: str) -> None:
        self._series, self._name = series, name

    def __len__(self) -> int:
        return len(self._series.columns()[self._name])

    def __getitem__(self, index: Any) -> Any:
        return self._series.columns()[self._name][index].tolist()

    def append(self, _: Any) -> None:
        """The engine has recorded it already."""


class Collector(mesa.DataCollector):
    """The model calls the reporters at each step that has a row, so there is no need to collect."""

    def __init__(self, model: "Ecosystem", **reporters: Any) -> None:
        self._sim, series = model.simulation, _Series(model.simulation)
        self._steps: list[int] = []  # at which the reporters were called
        super().__init__(tables=reporters.pop("tables"))
        self.model_vars.update({name: _Column(series, name) for name in series.columns()})
        self._collection_steps = _Column(series, "step")
        for name, reporter in (reporters["model_reporters"] or {}).items():
            self._new_model_reporter(name, reporter)
        for name, reporter in (reporters["agent_reporters"] or {}).items():
            self._new_agent_reporter(name, reporter)
        for kind, named in (reporters["agenttype_reporters"] or {}).items():
            for name, reporter in named.items():
                self._new_agenttype_reporter(kind, name, reporter)
        self._model = model if self.has_reporters else None  # a cycle only where one is needed

    def _new_model_reporter(self, name: str, reporter: Any) -> None:
        if isinstance(self.model_vars.get(name), _Column):
            raise InputError(f"'{name}' is recorded already; give the reporter another name")
        super()._new_model_reporter(name, reporter)
        self.model_vars[name] += [None] * len(self._steps)

    @property
    def has_reporters(self) -> bool:
        return bool(self.model_reporters or self.agent_reporters or self.agenttype_reporters)

    def collect(self, model: mesa.Model) -> None:
        """Call the reporters. This replaces their last record, unless that is of an earlier row."""
        if not self.has_reporters:
            return
        self._model, every = model, self._sim.state.every
        if self._steps and (self._steps[-1] == model.steps or self._steps[-1] % every):
            step = self._steps.pop()
            self._agent_records.pop(step, None)
            self._agenttype_records.pop(step, None)
        for name in self.model_reporters:  # also mends what a reporter that raised left behind
            del self.model_vars[name][len(self._steps) :]
        super().collect(model)
        self._steps.append(model.steps)

    def collect_once(self, model: mesa.Model | None) -> None:
        """Call the reporters, unless that has been done at this step."""
        if model is not None and self._steps[-1:] != [model.steps]:
            self.collect(model)

    def get_model_vars_dataframe(self) -> pd.DataFrame:
        self.collect_once(self._model)
        frame = self._sim.timeseries()
        own = {name: self.model_vars[name] for name in self.model_reporters}
        return frame.join(pd.DataFrame(own, index=self._steps), on="step") if own else frame

    def get_agent_vars_dataframe(self) -> pd.DataFrame:
        self.collect_once(self._model)
        return super().get_agent_vars_dataframe()

    def get_agenttype_vars_dataframe(self, agent_type: type) -> pd.DataFrame:
        self.collect_once(self._model)
        return super().get_agenttype_vars_dataframe(agent_type)
