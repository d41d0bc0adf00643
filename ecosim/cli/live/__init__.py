"""The terminal view behind `ecosim watch`."""

from ecosim.cli.live.player import forget_records, show

__all__ = ["forget_records", "show"]
