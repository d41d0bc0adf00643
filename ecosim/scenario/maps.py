"""Text maps: one symbol for each cell, the top row first."""

WALL, OPEN, FERTILE, START = "#", ".", "*", "@"
SYMBOLS = WALL + OPEN + FERTILE + START


def tidy_map(text: str) -> str:
    """The map without blank lines or margins, if it is a rectangle."""
    rows = [row for line in text.splitlines() if (row := line.strip())]
    if not rows:
        raise ValueError("the map is empty")
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise ValueError(
                f"the map is ragged: row {number} has {len(row)} cells, row 1 has {len(rows[0])}"
            )
    return "\n".join(rows) + "\n"


def check_symbols(text: str, named: str) -> None:
    """Refuse a symbol that is neither built in nor named by a food or a species."""
    known = SYMBOLS + named
    for number, row in enumerate(text.splitlines(), 1):
        if unknown := set(row).difference(known):
            column = min(row.index(symbol) for symbol in unknown)
            raise ValueError(
                f"world.map: unknown symbol {row[column]!r} in row {number}, column {column + 1}. "
                f"Use one of {' '.join(dict.fromkeys(known))}, "
                "or name it in a food's grows_on or a species' starts_on"
            )


def ground_symbols(text: str, chosen: str | None, usual: str) -> set[str]:
    """The symbols meant by a grows_on or starts_on setting, which may be unset."""
    if chosen is not None:
        return set(chosen)
    return {usual} if usual in text else set(text) - {WALL, "\n"}
