"""Starting weights, dropout and linear maps, for dense and for sparse rows."""

import math
from typing import Any

import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from jaxnre.base.bits import hashed, uniform
from jaxnre.linalg import Sparse

Rows = Array | Sparse


def glorot(key: Array, shape: tuple[int, ...], dtype: Any = jnp.float32) -> Array:
    """Uniform weights for a map from axis 0 to axis 1 (Glorot and Bengio, 2010)."""
    noise = 2 * uniform(hashed(key, 0, jnp.arange(math.prod(shape)))) - 1
    return (noise * (6 / (shape[0] + shape[1])) ** 0.5).reshape(shape).astype(dtype)


def survival(key: Array, rate: Any, *indices: ArrayLike) -> Array:
    """Dropout's factor for each combination of indices: 0, or `1 / (1 - rate)`."""
    return jnp.where(uniform(hashed(key, *indices)) >= rate, 1 / (1 - jnp.float32(rate)), 0)


def dropped(key: Array, rate: Any, rows: Any, heads: ArrayLike = 0) -> Any:
    """Rows after dropout. Each head has its own mask; sparse rows can take a vector of heads."""
    if not isinstance(rows, Sparse):
        i, j = (lax.broadcasted_iota(jnp.int32, rows.shape, axis) for axis in (0, 1))
        return rows * survival(key, rate, i, j, heads)
    if not jnp.ndim(heads):
        return rows.reweighted(lambda i, j, x: x * survival(key, rate, i, j, heads))
    return rows.reweighted(
        lambda i, j, x: jnp.atleast_3d(x) * survival(key, rate, i[..., None], j[..., None], heads)
    )


def by_heads(key: Array | None, rate: Any, rows: Rows, kernel: Array) -> Array:
    """`rows @ kernel[..., head]`, interleaved. With a key, each head has a dropout of its own."""
    heads, flat = jnp.arange(kernel.shape[2]), kernel.reshape(len(kernel), -1)
    if key is None:
        return rows @ flat
    if isinstance(rows, Sparse) or len(heads) == 1:
        return dropped(key, rate, rows, heads) @ flat
    images = lax.map(lambda head: dropped(key, rate, rows, head) @ kernel[..., head], heads)
    return jnp.moveaxis(images, 0, -1).reshape(len(rows), -1)
