"""The map files that an experiment names, and the text that stands in for them."""

from collections.abc import Iterator, Mapping
from typing import Any

MAP, MAP_FILE = "map", "map_file"


def _last_word(key: str) -> str:
    return key.lower().rpartition(".")[2]


def _map_settings(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, Mapping):
        for name, item in value.items():
            yield from _map_settings(item, str(name))
    elif isinstance(value, list):
        for item in value:
            yield from _map_settings(item, key)
    elif isinstance(value, str) and _last_word(key) in (MAP, MAP_FILE):
        yield _last_word(key), value


def files_named(entries: Mapping[str, Any]) -> set[str]:
    """Every map file in an experiment's entries."""
    return {value for word, value in _map_settings(entries) if word == MAP_FILE}


def file_used(overrides: Mapping[str, Any]) -> str | None:
    """The file that gives an arm its map, if any does."""
    word, value = [(MAP, ""), *_map_settings(overrides)][-1]
    return value if word == MAP_FILE else None


def with_texts(overrides: Mapping[str, Any], maps: Mapping[str, str]) -> dict[str, Any]:
    """The overrides, with each map file whose text is known replaced by that text."""
    result: dict[str, Any] = {}
    for key, value in overrides.items():
        if _last_word(key) == MAP_FILE and isinstance(value, str) and value in maps:
            key, value = key[: -len(MAP_FILE)] + MAP, maps[value]
        result.pop(key, None)  # the later one counts, in its own place
        result[key] = with_texts(value, maps) if isinstance(value, Mapping) else value
    return result
