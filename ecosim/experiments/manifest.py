"""A sweep's manifest, which holds its whole design. A second copy stands in if it is damaged."""

import hashlib
import json
import logging
from pathlib import Path
from typing import Any, NamedTuple

from ecosim.experiments.design import Arm, Design
from ecosim.experiments.experiment import read_experiment
from ecosim.runs import read_manifest, write_manifest
from ecosim.runs.folder import MANIFEST, DamageError
from ecosim.scenario import Scenario

KIND, FORMAT = "sweep", 1
BACKUP = "backup"
_log = logging.getLogger("ecosim")


class Manifest(NamedTuple):
    design: Design
    identity: str
    """A digest of the design as it was first stored, replicates aside."""
    versions: dict[str, str]
    stored: dict[str, Any]

    @classmethod
    def of(cls, design: Design, versions: dict[str, str]) -> "Manifest":
        stored = {
            "seed": design.seed,
            "experiment": design.experiment.model_dump(mode="json", exclude_none=True),
            "bases": [base.to_dict() for base in design.bases],
            "minds": design.minds,
            "arms": [arm._asdict() for arm in design.arms],
        }
        return cls(design, _digest(stored), versions, stored)

    @classmethod
    def read(cls, path: Path, *, quietly: bool = False) -> "Manifest":
        try:
            return cls._read(path)
        except DamageError as error:
            if not has_backup(path):
                raise
            if not quietly:
                _log.warning("%s. Using the copy in %s.", error, path / BACKUP)
            return cls._read(path / BACKUP)

    @classmethod
    def _read(cls, path: Path) -> "Manifest":
        data = read_manifest(path, KIND, FORMAT)
        try:
            stored, replicates = data["design"], int(data["replicates"])
            if _digest(stored) != data["identity"] or replicates < 1:
                raise ValueError("the design is not as it was written")
            design = Design(
                read_experiment(None, stored["experiment"]),
                [Scenario.from_dict(base) for base in stored["bases"]],
                [Arm(**arm) for arm in stored["arms"]],
                *(stored["seed"], replicates, stored["minds"]),
            )
            return cls(design, data["identity"], dict(data["versions"]), stored)
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise DamageError(f"{path / MANIFEST} is damaged: {error}") from None

    def write(self, path: Path) -> None:
        data = {"kind": KIND, "format": FORMAT, "versions": self.versions}
        data |= {"identity": self.identity, "replicates": self.design.replicates}
        for folder in (path, path / BACKUP):
            folder.mkdir(exist_ok=True)
            write_manifest(folder, data | {"design": self.stored})


def has_backup(path: Path) -> bool:
    return (path / BACKUP / MANIFEST).is_file()


def _digest(stored: Any) -> str:
    return hashlib.sha256(json.dumps(stored).encode()).hexdigest()
