"""dyngraph2vec."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, Literal

import jax
import jax.numpy as jnp
from flax import linen
from jax import Array

from jaxnre import nn, training
from jaxnre.base.bits import Stream, below, quick_key
from jaxnre.base.settings import NotNegative, Positive, Size
from jaxnre.base.tracing import ceil_div, pytree, static
from jaxnre.graph import Embedding, Graph, Snapshots
from jaxnre.graph.features import Compressed
from jaxnre.methods.autoencoders.fitting import (
    View,
    over_largest,
    require_layers,
    squared_weights,
    starting_logit,
)
from jaxnre.methods.decorator import method
from jaxnre.methods.fitted import flattened, link_factors, nested, on_fitted_ids
from jaxnre.nn.autoencoder import Affine
from jaxnre.sampling.pools import Pool
from jaxnre.training import Folder, Progress

Variant = Literal["ae", "rnn", "aernn"]

_LEAST_STEPS = 20  # of an epoch


@method(staged=True)
def dyngraph2vec(
    key: Array,
    snapshots: Snapshots,
    *,
    dim: Size = 128,
    variant: Variant = "aernn",
    lookback: Size = 2,
    history: Size = 32,
    hidden_dim: Size = 256,
    emphasis: Positive = 5.0,
    weight_decay: NotNegative = 0.0001,
    num_epochs: Size = 40,
    batch_size: Size = 256,
    learning_rate: Positive = 0.001,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Predict each node's next row of neighbours from its last few (Goyal et al., 2020).

    The vectors are the codes of the last snapshots, and the decoder scores the next one's links.
    `infer` applies it to later snapshots of the same nodes. Differs from the paper: there is one
    hidden layer a side, the last is dense in all variants and ends in a sigmoid, and there is no
    L1 penalty.

    Args:
        key: Decides the starting weights and the batches.
        snapshots: A node's row has the arcs that leave it. A lone snapshot predicts itself.
        dim: The width of the code.
        variant: Dense layers; LSTMs; or a dense layer for each snapshot, LSTMs and a dense decoder.
        lookback: How many rows predict the next. Those before the first snapshot are empty.
        history: How many of the last snapshots are predicted in training.
        hidden_dim: The width of the hidden layers.
        emphasis: The paper's beta: an error on an edge counts its square times. Traced.
        weight_decay: The weight of half the squared weights. Traced.
        num_epochs: Each predicts one random snapshot's row for every node, in 20 steps or more.
        batch_size: Rows per step.
        learning_rate: Constant. Traced.
        progress: Called with the epochs done and the epochs in all, in place of the bar.
        checkpoint: A folder to resume from and to save into, or a `Checkpoint`.
    """
    n, model = snapshots.num_nodes, Forecaster(snapshots.num_nodes, hidden_dim, dim, variant)
    inputs = 4 if variant == "rnn" else lookback
    require_layers(n, (inputs + 1) * n, hidden_dim, dim, batch_size)
    recent = snapshots.recent(min(history, max(len(snapshots) - 1, 1)) + lookback)
    task, start = _started(key, recent, emphasis, weight_decay, model, lookback)
    size = min(batch_size, n)
    fit = training.fit_model(
        key,
        Windows.loss,
        task,
        start,
        num_examples=size * max(ceil_div(n, size), _LEAST_STEPS),
        batch_size=size,
        num_epochs=num_epochs,
        learning_rate=learning_rate,
        progress=progress,
        checkpoint=checkpoint,
    )
    codes, links = _outputs(snapshots.recent(lookback), fit.parameters, model)
    parameters = flattened({"layers": fit.parameters}) | links
    return Embedding(codes, snapshots.ids, None, fit.status, fit.losses, parameters=parameters)


def apply_dyngraph2vec(snapshots: Snapshots, fitted: Embedding) -> Embedding:
    """The codes of other snapshots' last rows."""
    snapshots = on_fitted_ids(snapshots, fitted)
    given, layers = fitted.settings, nested(fitted)["layers"]
    model = Forecaster(snapshots.num_nodes, given["hidden_dim"], fitted.dim, given["variant"])
    codes, links = _outputs(snapshots.recent(given["lookback"]), layers, model)
    return dataclasses.replace(fitted, vectors=codes, parameters=fitted.parameters | links)


class Forecaster(linen.Module):
    """From a node's last rows, oldest first, to its code, the last hidden layer and the logits."""

    num_nodes: int
    hidden_dim: int
    dim: int
    variant: Variant

    @linen.compact
    def __call__(self, rows: Sequence[Any]) -> tuple[Array, Array, Array]:
        width = self.hidden_dim
        if self.variant == "ae":
            codes = [jnp.tanh(Affine(self.dim)(jax.nn.relu(sum(Affine(width)(x) for x in rows))))]
        else:
            if self.variant == "aernn":
                rows = [jax.nn.leaky_relu(Affine(width)(x)) for x in rows]
            codes = nn.LSTM(self.dim)(nn.LSTM(width)(rows))
        if self.variant == "rnn":
            hidden = nn.LSTM(width)(codes)[-1]
        else:
            hidden = jax.nn.leaky_relu(Affine(width)(codes[-1]))
        return codes[-1], hidden, Affine(self.num_nodes, name="head")(hidden)


@pytree
class Windows:
    """The `data` of `training.fit_model`: the rows of `Snapshots.recent`."""

    rows: View
    nodes: Pool
    emphasis: Any
    weight_decay: Any
    model: Forecaster = static()
    lookback: int = static()

    def loss(self, parameters: Any, key: Array, places: Array) -> Array:
        """The mean weighted error of some nodes' rows, each in a random snapshot."""
        stride = self.rows.width + 1
        count = (len(self.rows.matrix[0]) - 1) // stride
        words = Stream.of(key).words(jnp.arange(len(places)))[0]
        firsts = below(words, jnp.int32(count - self.lookback)).astype(jnp.int32)
        rows = firsts * stride + self.nodes.at(places)
        inputs = [self.rows[rows + k * stride] for k in range(self.lookback)]
        logits = self.model.apply({"params": parameters}, inputs)[2]  # type: ignore[misc]
        logits += starting_logit(self.rows, count * stride, self.emphasis)
        targets = self.rows.dense(rows + self.lookback * stride)
        errors = nn.weighted_error(jax.nn.sigmoid(logits), targets, self.emphasis)
        return errors.mean() + self.weight_decay / 2 * squared_weights(parameters)


def _rows(recent: Graph, n: int) -> View:
    values = over_largest(recent.weights, recent.sources, recent.num_nodes)
    return View(Compressed(recent.offsets, recent.targets % (n + 1) % n, values), n)


@functools.partial(jax.jit, static_argnums=(4, 5))
def _started(
    key: Array, recent: Graph, emphasis: Any, decay: Any, model: Any, lookback: int
) -> Any:
    rows, seen = (
        _rows(recent, model.num_nodes),
        recent.total_degrees.reshape(-1, model.num_nodes + 1),
    )
    task = Windows(rows, Pool.of(Stream.of(key), seen.sum(0) > 0), emphasis, decay, model, lookback)
    return task, model.init(quick_key(key), [rows[jnp.zeros(1, jnp.int32)]] * lookback)["params"]


@functools.partial(jax.jit, static_argnames="model")
def _outputs(recent: Graph, parameters: Any, model: Any) -> tuple[Array, dict[str, Array]]:
    n, rows = model.num_nodes, _rows(recent, model.num_nodes)
    inputs = [rows[jnp.arange(n, dtype=jnp.int32) + k] for k in range(0, recent.num_nodes, n + 1)]
    codes, hidden, _ = model.apply({"params": parameters}, inputs)
    return codes, link_factors(hidden, parameters["head"])
