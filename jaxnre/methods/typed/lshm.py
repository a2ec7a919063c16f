"""LSHM."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import Array

from jaxnre import nn, proximity, training
from jaxnre.base.settings import Positive, Size
from jaxnre.base.tracing import look_up, pytree, safe_power, sum_by, take
from jaxnre.graph import Embedding, Graph, as_undirected
from jaxnre.graph.edges import at_mean_weight_one
from jaxnre.linalg import Operator, dot
from jaxnre.methods.decorator import method
from jaxnre.training import Folder, Optimizer, Progress

_SETTLING_STEPS = 100
_SHARPNESS, _MIN_FREE = 4.0, 20


@method(staged=True, undirected=True, needs=("labels",), predicts=True)
def lshm(
    key: Array,
    graph: Graph,
    *,
    labels: Any = None,
    train: Any = None,
    dim: Size = 30,
    smoothness: Positive = 0.1,
    weight_decay: Positive = 0.1,
    num_epochs: Size = 200,
    learning_rate: Positive = 0.02,
    optimizer: Optimizer = optax.adam,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Fit smooth vectors together with a classifier for each type.

    The loss is the hinge loss of the labelled nodes plus a Laplacian penalty. A type's classes are
    those of its training nodes; one without any takes the other types' mean. `memberships` comes
    from the scores, standardised among a type's unlabelled nodes, and from the classes' shares. A
    component without a label gets zeros. The settings not listed here are those of `gcn`.

    Paper: Jacob, Denoyer and Gallinari, WSDM 2014.
    Cost: m d an epoch.
    Departures: Our reconstruction. Steps use the whole graph, and at the end conjugate gradients
        move the unlabelled nodes to their optimum.

    Args:
        graph: Without types, all nodes are of one.
        labels: As in `Dataset.labels`, or by id. A node may have several.
        train: The rows whose labels may be used, or a mask of them. By default all.
        smoothness: The paper's lambda, the weight of the edges' squared lengths. Traced.
        weight_decay: The penalty on the classifiers, without which vectors would shrink. Traced.
    """
    task, start = _started(key, graph, labels, train, smoothness, weight_decay, dim)
    fit = training.fit_model(
        key,
        Smoothing.loss,
        task,
        start,
        num_epochs=num_epochs,
        learning_rate=learning_rate,
        optimizer=optimizer,
        progress=progress,
        checkpoint=checkpoint,
    )
    return _result(graph, task, fit)


@pytree
class Smoothing:
    """The `data` of `training.fit_model`, whose parameters are the vectors and the classifiers."""

    matrix: Operator
    types: Array
    labels: Array
    train: Array
    taught: Array  # types by classes
    smoothness: Any
    weight_decay: Any

    def scores(self, vectors: Array, classifiers: Array) -> Array:
        """Rows by types by classes."""
        flat = dot(vectors, classifiers.reshape(len(classifiers), -1))
        return flat.reshape(len(vectors), *self.taught.shape)

    def loss(self, parameters: Any, key: Array, rows: Array) -> Array:
        """Per training node."""
        (vectors, classifiers), truth = parameters, take(self.labels, self.train)
        own = take(self.types, self.train)[:, None] == jnp.arange(len(self.taught))
        counted = (own & truth.any(axis=1, keepdims=True))[..., None] & self.taught
        signs = 2 * truth[:, None].astype(jnp.float32) - 1
        margins = signs * self.scores(look_up(vectors, self.train), classifiers)
        total = jnp.sum(training.margin_loss(0, margins, 1) * counted)
        total += self.smoothness * nn.laplacian_penalty(self.matrix, vectors)
        return (total + self.weight_decay * jnp.sum(classifiers**2)) / len(self.train)


@functools.partial(jax.jit, static_argnames="dim")
def _started(
    key: Array, graph: Graph, labels: Array, train: Array, smoothness: Any, decay: Any, dim: int
) -> tuple[Smoothing, Any]:
    n, count = graph.num_nodes, len(graph.types.names) if graph.types else 1
    types = graph.types.codes if graph.types else jnp.zeros(n, jnp.int32)
    matrix = proximity.adjacency(at_mean_weight_one(as_undirected(graph)))
    taught = sum_by(types, labels.astype(jnp.int32), count) > 0
    alike = training.random_table(key, labels.shape[1], dim, 1.0).T  # for types that share classes
    classifiers = jnp.repeat(alike[:, None], count, axis=1)
    vectors = 0 * training.random_table(key, n, dim, 1.0)
    return Smoothing(matrix, types, labels, train, taught, smoothness, decay), (
        vectors,
        classifiers,
    )


def _chances(task: Smoothing, scores: Array, free: Array) -> Array:
    """Far from the labels all scores are nearly alike, so the free nodes' are standardised."""
    weights = (free & scores.any(axis=(1, 2))).astype(jnp.float32)[:, None, None]
    own = weights * (task.types[:, None] == jnp.arange(len(task.taught)))[..., None]
    count = own.sum(axis=0)
    gaps = scores - jnp.sum(own * scores, axis=0) * safe_power(count, -1)
    gaps *= safe_power(jnp.sum(own * gaps**2, axis=0) * safe_power(count, -1), -0.5)
    sizes = sum_by(task.types, task.labels.astype(jnp.float32), len(task.taught)) + 0.5
    labelled = sum_by(task.types, (~free).astype(jnp.float32), len(task.taught))[:, None] + 1
    logits = _SHARPNESS * gaps + jnp.log(sizes / (labelled - sizes))
    return jax.nn.sigmoid(jnp.where((weights > 0) & (count >= _MIN_FREE), logits, scores))


@jax.jit
def _result(graph: Graph, task: Smoothing, fit: training.Fit) -> Embedding:
    (vectors, classifiers), free = fit.parameters, ~task.labels.any(axis=1, keepdims=True)
    degrees = proximity.row_sums(task.matrix)[:, None]

    def laplacian(x: Array) -> Array:
        return free * (degrees * x - task.matrix @ x)

    moves, _ = jax.scipy.sparse.linalg.cg(
        laplacian,
        -laplacian(vectors),
        maxiter=_SETTLING_STEPS,
        M=lambda x: x * safe_power(degrees, -1),
    )
    vectors += moves
    chances = _chances(task, task.scores(vectors, classifiers), free[:, 0]) * task.taught
    own = take(task.taught.any(axis=1), task.types)[:, None]
    others = chances.sum(axis=1) / jnp.maximum(task.taught.sum(axis=0), 1).astype(jnp.float32)
    memberships = jnp.where(own, chances[jnp.arange(len(vectors)), task.types], others)
    return Embedding(vectors, graph.ids, None, fit.status, fit.losses, memberships=memberships)
