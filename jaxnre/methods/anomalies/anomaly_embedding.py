"""The embedding of Hu et al., and its score of anomalies."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from jaxnre import nn, proximity
from jaxnre.base.bits import Stream
from jaxnre.base.memory import require_room
from jaxnre.base.settings import Share, Size
from jaxnre.base.tracing import ceil_div, safe_power, sum_by, take
from jaxnre.evaluate.inputs import as_embedding, single
from jaxnre.graph import Embedding, Graph, as_undirected, compiled
from jaxnre.graph.compiled import Signature
from jaxnre.graph.edges import at_mean_weight_one
from jaxnre.linalg import Sparse, pair_dots
from jaxnre.linalg.normalize import in_ball
from jaxnre.methods.communities.multislice import louvain
from jaxnre.methods.decorator import method
from jaxnre.sampling.strangers import Strangers

_RADIUS = 0.5**0.5
_ARMIJO, _SHRINK, _MAX_TRIALS = 0.04, 0.25, 6
_MAX_STRANGERS = 4


@method(undirected=True)
def anomaly_embedding(
    key: Array, graph: Graph, *, dim: Size = 128, num_rounds: Size = 20
) -> Embedding:
    """Give each community an axis, so that nodes which bridge many stand out.

    Edges are drawn towards length 0 and other pairs towards length 1, with no coordinate negative
    and no vector longer than `sqrt(1 / 2)`. `anomaly_scores` reads the result.

    Paper: Hu et al., ICDE 2016.
    Cost: m d a round.
    Departures: The start is Louvain's partition rather than METIS's, so that the graph decides how
        many axes are used. Each node's step is divided by its degree. Vectors are dense, so there
        are at most `dim` axes, and a step samples at most 4 other pairs for each node.

    Args:
        key: Decides the partition and the sampled pairs.
        graph: Any graph.
        dim: The number of axes. If there are more communities, the smallest share them.
        num_rounds: Steps of projected gradient descent, each on new pairs.
    """
    graph, n = at_mean_weight_one(as_undirected(graph)), graph.num_nodes
    require_room(lambda d: 8 * n * d, "`dim`", dim, f"Embedding {n:,} nodes")
    matrix, mass = proximity.adjacency(graph), graph.weights.sum() / 2
    scales = 1 / (2 * graph.degrees + 4 * mass / n + 1e-6)[:, None]
    count = min(ceil_div(graph.capacity, 2 * n), _MAX_STRANGERS)

    def descend(points: Array, turn: Array) -> tuple[Array, Array]:
        strangers = Strangers.of(Stream.of(key).fork(turn), graph, count)

        def stress(points: Array) -> Array:
            apart = strangers.mean(points, lambda squares: (safe_power(squares, 0.5) - 1) ** 2)
            return nn.laplacian_penalty(matrix, points) + mass * apart

        before, slopes = jax.value_and_grad(stress)(points)

        def attempt(state: tuple[Array, ...]) -> tuple[Array, ...]:
            moved = _projected(points - _SHRINK ** state[0] * scales * slopes)
            enough = stress(moved) <= before + _ARMIJO * jnp.sum(slopes * (moved - points))
            return state[0] + 1, enough, jnp.where(enough, moved, points)

        start: Any = jnp.float32(0), jnp.bool(False), points
        found = lax.while_loop(lambda x: ~x[1] & (x[0] < _MAX_TRIALS), attempt, start)
        return found[2], before * safe_power(mass, -1)

    parts = louvain(key, graph)
    by_size = jnp.argsort(jnp.argsort(-sum_by(parts, graph.degrees, n), stable=True))
    start = jax.nn.one_hot(take(by_size, parts) % dim, dim, dtype=jnp.float32) * _RADIUS
    points, losses = lax.scan(descend, start, jnp.arange(num_rounds))
    return Embedding(
        points * (graph.degrees > 0)[:, None], graph.ids, losses=losses, by_distance=True
    )


def _projected(points: Array) -> Array:
    return in_ball(jnp.maximum(points, 0), _RADIUS)


def anomaly_scores(graph: Graph, embedding: Embedding | ArrayLike, *, cutoff: Share = 0.1) -> Array:
    """About how many communities each node's neighbours are spread over: the paper's AScore.

    It is 1 for a node inside a community, and 0 for an isolated one.

    Args:
        graph: Direction is ignored.
        embedding: From `anomaly_embedding`, joined to the graph by id.
        cutoff: A community with less than this share of the strongest one's pull does not count.
    """
    Signature(anomaly_scores).bind(graph, embedding, cutoff=cutoff)
    return _scores(graph, single(as_embedding(embedding, graph.ids)).vectors, cutoff)


@compiled
def _scores(graph: Graph, points: Array, cutoff: Share) -> Array:
    graph = as_undirected(graph)
    squares = pair_dots(points, points, graph.sources, graph.targets, lambda x, y: (x - y) ** 2)
    nearness = graph.with_weights(graph.weights * jnp.maximum(1 - jnp.sqrt(squares), 0))
    pulls = Sparse.of(nearness) @ jnp.where(
        points < points.mean(axis=1, keepdims=True) * (1 - 1e-6), 0, points
    )
    strongest = pulls.max(axis=1)
    return jnp.sum(pulls * (pulls >= cutoff * strongest[:, None]), axis=1) * safe_power(
        strongest, -1
    )
