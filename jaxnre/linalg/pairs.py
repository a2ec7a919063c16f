"""Inner products of chosen pairs of rows."""

from collections.abc import Callable

import jax.numpy as jnp
from jax import Array, lax

from jaxnre.base.tracing import ceil_div, take

_AT_A_TIME = 2**12


def pair_dots(
    left: Array,
    right: Array,
    rows: Array,
    columns: Array,
    combine: Callable[[Array, Array], Array] = jnp.multiply,
) -> Array:
    """`(left @ right.T)[rows, columns]`, a few pairs at a time. `combine` replaces the product."""

    def dots(ends: Array) -> Array:
        return combine(take(left, ends[0]), take(right, ends[1])).astype(left.dtype).sum(axis=1)

    count = ceil_div(max(len(rows), 1), _AT_A_TIME)
    ends = jnp.pad(jnp.stack([rows, columns]), ((0, 0), (0, -len(rows) % count)))
    return lax.map(dots, ends.reshape(2, count, -1).swapaxes(0, 1)).ravel()[: len(rows)]
