"""Refusing a job that cannot fit, before it allocates."""

import jax
import psutil

from jaxnre.base.errors import TooLargeError


def available_memory() -> int:
    """Free bytes on the default device."""
    stats = jax.local_devices()[0].memory_stats()
    if stats and "bytes_limit" in stats:
        return int(stats["bytes_limit"] - stats["bytes_in_use"])
    return int(psutil.virtual_memory().available)


def require_floats(count: float, job: str, remedy: str) -> None:
    """Raise `TooLargeError` unless `count` float32 values fit in the free memory."""
    need, free = 4 * count, available_memory()
    if need > free:
        raise TooLargeError(
            f"{job} needs about {need / 2**30:,.1f} GiB and {free / 2**30:,.1f} GiB are free. "
            f"{remedy}."
        )
