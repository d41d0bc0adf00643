"""The whole scenario."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NoReturn, Self

import tomli_w
from pydantic import field_validator, model_validator

from ecosim.errors import InputError
from ecosim.scenario import references
from ecosim.scenario.catalogue import commented_toml, list_settings
from ecosim.scenario.events import Event
from ecosim.scenario.fields import MAX_STEPS, Name, Table, setting
from ecosim.scenario.files import locate, overlay, overridden, read_scenario
from ecosim.scenario.problems import validated
from ecosim.scenario.species import Species
from ecosim.scenario.world import Food, Record, World

FORMAT = 2


class Scenario(Table):
    """Every setting of a run but its seed. Immutable: `changed` makes a variant."""

    format: int = setting(FORMAT, "The version of this file's format.")
    name: str = setting("scenario", "A title. Unset: the file's name.")
    description: str = setting("", "What it is for, in a sentence or two.")
    steps: int = setting(20_000, "Length of a run.", ge=0, le=MAX_STEPS)
    world: World = World()
    food: dict[Name, Food] = setting({}, "The foods, each as [food.NAME].")
    species: dict[Name, Species] = setting({}, "The species, each as [species.NAME].")
    record: Record = Record()
    events: tuple[Event, ...] = setting(
        (), "Scheduled changes, each as [[events]]. An override reaches the first as events.1."
    )

    @classmethod
    def load(
        cls, source: "str | Path | Scenario" = "meadow", overrides: Mapping[str, Any] | None = None
    ) -> "Scenario":
        """A shipped scenario by name, or a TOML file, with overrides by dotted key."""
        if isinstance(source, Scenario):
            return source.changed(overrides) if overrides else source
        if not isinstance(source, str | Path):
            raise InputError(f"a scenario is a name, a path or a Scenario, not {source!r:.60}")
        data = read_scenario(locate(source, Path()))
        return validated(cls, overridden(data, overrides or {}), source)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Scenario":
        """A scenario from nested tables, as in a file."""
        return validated(cls, overlay({}, data, Path()))

    def changed(self, overrides: Mapping[str, Any]) -> "Scenario":
        """A copy with other values for some dotted keys."""
        return validated(Scenario, overridden(self.to_dict(), overrides))

    def to_dict(self) -> dict[str, Any]:
        """Every setting that has a value, as plain nested tables."""
        return self.model_dump(mode="json", exclude_none=True)

    def to_toml(self, *, comments: bool = False) -> str:
        """The text of a file that holds this whole scenario."""
        if comments:
            return commented_toml(self)
        return tomli_w.dumps(self.to_dict(), multiline_strings=self.world.map is not None)

    def diet(self, species: str) -> tuple[str, ...]:
        """The foods and species that a species eats."""
        diet = self.species[species].diet
        return tuple(self.food) if diet is None else diet

    def check_event(self, event: Event, place: str = "event") -> Event:
        """The event with its names spelled as here, if it can happen in this scenario."""
        try:
            event = references.resolved_event(event, self, place)
        except ValueError as error:
            raise InputError(str(error)) from None
        if event.action == "set":
            try:
                self._check_live(str(event.key), self.after(event))
            except InputError as error:
                raise InputError(f"{place}: {error}") from None
        return event

    def after(self, event: Event) -> "Scenario":
        """The settings in force once an event has happened. They schedule no events."""
        changes: dict[str, Any] = {"events": []}
        if event.action == "set":
            changes[str(event.key)] = event.value
        elif event.foods is not None:
            for food, other in (event.foods, event.foods[::-1]):
                changes[f"food.{food}.energy"] = self.food[other].energy
        elif event.action in ("freeze", "thaw"):
            for name in [event.species] if event.species else self.species:
                changes[f"species.{name}.learning.frozen"] = event.action == "freeze"
        return self.changed(changes)

    def _check_live(self, key: str, changed: "Scenario") -> None:
        live = {item.key.lower() for item in list_settings(changed) if item.live}
        if key.lower() not in live:
            raise InputError(f"{key} cannot change during a run")
        for name, species in self.species.items():
            before = species.gene_values(self.diet(name))
            after = changed.species[name].gene_values(self.diet(name))
            for gene in species.genes:
                if before[gene] != after[gene]:
                    raise InputError(f"{key} is heritable in {name}: each animal has its own")

    @field_validator("format")
    @classmethod
    def _check_format(cls, version: int) -> int:
        """A format only adds settings that are off by default, so an older one reads as it is."""
        if not 1 <= version <= FORMAT:
            raise ValueError(
                f"this ecosim reads formats 1 to {FORMAT}, not {version}; upgrade ecosim"
            )
        return FORMAT

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        references.check_names(self)
        self.species.update({k: references.resolved_species(k, self) for k in self.species})
        references.check_ground(self)
        if self.events:
            object.__setattr__(self, "events", self._checked_events())
        return self

    def _checked_events(self) -> tuple[Event, ...]:
        """Each event is checked against the settings that the earlier ones leave."""
        events, settings = list(self.events), self.model_copy(update={"events": ()})
        for number in sorted(range(len(events)), key=lambda n: events[n].step):
            events[number] = settings.check_event(events[number], f"events[{number + 1}]")
            if events[number].action == "set":
                settings = settings.after(events[number])
        return tuple(events)

    def __iter__(self) -> NoReturn:
        """Refused, or mesa.batch_run would take one scenario for a list of values to try."""
        raise TypeError("a Scenario is not iterable")
