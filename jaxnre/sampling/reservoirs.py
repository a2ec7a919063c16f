"""A few random neighbours of each node, kept up as the graph changes."""

import dataclasses

import jax.numpy as jnp
from jax import Array

from jaxnre.base.bits import Stream, index_below, uniform
from jaxnre.base.tracing import add_at, pytree, safe_power, take
from jaxnre.graph import Change, as_undirected
from jaxnre.sampling.arcs import ArcTable

_ROUNDING = 1e-5


@pytree
class Reservoirs:
    """Each slot holds a neighbour in proportion to weight, with direction ignored.

    Attributes:
        slots: Nodes by slots, with -1 for a node without edges.
        shares: The chance that each slot had of holding its neighbour.
        degrees: Of the nodes.
    """

    slots: Array
    shares: Array
    degrees: Array

    @classmethod
    def empty(cls, num_nodes: int, num_slots: int) -> Reservoirs:
        """Those of a graph without edges."""
        zeros = jnp.zeros((num_nodes, num_slots), jnp.float32)
        return cls(jnp.full(zeros.shape, -1, jnp.int32), zeros, zeros[:, 0])

    @classmethod
    def of(cls, stream: Stream, change: Change, old: Reservoirs) -> Reservoirs:
        """After a change, with as few slots replaced as the law allows.

        A slot stays with the ratio of its neighbour's new share to its old, and is otherwise drawn
        from the shares that grew. For one new edge that is reservoir sampling's 1 / degree.
        """
        graph, ends = as_undirected(change.graph), change.ends
        arcs, degrees, sources = ArcTable.of(graph), graph.degrees, graph.sources
        shares = graph.weights * take(safe_power(degrees, -1), sources)
        earlier = graph.weights
        for pair in (ends, ends[::-1])[: 1 + change.graph.directed]:
            places, exists = arcs.locate(*pair)
            earlier = add_at(earlier, jnp.where(exists, places, -1), -change.amounts)
        growth = jnp.maximum(shares - earlier * take(safe_power(old.degrees, -1), sources), 0)
        nodes = jnp.broadcast_to(
            jnp.arange(len(degrees), dtype=jnp.int32)[:, None], old.slots.shape
        )
        word, second = stream.words(nodes, jnp.arange(old.slots.shape[1]))
        drawn = ArcTable.of(dataclasses.replace(graph, stored_weights=growth)).step(nodes, word)
        held = arcs.values_at(shares, nodes, old.slots)
        stays = (uniform(second) * old.shares * (1 - _ROUNDING) < held) & (old.shares > 0)
        slots = jnp.where(stays | (drawn < 0) & (held > 0), old.slots, drawn)
        return cls(slots, arcs.values_at(shares, nodes, slots), degrees)

    @property
    def num_arcs(self) -> Array:
        """The slots that are filled."""
        return jnp.sum(self.slots >= 0)

    def step(self, nodes: Array, word: Array, second_word: Array) -> Array:
        """What a random slot of each node holds."""
        size = self.slots.shape[1]
        slot = nodes * size + index_below(word, size)
        return jnp.where(nodes < 0, -1, take(self.slots.ravel(), slot))
