"""Predicting a node's vector from its neighbours'."""

import jax.numpy as jnp
from jax import Array

from jaxnre.linalg import dot, normalize


def predicted_directions(views: list[Array], targets: Array, weights: Array, ridge: float) -> Array:
    """Unit rows, by one linear map from the directions of some views of each node to its target.

    Args:
        views: Means over neighbourhoods, each of the targets' shape.
        targets: Rows of about length 1.
        weights: A column: how much each node counts in the fit.
        ridge: As a share of the views' mean variance. It pulls the map towards the first view,
            which so decides wherever the examples do not.
    """
    inputs = jnp.hstack([normalize(view) for view in views])
    examples = (weights * inputs).T
    gram = dot(examples, inputs)
    pull = (ridge * jnp.trace(gram) / len(gram) + 1e-6) * jnp.eye(len(gram), dtype=jnp.float32)
    mapping = jnp.linalg.solve(gram + pull, dot(examples, targets) + pull[:, : targets.shape[1]])
    return normalize(dot(inputs, mapping))
