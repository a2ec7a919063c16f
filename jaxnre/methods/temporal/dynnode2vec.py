"""dynnode2vec."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxnre import training
from jaxnre.base.bits import Stream
from jaxnre.base.settings import Length, Positive, Size
from jaxnre.graph import Change, Embedding
from jaxnre.methods.incremental import incremental
from jaxnre.sampling import ArcTable
from jaxnre.sampling.pools import Pool, PoolWalks
from jaxnre.sampling.second_order import Bias
from jaxnre.training.tables import default_rate


@incremental(by_node={})
def dynnode2vec(
    key: Array,
    state: Embedding | None,
    change: Change,
    *,
    dim: Size = 128,
    p: Positive | None = None,
    q: Positive | None = None,
    num_walks: Size = 10,
    walk_length: Length = 80,
    window: Size = 10,
    num_negatives: Positive = 5.0,
    learning_rate: Positive | None = None,
) -> Embedding:
    """Go on with node2vec, on walks from the nodes whose edges changed.

    A node has zeros until its first edge, and keeps its vector after its last.

    Paper: Mahdavi et al., Big Data 2018.
    Cost: As `deepwalk`, from the nodes that changed.
    Departures: Our reconstruction. A change of weight counts as a change.

    Args:
        key: Decides the walks and the starting vectors.
        snapshots: Any.
        dim: The width of the vectors.
        p: As in `node2vec`, like the settings below. By default 1. Traced.
        q: By default 1. Traced.
        num_walks: Walks from each changed node.
        walk_length: Nodes per walk.
        window: The largest distance within a walk at which two nodes are paired.
        num_negatives: Negatives per positive pair. Traced.
        learning_rate: At the start of each snapshot. Traced.
        progress: Called with the snapshots done and those in all, in place of the bar.
    """
    walks, budget, usual = _corpus(key, change, p, q, num_walks, walk_length)
    objective = training.skip_gram(window=window, num_negatives=num_negatives)
    tables, rate = state and state.anonymous(), usual if learning_rate is None else learning_rate
    new = training.fit_tables(
        key, walks, objective, dim=dim, learning_rate=rate, init=tables, budget=budget
    )
    return of_known_nodes(new, change.touched, tables)


def evolving(change: Change) -> Array:
    """Which nodes have a changed edge, and still have an edge."""
    return (change.touched > 0) & (change.graph.total_degrees > 0)


@functools.partial(jax.jit, static_argnums=(4, 5))
def _corpus(key: Array, change: Change, p: Any, q: Any, num_walks: int, length: int) -> Any:
    graph, n = change.graph, change.graph.num_nodes
    arcs, starts = ArcTable.of(graph), Pool.of(Stream.of(key).fork(-(2**29)), evolving(change))
    biases = (1.0 if x is None else x for x in (p, q))
    bias = None if p is None and q is None else Bias.of(graph, arcs, *biases)
    degree = arcs.num_arcs / jnp.maximum(jnp.sum(graph.total_degrees > 0, dtype=jnp.int32), 1)
    walks = PoolWalks(arcs, bias, starts, degree, n, n * num_walks, length)
    return walks, starts.count * num_walks, default_rate(num_walks * length, degree)


@jax.jit
def of_known_nodes(new: Embedding, touched: Array, old: Embedding | None) -> Embedding:
    """Trained tables, with zeros for the nodes that have never had an edge."""
    known = (touched > 0)[:, None]
    known |= False if old is None else old.vectors.any(axis=1, keepdims=True)
    vectors, context = jax.tree.map(lambda x: jnp.where(known, x, 0), (new.vectors, new.context))
    return Embedding(vectors, new.ids, context, new.status)
