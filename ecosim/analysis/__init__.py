"""Statistics and studies. A name's module is imported when the name is first used."""

from importlib import import_module
from typing import Any

_MODULE_OF = {
    "Capacity": ".series.capacity",
    "carrying_capacity": ".series.capacity",
    "Verdict": ".series.verdict",
    "PooledCapacity": "replicates",
    "pooled_capacity": "replicates",
    "Ceiling": "energy",
    "energy_ceiling": "energy",
    "capacity_findings": "findings",
    "capacity_table": "findings",
    "GrowthFit": "growth",
    "fit_logistic": "logistic",
    "fit_ricker": "ricker",
    "per_capita_growth": "ricker",
    "Overshoot": ".series.boom",
    "overshoot": ".series.boom",
    "ExtinctionRisk": "extinction",
    "extinction_probability": "extinction",
    "survival_curve": "extinction",
    "plot_capacity": "plots.capacity",
    "plot_overshoot": "plots.capacity",
    "plot_logistic": "plots.capacity",
    "plot_density_dependence": "plots.capacity",
    "plot_survival": "plots.capacity",
    "plot_world": "plots.world",
    "plot_overview": "plots.overview",
    "Animation": "plots.animation",
    "plot_textbook": "plots.textbook",
    "price": "evolution.decomposition",
    "tracked_traits": "evolution.decomposition",
    "probe_policy": "evolution.policy",
    "lineage_counts": "evolution.lineages",
    "gene_distribution": "evolution.lineages",
    "reward_and_fitness": "evolution.fitness",
}

__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULE_OF[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted(__all__)
