"""Pointwise mutual information, the matrix that skip-gram factorizes."""

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from jaxnre.base.settings import Positive
from jaxnre.base.tracing import ceil_div, pytree, safe_power
from jaxnre.graph import Graph, compiled
from jaxnre.linalg import Diagonal, Operator, dot
from jaxnre.linalg.operators import over_panels
from jaxnre.proximity.matrices import as_matrix, row_sums

_TILE = 1024


def positive_log(entries: Array) -> Array:
    """`log(max(entries, 1))`, where 1 plus rounding counts as 1."""
    return jnp.log(jnp.where(entries <= 1 + 5e-5, 1, entries))


def positive_log_gram(rows: Array) -> Array:
    """`positive_log(rows @ rows.T)` in half the work: each tile is computed once and mirrored."""
    n = len(rows)
    count = ceil_div(n, _TILE)
    size = min(16 * ceil_div(n, 16 * count), n)
    corners = np.minimum(np.transpose(np.triu_indices(count)) * size, n - size).astype(np.int32)

    def fill(matrix: Array, corner: Array) -> tuple[Array, None]:
        left, right = (lax.dynamic_slice_in_dim(rows, corner[k], size) for k in (0, 1))
        tile = positive_log(dot(left, right.T))
        matrix = lax.dynamic_update_slice(matrix, tile, (corner[0], corner[1]))
        return lax.dynamic_update_slice(matrix, tile.T, (corner[1], corner[0])), None

    return lax.scan(fill, jnp.zeros((n, n), rows.dtype), jnp.asarray(corners))[0]


@pytree
class PositiveLog(Operator):
    """`log(max(base, 1))`, entry by entry.

    A product needs little memory but computes every entry again. For many, use `.dense()`.
    """

    base: Operator

    @property
    def shape(self) -> tuple[int, int]:
        return self.base.shape

    @property
    def T(self) -> Operator:
        return PositiveLog(self.base.T)

    def columns(self, start: ArrayLike, width: int) -> Array:
        return positive_log(self.base.columns(start, width))

    def dense(self) -> Array:
        return positive_log(self.base.dense())

    def apply(self, block: Array) -> Array:
        def add_panel(total: Array, start: Array, new: Array) -> Array:
            rows = lax.dynamic_slice_in_dim(block, start, len(new)) * new[:, None]
            return total + dot(self.columns(start, len(new)), rows)

        total = jnp.zeros((self.shape[0], block.shape[1]), block.dtype)
        return over_panels(self.shape[1], add_panel, total)


@compiled
def log_pmi(counts: Graph | Operator, shift: Positive = 1.0) -> Operator:
    """Shifted positive PMI: `max(0, log(C_ij * sum(C) / (row_i * column_j)) - log(shift))`.

    Args:
        counts: The co-occurrence counts C, or a graph for its adjacency matrix.
        shift: In skip-gram's terms, the number of negatives per positive.

    Example:
        >>> jnp.exp(log_pmi(nre.ring(4)).dense()[0]).round(3).tolist()
        [1.0, 2.0, 1.0, 2.0]
    """
    matrix = as_matrix(counts)
    rows, columns = row_sums(matrix), row_sums(matrix.T)
    left, right = safe_power(rows, -1), rows.sum() / shift * safe_power(columns, -1)
    return PositiveLog(Diagonal(left) @ matrix @ Diagonal(right))
