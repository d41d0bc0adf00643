"""What Solara's server shows. It finds `Page` and `Layout` by their names."""

from typing import Any

import solara

from ecosim.dashboard.widget import Dashboard

arguments: dict[str, Any] = {}
"""Of every tab's Dashboard. `serve` fills them in."""


@solara.component
def Page() -> solara.Element:
    return Dashboard(**arguments, fullscreen=True)


@solara.component
def Layout(children: list[solara.Element]) -> solara.Element:
    """Nothing around the page."""
    return children[0]
