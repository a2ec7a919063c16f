"""The sparse product.

Rows are cut into tiles of a few arcs, and a tile's gathers are unrolled into one sum. XLA fuses
that sum, so the gathered rows are never written out, as they are for `segment_sum`.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.custom_batching import custom_vmap

from jaxnre.base import mesh
from jaxnre.base.platforms import platform
from jaxnre.base.tracing import add_at, ceil_div, pytree, running_sum, static, sum_by, take
from jaxnre.graph.compiled import compiled
from jaxnre.graph.features import SparseFeatures
from jaxnre.graph.graph import Graph, segment_ids
from jaxnre.linalg import panels
from jaxnre.linalg.operators import Operator

Reweighing = Callable[[Array, Array], Array]

_MAX_UNROLLED = 16


class Tiles(NamedTuple):
    """Equal pieces of the rows of a matrix. Padding has weight 0.

    With a last axis of H heads in `weights`, column c of a block meets head `c % H`.
    """

    rows: Array
    columns: Array
    weights: Array


@compiled
def tiles_of(graph: Graph) -> Tiles:
    """Cut the adjacency matrix into at most `n + capacity / width` tiles."""
    return _cut(graph.offsets, graph.targets, graph.stored_weights)


@jax.jit
def _cut(offsets: Array, targets: Array, weights: Array | None) -> Tiles:
    num_rows, capacity = len(offsets) - 1, len(targets)
    mean_degree = capacity / num_rows
    width = 4 if mean_degree < 6 else 8 if mean_degree < 16 else 16
    count = mesh.padded_size((capacity + num_rows * (width - 1)) // width + 1)
    first_tile = jnp.pad(running_sum(ceil_div(jnp.diff(offsets), width)), (1, 0))
    rows = mesh.split(segment_ids(first_tile, count))
    first_arc = take(offsets, rows) + (jnp.arange(count) - take(first_tile, rows)) * width
    arcs = first_arc[:, None] + jnp.arange(width)
    live = arcs < take(offsets, rows + 1)[:, None]
    # Padding repeats the tile's first column, which is in cache already.
    columns = take(targets, jnp.where(live, arcs, first_arc[:, None]))
    weights = jnp.where(live, 1 if weights is None else take(weights, arcs), 0)
    rows = jnp.where(live[:, 0], rows, -1)
    return Tiles(*map(mesh.split, (rows, columns, weights.astype(jnp.float32))))


def _multiply(num_rows: int, tiles: Tiles, block: Array) -> Array:
    """Among D devices, each takes its own tiles times one D-th of the columns at a time."""
    if mesh.num_shards() == 1 or tiles.weights.ndim == 3 or num_rows != len(block):
        return _multiply_here(num_rows, tiles, block)
    num_panels = min(mesh.num_shards(), max(block.shape[1], 1))

    def part(tiles: Tiles, own_rows: Array) -> Array:
        def multiply_panel(panel: Array) -> Array:
            whole = lax.all_gather(panel, mesh.AXIS, tiled=True)
            return lax.psum_scatter(_multiply_here(len(whole), tiles, whole), mesh.AXIS, tiled=True)

        return panels.through(multiply_panel, own_rows, ceil_div(own_rows.shape[1], num_panels))

    tiles = Tiles(
        *map(mesh.padded, tiles, (-1, 0, 0), strict=True)
    )  # they may have been cut outside the mesh
    return mesh.on_each(part, mesh.SPLIT, mesh.SPLIT)(tiles, mesh.padded(block))[: len(block)]


def _multiply_here(num_rows: int, tiles: Tiles, block: Array) -> Array:
    result = jnp.zeros_like(block, shape=(num_rows, block.shape[1]))
    by_head = _by_head(tiles, block)
    return _add_by_row(result, tiles, block.shape[1], lambda chunk: _tile_sums(chunk, by_head))


def _tile_sums(tiles: Tiles, block: Array) -> Any:
    slots = range(tiles.columns.shape[1])
    return sum(tiles.weights[:, k, None] * take(block, tiles.columns[:, k]) for k in slots)


def _add_by_row(result: Array, tiles: Tiles, floats: int, sums: Callable[[Tiles], Array]) -> Array:
    """Add `sums(chunk)`, a line for each tile, to its row. Each takes `floats` to compute."""
    count = len(tiles.rows)
    num_chunks = ceil_div(count, max(platform().tile_floats // max(floats, 1), 256))
    size = ceil_div(count, num_chunks)

    def add_chunk(chunk: Array | int, result: Array) -> Array:
        start = jnp.minimum(chunk * size, count - size)
        rows, columns, weights = (lax.dynamic_slice_in_dim(x, start, size) for x in tiles)
        rows = jnp.where(start + jnp.arange(size) < chunk * size, -1, rows)  # done already
        lines = sums(Tiles(rows, columns, weights))
        return add_at(result, rows, lines.reshape(size, result.shape[1]), grouped=True)

    if num_chunks == 1:
        return add_chunk(0, result)
    used = ceil_div(jnp.sum(tiles.rows >= 0, dtype=jnp.int32), size)  # the empty tiles come last
    return lax.fori_loop(0, used, add_chunk, result)


def _by_head(tiles: Tiles, block: Array) -> Array:
    heads = tiles.weights.shape[2:]
    return block.reshape(len(block), -1, *heads) if heads else block


@functools.cache
def _product(num_rows: int) -> Callable[[Tiles, Array], Array]:
    product = custom_vmap(functools.partial(_multiply, num_rows))

    @product.def_vmap
    def _(size: int, batched: list[Tiles], tiles: Tiles, block: Array) -> tuple[Array, bool]:
        """A batch of blocks is one wider block, and a batch of matrices is a loop."""
        if not any(batched[0]):
            wide = jnp.moveaxis(block, 0, 1).reshape(block.shape[1], -1)
            return jnp.moveaxis(product(tiles, wide).reshape(num_rows, size, -1), 1, 0), True

        def member(index: Array) -> Array:
            pick = jax.tree.map(lambda x, b: x[index] if b else x, [tiles, block], list(batched))
            return product(*pick)

        return lax.map(member, jnp.arange(size)), True

    return product


@functools.partial(jax.custom_vjp, nondiff_argnums=(0,))
def _differentiable(num_rows: int, tiles: Tiles, transposed: Tiles, block: Array) -> Array:
    return _product(num_rows)(tiles, block)


def _forward(
    num_rows: int, tiles: Tiles, transposed: Tiles, block: Array
) -> tuple[Array, tuple[Tiles, Tiles, Array]]:
    return _differentiable(num_rows, tiles, transposed, block), (tiles, transposed, block)


def _backward(
    num_rows: int, saved: tuple[Tiles, Tiles, Array], cotangent: Array
) -> tuple[Tiles, None, Array]:
    tiles, transposed, block = saved
    slopes = _dots(tiles, cotangent, block).astype(tiles.weights.dtype)
    for_tiles = Tiles(None, None, slopes)  # type: ignore[arg-type]
    return for_tiles, None, _differentiable(len(block), transposed, tiles, cotangent)


def _summed(values: Array) -> Array:
    """Over axis 1. If that is short, XLA fuses a chain of additions better than a reduction."""
    if not 0 < values.shape[1] <= _MAX_UNROLLED:
        return values.sum(axis=1)
    return functools.reduce(jnp.add, jnp.unstack(values, axis=1))


def _dots(tiles: Tiles, left: Array, right: Array) -> Array:
    """`left[i] . right[j]` at each place (i, j) of the tiles."""
    by_row, right = take(_by_head(tiles, left), tiles.rows), _by_head(tiles, right)
    dots = lax.map(lambda columns: _summed(by_row * take(right, columns)), tiles.columns.T)
    return dots.swapaxes(0, 1)


def _chunk_dots(tiles: Tiles, left: Array, right: Array) -> Array:
    """`_dots` for tiles that are few enough to gather all their rows."""
    return jnp.sum(take(left, tiles.rows)[:, None] * take(right, tiles.columns), axis=2)


_differentiable.defvjp(_forward, _backward)
_compiled_product = jax.jit(_differentiable, static_argnums=0)


@pytree
class Sparse(Operator):
    """A graph's adjacency or features. `jax.grad` reaches the block and the stored entries."""

    tiles: Tiles
    transposed_tiles: Tiles | None  # None if the matrix is symmetric
    size: tuple[int, int] = static()

    @classmethod
    def of(cls, source: Graph | SparseFeatures) -> Sparse:
        """For a graph, the matrix whose entry (i, j) is the weight of the arc from i to j."""
        if isinstance(source, SparseFeatures):
            return cls(_cut(*source.rows), _cut(*source.columns), source.shape)
        transposed = tiles_of(source.reverse()) if source.directed else None
        return cls(tiles_of(source), transposed, (source.num_nodes, source.num_nodes))

    @property
    def shape(self) -> tuple[int, int]:
        return self.size

    @property
    def T(self) -> Sparse:
        if self.transposed_tiles is None:
            return self
        return Sparse(self.transposed_tiles, self.tiles, self.size[::-1])

    def reweighted(self, function: Callable[[Array, Array, Array], Array]) -> Sparse:
        """`function(i, j, A[i, j])` in place of each entry. It must keep 0 at 0, and may add heads.

        It gets three matrices that broadcast together.
        """
        own, other = self.tiles, self.T.tiles
        return Sparse(
            own._replace(weights=function(own.rows[:, None], own.columns, own.weights)),
            other._replace(weights=function(other.columns, other.rows[:, None], other.weights)),
            self.size,
        )

    def scaled(self, left: Array, right: Array, function: Callable[[Array], Array]) -> Sparse:
        """`function(left[i] * A[i, j] * right[j])`, for a function that keeps 0 at 0."""
        return self.reweighted(lambda i, j, x: function(x * (take(left, i) * take(right, j))))

    def weighed_by_dots(self, left: Array, right: Array, function: Reweighing) -> Array:
        """`M @ right`, where M has `function(A[i, j], left[i] . right[j])` for each entry.

        The function must give 0 for an entry of 0.
        """
        left, right = jnp.asarray(left), jnp.asarray(right)

        def sums(chunk: Tiles) -> Array:
            weights = function(chunk.weights, _chunk_dots(chunk, left, right))
            return _tile_sums(chunk._replace(weights=weights), right)

        floats = right.shape[1] * self.tiles.columns.shape[1]
        return _add_by_row(jnp.zeros_like(left), self.tiles, floats, sums)

    def sum_at_dots(self, left: Array, right: Array, function: Reweighing) -> Array:
        """The sum of the entries of that M."""
        left, right = jnp.asarray(left), jnp.asarray(right)

        def sums(chunk: Tiles) -> Array:
            return _summed(function(chunk.weights, _chunk_dots(chunk, left, right)))

        floats = right.shape[1] * self.tiles.columns.shape[1]
        return _add_by_row(jnp.zeros_like(left[:, :1]), self.tiles, floats, sums).sum()

    def row_sums(self) -> Array:
        """The sum of each row, by head if there are heads."""
        return sum_by(self.tiles.rows, _summed(self.tiles.weights), self.size[0])

    def row_maxima(self, block: Array) -> Array:
        """The largest `block[j]` over each row's entries (i, j), or `-inf` if it has none."""
        rows, columns, weights = self.tiles

        def offer(best: Array, slot: tuple[Array, Array]) -> tuple[Array, None]:
            new = jnp.where(slot[1][:, None] != 0, take(block, slot[0]), -jnp.inf)
            return jnp.maximum(best, new), None

        lowest = functools.partial(jnp.full_like, block, -jnp.inf)
        best, _ = lax.scan(offer, lowest(shape=(len(rows), block.shape[1])), (columns.T, weights.T))
        maxima = lowest(shape=(self.size[0], block.shape[1]))
        return maxima.at[rows].max(best, mode="drop", wrap_negative_indices=False)

    def apply(self, block: Array) -> Array:
        return _compiled_product(self.size[0], self.tiles, self.T.tiles, block)
