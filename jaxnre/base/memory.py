"""Refusing a job that cannot fit, before it allocates."""

import bisect
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import jax
import psutil

from jaxnre.base.errors import TooLargeError
from jaxnre.base.mesh import num_shards

# The files of a container's limit and its use, and the line that counts what it can drop.
_CGROUPS = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}
_CGROUP_ROOT, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def available_memory() -> int:
    """Free bytes on the default device or, within `sharded`, on all of the mesh's."""
    stats = jax.local_devices()[0].memory_stats()
    if stats and "bytes_limit" in stats:
        return int(stats["bytes_limit"] - stats["bytes_in_use"]) * num_shards()
    caps = [*_process_room(), *_container_room()] if sys.platform == "linux" else []
    return max(min([int(psutil.virtual_memory().available), *caps]), 0)


def _process_room() -> Iterator[int]:
    """What `ulimit -v` and `ulimit -d` leave."""
    process = psutil.Process()
    used = process.memory_info()
    for kind, taken in (psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data):
        if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
            yield limit - taken


def _container_room() -> Iterator[int]:
    """What the control groups of Docker, Kubernetes or Slurm leave."""
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controller, name = line.split(":", 2)
        group = Path(name.lstrip("/"))
        for level in (group, *group.parents) if controller in _CGROUPS else ():
            folder, (cap, use, cache) = _CGROUP_ROOT / controller / level, _CGROUPS[controller]
            if (folder / cap).exists() and (limit := (folder / cap).read_text().strip()) != "max":
                stats = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                yield int(limit) - int((folder / use).read_text()) + int(stats.get(cache, 0))


def require_floats(count: float, job: str, remedy: str) -> None:
    """Raise `TooLargeError` unless `count` float32 values fit in the free memory."""
    need, free = 4 * count, available_memory()
    if need > free:
        raise TooLargeError(
            f"{job} needs about {need / 2**30:,.1f} GiB and {free / 2**30:,.1f} GiB are free. "
            f"{remedy}."
        )


def require_room(floats: Callable[[int], float], name: str, value: int, job: str) -> None:
    """`require_floats` for a need that grows with a size. The error says what size would fit."""
    if (need := floats(value)) <= (free := available_memory() / 4):
        return
    most = bisect.bisect(range(1, value), 0.9 * free, key=floats)
    remedy = f"Lower {name} to {most:,}, which would fit"
    if not most:
        remedy = (
            f"Use a smaller graph: the least that this one needs is {floats(1) / 2**28:,.1f} GiB"
        )
    require_floats(need, job, remedy)
