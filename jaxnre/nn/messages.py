"""Passing messages along all arcs, by the sparse product, or along a sample of them."""

from typing import Any

import jax
import jax.numpy as jnp
import jraph
from jax import Array, lax

from jaxnre.base.errors import InputError
from jaxnre.base.tracing import add_at, pytree, safe_power, take
from jaxnre.graph import Graph, SparseFeatures, from_arcs
from jaxnre.linalg import Sparse


@pytree
class Arcs:
    """A graph's arcs, ready for products. Row i of `incoming` holds the arcs into node i."""

    incoming: Sparse

    def own(self, values: Array) -> Array:
        """The rows of the nodes that receive: all."""
        return values

    def mean(self, values: Array) -> Array:
        """The weighted mean over each node's senders, or 0 if it has none."""
        return safe_power(self.incoming.row_sums(), -1)[:, None] * (self.incoming @ values)

    def largest(self, values: Array) -> Array:
        """The maximum over each node's senders, or `-inf` if it has none."""
        return self.incoming.row_maxima(values)

    def smoothed(self, values: Array) -> Array:
        """`D^-1/2 (A + I) D^-1/2 @ values`, where D holds the in-degrees of A + I."""
        scales = lax.rsqrt(1 + self.incoming.row_sums())[:, None]
        return scales * (self.incoming @ (scales * values) + scales * values)


@pytree
class SampledArcs:
    """`Arcs` for a batch of nodes, each with a few senders that were drawn by weight.

    Attributes:
        receivers: Where the batch lies among the rows of the layer's input.
        senders: For each of the batch, a line of such rows, or of -1 if it has no sender.
    """

    receivers: Array
    senders: Array

    def own(self, values: Array) -> Array:
        """The rows of the nodes that receive."""
        return _summed(values, self.receivers[:, None])

    def mean(self, values: Array) -> Array:
        """The mean over each node's senders, or 0 if it has none."""
        return _summed(values, self.senders) / self.senders.shape[1]

    def largest(self, values: Array) -> Array:
        """The maximum over each node's senders, or `-inf` if it has none."""

        def offer(best: Array, rows: Array) -> tuple[Array, None]:
            new = jnp.where(rows[:, None] >= 0, take(values, rows), -jnp.inf)
            return jnp.where(new > best, new, best), None

        lowest = jnp.full((len(self.senders), values.shape[1]), -jnp.inf, values.dtype)
        return lax.scan(offer, lowest, self.senders.T)[0]


@jax.custom_vjp
def _summed(values: Array, rows: Array) -> Array:
    """`values[rows].sum(axis=1)`, without writing the gathered rows out. A row of -1 adds 0."""

    def add(total: Array, rows: Array) -> tuple[Array, None]:
        return total + jnp.where(rows[:, None] >= 0, take(values, rows), 0), None

    return lax.scan(add, jnp.zeros_like(values, shape=(len(rows), values.shape[1])), rows.T)[0]


def _spread(saved: tuple[Array, Array], slopes: Array) -> tuple[Array, None]:
    def add(total: Array, rows: Array) -> tuple[Array, None]:
        return add_at(total, rows, slopes), None

    return lax.scan(add, jnp.zeros_like(saved[0]), saved[1].T)[0], None


_summed.defvjp(lambda values, rows: (_summed(values, rows), (values, rows)), _spread)


def holding(nodes: Any, arcs: Arcs | SampledArcs) -> jraph.GraphsTuple:
    """A `GraphsTuple` for these layers alone, with no lists of senders and receivers."""
    return jraph.GraphsTuple(nodes, arcs, None, None, None, None, None)  # type: ignore[arg-type]


def tiled(graph: Graph | jraph.GraphsTuple) -> jraph.GraphsTuple:
    """A `GraphsTuple` whose `edges` are `Arcs`, and whose sparse `nodes` are a `linalg.Sparse`.

    Every layer does this to a plain one, which takes a sort. Do it once, before a training loop.
    The `edges` of a `GraphsTuple` must be one weight per arc, or `None`.

    Example:
        >>> tiled(nre.star(2)).edges.mean(jnp.array([[1.0], [2.0], [4.0]])).tolist()
        [[3.0], [1.0], [1.0]]
    """
    if isinstance(graph, Graph):
        graph = holding(graph.features, Arcs(Sparse.of(graph).T))
    nodes: Any = graph.nodes
    edges: Any = graph.edges
    if not isinstance(edges, Arcs | SampledArcs):
        senders, receivers = jnp.asarray(graph.senders), jnp.asarray(graph.receivers)
        if len(getattr(nodes, "shape", ())) != 2:
            raise InputError("`nodes` must be one matrix, with a row of features for each node.")
        if edges is not None and getattr(edges, "size", -1) != len(senders):
            raise InputError(
                "`edges` must be one weight per arc. Use `graph._replace(edges=None)`."
            )
        weights = jnp.ones(len(senders), jnp.float32) if edges is None else edges.ravel()
        listed = (jnp.pad(x, (0, not len(x))) for x in (receivers, senders, weights))
        edges = Arcs(Sparse.of(from_arcs(*listed, nodes.shape[0])))  # type: ignore[call-arg,arg-type]
    nodes = Sparse.of(nodes) if isinstance(nodes, SparseFeatures) else nodes
    return graph._replace(nodes=nodes, edges=edges)
