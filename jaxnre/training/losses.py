"""Losses for `fit_rows` and `fit_model`."""

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

_NUM_SHARED = 32


def margin_loss(nearer: ArrayLike, farther: ArrayLike, margin: ArrayLike = 1.0) -> Array:
    """By how much each distance that should be `nearer` fails to be so by the margin.

    Example:
        >>> margin_loss(jnp.array([1.0, 1.0]), jnp.array([1.5, 4.0])).tolist()
        [0.5, 0.0]
    """
    return jax.nn.relu(jnp.add(margin, nearer) - farther)


def sampled_loss(left: Array, right: Array, num_negatives: ArrayLike, noise: Array) -> Array:
    """Negative sampling's loss for each pair of rows, with other rows of `right` as its negatives.

    Args:
        left: A vector for each pair.
        right: Likewise.
        num_negatives: The total weight of a pair's negatives.
        noise: How much each row of `right` counts as a negative, up to a common factor.
    """
    shared = right[:_NUM_SHARED]
    weights = noise[:_NUM_SHARED] * (1 - jnp.eye(len(left), len(shared), dtype=left.dtype))
    weights *= num_negatives / jnp.maximum(weights.sum(axis=1, keepdims=True), 1e-30)
    pushes = jnp.sum(weights * jax.nn.softplus(left @ shared.T), axis=1)
    return jax.nn.softplus(-jnp.sum(left * right, axis=1)) + pushes


def link_loss(true: Array, false: Array) -> Array:
    """The cross-entropy of each link's logit, with those of its negatives on a first axis."""
    return jax.nn.softplus(-true) + jax.nn.softplus(false).mean(axis=0)


def point_process_loss(log_intensities: Array, integrals: Array) -> Array:
    """Minus each event's log-likelihood, with sampled terms of its survival on a first axis."""
    return integrals.mean(axis=0) - log_intensities
