"""A run's manifest: what it takes to make the run again, and a list of what has been stored."""

from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, NonNegativeInt

from ecosim.errors import InputError
from ecosim.runs.folder import (
    MANIFEST,
    DamageError,
    library_versions,
    read_manifest,
    resume_command,
    write_manifest,
)
from ecosim.scenario.fields import MAX_STEPS
from ecosim.scenario.problems import validated

KIND, FORMAT = "run", 1
TIMESERIES, PEDIGREE = "timeseries", "pedigree"
CHECKPOINT = "checkpoint.npz"


class StopReason(StrEnum):
    FINISHED = "finished"
    EXTINCT = "extinct"
    SAVED = "saved"
    INTERRUPTED = "interrupted"
    OUT_OF_MEMORY = "out of memory"
    WRITE_FAILED = "write failed"


class Part(BaseModel):
    """One Parquet file of a table."""

    rows: NonNegativeInt
    checksum: int
    """Of the file's bytes. It shows damage."""
    fingerprint: int
    """Of some columns' values. It shows whether a replay gives the same rows."""


class Contents(BaseModel):
    """The files of one table."""

    parts: list[Part] = []
    """Rows that are final."""
    tail: Part | None = None
    """Rows that hold only at this step: a row between two intervals, or the living animals."""

    def history(self) -> list[tuple[int, int]]:
        return [(part.rows, part.fingerprint) for part in self.parts]


class Manifest(BaseModel):
    kind: str = KIND
    format: int = FORMAT
    seed: int = Field(ge=0, le=2**128)
    step: int = Field(default=0, ge=0, le=MAX_STEPS)
    stop_reason: StopReason | None = None
    """None while the run is under way, and after it was killed."""
    created: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    versions: dict[str, str] = Field(default_factory=library_versions)
    upgrades: dict[int, dict[str, str]] = {}
    """The versions in use from some step on, if the run was resumed under others."""
    scripted: bool = False
    """Whether Python subclasses of Animal took turns. Their code is not in the folder."""
    scenario_digest: str
    timeseries: Contents = Contents()
    pedigree: Contents = Contents()

    @classmethod
    def read(cls, path: Path) -> "Manifest":
        try:
            return cls.from_dict(read_manifest(path, KIND, FORMAT), path / MANIFEST)
        except DamageError as error:
            if (path / CHECKPOINT).exists():
                raise repairable(path, str(error)) from None
            raise

    @classmethod
    def from_dict(cls, data: Any, source: Path) -> "Manifest":
        try:
            return validated(cls, data)
        except InputError as error:
            raise DamageError(f"{source} is damaged: {error}") from None

    def write(self, path: Path) -> None:
        write_manifest(path, self.model_dump(mode="json"))

    def contents(self, table: str) -> Contents:
        return self.timeseries if table == TIMESERIES else self.pedigree

    def follows(self, earlier: "Manifest") -> bool:
        """Whether this is the same run as the other, at the same step or a later one."""
        pairs = ((self.timeseries, earlier.timeseries), (self.pedigree, earlier.pedigree))
        return (
            (self.seed, self.scenario_digest) == (earlier.seed, earlier.scenario_digest)
            and self.step >= earlier.step
            and all(now.history()[: len(then.parts)] == then.history() for now, then in pairs)
        )

    def note_versions(self) -> None:
        if (versions := library_versions()) != [self.versions, *self.upgrades.values()][-1]:
            self.upgrades[self.step] = versions


def repairable(path: Path, problem: str) -> DamageError:
    return DamageError(f"{problem}\nTo make it again: {resume_command(path)} --repair")
