"""Smooth stand-ins for the scores, through which `jax.grad` reaches a method's settings."""

import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.linalg import solve_triangular

from jaxnre.base.settings import Positive
from jaxnre.base.tracing import safe_power
from jaxnre.evaluate.linear import with_intercept
from jaxnre.graph import compiled
from jaxnre.linalg import dot

_RIVALS = 8  # negatives that each positive is compared with
_SHARPNESS = 10.0
_CURVATURE = 0.125  # about that of the logistic loss near its optimum


@compiled
def link_loss(positives: Array, negatives: Array) -> Array:
    """About 1 - `auc` of the scores of edges and of other pairs. Their scale does not matter."""
    places = jnp.arange(len(positives)) + jnp.arange(_RIVALS)[:, None]
    rivals = negatives[places % len(negatives)]
    sizes = jnp.abs(positives) + jnp.abs(rivals)
    leads = (positives - rivals) * safe_power(sizes + 1e-4 * sizes.mean(), -1)
    return jax.nn.sigmoid(-_SHARPNESS * leads).mean()


@compiled
def label_loss(vectors: Array, member: Array, c: Positive = 1.0) -> Array:
    """The squared error of ridge regression on each node, when that node is left out of the fit.

    Args:
        vectors: Those of the training nodes.
        member: Their labels, as a boolean matrix of nodes by classes.
        c: As for `node_classification`, whose penalty the ridge mimics.
    """
    x, y = with_intercept(vectors.astype(jnp.float32)), member.astype(jnp.float32)
    gram = dot(x.T, x)
    ridge = 1 / (c * _CURVATURE) + 1e-5 * jnp.diag(gram)  # the second term outweighs rounding
    identity = jnp.eye(len(gram), dtype=jnp.float32)
    root = solve_triangular(jnp.linalg.cholesky(gram + ridge * identity), identity, lower=True)
    white = dot(x, root.T)
    spare = jnp.maximum(1 - jnp.sum(white**2, axis=1, keepdims=True), 1e-3)
    return jnp.sum(((y - dot(white, dot(white.T, y))) / spare) ** 2) / len(x)
