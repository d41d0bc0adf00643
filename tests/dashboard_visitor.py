"""A visitor who sends a page's requests, with no browser."""

import json
import time

import pandas as pd

import ecosim
from ecosim.dashboard.controller import Controller
from ecosim.dashboard.wire import encode
from ecosim.dashboard.world import LiveWorld


def assert_as_headless(sim, headless):
    """A page records the trait `approach` as well, which changes nothing else."""
    shown = sim.timeseries()
    added = [name for name in shown if ".approach" in name]
    pd.testing.assert_frame_equal(shown.drop(columns=added), headless.timeseries())


class Visitor:
    def __init__(self, folder, changes=None, scenario="meadow"):
        self.controller = Controller(
            LiveWorld.open(ecosim.Scenario.load(scenario, changes), 1), folder
        )

    @property
    def sim(self):
        return self.controller.world.sim

    def ask(self, command=None, view=None, **arguments):
        """The frame once the command has run its course, with any download put together."""
        frames = [
            self.controller.answer({"command": command, "arguments": arguments, **(view or {})})
        ]
        while frames[-1]["task"] or frames[-1]["skip"]:
            time.sleep(0.01)
            frames.append(self.controller.answer(view or {}))
        json.dumps(encode(frames[-1])[0], allow_nan=False)
        pieces = [frame["download"]["piece"].tobytes() for frame in frames if "download" in frame]
        error = frames[0]["error"] or frames[-1].get("failure")
        return frames[-1] | {"error": error, "file": b"".join(pieces)}

    def do(self, command=None, view=None, **arguments):
        frame = self.ask(command, view, **arguments)
        assert not frame["error"]
        assert not frame["problem"]
        return frame

    def animal(self, command=None, **arguments):
        return self.do(command, **arguments)["worlds"][0]["animal"]
