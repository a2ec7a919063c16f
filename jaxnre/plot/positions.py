"""Where to draw the nodes of a graph."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
lazy import networkx

from jaxnre.base.bits import Stream, index_below
from jaxnre.base.tracing import add_at, take
from jaxnre.graph import Graph
from jaxnre.graph.compiled import Signature
from jaxnre.graph.edges import from_rows
from jaxnre.methods.factorization.embed import embed
from jaxnre.plot.points import project
from jaxnre.proximity import nearest

_MAX_STRESS, _MAX_SPRINGS = 150, 499
_NEIGHBOURS, _STRANGERS, _TURNS = 10, 32, 500


def layout(graph: Graph, *, seed: int = 0) -> np.ndarray:
    """A position for each node: by springs or, from 500 nodes, near those with like vectors.

    That shows communities well, but can tear a ring or a grid apart.
    """
    Signature(layout).bind(graph)
    sources, targets, _ = graph.to_edges()
    simple = from_rows(sources, targets, None, graph.anonymous().ids, directed=False)
    if graph.num_nodes > _MAX_SPRINGS:
        key = jax.random.key(seed)
        vectors = embed(key, simple, dim=32).vectors
        start = project(vectors)
        return project(_relaxed(key, nearest(key, vectors, _NEIGHBOURS), start))
    network = simple.to_networkx()
    if len(network) <= _MAX_STRESS and networkx.is_connected(network):
        places = networkx.kamada_kawai_layout(network)  # which keeps nodes from overlapping
    else:
        places = networkx.spring_layout(network, iterations=300, seed=seed)
    return project(np.array(list(places.values())))


@jax.jit
def _relaxed(key: Array, near: Array, start: Array) -> Array:
    """Points pulled to their `near` ones and pushed from random ones (Tang et al., 2016)."""
    stream, n = Stream.of(key), len(near)

    def gaps_to(places: Array, rows: Array) -> tuple[Array, Array]:
        gaps = take(places, rows) - places
        return gaps, gaps[..., :1] ** 2 + gaps[..., 1:] ** 2

    def move(turn: Array, places: Array) -> Array:
        gaps, squares = gaps_to(places, near.T)
        pulls = gaps / (1 + squares)
        draws = lax.broadcasted_iota(jnp.uint32, (_STRANGERS, n), 0) * n + jnp.arange(n, dtype="u4")
        gaps, squares = gaps_to(places, index_below(stream.words(draws, turn)[0], n))
        pushes = gaps / ((0.1 + squares) * (1 + squares))
        forces = add_at(pulls.sum(axis=0), near.T, -pulls) - 4 * pushes.sum(axis=0)
        return places + (1 - turn / np.float32(_TURNS)).astype(jnp.float32) * 0.25 * forces

    start = 10 * start / (start.std() + 1e-9) / 3 + 0.01 * stream.noise(start.shape, -1)
    return lax.fori_loop(0, _TURNS, move, start)
