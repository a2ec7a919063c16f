"""What differs between a CPU, whose batches should fit its cache, and an accelerator."""

from typing import NamedTuple

import jax


class Platform(NamedTuple):
    """Batch shapes and the choice of kernels."""

    tile_floats: int  # sums that the sparse product holds at a time
    walkers: int  # first-order walks that advance together
    lanes: int  # second-order walks that advance together
    cascades: int  # cascades that advance together
    round_tokens: int  # sampled at a time in training
    step_tokens: int  # in one step of training
    racing_adds: bool = False  # whether a scatter adds to a repeated row in no fixed order
    native_products: bool = False  # whether `lax.mulhi` is known to work
    swept_parameters: int = 2**40  # the members of a sweep of larger models train one at a time


# Lanes of cascades are no power of two, or a lane's slots would share one cache set.
_CPU = Platform(
    2**18, 2**15, 2**14, 2064, 2**19, 2**10, native_products=True, swept_parameters=2**15
)
_TPU = Platform(2**27, 2**20, 2**18, 2**16, 2**23, 2**15)
PLATFORMS = {"cpu": _CPU, "gpu": _TPU._replace(racing_adds=True), "tpu": _TPU}


def platform() -> Platform:
    """That of JAX's default backend. It is read while a function is traced."""
    return PLATFORMS.get(jax.default_backend(), _TPU)
