"""The optax loop for a few settings."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import Array, lax
from jax.typing import ArrayLike

from jaxnre.base.settings import Positive, Size
from jaxnre.graph.compiled import checked
from jaxnre.training.updates import Optimizer


@checked
def minimize(
    loss: Callable[[Array], Array],
    starts: ArrayLike,
    *,
    num_steps: Size = 30,
    learning_rate: Positive = 0.3,
    optimizer: Optimizer = optax.adam,
) -> tuple[Array, Array]:
    """Descend from each line of `starts` at once, at a rate that falls linearly to zero.

    Returns:
        The best point that was visited, and the lowest loss at each step.

    Example:
        >>> best, _ = minimize(lambda x: jnp.sum((x - 1) ** 2), jnp.zeros((1, 2)))
        >>> best.round(1).tolist()
        [1.0, 1.0]
    """
    transform: Any = optimizer(learning_rate)

    def step(state: tuple[Array, Any], decay: Array) -> Any:
        point, moments = state
        value, gradient = jax.value_and_grad(loss)(point)
        update, moments = transform.update(gradient, moments, point)
        return (point + decay * update, moments), (point, jnp.where(value == value, value, jnp.inf))

    def descend(start: Array) -> tuple[Array, Array]:
        decays = jnp.linspace(1, 0, num_steps, endpoint=False, dtype=jnp.float32)
        return lax.scan(step, (start, transform.init(start)), decays)[1]

    points, values = jax.vmap(descend)(jnp.asarray(starts, jnp.float32))
    return points[jnp.unravel_index(values.argmin(), values.shape)], values.min(axis=0)
