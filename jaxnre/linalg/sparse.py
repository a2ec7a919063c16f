"""The sparse product.

Rows are cut into tiles of a few arcs, and a tile's gathers are unrolled into one sum. XLA fuses
that sum, so the gathered rows are never written out, as they are for `segment_sum`.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.custom_batching import custom_vmap

from jaxnre.base import mesh
from jaxnre.base.platforms import platform
from jaxnre.base.tracing import add_at, ceil_div, pytree, running_sum, static, take
from jaxnre.graph.compiled import compiled
from jaxnre.graph.graph import Graph, segment_ids
from jaxnre.linalg import panels
from jaxnre.linalg.operators import Operator


class Tiles(NamedTuple):
    """Equal pieces of the rows of a square matrix. Padding has weight 0."""

    rows: Array
    columns: Array
    weights: Array


@compiled
def tiles_of(graph: Graph) -> Tiles:
    """Cut the adjacency matrix into at most `n + capacity / width` tiles."""
    mean_degree = graph.capacity / graph.num_nodes
    width = 4 if mean_degree < 6 else 8 if mean_degree < 16 else 16
    count = mesh.padded_size((graph.capacity + graph.num_nodes * (width - 1)) // width + 1)
    first_tile = jnp.pad(running_sum(ceil_div(jnp.diff(graph.offsets), width)), (1, 0))
    rows = mesh.split(segment_ids(first_tile, count))
    first_arc = take(graph.offsets, rows) + (jnp.arange(count) - take(first_tile, rows)) * width
    arcs = first_arc[:, None] + jnp.arange(width)
    live = arcs < take(graph.offsets, rows + 1)[:, None]
    # Padding repeats the tile's first column, which is in cache already.
    columns = take(graph.targets, jnp.where(live, arcs, first_arc[:, None]))
    weights = jnp.where(live, take(graph.weights, arcs) if graph.weighted else 1, 0)
    rows = jnp.where(live[:, 0], rows, -1)
    return Tiles(*map(mesh.split, (rows, columns, weights.astype(jnp.float32))))


def _multiply(tiles: Tiles, block: Array) -> Array:
    """Among D devices, each takes its own tiles times one D-th of the columns at a time."""
    if mesh.num_shards() == 1:
        return _multiply_here(tiles, block)
    num_panels = min(mesh.num_shards(), max(block.shape[1], 1))

    def part(tiles: Tiles, own_rows: Array) -> Array:
        def multiply_panel(panel: Array) -> Array:
            image = _multiply_here(tiles, lax.all_gather(panel, mesh.AXIS, tiled=True))
            return lax.psum_scatter(image, mesh.AXIS, tiled=True)

        return panels.through(multiply_panel, own_rows, ceil_div(own_rows.shape[1], num_panels))

    tiles = Tiles(*map(mesh.padded, tiles, (-1, 0, 0)))  # they may have been cut outside the mesh
    return mesh.on_each(part, mesh.SPLIT, mesh.SPLIT)(tiles, mesh.padded(block))[: len(block)]


def _multiply_here(tiles: Tiles, block: Array) -> Array:
    count, width = tiles.columns.shape
    num_chunks = ceil_div(count, max(platform().tile_floats // max(block.shape[1], 1), 256))
    size = ceil_div(count, num_chunks)

    def add_chunk(chunk: Array | int, result: Array) -> Array:
        start = jnp.minimum(chunk * size, count - size)
        rows, columns, weights = (lax.dynamic_slice_in_dim(x, start, size) for x in tiles)
        rows = jnp.where(start + jnp.arange(size) < chunk * size, -1, rows)  # done already
        sums = sum(weights[:, k, None] * take(block, columns[:, k]) for k in range(width))
        return add_at(result, rows, sums)

    result = jnp.zeros_like(block)
    if num_chunks == 1:
        return add_chunk(0, result)
    used = ceil_div(jnp.sum(tiles.rows >= 0, dtype=jnp.int32), size)  # the empty tiles come last
    return lax.fori_loop(0, used, add_chunk, result)


_product = custom_vmap(_multiply)


@_product.def_vmap
def _(size: int, batched: list[Tiles], tiles: Tiles, block: Array) -> tuple[Array, bool]:
    """Under `vmap`, a batch of blocks is one wider block, and a batch of matrices is a loop."""
    if not any(batched[0]):
        wide = jnp.moveaxis(block, 0, 1)
        result = _product(tiles, wide.reshape(len(wide), -1)).reshape(wide.shape)
        return jnp.moveaxis(result, 1, 0), True

    def member(index: Array) -> Array:
        pick = jax.tree.map(lambda x, b: x[index] if b else x, [tiles, block], list(batched))
        return _product(*pick)

    return lax.map(member, jnp.arange(size)), True


@jax.custom_vjp
def _differentiable(tiles: Tiles, transposed: Tiles, block: Array) -> Array:
    return _product(tiles, block)


def _forward(
    tiles: Tiles, transposed: Tiles, block: Array
) -> tuple[Array, tuple[Tiles, Tiles, Array]]:
    return _differentiable(tiles, transposed, block), (tiles, transposed, block)


def _backward(saved: tuple[Tiles, Tiles, Array], cotangent: Array) -> tuple[Tiles, None, Array]:
    tiles, transposed, block = saved
    by_row = take(cotangent, tiles.rows)
    slopes = lax.map(lambda columns: jnp.sum(by_row * take(block, columns), 1), tiles.columns.T)
    for_tiles = Tiles(None, None, slopes.T.astype(tiles.weights.dtype))  # type: ignore[arg-type]
    return for_tiles, None, _differentiable(transposed, tiles, cotangent)


_differentiable.defvjp(_forward, _backward)
_compiled_product = jax.jit(_differentiable)


@pytree
class Sparse(Operator):
    """A graph's adjacency matrix. `jax.grad` reaches the block and the graph's weights."""

    tiles: Tiles
    transposed_tiles: Tiles | None  # None if the matrix is symmetric
    size: int = static()

    @classmethod
    def of(cls, graph: Graph) -> "Sparse":
        """The matrix whose entry (i, j) is the weight of the arc from row i to row j."""
        transposed = tiles_of(graph.reverse()) if graph.directed else None
        return cls(tiles_of(graph), transposed, graph.num_nodes)

    @property
    def shape(self) -> tuple[int, int]:
        return self.size, self.size

    @property
    def T(self) -> "Sparse":
        if self.transposed_tiles is None:
            return self
        return Sparse(self.transposed_tiles, self.tiles, self.size)

    def scaled(self, left: Array, right: Array, function: Callable[[Array], Array]) -> "Sparse":
        """`function(left[i] * A[i, j] * right[j])`, for a function that keeps 0 at 0."""

        def rescale(tiles: Tiles, by_row: Array, by_column: Array) -> Tiles:
            scales = take(by_row, tiles.rows)[:, None] * take(by_column, tiles.columns)
            return tiles._replace(weights=function(tiles.weights * scales))

        return Sparse(
            rescale(self.tiles, left, right), rescale(self.T.tiles, right, left), self.size
        )

    def apply(self, block: Array) -> Array:
        return _compiled_product(self.tiles, self.T.tiles, block)
