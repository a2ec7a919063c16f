"""Leading eigenpairs and singular triplets of any operator."""

from typing import Literal, NamedTuple

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from jaxnre.base.errors import Status
from jaxnre.base.memory import require_floats
from jaxnre.base.settings import Fraction, Order, Size
from jaxnre.base.tracing import pytree, safe_power
from jaxnre.graph.compiled import compiled
from jaxnre.linalg.lanczos import Plan, Which, lanczos, wanted_first
from jaxnre.linalg.operators import Operator, as_operator, square

RANK_CUTOFF = 2e-6  # values below this share of the largest are rounding, and become zero


class Eigenpairs(NamedTuple):
    """`matrix @ vectors = vectors * values`, up to the norms in `residuals`."""

    values: Array
    vectors: Array
    residuals: Array
    status: Array


class SVD(NamedTuple):
    """`matrix` is approximated by `(left * values) @ right.T`. Columns past its rank are zero."""

    left: Array
    values: Array
    right: Array
    residuals: Array
    status: Array

    def factors(self) -> tuple[Array, Array]:
        """The left and the right vectors, each scaled by the square roots of the values."""
        roots = safe_power(self.values, 0.5)[..., None, :]
        return self.left * roots, self.right * roots


@compiled
def eigh(
    key: Array,
    matrix: Operator | ArrayLike,
    dim: Size,
    *,
    which: Which = "largest",
    tolerance: Fraction = 1e-4,
    block_size: Size = 16,
    max_restarts: Order = 500,
) -> Eigenpairs:
    """Eigenpairs of a symmetric matrix, by block Lanczos, or directly if it is small.

    Each vector's largest entry is positive. If `dim` exceeds the size of the matrix, the extra
    values and vectors are zero. `status` is `NOT_CONVERGED` if a measured residual is too large.

    Args:
        key: Decides the starting block.
        matrix: An operator or an array.
        dim: The number of pairs.
        which: The largest values, the largest magnitudes (the positive first, in a tie), or both
            ends in turn: the largest, the smallest, the second largest, and so on.
        tolerance: The residual allowed, as a share of the pair's own eigenvalue.
        block_size: Columns per product. Raise it if the operator is dense.
        max_restarts: When to give up.

    Example:
        >>> matrix = jnp.diag(jnp.array([1.0, -3.0, 2.0]))
        >>> eigh(jax.random.key(0), matrix, 2, which="magnitude").values.tolist()
        [-3.0, 2.0]
    """
    operator = square(matrix)
    values, vectors, done = _search(key, operator, dim, which, tolerance, block_size, max_restarts)
    vectors *= _signs(vectors)
    residuals = _norms(operator @ vectors - vectors * values)
    return Eigenpairs(values, vectors, residuals, _status(done, values, residuals, tolerance))


@compiled
def svd(
    key: Array,
    matrix: Operator | ArrayLike,
    dim: Size,
    *,
    route: Literal["general", "symmetric", "gram"] = "general",
    tolerance: Fraction = 1e-4,
    block_size: Size = 16,
    max_restarts: Order = 500,
) -> SVD:
    """The largest singular triplets of a matrix M. Settings and signs are as in `eigh`.

    Args:
        key: Decides the starting block.
        matrix: An operator or an array, of any shape.
        dim: The number of triplets.
        route: "general" takes eigenpairs of [[0, M], [M^T, 0]]. "symmetric" takes those of M, in a
            quarter of the products. "gram" takes those of M^T M, in half the products, but values
            below a thousandth of the largest are lost to rounding.
        tolerance: See `eigh`.
        block_size: See `eigh`.
        max_restarts: See `eigh`.
    """
    operator = as_operator(matrix)
    settings = tolerance, block_size, max_restarts
    if route == "symmetric":
        values, left, done = _search(key, square(operator), dim, "magnitude", *settings)
        right, values = left * jnp.sign(values), jnp.abs(values)
    elif _is_small(min(operator.shape), Plan.of(dim, block_size)):
        tall = operator.shape[0] >= operator.shape[1]
        entries = operator.dense() if tall else operator.T.dense().T
        left, values, right = jnp.linalg.svd(entries, full_matrices=False)
        left, values, right = (_fit_width(x, dim) for x in (left, values, right.T))
        done = jnp.array(True)
    elif route == "gram":
        squares, right, done = _search(key, operator.T @ operator, dim, "largest", *settings)
        values = safe_power(squares, 0.5)
        left = operator @ right * safe_power(values, -1)
    else:
        values, both, done = _search(key, _Dilation(operator), dim, "largest", *settings)
        left, right = jnp.split(both * 2**0.5, [operator.shape[0]])
    values = jnp.where(values <= RANK_CUTOFF * values[0], 0, values)
    signs = _signs(left) * (values > 0)
    left, right = left * signs, right * signs
    residuals = _norms(operator.T @ left - right * values) if route != "symmetric" else 0 * values
    if route != "gram":  # there it is zero by construction
        residuals = jnp.maximum(residuals, _norms(operator @ right - left * values))
    status = _status(done, values, residuals, tolerance, floor=3e-3 if route == "gram" else 2e-4)
    return SVD(left, values, right, residuals, status)


@pytree
class _Dilation(Operator):
    """[[0, M], [M^T, 0]], whose eigenvalues are M's singular values with both signs."""

    matrix: Operator

    @property
    def shape(self) -> tuple[int, int]:
        return sum(self.matrix.shape), sum(self.matrix.shape)

    @property
    def T(self) -> Operator:
        return self

    def apply(self, block: Array) -> Array:
        top, bottom = jnp.split(block, [self.matrix.shape[0]])
        return jnp.concatenate([self.matrix.apply(bottom), self.matrix.T.apply(top)])


def _search(
    key: Array,
    operator: Operator,
    dim: int,
    which: Which,
    tolerance: ArrayLike,
    block_size: int,
    max_restarts: ArrayLike,
) -> tuple[Array, Array, Array]:
    n, plan = operator.shape[0], Plan.of(dim, block_size)
    require_floats(
        n * (3 * min(plan.basis, n) + 2 * dim), f"Finding {dim:,} eigenvectors", "Lower `dim`"
    )
    if _is_small(n, plan):
        values, vectors = jnp.linalg.eigh(operator.dense())
        order = wanted_first(values, which)[:dim]
        values, vectors = _fit_width(values[order], dim), _fit_width(vectors[:, order], dim)
        return values, vectors, jnp.array(True)
    return lanczos(key, operator, dim, which, plan, tolerance, max_restarts)


def _is_small(size: int, plan: Plan) -> bool:
    return size <= 2 * plan.basis


def _fit_width(array: Array, dim: int) -> Array:
    """Cut the last axis, or pad it with zeros."""
    spare = max(dim - array.shape[-1], 0)
    return jnp.pad(array[..., :dim], [(0, 0)] * (array.ndim - 1) + [(0, spare)])


def _signs(vectors: Array) -> Array:
    """The sign of each column's largest entry; of entries that tie within 1%, the first."""
    sizes = jnp.abs(vectors)
    rows = jnp.arange(len(vectors), dtype=jnp.int32)[:, None]
    first = jnp.where(sizes >= 0.99 * sizes.max(axis=0), rows, len(vectors) - 1).min(axis=0)
    return jnp.where(vectors[first, jnp.arange(len(first))] < 0, -1, 1).astype(vectors.dtype)


def _norms(columns: Array) -> Array:
    scale = jnp.maximum(jnp.abs(columns).max(), 1e-30)  # keeps the squares within float32
    return scale * jnp.linalg.norm(columns / scale, axis=0)


def _status(
    done: Array, values: Array, residuals: Array, tolerance: ArrayLike, floor: float = 2e-4
) -> Array:
    """Check the search's own estimate against the measured residuals, which hold rounding too."""
    allowed = 3 * tolerance * jnp.abs(values) + floor * jnp.abs(values).max()
    converged = Status.NOT_CONVERGED.unless(done & jnp.all(residuals <= allowed))
    return jnp.maximum(converged, Status.NOT_FINITE.unless(jnp.isfinite(residuals).all()))
