"""Attention along a short first axis, such as snapshots or the kinds of edge."""

import jax
import jax.numpy as jnp
import numpy as np
from flax import linen
from jax import Array

from jaxnre.nn.layers import Layer


def _softmax(logits: Array, mask: Array | np.ndarray) -> Array:
    """Over axis 0, unrolled. Zeros where nothing is real."""
    logits = jnp.where(mask, logits, -1e30)
    terms = jnp.exp(logits - jax.lax.stop_gradient(logits.max(axis=0))) * mask
    return terms / jnp.maximum(sum(terms), 1e-30)


class SelfAttention(Layer):
    """Scaled dot-product attention among the places of `(places, rows, width)`.

    Attributes:
        num_heads: Column c belongs to head `c % num_heads`.
        causal: Whether a place attends only to itself and earlier ones.
        last_only: Whether only the last place asks, and the first axis of the result has length 1.
    """

    num_heads: int = 1
    causal: bool = False
    last_only: bool = False

    @linen.compact
    def __call__(self, values: Array, mask: Array | None = None) -> Array:
        """`mask` marks the real places of each row."""
        length, _, width = values.shape
        asking = range(length)[-1:] if self.last_only else range(length)
        queries, keys, said = (
            self.mapped(x.reshape(-1, width), width, name).reshape(x.shape)
            for name, x in (("query", values[asking[0] :]), ("key", values), ("value", values))
        )
        heads = np.eye(self.num_heads, dtype=np.float32)[np.arange(width) % self.num_heads]
        real, answers = np.ones((length, 1), bool) if mask is None else mask, []
        for place, query in zip(asking, queries, strict=True):
            end = place + 1 if self.causal else length
            logits = (keys[:end] * query) @ (heads / np.sqrt(heads.sum(axis=0).clip(1)))
            answers.append(sum(_softmax(logits, real[:end, :, None]) @ heads.T * said[:end]))
        return jnp.stack(answers)


class AttentionPool(Layer):
    """The mean over the places of `(places, rows, width)`, by `softmax(q . tanh(W x + b))`."""

    @linen.compact
    def __call__(self, values: Array, mask: Array | None = None) -> tuple[Array, Array]:
        """The means and the weights. `mask` marks the real places of each row."""
        width = values.shape[-1]
        hidden = jnp.tanh(self.mapped(values.reshape(-1, width), width) + self.bias(width))
        logits = self.mapped(hidden, 1, "query").reshape(values.shape[:2])
        weights = _softmax(logits, np.ones((1, 1), bool) if mask is None else mask)
        return jnp.asarray(sum(weights[..., None] * values)), weights
