"""The run folder: write it, resume it, mend it and read it."""

from ecosim.runs.folder import (
    claimed,
    library_versions,
    locked,
    new_folder,
    read_manifest,
    write_manifest,
)
from ecosim.runs.mending import repair
from ecosim.runs.reading import Run, load_run
from ecosim.runs.running import resume, run
from ecosim.runs.saving import save
from ecosim.runs.spreadsheets import write_csv

__all__ = [
    "Run",
    "claimed",
    "library_versions",
    "load_run",
    "locked",
    "new_folder",
    "read_manifest",
    "repair",
    "resume",
    "run",
    "save",
    "write_csv",
    "write_manifest",
]
