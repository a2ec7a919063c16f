"""Rankings, communities and labels from simulated outbreaks. All three are jaxnre's own designs."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxnre import evaluate, linalg
from jaxnre.base.bits import Stream, exponentials
from jaxnre.base.settings import Chances, Rates, Size
from jaxnre.base.tracing import safe_power
from jaxnre.graph import Graph, compiled
from jaxnre.graph.labels import training_labels
from jaxnre.linalg.min_plus import shortest_paths
from jaxnre.linalg.sparse import tiles_of
from jaxnre.methods.epidemics.epiem import epiem
from jaxnre.sampling.epidemic import Epidemic, even_rates
from jaxnre.sampling.outbreaks import delays

_NUM_RANKS = 16
_ABOVE_THRESHOLD = 1.5


@compiled
def spreading_rate(graph: Graph) -> Array:
    """An infection rate that, at recovery rate 1, is about 1.5 times the epidemic threshold.

    The threshold is the mean-field one, from the degrees. Near it, sources differ the most.
    """
    arcs = (graph.weights > 0).astype(jnp.float32)
    out, into = (
        jnp.bincount(x, arcs, length=graph.num_nodes) for x in (graph.sources, graph.targets)
    )
    onward = jnp.sum(into * (out if graph.directed else out - 1)) * safe_power(arcs.sum(), -1)
    chance = jnp.minimum(_ABOVE_THRESHOLD / onward, 0.75)
    return chance / (1 - chance) * arcs.sum() * safe_power(graph.weights.sum(), -1)


@compiled
def influence(
    key: Array,
    graph: Graph,
    *,
    infection_rate: Rates | None = None,
    recovery_rate: Rates = 1.0,
    probability: Chances | None = None,
    num_runs: Size = 200,
) -> Array:
    """For each node, an unbiased estimate of the mean size of the outbreak that it starts.

    Each run draws which arcs would infect, and sizes every node's outbreak at once from the least
    of random ranks that it reaches (Cohen, 1997). The models are those of
    `sampling.infection_times`; the default rate is `spreading_rate` times the mean recovery rate.
    """
    epidemic = _epidemic(graph, infection_rate, recovery_rate, probability)
    return _mean_reach(key, graph, epidemic, num_runs, forwards=True)


@compiled
def vulnerability(
    key: Array,
    graph: Graph,
    *,
    infection_rate: Rates | None = None,
    recovery_rate: Rates = 1.0,
    probability: Chances | None = None,
    num_runs: Size = 200,
) -> Array:
    """For each node, the chance that an outbreak from a random node reaches it. See `influence`."""
    epidemic = _epidemic(graph, infection_rate, recovery_rate, probability)
    return _mean_reach(key, graph, epidemic, num_runs, forwards=False) / graph.num_nodes


def _epidemic(graph: Graph, rate: Rates | None, recovery: Rates, probability: Any) -> Epidemic:
    if rate is None:
        typical = jnp.mean(recovery)
        rate = spreading_rate(graph) * jnp.where(typical > 0, typical, 1)
    return Epidemic.of(graph, rate, recovery, probability)


def _mean_reach(key: Array, graph: Graph, epidemic: Epidemic, runs: int, forwards: bool) -> Array:
    """The mean number of nodes that each node infects, or that would infect it."""
    stream, n = Stream.of(key), graph.num_nodes
    tiles = tiles_of(graph if forwards else graph.reverse())
    infectors = (
        jnp.broadcast_to(tiles.rows[:, None], tiles.columns.shape) if forwards else tiles.columns
    )
    places = jnp.arange(n * _NUM_RANKS).reshape(n, _NUM_RANKS)

    def add_run(run: Array, total: Array) -> Array:
        lengths = jnp.where(
            delays(stream, tiles, infectors, epidemic, run[None]) < jnp.inf, 0, jnp.inf
        )
        ranks = exponentials(stream.fork(3).words(places, run)[0])
        return total + (_NUM_RANKS - 1) / shortest_paths(tiles, lengths, ranks).sum(axis=1)

    return lax.fori_loop(0, runs, add_run, jnp.zeros(n, jnp.float32)) / runs


def epidemic_communities(key: Array, graph: Graph, num_communities: Size, **settings: Any) -> Array:
    """A community number for each node: nodes whose cascades reach the same places go together.

    This is k-means on the directions of `epiem`'s vectors, to which `settings` go.
    """
    embedding_key, cluster_key = jax.random.split(key)
    settings.setdefault("dim", num_communities)
    embedding = epiem(embedding_key, graph, **settings)
    return evaluate.kmeans(cluster_key, linalg.normalize(embedding.vectors), num_communities)


def spread_labels(
    key: Array, graph: Graph, labels: Any, *, train: Any = None, num_runs: Size = 100
) -> Array:
    """Let the classes race as SI epidemics from their labelled nodes.

    Args:
        key: Decides the races.
        graph: Any graph. Labels travel along its arcs.
        labels: As in `Dataset.labels`, or by id.
        train: The rows whose labels may be used, or a mask of them. By default all.
        num_runs: The number of races.

    Returns:
        Nodes by classes, in sorted order: the share of the races in which that class came first. A
        node that no label reaches has a row of zeros.
    """
    return _race(key, graph, training_labels(graph.ids, labels, train), num_runs)


@compiled
def _race(key: Array, graph: Graph, member: Array, num_runs: Size) -> Array:
    stream, tiles = Stream.of(key), tiles_of(graph.reverse())
    epidemic = Epidemic.of(graph, even_rates(graph), 0.0)  # or the hubs' classes would always win

    def add_run(run: Array, wins: Array) -> Array:
        lengths = delays(stream, tiles, tiles.columns, epidemic, run[None])
        times = shortest_paths(tiles, lengths, jnp.where(member, 0, jnp.inf))
        return wins + ((times == times.min(axis=1, keepdims=True)) & (times < jnp.inf))

    return lax.fori_loop(0, num_runs, add_run, jnp.zeros(member.shape, jnp.float32)) / num_runs
