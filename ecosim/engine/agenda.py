"""The events that a run still has before it, and those that interventions have added."""

from ecosim.engine.rules.constants import NEVER
from ecosim.errors import InputError
from ecosim.scenario import Event, Scenario, clashes, live
from ecosim.scenario.events import Calendar


class Agenda:
    """What it does for one event takes no longer in a long schedule than in a short one."""

    def __init__(self, scenario: Scenario, settings: Scenario, start: int) -> None:
        """`settings` are those in force before the events of step `start`."""
        self._scenario, self._events = scenario, scenario.events
        self._added: list[Event] = []
        self._calendar = Calendar(dict(enumerate(self._events)), start)
        self.next_step = self._calendar.first_step(NEVER)
        """The next step after which something is due."""
        self.arrivals = sum(bool(e.count) and e.next_at(start) is not None for e in self._events)
        """How many events, and components, may still bring animals."""
        self.arrivals += sum(declared.introduces for declared in scenario.declared.values())
        self._groups = clashes.groups_in(settings, self._events, start)
        self._clashes = {k: group.first_clash(settings, start) for k, group in self._groups.items()}
        self._note_limit()

    @property
    def scenario(self) -> Scenario:
        if self._added:
            events, self._added = (*self._scenario.events, *self._added), []
            self._scenario = self._scenario.model_copy(update={"events": events})
        return self._scenario

    def due(self, step: int) -> dict[int, Event]:
        """The events after a step that have not happened yet, by their place in the scenario."""
        return {number: self._events[number] for number in self._calendar.on(step)}

    def tick_off(self, step: int) -> None:
        for _, number in self._calendar.take_before(step + 1):
            event = self._events[number]
            self.arrivals -= bool(event.count) and event.next_at(step + 1) is None
        self.next_step = self._calendar.first_step(NEVER)

    def check_until(self, step: int) -> None:
        """Refuse to head for a step that lies beyond a clash."""
        if step > self.limit:
            clash = min(filter(None, self._clashes.values()))
            raise InputError(f"this run cannot go past step {clash.step:,}: {clash.message}")

    def clashes_after(
        self, event: Event, settings: Scenario
    ) -> dict[live.Key, clashes.Clash | None]:
        """Refuse an intervention that leaves these settings, if a later event would then fail."""
        if event.action != "set":
            return {}
        name = clashes.group_of(settings, live.live_key(settings, event))
        if name not in self._groups:
            return {}
        clash, known = self._groups[name].first_clash(settings, event.step + 1), self._clashes[name]
        if clash and not (known and known.step <= clash.step):
            raise InputError(
                f"{event.describe()} would clash with an event that is due after step "
                f"{clash.step:,}: {clash.message}"
            )
        return {name: clash}

    def add(self, event: Event, found: dict[live.Key, clashes.Clash | None]) -> None:
        """Record an intervention that has happened, and what `clashes_after` found."""
        self._added.append(event)
        self._clashes |= found
        self._note_limit()

    def _note_limit(self) -> None:
        self.limit = min((clash.step for clash in self._clashes.values() if clash), default=NEVER)
        """The last step that the run can reach."""
