"""Random pairs that are no edge, for losses over a whole graph."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxnre.base.bits import Stream, index_below
from jaxnre.base.tracing import look_up, pytree
from jaxnre.graph import Graph
from jaxnre.sampling.arcs import ArcTable


@pytree
class Strangers:
    """A few random partners for each node.

    Attributes:
        partners: A line for each draw, with a row for each node.
        weights: 0 for a loop or an arc. The others are equal, and sum to 1.
    """

    partners: Array
    weights: Array

    @classmethod
    def of(cls, stream: Stream, graph: Graph, count: int) -> Strangers:
        """`count` for each node."""
        n = graph.num_nodes
        nodes = jnp.arange(n, dtype=jnp.int32)
        words = stream.words(nodes, jnp.arange(count)[:, None])[0]
        partners = index_below(words, n)
        linked = ArcTable.of(graph).find(jnp.broadcast_to(nodes, partners.shape), partners)[1] > 0
        free = (~linked & (partners != nodes)).astype(jnp.float32)
        return cls(partners, free / jnp.maximum(free.sum(), 1))

    def mean(self, vectors: Array, function: Callable[[Array], Array]) -> Array:
        """The mean of a function of the pairs' squared distances."""

        @jax.checkpoint
        def total(line: tuple[Array, Array]) -> Array:
            squares = jnp.sum((vectors - look_up(vectors, line[0])) ** 2, axis=1)
            return jnp.sum(line[1] * function(squares))

        return lax.map(total, (self.partners, self.weights)).sum()
