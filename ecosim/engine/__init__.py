"""Arrays and compiled rules. `Simulation` is the way in.

rules/ holds the compiled functions, one for each rule of the model. The modules beside it
allocate and validate in Python, so that the rules only have to loop.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ecosim.engine.simulation import Simulation

__all__ = ["Simulation"]


def __getattr__(name: str) -> Any:
    """Loaded on demand, because it needs the features, which need the lower parts of the engine."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from ecosim.engine.simulation import Simulation

    return Simulation
