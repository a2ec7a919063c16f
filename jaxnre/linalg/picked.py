"""Some rows of a sparse matrix, at the cost of their own entries."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxnre.base.tracing import add_at, ceil_div, pytree, running_sum, static, sweep_max, take
from jaxnre.graph.features import Compressed
from jaxnre.linalg.operators import Operator

_AT_A_TIME = 512  # entries
_SPARSE_BELOW = 10  # one entry in so many. A fuller matrix is quicker to multiply when written out.


@pytree
class Picked(Operator):
    """`matrix[rows]` for a mini-batch, or its transpose. `jax.grad` reaches the block alone."""

    matrix: Compressed
    rows: Array
    width: int = static()
    transposed: bool = static(default=False)

    @property
    def shape(self) -> tuple[int, int]:
        return (self.width, len(self.rows)) if self.transposed else (len(self.rows), self.width)

    @property
    def T(self) -> Picked:
        return Picked(self.matrix, self.rows, self.width, not self.transposed)

    def apply(self, block: Array) -> Array:
        if _SPARSE_BELOW * len(self.matrix.values) > (len(self.matrix.offsets) - 1) * self.width:
            return self.dense() @ block
        return _product(self, block)

    def dense(self) -> Array:
        return self.fold(lambda x, i, j, values: add_at(x, (i, j), values), self.shape)

    def fold(self, add: Callable[..., Array], shape: tuple[int, int]) -> Array:
        """Fold `add(matrix, i, j, values)` over zeros and the entries, with padding at i = -1."""
        offsets, places, values = self.matrix
        firsts = take(offsets, self.rows)
        ends = running_sum(take(offsets, self.rows + 1) - firsts)
        shifts = firsts - jnp.pad(ends, (1, 0))[:-1]

        def add_chunk(chunk: Array, result: Array) -> Array:
            numbers = chunk * _AT_A_TIME + jnp.arange(_AT_A_TIME, dtype=jnp.int32)
            owners = jnp.searchsorted(ends, numbers, side="right").astype(jnp.int32)
            entries = numbers + take(shifts, owners)
            i, j = (owners, take(places, entries))[:: -1 if self.transposed else 1]
            return add(result, jnp.where(numbers < ends[-1], i, -1), j, take(values, entries))

        count = sweep_max(ceil_div(ends[-1], _AT_A_TIME))
        return lax.fori_loop(0, count, add_chunk, jnp.zeros(shape, values.dtype))


@jax.custom_vjp
def _product(matrix: Picked, block: Array) -> Array:
    def add(result: Array, i: Array, j: Array, values: Array) -> Array:
        return add_at(result, i, values[:, None] * take(block, j))

    return matrix.fold(add, (matrix.shape[0], block.shape[1]))


_product.defvjp(
    lambda matrix, block: (_product(matrix, block), matrix),
    lambda matrix, slopes: (None, _product(matrix.T, slopes)),
)
