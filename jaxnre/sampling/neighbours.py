"""A few neighbours of each node."""

import jax.numpy as jnp
from jax import Array

from jaxnre.base.bits import Stream
from jaxnre.base.settings import Size
from jaxnre.graph import Graph, compiled
from jaxnre.sampling.arcs import ArcTable


@compiled
def neighbours(key: Array, graph: Graph | ArcTable, rows: Array, count: Size) -> Array:
    """For each row, `count` of the rows that it points to, drawn by weight with replacement.

    A row of -1 or without arcs gets -1. In a loop, pass `ArcTable.of(graph)` for the graph.

    Example:
        >>> neighbours(jax.random.key(0), nre.star(2), jnp.array([2, -1]), 2).tolist()
        [[0, 0], [-1, -1]]
    """
    arcs = ArcTable.of(graph) if isinstance(graph, Graph) else graph
    rows = jnp.broadcast_to(jnp.asarray(rows, jnp.int32)[:, None], (len(rows), count))
    return arcs.step(rows, *Stream.of(key).words(jnp.arange(rows.size).reshape(rows.shape)))
