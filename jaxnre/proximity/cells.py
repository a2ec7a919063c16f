"""Cutting a graph into cells of nearby nodes."""

import jax.numpy as jnp
from jax import Array, lax

from jaxnre.base.bits import Stream, below
from jaxnre.base.settings import Size
from jaxnre.base.tracing import take
from jaxnre.graph import Graph, compiled

_MAX_RADIUS = 16


@compiled
def cells(key: Array, graph: Graph, count: Size) -> tuple[Array, Array]:
    """The rows of `count` random seeds, and for each node which of them is nearest.

    Direction is ignored. Seeds are drawn by degree, without replacement. A tie goes to the seed
    drawn later, which keeps hubs from taking every neighbour. A node more than 16 steps from any
    seed joins a random cell. With as many cells as nodes, each node is its own.
    """
    n = graph.num_nodes
    if count >= n:
        return jnp.arange(n, dtype=jnp.int32), jnp.arange(n, dtype=jnp.int32)
    race_word, cell_word = Stream.of(key).words(jnp.arange(n))
    waits = -jnp.log((race_word.astype(jnp.float32) + 1) * 2.0**-32 * (1 - 1e-7))
    _, seeds = lax.top_k(graph.total_degrees / waits, count)
    ends = [(graph.sources, graph.targets), (graph.targets, graph.sources)][: 1 + graph.directed]

    def grow(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        owners, radius, _ = state
        offers = owners
        for here, there in ends:
            offers = offers.at[here].max(jnp.where(graph.weights > 0, take(owners, there), -1))
        grown = jnp.where(owners < 0, offers, owners)
        return grown, radius + 1, jnp.any(grown != owners)

    owners = jnp.full(n, -1, jnp.int32).at[seeds].set(jnp.arange(count, dtype=jnp.int32))
    start = owners, jnp.int32(0), jnp.array(True)
    owners, _, _ = lax.while_loop(lambda s: s[2] & (s[1] < _MAX_RADIUS), grow, start)
    at_random = below(cell_word, jnp.int32(count)).astype(jnp.int32)
    return seeds, jnp.where(owners < 0, at_random, owners)
