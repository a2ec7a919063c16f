"""Leading eigenpairs and singular triplets of any operator."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from jaxnre.base.bits import Stream
from jaxnre.base.errors import Status
from jaxnre.base.memory import require_room
from jaxnre.base.settings import Fraction, Order, Size
from jaxnre.base.tracing import ceil_div, pytree, safe_power
from jaxnre.graph.compiled import compiled
from jaxnre.linalg import panels
from jaxnre.linalg.lanczos import Plan, Which, lanczos, wanted_first
from jaxnre.linalg.normalize import normalize
from jaxnre.linalg.operators import Operator, as_operator, dot, square
from jaxnre.linalg.subspace import iterate, random_block

RANK_CUTOFF = 2e-6  # values below this share of the largest are rounding, and become zero
_MAX_DIRECT = 512
_FEWEST_ROWS, _ROWS_PER_COLUMN = 2**14, 32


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
    symmetric: bool = False,
    tolerance: Fraction = 1e-4,
    block_size: Size = 16,
    max_restarts: Order = 500,
) -> SVD:
    """The largest singular triplets of a matrix M. Settings and signs are as in `eigh`.

    Args:
        key: Decides the starting block.
        matrix: An operator or an array, of any shape.
        dim: The number of triplets.
        symmetric: A promise that M is symmetric. The solver then takes eigenpairs of M itself
            rather than of [[0, M], [M^T, 0]], in a quarter of the products.
        tolerance: See `eigh`.
        block_size: See `eigh`.
        max_restarts: See `eigh`.
    """
    operator = as_operator(matrix)
    settings = tolerance, block_size, max_restarts
    if symmetric:
        values, left, done = _search(key, square(operator), dim, "magnitude", *settings)
        right, values = left * jnp.sign(values), jnp.abs(values)
    elif _is_small(min(operator.shape), Plan.of(dim, block_size)):
        left, values, right = _direct_svd(operator, dim)
        done = jnp.array(True)
    else:
        values, both, done = _search(key, _Dilation(operator), dim, "largest", *settings)
        left, right = jnp.split(both * 2**0.5, [operator.shape[0]])
    left, values, right = _canonical(left, values, right)
    residuals = _norms(operator @ right - left * values)
    if not symmetric:
        residuals = jnp.maximum(residuals, _norms(operator.T @ left - right * values))
    return SVD(left, values, right, residuals, _status(done, values, residuals, tolerance))


@compiled
def subspace_svd(
    key: Array,
    matrix: Operator | ArrayLike,
    dim: Size,
    *,
    guess: Array | None = None,
    symmetric: bool = False,
    tolerance: Fraction = 0.01,
) -> SVD:
    """A near-best fit of rank `dim`, by randomized subspace iteration (Halko et al., 2011).

    It takes a few wide products where `svd` takes many narrow ones, so it suits dense matrices. The
    large triplets come out accurate. The small ones, where the spectrum is flat, are mixtures that
    fit almost as well. A small matrix is decomposed exactly.

    Args:
        key: Decides the starting block.
        matrix: An operator or an array, of any shape.
        dim: The number of triplets.
        guess: Roughly orthogonal columns near the left vectors. They save products.
        symmetric: A promise that the matrix is symmetric.
        tolerance: Stop once a product raises the sum of the values by less than this share.
    """
    operator = as_operator(matrix)
    width, size = 8 * ceil_div(dim + 8, 8), sum(operator.shape)
    require_room(lambda k: 4 * (k + 16) * size, "`dim`", dim, f"Finding {dim:,} singular vectors")
    if min(operator.shape) <= max(2 * width, _MAX_DIRECT):
        left, values, right = _direct_svd(operator, dim)
        residuals, settled = 0 * values, jnp.array(True)
    else:
        start = random_block(key, operator.shape[0], width)
        if guess is not None:
            known = _fit_width(normalize(guess[:, :dim], axis=0), width)
            start = jnp.where(jnp.sum(known**2, axis=0) > 0, known, start)
        found = iterate(operator, start, dim, symmetric, tolerance)
        left, values = found.basis[:, :dim], found.values[:dim]
        right, residuals = dot(found.source, found.rotation[:, :dim]), found.residuals[:dim]
        settled = found.growth <= tolerance
    status = jnp.maximum(
        Status.NOT_CONVERGED.unless(settled), Status.NOT_FINITE.unless(jnp.isfinite(values.sum()))
    )
    return SVD(*_canonical(left, values, right), residuals, status)


@compiled
def tall_panel_svd(
    key: Array, matrix: Array, dim: Size, *, guess: Array | None = None, tolerance: Fraction = 0.01
) -> SVD:
    """`subspace_svd` of `panels`. If they are very tall, random rows decide the right vectors.

    The matrix is then projected on those, so the left vectors are only roughly orthogonal.
    """
    n, count = matrix.shape[1], sample_size(len(matrix) * matrix.shape[2])
    if n <= count:
        return subspace_svd(key, panels.joined(matrix), dim, guess=guess, tolerance=tolerance)
    rows = Stream.of(key).shuffled(jnp.arange(count, dtype=jnp.int32), n)
    sample, guess = panels.joined(matrix[:, rows]), None if guess is None else guess[rows]
    found = subspace_svd(key, sample, dim, guess=guess, tolerance=tolerance)
    image = panels.times(matrix, found.right)
    values = jnp.linalg.norm(image, axis=0)
    return found._replace(left=image * safe_power(values, -1), values=values)


def ridge(gram: Array, products: Array, penalty: ArrayLike) -> Array:
    """`products @ inv(gram + penalty I)`: each row's ridge regression on columns of this Gram."""
    identity = jnp.eye(len(gram), dtype=gram.dtype)
    return dot(products, jnp.linalg.solve(gram + penalty * identity, identity))


def sample_size(num_columns: int) -> int:
    """The most rows that `tall_panel_svd` decomposes."""
    return max(_FEWEST_ROWS, _ROWS_PER_COLUMN * num_columns)


def _direct_svd(operator: Operator, dim: int) -> tuple[Array, Array, Array]:
    tall = operator.shape[0] >= operator.shape[1]
    entries = operator.dense() if tall else operator.T.dense().T
    left, values, right = jnp.linalg.svd(entries, full_matrices=False)
    return _fit_width(left, dim), _fit_width(values, dim), _fit_width(right.T, dim)


def _canonical(left: Array, values: Array, right: Array) -> tuple[Array, Array, Array]:
    """Fix the signs, and clear the columns past the rank."""
    values = jnp.where(values <= RANK_CUTOFF * values[0], 0, values)
    signs = _signs(left) * (values > 0)
    return left * signs, values, right * signs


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
    require_room(lambda k: search_floats(n, k, block_size), "`dim`", dim, "Finding eigenvectors")
    if _is_small(n, plan):
        values, vectors = jnp.linalg.eigh(operator.dense())
        order = wanted_first(values, which)[:dim]
        values, vectors = _fit_width(values[order], dim), _fit_width(vectors[:, order], dim)
        return values, vectors, jnp.array(True)
    return lanczos(key, operator, dim, which, plan, tolerance, max_restarts)


def search_floats(size: int, dim: int, block_size: int = 16) -> int:
    """The memory that `eigh` needs."""
    return size * (min(Plan.of(dim, block_size).basis, size) + 3 * dim + 4 * block_size)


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


def _status(done: Array, values: Array, residuals: Array, tolerance: ArrayLike) -> Array:
    """Check the search's own estimate against the measured residuals, which hold rounding too."""
    allowed = 3 * tolerance * jnp.abs(values) + 2e-4 * jnp.abs(values).max()
    converged = Status.NOT_CONVERGED.unless(done & jnp.all(residuals <= allowed))
    return jnp.maximum(converged, Status.NOT_FINITE.unless(jnp.isfinite(residuals).all()))
