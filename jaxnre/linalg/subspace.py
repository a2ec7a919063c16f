"""Subspace iteration: a few wide products, for matrices whose every product is expensive."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from jaxnre.base import mesh
from jaxnre.base.bits import Stream
from jaxnre.base.tracing import safe_power
from jaxnre.linalg import panels
from jaxnre.linalg.chebyshev import Filter
from jaxnre.linalg.operators import Operator, dot

_MAX_TURNS = 100
_FIRST_DEGREE, _DEGREE = 5, 7  # a random block takes less gain before it loses rank


class Subspace(NamedTuple):
    """After a product with M: `M @ source @ rotation = basis * values`."""

    basis: Array
    values: Array
    source: Array
    rotation: Array
    residuals: Array  # of the triplets before this product, which has improved on them
    growth: Array  # the relative gain in the sum of the wanted values
    turns: Array


def iterate(
    matrix: Operator, start: Array, dim: int, symmetric: bool, tolerance: ArrayLike
) -> Subspace:
    """Multiply by M^T and M in turn, from a guess at the left vectors, until the values settle.

    The guess has columns of length at most 1, which should be close to orthogonal.
    """

    def multiply(factor: Operator, before: Subspace) -> Subspace:
        image = factor.apply(before.basis)
        basis, values, rotation = tall_svd(image)
        # What the product adds to a vector's known length is orthogonal to the old subspace.
        residuals = safe_power(jnp.sum(image**2, axis=0) - before.values**2, 0.5)
        growth = _growth(before.values[:dim], values[:dim])
        return Subspace(basis, values, before.basis, rotation, residuals, growth, before.turns + 1)

    def turn(state: Subspace) -> Subspace:
        return multiply(matrix, state if symmetric else multiply(matrix.T, state))

    width = start.shape[1]
    zeros, square = jnp.zeros(width, jnp.float32), jnp.zeros((width, width), jnp.float32)
    source = mesh.split(jnp.zeros((matrix.shape[1], width), jnp.float32))
    state = Subspace(start, zeros, source, square, zeros, jnp.float32(1), jnp.int32(0))
    return lax.while_loop(lambda s: (s.growth > tolerance) & (s.turns < _MAX_TURNS), turn, state)


def positive_eigenpairs(
    key: Array, matrix: Operator, dim: int, tolerance: ArrayLike
) -> tuple[Array, Array, Array]:
    """Rough top eigenpairs of a symmetric matrix with a spectrum in [-1, 1], and if they settled.

    Each turn multiplies by a Chebyshev filter that damps everything under the values found so far.
    Values that are not above that band come back as zero.
    """

    def turn(state: tuple[Array, ...]) -> tuple[Array, ...]:
        basis, before, edge, _, turns = state
        damping = Filter((edge - 1) / 2, (edge + 1) / 2, jnp.where(turns, _DEGREE, _FIRST_DEGREE))
        image = panels.through(lambda panel: damping.apply(matrix, panel), basis)
        basis, filtered, _ = tall_svd(image)
        values = jnp.where(filtered > 1, damping.invert(filtered), 0)
        edge = jnp.maximum(edge, 0.99 * values[-1])
        return basis, values, edge, _growth(before, values), turns + 1

    start: tuple[Array, ...] = (
        random_block(key, matrix.shape[0], dim),
        jnp.zeros(dim, jnp.float32),
        jnp.float32(0),
        jnp.float32(1),
        jnp.int32(0),
    )
    vectors, values, _, growth, _ = lax.while_loop(
        lambda s: (s[3] > tolerance) & (s[4] < _MAX_TURNS), turn, start
    )
    return values, vectors, growth <= tolerance


def random_block(key: Array, size: int, width: int) -> Array:
    """Random columns of about length 1."""
    return mesh.split(Stream.of(key).noise((size, width))) * (3 / size) ** 0.5


def _growth(before: Array, after: Array) -> Array:
    return jnp.abs(after - before).sum() * safe_power(after.sum(), -1)


def tall_svd(block: Array) -> tuple[Array, Array, Array]:
    """The SVD of a tall matrix, through the Gram matrix of its columns scaled to length 1."""
    gram = dot(block.T, block)
    inverse_lengths = safe_power(jnp.diag(gram), -0.5)
    squares, axes = jnp.linalg.eigh(gram * inverse_lengths * inverse_lengths[:, None])
    roots = jnp.sqrt(jnp.maximum(squares, 1e-6))  # a lost direction fades, rather than blow up
    left, values, right = square_svd(roots[:, None] * axes.T * jnp.sqrt(jnp.diag(gram)))
    return dot(block, dot(inverse_lengths[:, None] * axes / roots, left)), values, right.T


def square_svd(matrix: Array) -> tuple[Array, Array, Array]:
    """On rare clusters of equal values LAPACK gives up, with NaN. The transpose then converges."""

    def by_transpose() -> tuple[Array, Array, Array]:
        right, values, left = jnp.linalg.svd(matrix.T)
        return left.T, values, right.T

    left, values, right = jnp.linalg.svd(matrix)
    return lax.cond(jnp.isnan(values[0]), by_transpose, lambda: (left, values, right))
