"""Flags that take a whole number. Left to itself, Typer reads --steps 10.000 as 10."""

from typing import Any, get_args, get_type_hints

import typer
from typer.core import TyperCommand


class Command(TyperCommand):
    """A command that refuses a whole number with a separator in it, and says why."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        typed, _, _ = self.make_parser(ctx).parse_args(list(args))
        hints = get_type_hints(self.callback)
        for flag in self.params:
            hint, text = hints.get(str(flag.name)), typed.get(str(flag.name))
            if int in (hint, *get_args(hint)) and isinstance(text, str) and not text.isdecimal():
                try:
                    _check(text)
                except ValueError as error:
                    raise typer.BadParameter(str(error), ctx, param_hint=flag.opts) from None
        return super().parse_args(ctx, args)


def _check(text: str) -> None:
    from ecosim.scenario.numbers import check_count, separator_advice

    check_count(text)
    if advice := separator_advice(text):
        raise ValueError(f"{text!r} is not a whole number{advice}")
