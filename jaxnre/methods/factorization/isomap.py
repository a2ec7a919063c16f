"""IsoMap."""

from typing import Literal

import jax.numpy as jnp
from jax import Array

from jaxnre import linalg
from jaxnre.base.bits import Stream
from jaxnre.base.memory import require_room
from jaxnre.base.settings import Size
from jaxnre.base.tracing import safe_power
from jaxnre.graph import Embedding, Graph, as_undirected
from jaxnre.linalg import dot, panels
from jaxnre.linalg.min_plus import shortest_paths
from jaxnre.linalg.sparse import tiles_of
from jaxnre.methods.decorator import method

_ROUNDING = 1e-5  # of the largest eigenvalue


@method(undirected=True)
def isomap(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 128,
    weights: Literal["strengths", "lengths"] = "strengths",
    num_landmarks: Size | None = None,
) -> Embedding:
    """Coordinates whose distances are those of shortest paths.

    Classical scaling of the distances among random landmarks places those, and each other node is
    placed by its distances to them (de Silva and Tenenbaum, 2004). With every node a landmark, that
    is exact. Nodes that cannot reach each other are taken to be as far apart as any two that can.

    Paper: Tenenbaum et al., Science 2000.
    Cost: m times the landmarks, times up to the steps of the longest path.
    Departures: The graph's own edges, of length 1 / weight. Above 512 nodes, landmarks. Unreachable
        pairs get the largest finite distance.

    Args:
        key: Picks the landmarks.
        graph: Undirected, or taken as A + A^T. Its own edges are used, not nearest neighbours.
        dim: The width of the vectors. Columns past the positive eigenvalues are zero.
        weights: Whether an edge's length is one over its weight, or the weight itself.
        num_landmarks: By default 512 or four times `dim`, whichever is more, or else all nodes.
    """
    n, tiles = graph.num_nodes, tiles_of(as_undirected(graph))

    def landmarks_for(dim: int) -> int:
        return min(num_landmarks or max(512, 4 * dim), n)

    require_room(lambda d: n * (4 * landmarks_for(d) + d), "`dim`", dim, "IsoMap")
    lengths = tiles.weights if weights == "lengths" else safe_power(tiles.weights, -1)
    lengths = jnp.where(tiles.weights > 0, lengths, jnp.inf)[..., None]
    landmarks = Stream.of(key).shuffled(jnp.arange(landmarks_for(dim), dtype=jnp.int32), n)
    start = jnp.where(jnp.arange(n)[:, None] == landmarks, jnp.float32(0), jnp.inf)
    distances = panels.through(lambda panel: shortest_paths(tiles, lengths, panel), start)
    farthest = jnp.where(distances < jnp.inf, distances, 0).max()
    squares = (jnp.minimum(distances, farthest) * safe_power(farthest, -1)) ** 2
    squares -= squares[landmarks].mean(axis=0)
    products = (squares.mean(axis=1, keepdims=True) - squares) / 2
    found = linalg.eigh(key, products[landmarks], dim)
    scales = safe_power(found.values, -0.5) * (found.values > _ROUNDING * found.values[0])
    vectors = dot(products, found.vectors * scales * farthest)
    return Embedding(vectors, graph.ids, status=found.status, by_distance=True)
