"""Smooth stand-ins for the scores, through which `jax.grad` reaches a method's settings."""

import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.linalg import solve_triangular

from jaxnre.base.settings import Positive
from jaxnre.base.tracing import safe_power
from jaxnre.evaluate.linear import with_intercept
from jaxnre.graph import compiled
from jaxnre.linalg import dot, normalize

_RIVALS = 8  # negatives that each positive is compared with
_SHARPNESS = 10.0
_SOFTNESS = 0.25


@compiled
def auc_loss(positives: Array, negatives: Array) -> Array:
    """About 1 - `auc` of the scores of edges and of other pairs. Their scale does not matter."""
    places = jnp.arange(len(positives)) + jnp.arange(_RIVALS)[:, None]
    rivals = negatives[places % len(negatives)]
    sizes = jnp.abs(positives) + jnp.abs(rivals)
    leads = (positives - rivals) * safe_power(sizes + 1e-6 * sizes.mean(), -1)
    return jax.nn.sigmoid(-_SHARPNESS * leads).mean()


@compiled
def label_loss(vectors: Array, member: Array, c: Positive = 1.0) -> Array:
    """How badly ridge regression ranks each node's classes, when that node is left out of the fit.

    That is one minus the mean cosine between a node's centred scores and its centred labels. A
    quarter of the scores' mean square is added to their squared length, so that doubt counts.

    Args:
        vectors: Those of the training nodes.
        member: Their labels, as a boolean matrix of nodes by classes.
        c: As for `node_classification`, whose penalty the ridge mimics.
    """
    x, y = with_intercept(vectors.astype(jnp.float32)), member.astype(jnp.float32)
    gram = dot(x.T, x)
    curvature = jnp.maximum(y.var(axis=0).mean(), 1e-6)  # of the logistic loss, at its start
    ridge = 1 / (c * curvature) + 1e-5 * jnp.diag(gram)  # the second term outweighs rounding
    identity = jnp.eye(len(gram), dtype=jnp.float32)
    root = solve_triangular(jnp.linalg.cholesky(gram + ridge * identity), identity, lower=True)
    white = dot(x, root.T)
    spare = jnp.maximum(1 - jnp.sum(white**2, axis=1, keepdims=True), 1e-3)
    scores = y - (y - dot(white, dot(white.T, y))) / spare
    scores, y = (rows - rows.mean(axis=1, keepdims=True) for rows in (scores, y))
    squares = jnp.sum(scores**2, axis=1)
    lengths = safe_power(squares + _SOFTNESS * squares.mean(), -0.5)
    return 1 - jnp.mean(jnp.sum(scores * normalize(y), axis=1) * lengths)
