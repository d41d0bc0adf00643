"""The memory limits that Linux puts on a container or a cluster's job."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

PROCESS = Path("/proc/self")
# For each kind of mount: a group's limit, its use, and the prefix of its totals in memory.stat.
_NAMES = {
    "cgroup2": ("memory.max", "memory.current", ""),
    "cgroup": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def headrooms() -> Iterator[int]:
    """For each limited group around this process, the bytes that all its members leave free."""
    for folder, kind in _groups():
        limit_file, use_file, _ = _NAMES[kind]
        with suppress(OSError, ValueError):  # it has no limit
            free = int((folder / limit_file).read_text()) - int((folder / use_file).read_text())
            yield free + _cache(folder, kind)


def _cache(folder: Path, kind: str) -> int:
    """Files that were read or written count as use, but the kernel drops them when it must."""
    prefix = _NAMES[kind][2]
    with suppress(OSError, ValueError):
        lines = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
        return sum(int(lines.get(f"{prefix}{age}_file", 0)) for age in ("active", "inactive"))
    return 0


def _groups() -> Iterator[tuple[Path, str]]:
    """This process's own group and each above it, as far as they are mounted."""
    try:
        memberships, mounts = (
            (PROCESS / name).read_text(errors="surrogateescape").splitlines()
            for name in ("cgroup", "mountinfo")
        )
    except OSError:  # not Linux
        return
    own = {}
    for _, controllers, path in (line.split(":", 2) for line in memberships):
        if not controllers or "memory" in controllers.split(","):
            own["cgroup" if controllers else "cgroup2"] = PurePosixPath(path)
    for line in mounts:
        place, _, system = line.partition(" - ")
        (root, folder), kind = place.split()[3:5], system.split()[0]
        if kind in own and (kind == "cgroup2" or "memory" in system.split()[-1].split(",")):
            # A container sees its own group as the top, under whatever name the host has for it.
            group = own[kind].relative_to(root if own[kind].is_relative_to(root) else own[kind])
            yield from ((Path(folder) / level, kind) for level in (group, *group.parents))
