"""The Solara component: one lasting widget, which the browser asks for frame after frame."""

from functools import cache, partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import ipyvue
import reacton.core
import solara
import traitlets

from ecosim.dashboard.controller import Controller
from ecosim.dashboard.folders import DEFAULT_FOLDER
from ecosim.dashboard.wire import encode
from ecosim.dashboard.world import LiveWorld, Source, require_no_code
from ecosim.paths import user_path

_PANELS = ("animal", "settings", "intervene", "files", "scenarios")
_SCRIPTS = ("common", "map", "chart", "glimpse", *_PANELS, "page")


@cache
def _template() -> str:
    """The files of `front` as one Vue component. A script finds the panels' HTML in `templates`."""

    def read(name: str) -> str:
        return (files(__package__) / "front" / name).read_text(encoding="utf-8")

    panels = ",".join(f"{name}: {read(f'{name}.html')!r}" for name in _PANELS)
    script = "\n".join(read(f"{name}.js") for name in _SCRIPTS)
    return (
        f"<template>{read('page.html')}</template>"
        f"<script>const templates = {{{panels}}};\n{script}</script>"
        f"<style id='ecosim'>{read('page.css')}{read('panels.css')}</style>"
    )


class Page(ipyvue.VueTemplate):
    """It syncs no state. Each request from the browser is answered with a frame."""

    fullscreen = traitlets.Bool(False).tag(sync=True)
    controller = traitlets.Instance(Controller)

    @traitlets.default("template")
    def _default_template(self) -> str:
        return _template()

    def vue_request(self, request: Any) -> None:
        frame, buffers = encode(self.controller.answer(request))
        self.send({"method": "frame", "args": [frame]}, buffers)

    def _handle_event(self, _: Any, content: Any, buffers: Any) -> None:
        """ipyvue's own handler would also import and call whatever a message names."""
        if content.get("event") == "request":
            self.vue_request(content.get("data"))


@solara.component
def _Dashboard(source: Source, seed: int | None, folder: Path, fullscreen: bool) -> solara.Element:
    controller = solara.use_memo(
        lambda: Controller(LiveWorld.open(source, seed), folder), [source, seed, folder]
    )
    solara.use_effect(lambda: controller.close, [controller])
    return Page.element(controller=controller, fullscreen=fullscreen)


def Dashboard(
    source: Source = "meadow",
    seed: int | None = None,
    folder: str | Path = DEFAULT_FOLDER,
    *,
    fullscreen: bool = False,
) -> solara.Element:
    """The dashboard on a scenario, a run or a copy of a model, for a notebook or a Solara page.

    Runs are saved in `folder` and opened from it, and nowhere else.
    """
    require_no_code(source)  # here, as an error in drawing would only be shown
    element = _Dashboard(source, seed, user_path(folder).absolute(), fullscreen)
    element._ipython_display_ = partial(_display_bare, element)
    return element


def _display_bare(element: solara.Element) -> None:
    """Solara would wrap it in a layout that reports the notebook's use to two outside servers."""
    wrappers = reacton.core.jupyter_decorator_components
    usual, wrappers[:] = wrappers[:], []
    try:
        reacton.core.display(element)
    finally:
        wrappers[:] = usual
