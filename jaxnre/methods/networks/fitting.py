"""Training a network on labels, and turning it into a result."""

import dataclasses
import functools
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import Array
from jraph import GraphsTuple

from jaxnre import nn, training
from jaxnre.base.bits import quick_key
from jaxnre.base.errors import Status
from jaxnre.base.memory import require_room
from jaxnre.base.tracing import look_up, pytree, static, take
from jaxnre.graph import Embedding, Graph, Ids
from jaxnre.graph.edges import at_mean_weight_one
from jaxnre.linalg import Sparse
from jaxnre.methods.fitted import flattened
from jaxnre.nn.networks import Network
from jaxnre.proximity.attributes import Scaling, features_of, unit_rows


@pytree
class Classification:
    """A network, its inputs and its labels: the `data` of `training.fit_model`."""

    graph: GraphsTuple
    scaling: Scaling
    multi_label: Array  # whether any training node has several classes
    labels: Array
    train: Array
    validation: Array | None
    dropout: Any
    weight_decay: Any
    network: Network = static()

    def loss(self, parameters: Any, key: Array, rows: Array) -> Array:
        """On all training nodes at once."""
        _, logits = self.forward(parameters, self.dropout, rngs={"dropout": quick_key(key)})
        return self.error(
            look_up(logits, self.train), take(self.labels, self.train)
        ) + self.penalty(parameters)

    def validate(self, parameters: Any) -> Array:
        """The loss on the validation nodes, with no dropout."""
        return self.error(self.forward(parameters)[1], self.validation)

    def forward(self, parameters: Any, *more: Any, **keys: Any) -> Any:
        """The network's vectors and logits."""
        return self.network.apply({"params": parameters}, self.graph, *more, **keys)

    def penalty(self, parameters: Any) -> Array:
        """Weight decay, as a part of the loss."""
        return self.weight_decay * self.network.penalty(parameters)

    def error(self, logits: Array, labels: Any) -> Array:
        """The mean cross-entropy of the labelled rows: of a softmax, or else class by class."""
        truth, known = labels.astype(logits.dtype), labels.any(axis=1)
        each = optax.sigmoid_binary_cross_entropy(logits, truth).sum(axis=1)
        errors = jnp.where(self.multi_label, each, optax.softmax_cross_entropy(logits, truth))
        return jnp.sum(errors * known) / jnp.maximum(known.sum(), 1).astype(logits.dtype)


def network_inputs(network: Network, graph: Graph, scaling: Scaling) -> GraphsTuple:
    """The arcs at mean weight 1, and the scaled features. Sparse rows get the network's norm."""
    matrix = scaling.applied(features_of(graph))
    nodes: Any = (
        unit_rows(matrix, network.row_norm) if isinstance(matrix, Sparse) else matrix.matrix
    )
    return nn.tiled(dataclasses.replace(at_mean_weight_one(graph), features=nodes))


@functools.partial(jax.jit, static_argnames="network")
def started(
    key: Array,
    network: Network,
    graph: Graph,
    labels: Array,
    train: Any,
    validation: Array | None,
    dropout: Any,
    weight_decay: Any,
) -> tuple[Classification, Any]:
    """A network's task, and its starting parameters."""
    n, width = features_of(graph).shape
    heads = getattr(network, "num_heads", 0) * (graph.capacity + 8 * n)
    require_room(lambda d: 12 * (n + width) * d + 8 * heads, "`dim`", network.dim, "The network")
    scaling = Scaling.of(features_of(graph))
    inputs = network_inputs(network, graph, scaling)
    multi_label = jnp.any(labels.sum(axis=1) > 1)
    task = Classification(
        inputs, scaling, multi_label, labels, train, validation, dropout, weight_decay, network
    )
    return task, network.init(quick_key(key), inputs)["params"]


def chances(logits: Array, multi_label: Array) -> Array:
    """Each node's chance of each class."""
    return jnp.where(multi_label, jax.nn.sigmoid(logits), jax.nn.softmax(logits))


@jax.jit
def finished(task: Classification, fit: training.Fit) -> Embedding:
    """The vectors and the classes, with all that `infer` needs."""
    vectors, logits = task.forward(fit.parameters)
    scaling = task.scaling._asdict()
    kept = {"network": fit.parameters, "scaling": scaling, "multi_label": task.multi_label}
    kept["sparse"] = isinstance(task.graph.nodes, Sparse)
    return Embedding(
        vectors,
        Ids(range(len(vectors))),
        status=jnp.maximum(fit.status, Status.DIVERGED.unless(jnp.isfinite(vectors.sum()))),
        losses=fit.losses,
        memberships=chances(logits, task.multi_label) if logits.size else None,
        parameters=flattened(kept),
    )


def fit_network(
    key: Array,
    network: Network,
    graph: Graph,
    supervision: tuple[Array, Array, Array | None],
    dropout: Any,
    weight_decay: Any,
    **loop: Any,
) -> Embedding:
    """Train on the whole graph at every step.

    `supervision` is a recipe's `labels`, `train` and `validation`, and `loop` holds settings of
    `training.fit_model`.
    """
    task, start = started(key, network, graph, *supervision, dropout, weight_decay)
    validate = None if task.validation is None else Classification.validate
    fit = training.fit_model(key, Classification.loss, task, start, validate=validate, **loop)
    return finished(task, fit)
