"""Training an autoencoder on batches of rows, with pairs of nodes tied together."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from flax import traverse_util
from jax import Array

from jaxnre import nn, sampling, training
from jaxnre.base.bits import quick_key
from jaxnre.base.memory import require_room
from jaxnre.base.tracing import ceil_div, pytree, safe_power, static, take
from jaxnre.graph import Embedding, Graph, Ids
from jaxnre.graph.edges import at_mean_weight_one
from jaxnre.graph.features import Compressed
from jaxnre.linalg import Picked
from jaxnre.sampling import ArcTable


def over_largest(values: Array, groups: Array, num_groups: int) -> Array:
    """Each value, which is not negative, over the largest of its group."""
    largest = jnp.zeros(num_groups, jnp.float32).at[groups].max(values)
    return values * take(safe_power(largest, -1), groups)


@pytree
class View:
    """A row for each node, with entries from 0 to 1 if they are to be reconstructed."""

    matrix: Compressed | Array
    width: int = static()

    @classmethod
    def of(cls, graph: Graph) -> View:
        """The rows of the adjacency matrix, each divided by its largest weight."""
        values = over_largest(graph.weights, graph.sources, graph.num_nodes)
        return cls(Compressed(graph.offsets, graph.targets, values), graph.num_nodes)

    def __getitem__(self, rows: Array) -> Picked | Array:
        if isinstance(self.matrix, Compressed):
            return Picked(self.matrix, rows, self.width)
        return take(self.matrix, rows)

    def dense(self, rows: Array) -> Array:
        """Some rows, written out."""
        picked = self[rows]
        return picked.dense() if isinstance(picked, Picked) else picked

    def total(self) -> Array:
        """The sum of all entries."""
        return jnp.sum(self.matrix.values if isinstance(self.matrix, Compressed) else self.matrix)


@pytree
class Reconstruction:
    """The `data` of `training.fit_model` for this loss, divided by the number of nodes:

        sum_v shares[v] |(decoded_v - targets[v]) * B|^2 + smoothness tr(Y^T L Y)
        + n weight_decay / 2 sum |W|^2

    B is `emphasis` on non-zero targets, and L is the Laplacian of `ties` at mean weight 1.
    A step estimates the middle term from one random tie of each node in the batch.
    """

    inputs: tuple[View, ...]
    targets: tuple[View, ...]
    shares: tuple[Any, ...]
    ties: ArcTable
    tie_degrees: Array
    emphasis: Any
    smoothness: Any
    weight_decay: Any
    model: nn.Autoencoder = static()

    @classmethod
    def of(cls, model: nn.Autoencoder, views: Any, ties: Graph, weights: Any) -> Reconstruction:
        """For the arguments, see `fit_autoencoder`."""
        degrees = at_mean_weight_one(ties).degrees
        return cls(*views, ArcTable.of(ties), degrees, *weights, model)  # type: ignore[call-arg]

    def start(self, key: Array) -> Any:
        """Random parameters."""
        rows = [view[jnp.zeros(1, jnp.int32)] for view in self.inputs]
        return self.model.init(quick_key(key), rows)["params"]

    def codes(self, parameters: Any, rows: Array) -> Any:
        """The encoder's output."""
        views = [view[rows] for view in self.inputs]
        return self.model.apply({"params": parameters}, views, method="encode")

    def loss(self, parameters: Any, key: Array, rows: Array) -> Array:
        """An unbiased estimate, from a batch."""
        n, partners = len(self.tie_degrees), sampling.neighbours(key, self.ties, rows, 1)[:, 0]
        both = jnp.append(rows, jnp.where(partners < 0, rows, partners))
        codes, others = jnp.split(self.codes(parameters, both), 2)
        gaps = take(self.tie_degrees, rows) * jnp.sum((codes - others) ** 2, axis=1) / 2
        errors = self.smoothness * gaps
        heads: Any = self.model.apply({"params": parameters}, codes, method="decode")
        for logits, view, share in zip(heads, self.targets, self.shares, strict=True):
            outputs = jax.nn.sigmoid(logits + starting_logit(view, n, self.emphasis))
            errors += share * nn.weighted_error(outputs, view.dense(rows), self.emphasis)
        return errors.mean() + self.weight_decay / 2 * squared_weights(parameters)


def starting_logit(view: View, num_rows: int, emphasis: Any) -> Array:
    """The best constant output. From any other, the first steps would saturate the code."""
    odds = emphasis**2 * (view.total() + 1) / (float(num_rows) * view.width)
    return jnp.minimum(jnp.log(odds), 0)


def squared_weights(parameters: Any) -> Any:
    """The sum of the squares of a model's parameters, without its biases."""
    named = traverse_util.flatten_dict(parameters)  # type: ignore[no-untyped-call]
    return sum(jnp.sum(x**2) for name, x in named.items() if name[-1] != "bias")


def require_layers(n: int, columns: int, outer: int, dim: int, batch_size: int) -> None:
    """Refuse an autoencoder with so many inputs and outputs that it cannot be trained.

    Outer layers of width 0 follow `dim`.
    """
    require_room(
        lambda d: columns * (5 * (outer or d) + 2 * min(batch_size, n)) + n * (3 * outer + 2 * d),
        "`dim`",
        dim,
        f"An autoencoder of {n:,} nodes with layers of {outer or dim:,}",
    )


def fit_autoencoder(
    key: Array,
    model: nn.Autoencoder,
    views: tuple[tuple[View, ...], tuple[View, ...], tuple[Any, ...]],
    ties: Graph,
    weights: tuple[Any, Any, Any],
    epochs: tuple[int | None, int, int],
    **loop: Any,
) -> Embedding:
    """The codes of all nodes after training.

    Args:
        key: Decides the starting weights and the batches.
        model: The autoencoder.
        views: The inputs, targets and shares of `Reconstruction`.
        ties: An undirected graph of the pairs that should have like codes.
        weights: The emphasis, smoothness and weight decay of `Reconstruction`.
        epochs: Those asked for, if any; else the least number of epochs, and of steps.
        **loop: Settings of `training.fit_model`.
    """
    n, columns = ties.num_nodes, sum(view.width for view in views[0] + views[1])
    batch, outer = min(loop["batch_size"], n), model.view_width or model.widths[0]
    require_layers(n, columns, outer, model.widths[-1], batch)
    loop["num_epochs"] = epochs[0] or max(epochs[1], ceil_div(epochs[2], ceil_div(n, batch)))
    task, start = _started(key, model, views, ties, weights)
    fit = training.fit_model(key, Reconstruction.loss, task, start, num_examples=n, **loop)
    return Embedding(_codes(task, fit.parameters), Ids(range(n)), None, fit.status, fit.losses)


@functools.partial(jax.jit, static_argnames="model")
def _started(key: Array, model: nn.Autoencoder, views: Any, ties: Graph, weights: Any) -> Any:
    task = Reconstruction.of(model, views, ties, weights)
    return task, task.start(key)


@jax.jit
def _codes(task: Reconstruction, parameters: Any) -> Array:
    return task.codes(parameters, jnp.arange(len(task.tie_degrees), dtype=jnp.int32))
