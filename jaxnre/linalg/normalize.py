"""Scaling rows or columns to unit length."""

import jax.numpy as jnp
from jax import Array, lax

from jaxnre.base.tracing import safe_power


def normalize(vectors: Array, axis: int = -1, cutoff: float = 0.0) -> Array:
    """Scale each vector along `axis` to length 1.

    A vector that is zero, or at most `cutoff` times as long as the longest, comes back as zero.
    """
    squares = jnp.sum(vectors**2, axis, keepdims=True)
    squares = jnp.where(squares > cutoff**2 * squares.max(), squares, 0)
    return vectors * safe_power(squares, -0.5)


def in_ball(vectors: Array, radius: float = 1.0) -> Array:
    """The nearest points that are no longer than `radius`."""
    squares = jnp.sum(vectors**2, axis=-1, keepdims=True)
    return vectors * radius * lax.rsqrt(jnp.maximum(squares, radius**2))


def typical_length(vectors: Array, used: Array) -> Array:
    """The root mean square length of the rows that a column marks, or 0 if it marks none."""
    return safe_power(jnp.sum(used * vectors**2) / jnp.maximum(used.sum(), 1), 0.5)
