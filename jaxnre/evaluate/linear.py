"""One-vs-rest logistic regression and linear SVMs, with liblinear's objectives."""

from typing import Literal

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxnre.base.errors import Status
from jaxnre.base.settings import Positive
from jaxnre.graph import compiled
from jaxnre.linalg import dot

Classifier = Literal["logistic", "svm"]

_MAX_NEWTON_STEPS = 300
_MAX_CG_STEPS = 200
_SOLVED = 1e-12
_TOLERANCE = 1e-6  # on the loss that a Newton step expects to save, as a share of the loss


def with_intercept(features: Array) -> Array:
    """The features, followed by a column of ones."""
    return jnp.pad(features, ((0, 0), (0, 1)), constant_values=1)


def _penalties(margins: Array, classifier: Classifier) -> tuple[Array, Array, Array]:
    """Each example's loss, and its first two derivatives by the margin."""
    if classifier == "svm":
        shortfall = jnp.maximum(1 - margins, 0)
        return shortfall**2, -2 * shortfall, 2 * (shortfall > 0).astype(jnp.float32)
    miss = jax.nn.sigmoid(-margins)
    return jax.nn.softplus(-margins), -miss, miss * (1 - miss)


@compiled
def fit_linear(
    features: Array,
    labels: Array,
    *,
    classifier: Classifier = "logistic",
    c: Positive = 1.0,
    known: Array | None = None,
) -> tuple[Array, Array]:
    """Minimise `|w|^2 / 2 + c * sum(loss)` for every class at once, by truncated Newton steps.

    As in liblinear, the intercept is penalised like any other weight.

    Args:
        features: One row per example.
        labels: A boolean matrix of examples by classes.
        classifier: The loss is logistic or, for "svm", the squared hinge.
        c: The inverse strength of the penalty.
        known: A mask of the examples that count. By default all.

    Returns:
        Weights for `with_intercept(features)`, one column per class, and a status.
    """
    x, y = with_intercept(features.astype(jnp.float32)), 2 * labels.astype(jnp.float32) - 1
    x = x if known is None else x * known[:, None]
    x_t = lax.optimization_barrier(x.T)
    # Every class's Hessian resembles the Gram matrix, whose eigenvectors make a preconditioner.
    spectrum, axes = jnp.linalg.eigh(dot(x_t, x))

    def loss(weights: Array, scores: Array) -> Array:
        return jnp.sum(weights**2, 0) / 2 + c * jnp.sum(_penalties(y * scores, classifier)[0], 0)

    def newton_direction(gradient: Array, curvature: Array) -> Array:
        scales = 1 / (1 + jnp.maximum(spectrum, 0)[:, None] * curvature.mean(axis=0))

        def precondition(residual: Array) -> tuple[Array, Array]:
            guess = dot(axes, scales * dot(axes.T, residual))
            return guess, jnp.sum(guess * residual, 0)

        def refine(state: tuple[Array, ...]) -> tuple[Array, ...]:
            solution, residual, search, error, count = state
            image = search + dot(x_t, curvature * dot(x, search))
            moving = error > _SOLVED
            length = jnp.where(moving, error / jnp.sum(search * image, 0), 0)
            residual -= length * image
            guess, new_error = precondition(residual)
            next_search = guess + jnp.where(moving, new_error / error, 0) * search
            return solution + length * search, residual, next_search, new_error, count + 1

        guess, first_error = precondition(-gradient)
        start: tuple[Array, ...] = 0 * gradient, -gradient, guess, first_error, jnp.int32(0)
        return lax.while_loop(
            lambda s: jnp.any(s[3] > 0.01 * first_error + _SOLVED) & (s[4] < _MAX_CG_STEPS),
            refine,
            start,
        )[0]

    def newton_step(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        weights, count, _ = state
        scores = dot(x, weights)
        _, slopes, curvature = _penalties(y * scores, classifier)
        gradient = weights + c * dot(x_t, y * slopes)
        direction = newton_direction(gradient, curvature * c)
        change, before = dot(x, direction), loss(weights, scores)

        def halve(search: tuple[Array, Array]) -> tuple[Array, Array]:
            length = search[0]
            worse = loss(weights + length * direction, scores + length * change) > before * 1.00001
            return jnp.where(worse, length / 2, length), worse.any()

        length, _ = lax.while_loop(lambda s: s[1], halve, (jnp.ones_like(before), jnp.array(True)))
        unfinished = jnp.any(-jnp.sum(gradient * direction, 0) > _TOLERANCE * before)
        return weights + length * direction, count + 1, unfinished

    start = jnp.zeros((x.shape[1], y.shape[1]), jnp.float32), jnp.int32(0), jnp.array(True)
    weights, _, unfinished = lax.while_loop(
        lambda s: s[2] & (s[1] < _MAX_NEWTON_STEPS), newton_step, start
    )
    finite = Status.NOT_FINITE.unless(jnp.isfinite(weights).all())
    return weights, jnp.maximum(finite, Status.NOT_CONVERGED.unless(~unfinished))
