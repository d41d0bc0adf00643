"""Answers a page's requests: it carries out a command, if there is one, and returns a frame."""

import logging
import re
from collections.abc import Callable
from inspect import signature
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from pydantic import BaseModel

from ecosim.analysis.plots.world import world_colours
from ecosim.dashboard import controls, downloads, folders
from ecosim.dashboard.background import BackgroundTasks
from ecosim.dashboard.charts import Charts
from ecosim.dashboard.picture import colourings, picture
from ecosim.dashboard.session import Session
from ecosim.dashboard.world import LiveWorld, as_watched
from ecosim.engine import OFFSETS
from ecosim.errors import EcosimError, InputError, suggest
from ecosim.runs import Run
from ecosim.scenario import Scenario, parse_value, shipped_scenarios
from ecosim.scenario.problems import validated
from ecosim.seeds import checked_seed
from ecosim.validation import whole_number

_log = logging.getLogger(__name__)
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")


class PageRequest(BaseModel):
    """What the page wants done, and what it is showing."""

    ticket: str = ""
    command: str | None = None
    arguments: dict[str, Any] = {}
    world: int = 0
    """The one that commands and panels concern."""
    panel: str = ""
    colouring: str = "species"
    species: str = ""
    trait: str = ""
    column: str = ""
    recent: bool = False
    setup: str = ""
    """The stamp of the slowly changing part of a frame that the page has."""


class Controller:
    """One for each page. Each method named do_X is the command X, and nothing else is one."""

    def __init__(self, world: LiveWorld, folder: Path) -> None:
        self.session, self._folder, self._background = Session(world), folder, BackgroundTasks()
        self._own = None if world.sim.origin else world.draft
        self._charts: WeakKeyDictionary[LiveWorld, Charts] = WeakKeyDictionary()
        self._chosen = self._edits = 0
        self._loaded: Scenario | None = self._own

    def close(self) -> None:
        self.session.close()
        self._background.close()

    def answer(self, message: Any) -> dict[str, Any]:
        request, session = validated(PageRequest, message), self.session
        with session.locked():
            self._chosen = request.world
            frame: dict[str, Any] = {"ticket": request.ticket, "error": self._obey(request)}
            frame |= self._background.news() | self._status()
            frame["stamp"] = stamp = self._stamp(request.panel)
            if request.setup != stamp:
                frame["setup"] = {"stamp": stamp, **self._setup(request.panel)}
            frame["worlds"] = [self._view(world, request) for world in session.worlds]
            charts = [self._charts[world] for world in session.worlds]
        for view, chart in zip(frame["worlds"], charts, strict=True):
            view["charts"] = chart.draw(
                request.species, request.trait, request.column, request.recent, frame["moving"]
            )
        return frame

    @property
    def world(self) -> LiveWorld:
        return self.session.worlds[-1 if self._chosen else 0]

    def _obey(self, request: PageRequest) -> str | None:
        """The reason why the command failed, if it did."""
        if request.command is None:
            return None
        try:
            self._command(request)(**request.arguments)
        except (EcosimError, OSError, MemoryError) as error:
            return str(error) or "out of memory"
        except Exception as error:
            _log.exception("The command %r failed", request.command)
            return f"That went wrong in ecosim itself: {error!r}"
        finally:
            self._edits += 1
            self.session.expect_change()
        return None

    def _command(self, request: PageRequest) -> Callable[..., None]:
        known = [name.removeprefix("do_") for name in dir(Controller) if name.startswith("do_")]
        if request.command not in known:
            raise InputError(f"{request.command!r:.60} is no command. {suggest('', known)}")
        command = getattr(self, f"do_{request.command}")
        try:
            signature(command).bind(**request.arguments)
        except TypeError as error:
            raise InputError(f"{request.command}: {error}") from None
        return command

    def do_play(self) -> None:
        self.session.play()

    def do_pause(self) -> None:
        self.session.pause()

    def do_step(self) -> None:
        self.session.single_step()

    def do_speed(self, speed: float | None) -> None:
        self.session.set_speed(speed)

    def do_skip(self, steps: Any) -> None:
        self.session.skip_ahead(_number(steps))

    def do_reset(self) -> None:
        self.session.reset()

    def do_seed(self, seed: Any) -> None:
        """Start again with another seed. An empty one is drawn at random."""
        seed = checked_seed(None if seed == "" else _number(seed))
        self._begin(*(world.again(seed) for world in self.session.worlds))

    def do_load(self, name: str) -> None:
        if name not in (offered := self._scenarios()):
            raise InputError(f"no scenario is named {name!r:.60}. {suggest(str(name), offered)}")
        self._begin(LiveWorld.open(offered[name], self.world.sim.seed))
        self._loaded = offered[name]

    def do_fork(self) -> None:
        self.session.fork()

    def do_keep(self) -> None:
        self.session.replace(self.world)

    def do_set(self, key: str, value: Any) -> None:
        self.world.change(str(key), value)

    def do_intervene(self, action: str, **details: Any) -> None:
        self.world.intervene(action, **details)

    def do_follow(self, id: int | None) -> None:
        self.world.follow(None if id is None else whole_number(id, "an animal's id"))

    def do_save(self) -> None:
        copy = self.world.for_storing()
        self._background.start(
            "Saving the run", lambda: folders.save_run(copy(), self._folder), self._saved
        )

    def do_open(self, name: str) -> None:
        self._background.start(
            "Opening the run", lambda: folders.open_run(self._folder, name), self._opened
        )

    def do_download(self, what: str) -> None:
        copy = self.world.for_storing()
        side = f"-{'AB'[bool(self._chosen)]}" if len(self.session.worlds) > 1 else ""
        self._background.start(
            f"Preparing the {what!s:.20}",
            lambda: downloads.prepare(copy(), what, side),
            self._background.deliver,
        )

    def _begin(self, *worlds: LiveWorld) -> None:
        self.session.pause()
        self.session.replace(*worlds)
        self._edits += 1

    def _opened(self, world: LiveWorld) -> None:
        self._begin(world)
        self._loaded = None

    def _saved(self, run: Run) -> str:
        self._edits += 1
        return f"Saved at step {run.step:,}, in {Path(self._folder.name, run.path.name)}."

    def _scenarios(self) -> dict[str, Scenario]:
        """The shipped ones, after the one that the dashboard was started with."""
        offered = {name: as_watched(Scenario.load(name)) for name in shipped_scenarios()}
        if self._own is None or self._own in offered.values():
            return offered
        return {f"{self._own.name} (yours)": self._own, **offered}

    def _status(self) -> dict[str, Any]:
        session, skip = self.session, self.session.skip
        return {
            "step": session.step,
            "playing": session.playing,
            "moving": session.moving,
            "extinct": session.extinct,
            "speed": session.speed,
            "skip": None if skip is None else {"start": skip.start, "stop": skip.stop},
            "problem": session.problem,
        }

    def _stamp(self, panel: str) -> str:
        events = self.world.sim.events_done if panel in ("settings", "intervene") else 0
        return f"{self._edits} {panel} {self._chosen} {events}"

    def _setup(self, panel: str) -> dict[str, Any]:
        setup: dict[str, Any] = {
            "worlds": [_description(world) for world in self.session.worlds],
            "sight": OFFSETS,
        }
        if panel == "settings":
            setup["groups"] = controls.describe(self.world.draft, self.world.sim.settings)
        if panel == "scenarios":
            offered = self._scenarios().items()
            setup["scenarios"] = [{"name": k, "description": x.description} for k, x in offered]
            setup["loaded"] = next((name for name, x in offered if x == self._loaded), None)
        if panel == "files":
            setup |= {"runs": folders.saved_runs(self._folder), "folder": self._folder.name}
        return setup

    def _view(self, world: LiveWorld, request: PageRequest) -> dict[str, Any]:
        sim = world.sim
        self._charts.setdefault(world, Charts()).look(world)
        return {
            "step": sim.step,
            "extinct": sim.extinct,
            "counts": list(sim.counts().values()),
            "picture": picture(sim, request.colouring),
            "animal": world.follower and world.follower.describe(),
        }


def _description(world: LiveWorld) -> dict[str, Any]:
    sim = world.sim
    return {
        "name": sim.scenario.name,
        "description": sim.scenario.description,
        "seed": str(sim.seed),
        "foods": sim.legend.foods,
        "species": sim.legend.species,
        "frozen": [kind.learning.frozen for kind in sim.settings.species.values()],
        "colours": list(world_colours(sim.legend).values()),
        "colourings": colourings(sim),
    }


def _number(typed: Any) -> Any:
    """A number that may have been typed as 50,000."""
    return parse_value(_THOUSANDS.sub("", typed)) if isinstance(typed, str) else typed


def warm_up(world: LiveWorld) -> None:
    """Load the compiled code and the libraries now, rather than at a visitor's first click."""
    Controller(world, folders.DEFAULT_FOLDER).answer({"command": "step"})
