"""Scaling rows or columns to unit length."""

import jax.numpy as jnp
from jax import Array

from jaxnre.base.tracing import safe_power


def normalize(vectors: Array, axis: int = -1, cutoff: float = 0.0) -> Array:
    """Scale each vector along `axis` to length 1.

    A vector that is zero, or at most `cutoff` times as long as the longest, comes back as zero.
    """
    squares = jnp.sum(vectors**2, axis, keepdims=True)
    squares = jnp.where(squares > cutoff**2 * squares.max(), squares, 0)
    return vectors * safe_power(squares, -0.5)
