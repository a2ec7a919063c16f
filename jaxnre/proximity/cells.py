"""Cutting a graph into cells of like nodes, which stand in for the columns of a dense proximity."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from jaxnre import linalg
from jaxnre.base import mesh
from jaxnre.base.bits import Stream, exponentials, index_below
from jaxnre.base.settings import Order, Size
from jaxnre.base.tracing import ceil_div, repeat, sum_by, take
from jaxnre.graph import Graph, compiled
from jaxnre.graph.compiled import checked
from jaxnre.linalg import Operator, panels
from jaxnre.linalg.operators import PANEL_WIDTH
from jaxnre.proximity.smoothing import smooth, undirected_step
from jaxnre.proximity.visits import cell_factors

Pair = tuple[Array, Array]

ROUGH_WINDOW, SMOOTHINGS = 3, 2

_MAX_RADIUS = 128
_TURNS = 3
_ROUGH_ENTRIES = 2**25  # of nodes by cells in the rough pass
_ROUGH_CELLS = 64, 1024  # the fewest and the most
_ROUGH_WIDTH = 96  # as in `embed`, with which it then shares compiled code
_LOYALTY = 1e-3  # the gain in cosine for which a node leaves the seed that is nearest in steps


def affordable_cells(num_nodes: int, entries: int, fewest: int, most: int) -> int:
    """The number of cells, in whole panels, at which nodes by cells are about `entries`."""
    return max(min(entries // num_nodes // PANEL_WIDTH * PANEL_WIDTH, most), fewest)


class RoughPass(NamedTuple):
    """The sizes of the embedding from which some number of cells is made."""

    num_cells: int
    num_seeds: int
    width: int
    num_turns: int  # of k-means

    @classmethod
    def of(cls, num_nodes: int, count: int) -> RoughPass:
        """The pass for `count` cells. It is coarser on larger graphs."""
        few = affordable_cells(num_nodes, _ROUGH_ENTRIES, *_ROUGH_CELLS)
        few = min(max(few, count // 4), num_nodes)
        width = min(_ROUGH_WIDTH, ceil_div(few, 2))
        return cls(few, max(few, count), width, 1 if few == _ROUGH_CELLS[0] else _TURNS)


@checked
def cells(key: Array, graph: Graph, count: Size, step: Operator | None = None) -> Array:
    """For each node, which of `count` cells it is in. Direction is ignored.

    Seeds are drawn by degree. A rough embedding is made on the cells that grow from them, and
    k-means from the seeds then regroups the nodes. With as many cells as nodes, each is its own.
    `step` is the graph's `undirected_step`, if that is at hand.
    """
    if count >= graph.num_nodes:
        return jnp.arange(graph.num_nodes, dtype=jnp.int32)
    step = step or undirected_step(graph)
    return regrouped(key, graph, rough_vectors(key, graph, step, count), count)


def rough_vectors(key: Array, graph: Graph, step: Operator, count: int) -> Array:
    """The first half of `cells`: the rough embedding."""
    rough = RoughPass.of(graph.num_nodes, count)
    _, grown = seeded_cells(key, graph, rough.num_seeds, rough.num_cells)
    factors, _ = cell_factors(key, graph, step, grown, rough.num_cells, rough.width, ROUGH_WINDOW)
    return smooth(step, factors, SMOOTHINGS)


def regrouped(key: Array, graph: Graph, vectors: Array, count: int) -> Array:
    """The second half of `cells`: k-means on the rough embedding."""
    rough = RoughPass.of(graph.num_nodes, count)
    seeds, near = seeded_cells(key, graph, rough.num_seeds, count)
    return _k_means(vectors, seeds, near, count, rough.num_turns)


@compiled
def seeded_cells(key: Array, graph: Graph, num_seeds: Size, count: Order) -> Pair:
    """The rows of seeds drawn by degree, and the cells that grow from the first `count`."""
    stream = Stream.of(key)
    waits = exponentials(stream.words(jnp.arange(graph.num_nodes))[0])
    _, seeds = lax.top_k(graph.total_degrees / waits, num_seeds)
    return seeds, _grown(stream, graph, seeds, jnp.asarray(count))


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
    at_random = index_below(stream.words(jnp.arange(graph.num_nodes))[1], count)
    return jnp.where(owners < 0, at_random, owners)


@compiled
def _k_means(vectors: Array, seeds: Array, cells: Array, count: Size, num_turns: Order) -> Array:
    """Turns of k-means on unit vectors, from the seeds. A node keeps a cell that is as near."""
    numbers = panels.split(jnp.arange(count, dtype=jnp.int32)[None])[:, 0]

    def turn(state: Pair) -> Pair:
        centres, cells = state

        def compare(best: Pair, panel: Array) -> tuple[Pair, None]:
            cosines = linalg.dot(vectors, take(centres, panel).T)
            top, place = cosines.max(axis=1), take(panel, cosines.argmax(axis=1))
            return (jnp.maximum(top, best[0]), jnp.where(top > best[0], place, best[1])), None

        own = jnp.sum(vectors * take(centres, cells), axis=1) + _LOYALTY
        _, cells = lax.scan(compare, (own, cells), numbers)[0]
        return linalg.normalize(sum_by(cells, vectors, count)), cells

    return mesh.whole(repeat(turn, (take(vectors, seeds[:count]), cells), num_turns, None)[1])
