"""Starting weights, dropout and linear maps, for dense and for sparse rows."""

import math
from typing import Any

import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from jaxnre.base.bits import Stream, hashed, uniform
from jaxnre.linalg import Sparse

Rows = Array | Sparse


def glorot(key: Array, shape: tuple[int, ...], dtype: Any = jnp.float32) -> Array:
    """Uniform weights for a map from axis 0 to axis 1 (Glorot and Bengio, 2010)."""
    noise = Stream.of(key).noise((shape[0], math.prod(shape[1:])))
    return (noise * (6 / (shape[0] + shape[1])) ** 0.5).reshape(shape).astype(dtype)


def survival(key: Array, rate: ArrayLike, *indices: ArrayLike) -> Array:
    """Dropout's factor for each combination of indices: 0, or `1 / (1 - rate)`."""
    return jnp.where(uniform(hashed(key, *indices)) >= rate, 1 / (1 - jnp.float32(rate)), 0)


def dropped(key: Array, rate: ArrayLike, rows: Any, heads: ArrayLike = 0) -> Any:
    """Rows after dropout. Each head has a mask of its own; sparse rows can take a vector of heads."""
    if not isinstance(rows, Sparse):
        i, j = (lax.broadcasted_iota(jnp.int32, rows.shape, axis) for axis in (0, 1))
        return rows * survival(key, rate, heads, i, j)
    if not jnp.ndim(heads):
        return rows.reweighted(lambda i, j, x: x * survival(key, rate, heads, i, j))
    return rows.reweighted(
        lambda i, j, x: jnp.atleast_3d(x) * survival(key, rate, i[..., None], j[..., None], heads)
    )


def by_heads(key: Array, rate: ArrayLike, rows: Rows, kernel: Array) -> Array:
    """`rows @ kernel[..., head]` for each head, after a dropout of that head's own."""
    heads = jnp.arange(kernel.shape[2])
    if isinstance(rows, Sparse):
        image = dropped(key, rate, rows, heads) @ kernel.reshape(len(kernel), -1)
        return image.reshape(-1, *kernel.shape[1:])
    images = lax.map(lambda head: dropped(key, rate, rows, head) @ kernel[..., head], heads)
    return jnp.moveaxis(images, 0, -1)
