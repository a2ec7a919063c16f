"""Picking arcs by weight, and finding them by their ends."""

import jax.numpy as jnp
from jax import Array, lax

from jaxnre.base.bits import below
from jaxnre.base.tracing import pytree, running_sum, safe_power, take
from jaxnre.graph import Graph

_TICKETS = 2.0**31  # per row


def search(table: Array, low: Array, high: Array, value: Array, depth: Array) -> Array:
    """The first position from `low` to `high` whose entry is at least `value`, else `high`.

    The entries there must ascend, and number fewer than `2 ** depth`.
    """

    def two_halvings(turn: Array, position: Array) -> Array:
        for bit in (1, 0):
            ahead = position + (1 << 2 * (turns - 1 - turn) + bit)
            position = jnp.where(
                (ahead <= high) & (take(table, ahead - 1) < value), ahead, position
            )
        return position

    turns = (depth + 1) // 2
    return lax.fori_loop(0, turns, two_halvings, low)


def tickets(weights: Array, totals: Array) -> Array:
    """Whole numbers in proportion to the weights, about 2^31 for a weight of `totals`.

    Sums of tickets are exact, whereas a running sum of float32 stalls at 2^24 terms.
    """
    shares = jnp.round(weights * safe_power(totals, -1) * _TICKETS)
    return jnp.where(weights > 0, jnp.maximum(shares, 1), 0).astype(jnp.uint32)


@pytree
class ArcTable:
    """A graph's arcs, each holding tickets in a draw among the arcs of its row.

    Attributes:
        offsets: As in `Graph`.
        targets: As in `Graph`.
        ticket_ends: Where each arc's tickets end in its row. `None` if every arc has one ticket.
        depth: Every row has fewer than `2 ** depth` arcs.
    """

    offsets: Array
    targets: Array
    ticket_ends: Array | None
    depth: Array

    @classmethod
    def of(cls, graph: Graph) -> ArcTable:
        """The table of a graph, built in time linear in its arcs."""
        depth = 32 - lax.clz(jnp.diff(graph.offsets).max())
        if not graph.weighted:
            return cls(graph.offsets, graph.targets, None, depth)
        graph, sources = lax.stop_gradient(graph), graph.sources
        # The running sum wraps around, which differences within a row do not notice.
        running = running_sum(tickets(graph.weights, take(graph.degrees, sources)))
        before_row = take(jnp.pad(running, (1, 0)), take(graph.offsets, sources))
        return cls(graph.offsets, graph.targets, running - before_row, depth)

    @classmethod
    def of_mask(cls, mask: Array) -> ArcTable:
        """The table of a boolean matrix, which need not be square."""
        height, width = mask.shape
        offsets = jnp.arange(height + 1, dtype=jnp.int32) * width
        targets = jnp.tile(jnp.arange(width, dtype=jnp.int32), height)
        ends = jnp.cumsum(mask, axis=1, dtype=jnp.uint32).ravel()
        return cls(offsets, targets, ends, jnp.int32(width.bit_length()))

    @property
    def num_arcs(self) -> Array:
        """The number of live arcs."""
        return self.offsets[-1]

    def row(self, nodes: Array) -> tuple[Array, Array]:
        """Where each node's arcs start and end. A node of -1 has none."""
        return take(self.offsets, jnp.maximum(nodes, 0)), take(self.offsets, nodes + 1)

    def tickets_before(self, low: Array, arcs: Array) -> Array:
        """The tickets held by the arcs from a row's start `low` up to, not including, `arcs`."""
        if self.ticket_ends is None:
            return (arcs - low).astype(jnp.uint32)
        return jnp.where(arcs > low, take(self.ticket_ends, arcs - 1), 0)

    def holder(self, low: Array, high: Array, ticket: Array) -> Array:
        """The arc of a row that holds a ticket."""
        if self.ticket_ends is None:
            return low + ticket.astype(jnp.int32)
        return search(self.ticket_ends, low, high, ticket + 1, self.depth)

    def step(self, nodes: Array, word: Array, second_word: Array | None = None) -> Array:
        """A neighbour of each node, in proportion to weight, or -1 if it has none."""
        low, high = self.row(nodes)
        total = self.tickets_before(low, high)
        arcs = self.holder(low, high, below(word, total, second_word))
        return jnp.where(total > 0, take(self.targets, arcs), -1)

    def find(self, sources: Array, targets: Array) -> tuple[Array, Array]:
        """The tickets before, and the tickets of, the arc between each pair: 0 if there is none."""
        low, (arcs, exists) = self.row(sources)[0], self.locate(sources, targets)
        before = self.tickets_before(low, arcs)
        return before, jnp.where(exists, self.tickets_before(low, arcs + 1) - before, 0)

    def values_at(self, values: Array, sources: Array, targets: Array) -> Array:
        """Of a value for each arc, that of the arc between each pair: 0 if there is none."""
        arcs, exists = self.locate(sources, targets)
        return jnp.where(exists, take(values, arcs), 0)

    def locate(self, sources: Array, targets: Array) -> tuple[Array, Array]:
        """Where the arc between each pair is or would be, and whether it exists."""
        low, high = self.row(sources)
        arcs = search(self.targets, low, high, targets, self.depth)
        return arcs, (arcs < high) & (take(self.targets, arcs) == targets)
