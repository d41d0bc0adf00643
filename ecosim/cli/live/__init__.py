"""The terminal view behind `ecosim watch`."""

from ecosim.cli.live.player import advance, show

__all__ = ["advance", "show"]
