"""EOE."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from jaxnre import sampling, training
from jaxnre.base.bits import Stream
from jaxnre.base.settings import NotNegative, Positive, Size
from jaxnre.base.tracing import ceil_div, pytree, static
from jaxnre.graph import Embedding, Graph, NodeTypes, as_undirected
from jaxnre.methods.decorator import method
from jaxnre.methods.fitted import checked_pairs, result_of
from jaxnre.methods.typed.relations import members, relations_of
from jaxnre.training import Folder, Optimizer, Progress

_NUM_SHARED = 8
_START_LENGTH = 0.3


@method(staged=True, undirected=True, needs=("types",))
def eoe(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 128,
    num_negatives: Positive = 5.0,
    weight_decay: NotNegative = 0.1,
    samples_per_node: Size = 200,
    learning_rate: Positive = 0.05,
    optimizer: Optimizer = optax.sgd,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Give each type a space of its own, with a matrix between each two.

    An edge within a type is scored by `u . v`, and one between types by `u M v`. So vectors of
    different types cannot be compared as they are: use `coupled_scores`. The settings not listed
    here are those of `line`.

    Paper: Xu et al., WSDM 2017.
    Cost: d² a sample.
    Departures: Our reconstruction, for any number of types. Stochastic steps replace the paper's
        steps on one block at a time.

    Args:
        graph: With types.
        num_negatives: The weight of pairs of the same types that are no edge, per edge. Traced.
        weight_decay: The penalty on the squares of an edge's vectors, and of each M. Traced.
    """
    task, table, maps = _started(key, graph, num_negatives, weight_decay, dim)
    fit = training.fit_rows(
        key,
        task,
        table,
        maps,
        num_steps=ceil_div(samples_per_node * graph.num_nodes, task.batch_size),
        learning_rate=learning_rate,
        optimizer=optimizer,
        progress=progress,
        checkpoint=checkpoint,
    )
    return _result(graph, fit)


@pytree
class Couplings:
    """A `training.RowTask`, whose other parameters are the matrices, by relation."""

    edges: sampling.PathPairs
    arcs: sampling.ArcTable
    members: sampling.ArcTable
    num_negatives: Any
    weight_decay: Any
    relations: tuple[tuple[int, int], ...] = static()
    batch_size: int = static()

    def draw(self, stream: Stream, done: Array) -> tuple[Array, Any]:
        """By end and relation: the edges, then a few random nodes that all of them share."""
        ends = self.edges.pairs(stream, self.batch_size // len(self.relations)).T
        kinds = np.repeat(np.array(self.relations, np.int32).T[..., None], _NUM_SHARED, axis=2)
        words = stream.words(jnp.arange(kinds.size).reshape(kinds.shape), -2)[0]
        shared = self.members.step(jnp.asarray(kinds), words)
        mine, others = jnp.broadcast_arrays(ends[..., None], shared[::-1, :, None])
        free = (self.arcs.find(mine, others)[1] == 0) & (mine != others) & (mine >= 0)
        return jnp.dstack([ends, shared]), (ends[0] >= 0, free)

    def loss(self, vectors: Array, maps: Any, batch: Any) -> Array:
        """The logistic loss of the edges, and of each end with the other type's random nodes."""
        (real, free), total = batch, jnp.float32(0)
        for k, relation in enumerate(self.relations):
            left, right = vectors[:, k]
            squares = jnp.sum((left**2 + right**2)[:-_NUM_SHARED], axis=1)
            if (matrix := maps.get(relation)) is not None:
                left, squares = left @ matrix, squares + jnp.sum(matrix**2) / len(matrix)
            (u, other_u), (v, other_v) = (jnp.split(x, [real.shape[1]]) for x in (left, right))
            pushes = jax.nn.softplus(jnp.stack([u @ other_v.T, v @ other_u.T])) * free[:, k]
            pulls = jax.nn.softplus(-jnp.sum(u * v, axis=1)) + self.weight_decay / 2 * squares
            total += jnp.sum(pulls * real[k]) + self.num_negatives * pushes.sum() / (
                2 * _NUM_SHARED
            )
        return total


@functools.partial(jax.jit, static_argnames="dim")
def _started(
    key: Array, graph: Graph, num_negatives: Any, weight_decay: Any, dim: int
) -> tuple[Couplings, Array, Any]:
    graph, relations = as_undirected(graph), relations_of(graph)
    table = training.random_table(key, graph.num_nodes, dim, _START_LENGTH)
    tables = (
        sampling.PathPairs.of_types(graph, relations),
        sampling.ArcTable.of(graph),
        members(graph),
    )
    size = training.rows_per_step(graph.num_nodes, len(relations))
    maps = {(a, b): jnp.eye(dim, dtype=jnp.float32) for a, b in relations if a != b}
    return Couplings(*tables, num_negatives, weight_decay, relations, size), table, maps


@jax.jit
def _result(graph: Graph, fit: training.Fit) -> Embedding:
    (table, maps), types = fit.parameters, graph.require("types", "eoe")
    same = jnp.eye(table.shape[1], dtype=jnp.float32)
    kept = {_name(types, x): maps.get(x, same) for x in relations_of(graph)}
    vectors = table * (graph.total_degrees > 0)[:, None]
    return Embedding(vectors, graph.ids, None, fit.status, fit.losses, parameters=kept)


def _name(types: NodeTypes, relation: Any) -> str:
    return ascii([types.names[code] for code in relation])


def coupled_scores(graph: Graph, fitted: Embedding, pairs: Any) -> Array:
    """EOE's log odds of an edge, for pairs of rows of `graph`. Unlinked types get `-inf`."""
    types, maps = graph.require("types", "coupled_scores"), result_of(fitted, "eoe").parameters
    kinds, vectors = np.asarray(types.codes), np.asarray(fitted.select(graph.ids).vectors)
    pairs = checked_pairs(graph, pairs)
    pairs = np.take_along_axis(pairs, np.argsort(kinds[pairs], axis=1), axis=1)
    scores = np.full(len(pairs), -np.inf, np.float32)
    for relation in np.unique(kinds[pairs], axis=0):
        if (matrix := maps.get(_name(types, relation))) is not None:
            own = np.all(kinds[pairs] == relation, axis=1)
            u, v = vectors[pairs[own].T]
            scores[own] = np.sum(u @ np.asarray(matrix) * v, axis=1)
    return jnp.asarray(scores)
