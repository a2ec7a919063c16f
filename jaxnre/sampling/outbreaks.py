"""Whole outbreaks, as shortest paths under random delays."""

import functools

import jax.numpy as jnp
from jax import Array, lax
from jax.custom_batching import sequential_vmap
from jax.typing import ArrayLike

from jaxnre.base import mesh
from jaxnre.base.bits import Stream, exponentials
from jaxnre.base.memory import require_room
from jaxnre.base.settings import Chances, Horizon, Rates, Size
from jaxnre.base.tracing import ceil_div, take
from jaxnre.graph import Graph, compiled
from jaxnre.linalg.min_plus import shortest_paths
from jaxnre.linalg.sparse import Tiles, tiles_of
from jaxnre.sampling.epidemic import Epidemic
from jaxnre.sampling.walks import checked_rows

_MAX_DELAYS = 2**25  # held at a time, unless one outbreak alone has more
_MAX_LANES = 16


def infection_times(
    key: Array,
    graph: Graph,
    sources: ArrayLike,
    *,
    infection_rate: Rates = 0.1,
    recovery_rate: Rates = 1.0,
    probability: Chances | None = None,
    horizon: Horizon | None = None,
    max_size: Size | None = None,
) -> Array:
    """When each node is infected, in one exact and independent outbreak from each source.

    In continuous-time SIR, an infected node infects along each of its arcs at `infection_rate`
    times the arc's weight, until it recovers at `recovery_rate`. SI is a recovery rate of 0.

    An outbreak costs the arcs times the length of its longest chain of infections, at most. For
    small outbreaks, or many, see `cascades`.

    Args:
        key: Decides the outbreaks.
        graph: Any graph.
        sources: Rows, not ids: see `graph.ids.rows`.
        infection_rate: One number, or one for each node as the one that infects. Traced.
        recovery_rate: One number, or one for each node. Traced.
        probability: If given, the model is independent cascades and the rates are not used. A node
            infected at step t has one try at each arc, which infects at t + 1 with the chance
            `min(1, probability * weight)`. One number, or one for each node. Traced.
        horizon: Nothing is infected after this time. Traced.
        max_size: An outbreak stops at this many nodes. Of nodes that tie, random ones are kept.

    Returns:
        Times, of shape `(len(sources), num_nodes)`: 0 for the source, `inf` for those spared.

    Example:
        >>> graph = nre.from_edges([("a", "b"), ("b", "c"), ("d", "e")])
        >>> infection_times(jax.random.key(0), graph, [0], probability=1.0).tolist()
        [[0.0, 1.0, 2.0, inf, inf]]
    """
    rows = checked_rows(graph, sources, "sources")
    return _infection_times(
        key, graph, rows, infection_rate, recovery_rate, probability, horizon, max_size
    )


@compiled
def _infection_times(
    key: Array,
    graph: Graph,
    sources: Array,
    infection_rate: Rates,
    recovery_rate: Rates,
    probability: Chances | None,
    horizon: Horizon | None,
    max_size: Size | None,
) -> Array:
    n = graph.num_nodes
    require_room(
        lambda count: 2 * count * n, "the number of sources", len(sources), "Holding the times"
    )
    epidemic = Epidemic.of(graph, infection_rate, recovery_rate, probability, horizon)
    if max_size is None or max_size >= n:
        return outbreaks(Stream.of(key), graph, epidemic, sources, None)[0]
    times, nodes = outbreaks(Stream.of(key), graph, epidemic, sources, max_size)
    spared = jnp.full((len(sources), n), jnp.inf, jnp.float32)
    return spared.at[jnp.arange(len(sources))[:, None], nodes].min(times)


def outbreaks(
    stream: Stream, graph: Graph, epidemic: Epidemic, sources: Array, size: int | None
) -> tuple[Array, ...]:
    """Every node's time or, with a `size`, the times and the rows of the first nodes infected."""
    return mesh.by_start(functools.partial(_outbreaks, size=size), stream, sources, graph, epidemic)


def _outbreaks(
    stream: Stream, sources: Array, graph: Graph, epidemic: Epidemic, size: int | None
) -> tuple[Array, ...]:
    n, count, tiles = graph.num_nodes, len(sources), tiles_of(graph.reverse())
    lanes = max(min(_MAX_DELAYS // tiles.columns.size, _MAX_LANES, count), 1)

    def run(stream: Stream, tiles: Tiles, epidemic: Epidemic, sources: Array) -> tuple[Array, ...]:
        def batch(runs: Array) -> tuple[Array, ...]:
            seeded = jnp.arange(n)[:, None] == take(jnp.pad(sources, (0, lanes)), runs)
            lengths = delays(stream, tiles, tiles.columns, epidemic, runs)
            times = shortest_paths(
                tiles, lengths, jnp.where(seeded, 0, jnp.inf), epidemic.horizon
            ).T
            if size is None:
                return (times,)
            lots = stream.fork(2).words(jnp.arange(n), runs[:, None])[0]
            order = jnp.lexsort((lots, times))[:, :size].astype(jnp.int32)
            times = jnp.take_along_axis(times, order, axis=1)
            return times, jnp.where(times < jnp.inf, order, -1)

        runs = jnp.arange(ceil_div(count, lanes) * lanes, dtype=jnp.int32).reshape(-1, lanes)
        return tuple(x.reshape(-1, x.shape[2])[:count] for x in lax.map(batch, runs))

    # The members of a sweep take turns, in the memory of one.
    return sequential_vmap(run)(stream.fork(0), tiles, epidemic, sources)


def delays(
    stream: Stream, tiles: Tiles, infectors: Array, epidemic: Epidemic, runs: Array
) -> Array:
    """How long each arc of the tiles takes to infect in each run, or `inf` if it never does.

    `infectors` holds the infecting end of each arc. All of a node's arcs share its one recovery.
    """
    nodes = jnp.arange(len(epidemic.strengths))[:, None]
    periods = epidemic.periods(nodes, exponentials(stream.fork(1).words(nodes, runs)[0]))
    arcs = jnp.arange(infectors.size, dtype=jnp.uint32).reshape(*infectors.shape, 1)
    hazards = epidemic.hazards(infectors, tiles.weights)[..., None]
    firing = exponentials(stream.words(arcs, runs)[0]) / hazards
    return jnp.where(firing < take(periods, infectors), 1 if epidemic.discrete else firing, jnp.inf)
