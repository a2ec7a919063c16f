"""Vectors for the nodes that a graph has gained."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxnre import proximity
from jaxnre.base.errors import InputError
from jaxnre.base.memory import require_room
from jaxnre.base.tracing import safe_power
from jaxnre.evaluate.decoders import ON_RIGHT
from jaxnre.evaluate.inputs import as_embedding, single
from jaxnre.graph import Embedding, Graph, compiled
from jaxnre.graph.compiled import Signature
from jaxnre.linalg.normalize import normalize, typical_length
from jaxnre.methods.growth.regression import predicted_directions

_SETTLING_STEPS = 4  # after the last new node is reached
_RIDGE = 3e-3


def extend(graph: Graph, embedding: Embedding) -> Embedding:
    """An embedding of a graph that has grown, in which the old nodes' rows are unchanged.

    A node is described by three means: of its neighbours, of those divided by their degrees, and of
    two steps. These pass through other new nodes. Means are blurred, so a linear map, fitted on the
    old nodes, takes them back to where real vectors lie (after Khodak et al., 2018). This is our
    own recipe, for the result of any method. New rows get the old ones' typical length.

    A new node with no path to an old one gets zeros. Direction is ignored, and ids that the graph
    has lost are dropped. To let the old rows move too, give the embedding to a method as `init`.

    Example:
        >>> old = nre.Embedding(jnp.array([[3.0, 0], [0, 3]]), "ab")
        >>> extend(nre.from_edges([("a", "b"), ("z", "a")]), old)
        Embedding(3 x 2, ids=['a', 'b', 'z'])
    """
    Signature(extend).bind(graph, embedding)
    if not isinstance(embedding, Embedding):
        raise InputError("`extend` joins by id. Wrap bare vectors as `Embedding(vectors, ids)`.")
    embedding = single(as_embedding(embedding))
    old = np.array([node in embedding.ids for node in graph.ids])
    if not old.any():
        raise InputError(
            f"The graph and the embedding share no id: {graph.ids!r} and {embedding.ids!r}. Give a "
            "node the same id, of the same type, in both."
        )
    if old.all():
        return embedding.select(graph.ids)
    require_room(lambda d: 12 * graph.num_nodes * d, "the width", embedding.dim, "Extending")
    rows = np.zeros(graph.num_nodes, np.int32)
    rows[old] = embedding.ids.rows(graph.ids[old])
    vectors, context = jax.tree.map(
        lambda table: _filled(graph, table, rows, old), (embedding.vectors, embedding.context)
    )
    # A decoder has nothing for new nodes. It stays without rows, so that scoring links is refused.
    kept = embedding.select([]).parameters if embedding.is_transductive else embedding.parameters
    return dataclasses.replace(
        embedding,
        parameters={name: x for name, x in kept.items() if name != ON_RIGHT},
        vectors=vectors,
        context=context,
        ids=graph.ids,
        memberships=None,
        # The old rows rest on a graph that may have had edges that this one lacks.
        fingerprint=None if embedding.fingerprint is None else np.uint32(0),
        labels_seen=embedding.labels_seen_among(graph.ids),
    )


@compiled
def _filled(graph: Graph, table: Array, rows: Any, old: Any) -> Array:
    step, given = proximity.undirected_step(graph), table[rows]
    known = jnp.where(old[:, None], given.astype(jnp.float32), 0)
    used = known.any(axis=1, keepdims=True)
    length = typical_length(known, used)

    def spread(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        means, count, quiet = state
        means = length * normalize(step @ jnp.where(old[:, None], known, means))
        reached = jnp.sum(means.any(axis=1), dtype=jnp.int32)
        return means, jnp.maximum(reached, count), jnp.where(reached > count, 0, quiet + 1)

    start = jnp.zeros_like(known), jnp.int32(0), jnp.int32(0)
    means = normalize(lax.while_loop(lambda s: s[2] < _SETTLING_STEPS, spread, start)[0])
    rarities = safe_power(graph.total_degrees, -1)[:, None]
    discounted = step @ (rarities * jnp.where(old[:, None], known, length * means))
    views, targets = [means, discounted, step @ means], known * safe_power(length, -1)
    directions = predicted_directions(views, targets, used, _RIDGE)
    return jnp.where(old[:, None], given, length * directions)
