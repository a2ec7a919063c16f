"""Each node's events in order of time."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxnre.base.tracing import is_concrete, pytree, running_sum, sum_by, take
from jaxnre.graph import Events
from jaxnre.graph.compress import stable_order
from jaxnre.sampling.arcs import search


@pytree
class Timeline:
    """Events as arcs, by source and then by time. An undirected event is two arcs.

    Attributes:
        offsets: The arcs of node i are `offsets[i]` to `offsets[i + 1]`. Padding comes last.
        numbers: Each arc's event.
        depth: Every node has fewer than `2 ** depth` arcs.
    """

    offsets: Array
    sources: Array
    targets: Array
    ranks: Array
    numbers: Array
    depth: Array

    @classmethod
    def of(cls, events: Events) -> Timeline:
        """That of a stream's contacts. Concrete events are sorted on the host, which is quicker."""
        events = events.anonymous()
        numpy: Any = np if is_concrete(events) else jnp
        n, ends = events.num_nodes, numpy.stack([events.sources, events.targets], axis=1)
        back = events.contacts & (events.sources != events.targets)
        kept = numpy.stack([events.contacts, back], axis=1)
        owners = numpy.where(kept, ends, n)[:, : 2 - events.directed].ravel()
        order = (stable_order if numpy is np else jnp.argsort)(owners).astype(np.int32)
        return _ordered(events, owners, order)

    @property
    def num_arcs(self) -> Array:
        """The number of live arcs."""
        return self.offsets[-1]

    @property
    def active(self) -> Array:
        """Which nodes have an event."""
        live = (jnp.arange(len(self.targets)) < self.num_arcs).astype(jnp.int32)
        return sum_by(self.targets, live, len(self.offsets) - 1) + jnp.diff(self.offsets) > 0

    def since(self, nodes: Array, ranks: Array) -> Array:
        """Each node's first arc at the time with this rank or later, or else its arcs' end."""
        low, high = take(self.offsets, nodes), take(self.offsets, nodes + 1)
        return search(self.ranks, low, high, ranks, self.depth)


@jax.jit
def _ordered(events: Events, owners: Array, order: Array) -> Timeline:
    n, sources = events.num_nodes, take(owners, order)
    numbers = order // (2 - events.directed)
    targets = take(events.sources + events.targets, numbers) - sources
    counts = sum_by(sources, jnp.ones_like(sources), n)
    return Timeline(
        jnp.pad(running_sum(counts), (1, 0)),
        jnp.minimum(sources, n - 1),
        jnp.where(sources < n, targets, 0),
        take(events.ranks, numbers),
        numbers,
        32 - lax.clz(counts.max()),
    )


def time_shares(events: Events, later: Array, earlier: Array) -> Array:
    """`Events.gaps` as shares of the time from the first event to the last."""
    last = jnp.maximum(events.live_count - 1, 0)
    span = events.gaps(last, jnp.zeros_like(last))
    return events.gaps(later, earlier) / jnp.where(span > 0, span, 1)
