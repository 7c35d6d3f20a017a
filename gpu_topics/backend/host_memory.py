"""How much RAM this process may still take."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

MEMBERSHIPS, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# For the controllers that a membership names: the folder and the file of the limit.
_LIMITS = {"": ("", "memory.max"), "memory": ("memory", "memory.limit_in_bytes")}


def free_host_memory() -> int:
    import psutil

    used = psutil.Process().memory_info()
    own = used.rss - getattr(used, "shared", 0)  # mapped files can be paged out
    return max(0, min([psutil.virtual_memory().available, *(n - own for n in _group_limits())]))


def _group_limits() -> Iterator[int]:
    """Slurm and Docker set these, and psutil does not see them."""
    for line in MEMBERSHIPS.read_text().splitlines() if MEMBERSHIPS.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers in _LIMITS:
            folder, name = _LIMITS[controllers]
            path = Path(group.lstrip("/"))
            for level in (path, *path.parents):
                with suppress(OSError, ValueError):  # no such file, or "max"
                    yield int((GROUPS / folder / level / name).read_text())
