"""A run split at its lasting changes. Every interface takes its levels from `regime_levels`."""

from ecosim.regimes.ceiling import Ceiling, energy_ceiling
from ecosim.regimes.history import Effect, Happening, happenings
from ecosim.regimes.levels import Level, level_columns, regime_levels
from ecosim.regimes.splitting import Regime, split_run

__all__ = [
    "Ceiling",
    "Effect",
    "Happening",
    "Level",
    "Regime",
    "energy_ceiling",
    "happenings",
    "level_columns",
    "regime_levels",
    "split_run",
]
