"""Products within small blocks of rows, in the forms that a CPU runs fastest."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

_LANES = 8
_MAX_UNROLLED = 24  # up to this block size, a fused sum beats a CPU's batched matrix product


def sigmoid(scores: Array) -> Array:
    """The sigmoid of the flattened array, which XLA vectorises whatever the last axis is."""
    return jax.nn.sigmoid(scores.ravel()).reshape(scores.shape)


def block_scores(u: Array, v: Array, block: int) -> Array:
    """Each row of u times every row of v in its block."""
    if block == 1:
        return jnp.sum(u * v, axis=1, keepdims=True)
    u, v = (x.reshape(-1, block, x.shape[1]) for x in (u, v))
    dim = u.shape[2]
    if block > _MAX_UNROLLED or dim % _LANES or dim > 32 * _LANES:
        return jnp.einsum("bid,bjd->bij", u, v).reshape(-1, block)
    # Sum within vector registers first. The product with ones keeps XLA from merging the two sums.
    pieces = zip(*(jnp.split(x, dim // _LANES, axis=2) for x in (u, v)), strict=True)
    lanes = _total([left[:, :, None] * right[:, None] for left, right in pieces])
    return (lanes.reshape(-1, _LANES) @ np.ones(_LANES, np.float32)).reshape(-1, block)


def mix(weights: Array, rows: Array, *, transposed: bool = False) -> Array:
    """The product of a block-diagonal matrix, given as one line per slot, with `rows`."""
    block = weights.shape[1]
    weights = weights.reshape(-1, block, block)
    weights = weights.swapaxes(1, 2) if transposed else weights
    blocks = rows.reshape(-1, block, rows.shape[1])
    if block > _MAX_UNROLLED:
        return (weights @ blocks).reshape(rows.shape)
    terms = [weights[:, :, j, None] * blocks[:, None, j] for j in range(block)]
    return _total(terms).reshape(rows.shape)


def _total(terms: list[Array]) -> Array:
    return functools.reduce(jnp.add, terms)
