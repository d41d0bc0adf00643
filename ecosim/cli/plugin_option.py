"""The option --plugin. A file that is given and then not used is most likely a slip."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from ecosim.errors import InputError
from ecosim.shell import command

Given = dict[Path, list[str]]
"""The names of each file's components."""


def load_plugins(files: list[Path] | None) -> Given:
    given: Given = {}
    owners: dict[str, tuple[Path, str]] = {}
    for file in dict.fromkeys(files or ()):
        from ecosim.components import load_plugin
        from ecosim.scenario import registry

        components = load_plugin(file)
        given[file] = [name for name, x in registry.loaded.items() if x in components]
        for name in given[file]:
            digest = registry.loaded[name].declaration().digest
            first, its_digest = owners.setdefault(name, (file, digest))
            if digest != its_digest:
                raise InputError(f"{first} and {file} both define '{name}'. Give one of them.")
    return given


def unused(given: Given, named: Collection[str]) -> Iterator[str]:
    """A message on each file that has none of the named components."""
    for file, names in given.items():
        if not any(name in named for name in names):
            flag = command("--set", f"components.{names[0]}={{}}")
            yield (
                f"the plugin {file} has no effect, since the scenario does not name "
                f"{' or '.join(names)}. To use it in a new run, add {flag}, or put the line "
                f"[components.{names[0]}] in a scenario file."
            )


def refuse_unused(given: Given, named: Collection[str]) -> None:
    for problem in unused(given, named):
        raise InputError(problem)


def load_plugins_for(folder: str | Path, files: list[Path] | None) -> None:
    """Load the plugins of a stored run or sweep."""
    if given := load_plugins(files):
        from ecosim.loading import load
        from ecosim.runs import Run
        from ecosim.runs.folder import DamageError

        with suppress(DamageError):  # the command says so, or repairs it
            stored = load(folder)
            source = stored.scenario if isinstance(stored, Run) else stored.design
            refuse_unused(given, source.declared)
