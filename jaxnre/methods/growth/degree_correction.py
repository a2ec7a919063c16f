"""A correction for nodes with few edges."""

import jax.numpy as jnp

from jaxnre import linalg, proximity
from jaxnre.base.memory import require_room
from jaxnre.base.settings import NotNegative
from jaxnre.graph import Embedding, Graph
from jaxnre.linalg.normalize import typical_length
from jaxnre.methods.decorator import method
from jaxnre.methods.growth.regression import predicted_directions

_RIDGE = 0.03


@method(undirected=True)
def degree_correction(
    graph: Graph, embedding: Embedding, *, strength: NotNegative = 16.0
) -> Embedding:
    """Lift the nodes of low degree, whose vectors rest on the least evidence.

    A node with k edges keeps `k / (k + strength)` of its direction. The rest is what a linear map
    predicts from its neighbours' means over one step and two. That map is fitted on all nodes,
    weighted by the root of k. Every row then gets the same length, the root mean square of the
    input's. Isolated nodes stay as they are.

    Paper: None: this is jaxnre's own recipe.
    Cost: m d + n d².

    Args:
        graph: Undirected, or taken as A + A^T.
        embedding: Joined to the graph by id.
        strength: The number of edges at which a node and its neighbours count alike. Traced.
    """
    require_room(lambda d: 9 * graph.num_nodes * d, "the width", embedding.dim, "The correction")
    counts = graph.with_weights(graph.weights > 0).total_degrees[:, None]
    vectors, step = embedding.vectors.astype(jnp.float32), proximity.undirected_step(graph)
    own, linked = linalg.normalize(vectors), counts > 0
    means = linalg.normalize(step @ own)
    predicted = predicted_directions([means, step @ means], own, jnp.sqrt(counts), _RIDGE)
    directions = linalg.normalize(counts * own + strength * predicted)
    vectors = jnp.where(linked, typical_length(vectors, linked) * directions, vectors)
    return Embedding(
        vectors,
        graph.ids,
        status=embedding.status,
        scale_widths=embedding.scale_widths,
        by_distance=embedding.by_distance,
    )
