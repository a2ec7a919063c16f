"""Nearest neighbours by random projection trees (Dasgupta and Freund, 2008)."""

import jax.numpy as jnp
from jax import Array, lax

from jaxnre.base.bits import Stream, index_below
from jaxnre.base.errors import InputError
from jaxnre.base.settings import Size
from jaxnre.base.tracing import ceil_div, set_at, take
from jaxnre.graph import compiled
from jaxnre.graph.graph import segment_ids
from jaxnre.linalg import dot

_MAX_EXACT = 4096
_LEAF = 256  # points, at most; half as many at least
_NUM_TREES = 8
_ROUNDING, _TIE = 2e-6, 1e-4  # squared distances this close, absolutely or relatively, draw lots


@compiled
def nearest(key: Array, points: Array, count: Size) -> Array:
    """The rows of each point's `count` nearest others, nearest first. Its own row fills any gap.

    Up to 4,096 points, all pairs are compared. Above that, each of 8 trees halves the points along
    random directions until a few hundred are left, and only those are compared, in O(n log^2 n).

    Args:
        key: Decides the trees and breaks ties, anew for each point.
        points: One a row, of about length 1.
        count: At most the number of points.

    Example:
        >>> nearest(jax.random.key(0), jnp.array([[0.0], [1.0], [0.1]]), 1).tolist()
        [[2], [2], [0]]
    """
    n, stream = len(points), Stream.of(key)
    if points.ndim != 2 or count > n:
        raise InputError(f"{count} neighbours need as many rows of points, got {points.shape}.")
    depth = 0 if n <= _MAX_EXACT else (ceil_div(n, max(_LEAF, 4 * count)) - 1).bit_length()

    def add_tree(tree: Array, best: tuple[Array, Array]) -> tuple[Array, Array]:
        lots = stream.fork(tree)
        leaves = _leaves(lots, points, depth)
        found = lax.map(lambda rows: _within(lots, points, rows, count), leaves)
        new_rows, new_gaps = (
            set_at(old, leaves, new) for old, new in zip(best, found, strict=True)
        )
        known = jnp.any(new_rows[:, :, None] == best[0][:, None], axis=2)
        gaps = jnp.hstack([best[1], jnp.where(known, jnp.inf, new_gaps)])
        closeness, places = lax.top_k(-gaps, count)
        return jnp.take_along_axis(jnp.hstack([best[0], new_rows]), places, axis=1), -closeness

    own = lax.broadcasted_iota(jnp.int32, (n, count), 0)
    start = own, jnp.full((n, count), jnp.inf, jnp.float32)
    return lax.fori_loop(0, _NUM_TREES if depth else 1, add_tree, start)[0]


def _leaves(stream: Stream, points: Array, depth: int) -> Array:
    """The rows in each of `2 ** depth` leaves, whose sizes differ by one at most; then -1."""
    n, width = len(points), ceil_div(len(points), 2**depth)
    if not depth:
        return jnp.arange(n, dtype=jnp.int32)[None]
    leaf_numbers = jnp.arange(2**depth + 1, dtype=jnp.int32)
    starts = leaf_numbers * (width - 1) + jnp.minimum(leaf_numbers, n - 2**depth * (width - 1))
    leaf_at = segment_ids(starts, n)

    def halve(level: Array, rows: Array) -> Array:
        # Two of a part's points give a direction, along which the part is likely to be wide.
        shift = depth - level
        part = leaf_at >> shift
        low, high = take(starts, part << shift), take(starts, (part + 1) << shift)
        ends = (low + index_below(word, high - low) for word in stream.words(part, ~level))
        direction = jnp.subtract(*(take(points, take(rows, end)) for end in ends))
        heights = jnp.sum(take(points, rows) * direction, axis=1)
        return lax.sort((part, heights, rows), num_keys=2)[2]

    rows = lax.fori_loop(0, depth, halve, stream.shuffled(jnp.arange(n, dtype=jnp.int32), n))
    places = starts[:-1, None] + jnp.arange(width)
    return jnp.where(places < starts[1:, None], take(rows, places), -1)


def _within(stream: Stream, points: Array, rows: Array, count: int) -> tuple[Array, Array]:
    """For each of some rows, the nearest others among them, and their squared distances."""
    own = take(points, rows)
    squares = jnp.sum(own**2, axis=1)
    gaps = squares[:, None] + squares - 2 * dot(own, own.T)
    gaps += (_ROUNDING * (1 + squares[:, None]) + _TIE * gaps) * stream.noise(gaps.shape, rows[0])
    unfit = (rows[:, None] == rows) | (rows < 0)
    closeness, places = lax.top_k(jnp.where(unfit, -jnp.inf, -gaps), count)
    return take(rows, places), -closeness
