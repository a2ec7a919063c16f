"""Cutting a graph into cells of like nodes, which stand in for the columns of a dense proximity."""

import jax.numpy as jnp
from jax import Array, lax

from jaxnre import linalg
from jaxnre.base import mesh
from jaxnre.base.bits import Stream, below, exponentials
from jaxnre.base.settings import Order, Size
from jaxnre.base.tracing import ceil_div, repeat, safe_power, sum_by, take
from jaxnre.graph import Graph, compiled
from jaxnre.graph.compiled import checked
from jaxnre.linalg import Diagonal, Operator, panels
from jaxnre.linalg.operators import PANEL_WIDTH
from jaxnre.linalg.solvers import tall_panel_svd
from jaxnre.proximity.matrices import adjacency

Pair = tuple[Array, Array]

_MAX_RADIUS = 128
_TURNS = 3
_ROUGH_ENTRIES = 2**25  # of nodes by cells in the rough pass
_ROUGH_CELLS = 64, 1024  # the fewest and the most
_ROUGH_WIDTH, _ROUGH_WINDOW = 128, 3
_LOYALTY = 1e-3  # the gain in cosine for which a node leaves the seed that is nearest in steps


def affordable_cells(num_nodes: int, entries: int, fewest: int, most: int) -> int:
    """The number of cells, in whole panels, at which nodes by cells are about `entries`."""
    return max(min(entries // num_nodes // PANEL_WIDTH * PANEL_WIDTH, most), fewest)


@checked
def cells(key: Array, graph: Graph, count: Size) -> Array:
    """For each node, which of `count` cells it is in. Direction is ignored.

    Seeds are drawn by degree. A rough embedding is made on the cells that grow from them, and
    k-means from the seeds then regroups the nodes. With as many cells as nodes, each is its own.
    """
    n = graph.num_nodes
    if count >= n:
        return jnp.arange(n, dtype=jnp.int32)
    few = min(max(affordable_cells(n, _ROUGH_ENTRIES, *_ROUGH_CELLS), count // 4), n)
    seeds, rough, near = _seeded(key, graph, few, count)
    width = min(_ROUGH_WIDTH, ceil_div(few, 2))
    vectors, _ = cell_vectors(key, graph, rough, few, width, _ROUGH_WINDOW)
    return _regrouped(vectors, seeds, near, 1 if few == _ROUGH_CELLS[0] else _TURNS)


@compiled
def _seeded(key: Array, graph: Graph, few: Size, count: Size) -> tuple[Array, Array, Array]:
    """The rows of `count` seeds, the cells that grow from `few` seeds, and those from `count`."""
    stream = Stream.of(key)
    waits = exponentials(stream.words(jnp.arange(graph.num_nodes))[0])
    _, seeds = lax.top_k(graph.total_degrees / waits, max(few, count))
    counts = jnp.array(list(dict.fromkeys([few, count])), jnp.int32)
    grown = lax.map(lambda count: _grown(stream, graph, seeds, count), counts)
    return seeds[:count], grown[0], grown[-1]


def _grown(stream: Stream, graph: Graph, seeds: Array, count: Array) -> Array:
    """Which of the first `count` seeds is the fewest steps away, or a random one if none is near.

    A tie goes to the seed drawn later, which keeps hubs from taking every neighbour.
    """
    ends = [(graph.sources, graph.targets), (graph.targets, graph.sources)][: 1 + graph.directed]

    def grow(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        owners, radius, _ = state
        offers = owners
        for here, there in ends:
            offers = offers.at[here].max(jnp.where(graph.weights > 0, take(owners, there), -1))
        grown = jnp.where(owners < 0, offers, owners)
        return grown, radius + 1, jnp.any(grown != owners)

    numbers, nobody = jnp.arange(len(seeds), dtype=jnp.int32), jnp.full(graph.num_nodes, -1, "i4")
    owners = nobody.at[seeds].set(jnp.where(numbers < count, numbers, -1))
    start = mesh.whole(owners), jnp.int32(0), jnp.array(True)
    owners, _, _ = lax.while_loop(lambda s: s[2] & (s[1] < _MAX_RADIUS), grow, start)
    at_random = below(stream.words(jnp.arange(graph.num_nodes))[1], count).astype(jnp.int32)
    return jnp.where(owners < 0, at_random, owners)


@compiled
def _regrouped(vectors: Array, seeds: Array, cells: Array, num_turns: Order) -> Array:
    """Turns of k-means on unit vectors, from the seeds. A node keeps a cell that is as near."""
    numbers = panels.split(jnp.arange(len(seeds), dtype=jnp.int32)[None])[:, 0]

    def turn(state: Pair) -> Pair:
        centres, cells = state

        def compare(best: Pair, panel: Array) -> tuple[Pair, None]:
            cosines = linalg.dot(vectors, take(centres, panel).T)
            top, place = cosines.max(axis=1), take(panel, cosines.argmax(axis=1))
            return (jnp.maximum(top, best[0]), jnp.where(top > best[0], place, best[1])), None

        own = jnp.sum(vectors * take(centres, cells), axis=1) + _LOYALTY
        _, cells = lax.scan(compare, (own, cells), numbers)[0]
        return linalg.normalize(sum_by(cells, vectors, len(seeds))), cells

    return mesh.whole(repeat(turn, (take(vectors, seeds), cells), num_turns, None)[1])


def _step(graph: Graph) -> Operator:
    return Diagonal(safe_power(graph.total_degrees, -1)) @ adjacency(graph, symmetric=True)


@compiled
def cell_visits(graph: Graph, cells: Array, count: Size, window: Order) -> Array:
    """How much more often than by chance a walk from each node is in each cell, as panels.

    That is `(P + ... + P^T) C / T` over each cell's share of the volume, for the matrix C of
    members. A directed graph is taken as A + A^T.
    """
    degrees, step = graph.total_degrees, _step(graph)

    def walk(arcs: Array, share: Array) -> Array:
        first = arcs * safe_power(degrees, -1)[:, None] * safe_power(share * window, -1)
        return repeat(lambda later: first + step @ later, first, window - 1, None)

    shares = sum_by(cells, degrees, count) * safe_power(degrees.sum(), -1)
    return panels.update(walk, panels.of(graph, cells, count, symmetric=True), shares)


@compiled
def cell_vectors(
    key: Array, graph: Graph, cells: Array, count: Size, dim: Size, window: Order
) -> tuple[Array, Array]:
    """The principal components of `log(1 + cell_visits)`, smoothed, as unit rows; and a status."""
    step, linked = _step(graph), (graph.total_degrees > 0)[:, None]

    def centred_logs(visits: Array) -> Array:
        logs = jnp.log1p(visits)
        return (logs - logs.sum(axis=0) / jnp.maximum(linked.sum(), 1)) * linked

    def smooth(turn: Array, vectors: Array) -> Array:
        return linalg.normalize(jnp.where(turn == 0, 0.5, 1.0) * vectors + step @ vectors)

    matrix = panels.update(centred_logs, cell_visits(graph, cells, count, window))
    found = tall_panel_svd(key, matrix, dim, tolerance=0.03)
    vectors = lax.fori_loop(0, 3, smooth, found.factors()[0] * linked)
    return mesh.split_result(vectors), found.status
