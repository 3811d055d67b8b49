"""Refuse a result that cannot fit, before any work is spent on it."""

import os
import sys

from nearkin.base.faults import Fault
from nearkin.base.threads import read_cgroup
from nearkin.base.wording import Words

ALWAYS_FITS = 2**26  # bytes; asking the system about less would slow small calls down


def available_memory() -> int:
    """The bytes that this process may still take, under the machine's, its container's and its own limits."""
    import psutil

    used = psutil.Process().memory_info()
    room = [psutil.virtual_memory().available]
    limit = read_cgroup("memory.max") or read_cgroup("memory/memory.limit_in_bytes")
    if limit and limit[0].isdecimal():
        room.append(int(limit[0]) - used.rss + getattr(used, "shared", 0))
    if sys.platform == "linux":
        import resource

        for kind, taken in ((resource.RLIMIT_AS, used.vms), (resource.RLIMIT_DATA, used.data)):
            if (cap := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                room.append(cap - taken)
    return max(0, int(min(room)))


def readable_size(size: float) -> str:
    unit, power = ("TB", 12) if size >= 1e12 else ("GB", 9) if size >= 1e9 else ("MB", 6)
    return f"{size / 10**power:,.1f} {unit}"


def require_memory(size: float, what: str, remedy: Words) -> None:
    if size > ALWAYS_FITS and size > (room := available_memory()):
        problem = f"{what} needs {readable_size(size)}, but {readable_size(room)} of memory is available"
        raise Fault(problem, remedy=remedy)


def require_disk_for(path: str | os.PathLike[str], alternatives: str) -> None:
    """A memory map is a file with holes. Writing to it on a full disk would kill the process."""
    import shutil

    if not os.path.exists(path):
        return
    facts = os.stat(path)
    size = facts.st_size - 512 * getattr(facts, "st_blocks", facts.st_size)
    if size > (room := shutil.disk_usage(path).free):
        raise ValueError(
            f"filling {path} needs {readable_size(size)}, but its disk has {readable_size(room)} free; "
            + alternatives
        )
