"""The steps of EM for topic models, on a sparse matrix of documents by words."""

from typing import Any

import jax.numpy as jnp
from jax import Array
from jax.scipy.special import digamma
from jax.typing import ArrayLike

from jaxnre.base.tracing import safe_power
from jaxnre.linalg import Sparse

_FLOOR = 1e-30


def assigned(counts: Sparse, left: Array, right: Array) -> Array:
    """How many of each row's tokens are expected to come from each topic.

    A token in row i and column j is from topic k in proportion to `left[i, k] * right[j, k]`. For
    the columns' totals, pass `counts.T, right, left`. No array of tokens by topics is formed.

    Example:
        >>> counts = nre.linalg.Sparse.of(nre.from_texts(["a a b"]).texts.counts)
        >>> assigned(counts, jnp.ones((1, 2)), jnp.array([[1.0, 0], [0.5, 0.5]])).tolist()
        [[2.5, 0.5]]
    """
    return left * counts.weighed_by_dots(left, right, lambda x, dots: x / (dots + _FLOOR))


def log_likelihood(counts: Sparse, shares: Array, topics: Array) -> Array:
    """Of all tokens, if a row draws a topic by its `shares`, and the topic a column."""
    return counts.sum_at_dots(shares, topics, lambda x, dots: x * jnp.log(dots + _FLOOR))


def dirichlet_weights(concentrations: Array, tilt: ArrayLike = 0.0) -> Array:
    """`exp(E log theta + tilt)` under each row's Dirichlet law, up to a factor for each row."""
    logs = digamma(concentrations) + tilt
    return jnp.exp(logs - logs.max(axis=1, keepdims=True))


def normalized(values: Any, axis: int) -> Array:
    """Scaled to sum 1 along an axis, unless they sum to 0."""
    return values * safe_power(values.sum(axis, keepdims=True), -1)
