"""Arrays and compiled rules. `Simulation` is the way in.

rules/ holds the compiled functions, one for each rule of the model. The modules beside it
allocate and validate in Python, so that the rules only have to loop.
"""

from ecosim.engine.simulation import Simulation

__all__ = ["Simulation"]
