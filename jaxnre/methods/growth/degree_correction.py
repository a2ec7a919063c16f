"""A correction for nodes with few edges."""

import jax.numpy as jnp
from jax import Array, lax

from jaxnre import linalg, proximity
from jaxnre.base.memory import require_room
from jaxnre.base.settings import NotNegative
from jaxnre.base.tracing import safe_power
from jaxnre.graph import Embedding, Graph
from jaxnre.methods.decorator import method

_STEPS = 3


@method(undirected=True)
def degree_correction(
    graph: Graph, embedding: Embedding, *, strength: NotNegative = 4.0
) -> Embedding:
    """Lift the nodes of low degree, whose vectors rest on the least evidence.

    This is jaxnre's own recipe. A node with k edges keeps `k / (k + strength)` of its direction and
    takes the rest from its neighbours' corrected ones. Every row then gets the same length, the
    root mean square of the input's. Isolated nodes stay as they are.

    Args:
        graph: Undirected, or taken as A + A^T.
        embedding: Joined to the graph by id.
        strength: The number of edges at which a node and its neighbours count alike. Traced.
    """
    require_room(lambda d: 4 * graph.num_nodes * d, "the width", embedding.dim, "The correction")
    counts = graph.with_weights(graph.weights > 0).total_degrees[:, None]
    vectors, step = embedding.vectors.astype(jnp.float32), proximity.undirected_step(graph)
    own, linked = linalg.normalize(vectors), counts > 0

    def mix(_: Array, directions: Array) -> Array:
        return linalg.normalize(counts * own + strength * (step @ directions))

    length = safe_power(jnp.sum(linked * vectors**2) / jnp.maximum(linked.sum(), 1), 0.5)
    vectors = jnp.where(linked, length * lax.fori_loop(0, _STEPS, mix, own), vectors)
    return Embedding(
        vectors, graph.ids, status=embedding.status, scale_widths=embedding.scale_widths
    )
