"""Sweeps: many runs over settings and seeds, on this machine's cores or on a Dask cluster."""

from ecosim.experiments.design import Arm, Design
from ecosim.experiments.executors import parallel_map
from ecosim.experiments.results import Sweep, load_sweep
from ecosim.experiments.running import sweep

__all__ = ["Arm", "Design", "Sweep", "load_sweep", "parallel_map", "sweep"]
