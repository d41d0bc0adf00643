"""Ecology in which the animals learn.

Names are imported when first used, so that the command line starts quickly.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "Animal": "animal",
    "Ecosystem": "model",
    "EcosimError": "errors",
    "InputError": "errors",
    "Learner": "learner",
    "Minds": "engine.minds",
    "Scenario": "scenario",
    "load": "loading",
    "View": "engine.vocabulary",
}
_PACKAGES = ("analysis", "dashboard", "experiments", "runs", "textbook")

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name in _PACKAGES:
        return import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'ecosim' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_PACKAGES]
