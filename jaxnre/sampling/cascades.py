"""Cascades in order of infection, at a cost that follows the cascade."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from jaxnre.base.bits import Stream
from jaxnre.base.memory import require_room
from jaxnre.base.settings import Chances, Horizon, Rates, Size
from jaxnre.base.tracing import pytree, static
from jaxnre.graph import Graph, compiled
from jaxnre.sampling.contacts import Contacts, spread
from jaxnre.sampling.epidemic import Epidemic
from jaxnre.sampling.outbreaks import outbreaks
from jaxnre.sampling.walks import checked_rows, shuffled_starts

_MAX_LOCAL_SIZE = 1024  # a larger cascade is cut from a whole outbreak


class Cascades(NamedTuple):
    """One cascade a line, the source first. After its end, `nodes` is -1 and `times` is `inf`."""

    nodes: Array
    times: Array


def cascades(
    key: Array,
    graph: Graph,
    sources: ArrayLike,
    *,
    infection_rate: Rates = 1.0,
    recovery_rate: Rates = 0.0,
    probability: Chances | None = None,
    horizon: Horizon | None = None,
    max_size: Size = 40,
) -> Cascades:
    """The first `max_size` infections of one exact and independent outbreak from each source.

    The models and settings are those of `infection_times`; the default is SI. Up to a `max_size` of
    1,024, a cascade looks only at arcs that lead to its own nodes. A call also passes once over
    the nodes or, if the graph is weighted, the arcs, so ask for many cascades at a time.

    Example:
        >>> path = nre.from_edges([("s", "m"), ("m", "t")], directed=True)
        >>> cascades(jax.random.key(0), path, [0], max_size=4).nodes.tolist()
        [[0, 1, 2, -1]]
    """
    rows = checked_rows(graph, sources, "sources")
    return _cascades(
        key, graph, rows, infection_rate, recovery_rate, probability, horizon, max_size
    )


@compiled
def _cascades(
    key: Array,
    graph: Graph,
    sources: Array,
    infection_rate: Rates,
    recovery_rate: Rates,
    probability: Chances | None,
    horizon: Horizon | None,
    max_size: Size,
) -> Cascades:
    require_room(
        lambda count: 4 * count * max_size,
        "the number of sources",
        len(sources),
        "Holding the cascades",
    )
    epidemic = Epidemic.of(graph, infection_rate, recovery_rate, probability, horizon)
    return _sample(Stream.of(key), Contacts.of(graph, epidemic), sources, max_size)


def _sample(stream: Stream, contacts: Contacts, sources: Array, max_size: int) -> Cascades:
    graph, size = contacts.graph, min(max_size, contacts.graph.num_nodes)
    if size > _MAX_LOCAL_SIZE or len(sources) == 0:
        times, nodes = outbreaks(stream, graph, contacts.epidemic, sources, size)
    else:
        times, nodes = spread(stream, contacts, sources, size)
    spare = (0, 0), (0, max_size - size)
    return Cascades(
        jnp.pad(nodes, spare, constant_values=-1), jnp.pad(times, spare, constant_values=jnp.inf)
    )


@pytree
class CascadeSampler:
    """Cascades for `training.fit_tables`. Each pass starts one at every node, in random order."""

    contacts: Contacts
    num_nodes: int = static()
    num_sequences: int = static()
    length: int = static()

    @property
    def mean_degree(self) -> Array:
        """Arcs per node."""
        return self.contacts.arcs.num_arcs / self.num_nodes

    def sample(self, stream: Stream, turn: Array, indices: Array) -> Array:
        """The cascades with these indices in the corpus. `turn` differs between calls."""
        sources = shuffled_starts(stream, indices, self.num_nodes)
        return _sample(stream.fork(turn), self.contacts, sources, self.length).nodes


@compiled
def cascade_sampler(
    graph: Graph,
    *,
    num_runs: Size = 10,
    infection_rate: Rates = 1.0,
    recovery_rate: Rates = 0.0,
    probability: Chances | None = None,
    horizon: Horizon | None = None,
    max_size: Size = 40,
) -> CascadeSampler:
    """A corpus of `num_runs` cascades from every node, made as training consumes it."""
    epidemic, n = (
        Epidemic.of(graph, infection_rate, recovery_rate, probability, horizon),
        graph.num_nodes,
    )
    return CascadeSampler(Contacts.of(graph, epidemic), n, n * num_runs, min(max_size, max(n, 2)))
