"""Eigenpairs of a matrix that has changed a little, from those that it had."""

from typing import Protocol

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from jaxnre.base.bits import hashed, uniform
from jaxnre.base.errors import Status
from jaxnre.base.tracing import safe_power
from jaxnre.linalg.chebyshev import Filter
from jaxnre.linalg.operators import Operator, dot
from jaxnre.linalg.solvers import Eigenpairs
from jaxnre.linalg.subspace import square_svd

GUARDS, SCOUTS = 8, 8
SPARE = GUARDS + SCOUTS  # the columns that `refined` keeps past the wanted ones

_MAX_TURNS = 12
_FIRST_DEGREE, _MAX_DEGREE = 3, 7
_SAFE_REACH = 30  # a cubic filter's gain is then at most 1e5


class Wanted(Protocol):
    """A pytree that says which ends of a spectrum to follow."""

    def merits(self, values: Array) -> Array:
        """Higher for the eigenvalues that are wanted more."""

    def band(self, values: Array) -> tuple[Array, Array]:
        """The interval of the eigenvalues that are wanted less than all of these."""


@jax.jit
def perturbed(values: Array, vectors: Array, left: Array, right: Array) -> tuple[Array, Array]:
    """The pairs of `P x = value Q x` after a change, to first order (Stewart and Sun, 1990).

    Two vectors whose values are too close for that order are not mixed.

    Args:
        values: Before the change.
        vectors: X, with `X^T Q X = I` before the change.
        left: `X^T dP X`.
        right: `X^T dQ X`.
    """
    pulls, gaps = left - values * right, values - values[:, None]
    apart = jnp.abs(gaps) > 2 * jnp.abs(pulls) + 1e-6 * jnp.abs(values).max()
    mixing = jnp.where(apart, pulls / jnp.where(apart, gaps, 1), 0)
    return values + jnp.diag(pulls), dot(vectors, mixing + jnp.diag(1 - jnp.diag(right) / 2))


@jax.jit
def refined(
    key: Array,
    matrix: Operator,
    values: Array,
    vectors: Array,
    changed: Array,
    wanted: Wanted,
    tolerance: ArrayLike,
) -> Eigenpairs:
    """Improve rough eigenpairs by filtered subspace iteration, until their residuals are small.

    The last `SCOUTS` columns start anew on the changed rows, to find directions that the others
    lack. Neither they nor the `GUARDS` before them need to converge.

    Args:
        key: Decides the scouts.
        matrix: Symmetric.
        values: The most wanted first.
        vectors: Roughly orthonormal. A row of zeros is a new one.
        changed: How much each row has changed.
        wanted: Which pairs to follow.
        tolerance: The `mean_residual` to reach.
    """
    (n, width), dim = vectors.shape, len(values) - SPARE
    noise = uniform(hashed(key, jnp.arange(n)[:, None], jnp.arange(SCOUTS))) - 0.5
    scouts = noise * safe_power(changed, 0.5)[:, None]
    arrivals = jnp.any((changed > 0) & (vectors[:, 0] == 0))

    def filtered(found: Eigenpairs, turn: Array) -> Array:
        low, high = wanted.band(found.values[:dim])
        centre, least = (low + high) / 2, 1e-3 * jnp.abs(found.values).max() + 1e-30
        radius = jnp.maximum((high - low) / 2, least)
        safe = Filter.damping(centre - radius, centre + radius, found.values[:dim]).degree
        gentle = jnp.abs(found.values - centre).max() < _SAFE_REACH * radius
        later = jnp.clip(safe, jnp.where(gentle, 3, 1), _MAX_DEGREE)
        first = jnp.where(arrivals, jnp.minimum(safe, _FIRST_DEGREE), 1)
        return Filter(centre, radius, jnp.where(turn, later, first)).apply(matrix, found.vectors)

    def improve(state: tuple[Eigenpairs, Array]) -> tuple[Eigenpairs, Array]:
        found, turn = state
        block = filtered(found, turn)
        image = matrix.apply(block)
        values, mixing = ritz(dot(block.T, block), dot(block.T, image), wanted)
        vectors = dot(block, mixing)
        misses = dot(image, mixing) - vectors * values
        squares = dot(jnp.ones(n, jnp.float32), misses**2)
        status = Status.NOT_CONVERGED.unless(mean_residual(values, squares, wanted) <= tolerance)
        return Eigenpairs(values, vectors, jnp.sqrt(squares), status), turn + 1

    block = lax.dynamic_update_slice_in_dim(vectors, scouts, width - SCOUTS, 1)
    start = Eigenpairs(values, block, 0 * values, jnp.int32(Status.NOT_CONVERGED)), jnp.int32(0)
    return lax.while_loop(lambda s: (s[0].status != 0) & (s[1] < _MAX_TURNS), improve, start)[0]


def mean_residual(values: Array, squares: Array, wanted: Wanted) -> Array:
    """The root mean square of the wanted pairs' residuals.

    Each is taken as a share of its value's distance from the middle of the unwanted ones.
    """
    distances = values[:-SPARE] - sum(wanted.band(values[:-SPARE])) / 2
    return jnp.sqrt(jnp.mean(squares[:-SPARE] * safe_power(distances**2, -1)))


def ritz(gram: Array, projected: Array, wanted: Wanted) -> tuple[Array, Array]:
    """The best pairs in a block's span, most wanted first. A lost direction gives zeros."""
    scales = safe_power(jnp.diag(gram), -0.5)
    squares, axes = jnp.linalg.eigh(gram * scales * scales[:, None])
    whitening = scales[:, None] * axes * safe_power(squares * (squares > 1e-5), -0.5)
    values, turns = jnp.linalg.eigh(dot(whitening.T, dot(projected, whitening)))
    order = jnp.argsort(-wanted.merits(values))
    return values[order], dot(whitening, turns[:, order])


@jax.jit
def rotation(vectors: Array, reference: Array) -> Array:
    """The orthogonal R that brings `vectors @ R` nearest to `reference` (Schönemann, 1966)."""
    left, _, right = square_svd(dot(vectors.T, reference))
    return dot(left, right)
