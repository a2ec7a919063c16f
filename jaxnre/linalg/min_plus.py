"""Shortest paths, by the sparse product's tiles with min for plus and plus for times."""

import functools

import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from jaxnre.base.tracing import ceil_div, take
from jaxnre.linalg.sparse import Tiles

_CHUNK_TILES = 2**11


def shortest_paths(tiles: Tiles, lengths: Array, start: Array, limit: ArrayLike = jnp.inf) -> Array:
    """Lower each row's value to a neighbour's plus the length between them, until none changes.

    Chunks of rows are updated in place, so one sweep can carry a value along several arcs.

    Args:
        tiles: Each row takes values from its columns.
        lengths: Not negative, and `inf` for padding. The shape is that of `tiles.columns`, then an
            axis of lanes, which may have length 1.
        start: Rows by lanes.
        limit: Values above it are not passed on.
    """
    count, width = tiles.columns.shape
    num_chunks = ceil_div(count, _CHUNK_TILES)
    size = ceil_div(count, num_chunks)

    def relax(chunk: Array, values: Array) -> Array:
        first = jnp.minimum(chunk * size, count - size)
        rows, columns = (lax.dynamic_slice_in_dim(x, first, size) for x in tiles[:2])
        # A slice with one use is fused into it, where one for all slots would be copied out.
        steps = (lax.dynamic_slice_in_dim(lengths[:, k], first, size) for k in range(width))
        offers = (take(values, columns[:, k]) + step for k, step in enumerate(steps))
        best = functools.reduce(lambda a, b: jnp.where(a < b, a, b), offers)
        best = jnp.where(best <= limit, best, jnp.inf)
        return values.at[rows].min(best, mode="drop", wrap_negative_indices=False)

    def sweep(state: tuple[Array, Array]) -> tuple[Array, Array]:
        values = lax.fori_loop(0, num_chunks, relax, state[0])
        return values, jnp.any(values < state[0])

    return lax.while_loop(lambda s: s[1], sweep, (start.astype(jnp.float32), jnp.array(True)))[0]
