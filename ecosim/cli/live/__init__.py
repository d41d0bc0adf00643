"""The terminal view behind `ecosim watch`."""

from ecosim.cli.live.viewer import advance, show

__all__ = ["advance", "show"]
