"""What the features' shares of the state have in common."""

from typing import Annotated, Any

import numpy as np

from ecosim.engine.legend import Legend
from ecosim.engine.native import Column, Record
from ecosim.scenario import Scenario

Bytes = Annotated[np.ndarray, Column(np.uint8)]
Indices = Annotated[np.ndarray, Column(np.int32)]
Numbers = Annotated[np.ndarray, Column(np.float64)]
Matrix = Annotated[np.ndarray, Column(np.float64, 2)]
Streams = Annotated[np.ndarray, Column(np.uint64)]


class SpeciesFields(Record):
    """A feature's share of a species' record."""

    @staticmethod
    def values(scenario: Scenario, name: str, legend: Legend) -> dict[str, Any]:
        """What the settings put in these fields, at the start and after each change."""
        return {}


def assign(record: Any, **fields: Any) -> None:
    for name, value in fields.items():
        record[name] = value
