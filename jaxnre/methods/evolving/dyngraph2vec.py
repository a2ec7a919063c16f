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
from jaxnre.base.bits import quick_key
from jaxnre.base.settings import NotNegative, Positive, Size
from jaxnre.base.tracing import pytree, static
from jaxnre.graph import Embedding, Snapshots
from jaxnre.methods.autoencoders.fitting import (
    require_layers,
    squared_weights,
)
from jaxnre.methods.decorator import applies, method
from jaxnre.methods.evolving.windows import Windows, batches_of
from jaxnre.methods.fitted import flattened, link_factors, nested
from jaxnre.methods.timed import on_fitted_ids
from jaxnre.nn.autoencoder import Affine
from jaxnre.training import Folder, Progress

Variant = Literal["ae", "rnn", "aernn"]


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
    """Predict each node's next row of neighbours from its last few.

    The vectors are the codes of the last snapshots, and the decoder scores the next one's links.
    `infer` applies it to later snapshots of the same nodes.

    Paper: Goyal et al., 2020.
    Cost: n² times `hidden_dim` an epoch.
    Departures: There is one hidden layer a side, the last is dense in all variants and ends in a
        sigmoid, and there is no L1 penalty. It trains on the last 32 snapshots.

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
    windows = Windows.of(key, snapshots, history, lookback)
    fit = training.fit_model(
        key,
        NextRows.loss,
        NextRows(windows, emphasis, weight_decay, model),
        _start(key, windows, model),
        num_epochs=num_epochs,
        learning_rate=learning_rate,
        progress=progress,
        checkpoint=checkpoint,
        **batches_of(n, batch_size),
    )
    codes, links = _outputs(Windows.last_rows(snapshots, lookback), fit.parameters, model)
    parameters = flattened({"layers": fit.parameters}) | links
    return Embedding(codes, snapshots.ids, None, fit.status, fit.losses, parameters=parameters)


def _apply(snapshots: Snapshots, fitted: Embedding) -> Embedding:
    snapshots = on_fitted_ids(snapshots, fitted)
    given, layers = fitted.settings, nested(fitted)["layers"]
    model = Forecaster(snapshots.num_nodes, given["hidden_dim"], fitted.dim, given["variant"])
    codes, links = _outputs(Windows.last_rows(snapshots, given["lookback"]), layers, model)
    return dataclasses.replace(fitted, vectors=codes, parameters=fitted.parameters | links)


applies(dyngraph2vec, _apply)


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
class NextRows:
    """The `data` of `training.fit_model`."""

    windows: Windows
    emphasis: Any
    weight_decay: Any
    model: Forecaster = static()

    def loss(self, parameters: Any, key: Array, places: Array) -> Array:
        """The mean weighted error of some nodes' rows, each in a random snapshot."""
        _, inputs, targets = self.windows.drawn(key, places)
        logits: Any = self.model.apply({"params": parameters}, inputs)
        outputs = jax.nn.sigmoid(logits[2] + self.windows.logit(self.emphasis))
        errors = nn.weighted_error(outputs, targets.dense(), self.emphasis)
        return errors.mean() + self.weight_decay / 2 * squared_weights(parameters)


@functools.partial(jax.jit, static_argnames="model")
def _start(key: Array, windows: Windows, model: Forecaster) -> Any:
    return model.init(quick_key(key), windows.drawn(key, jnp.zeros(1, jnp.int32))[1])["params"]


@functools.partial(jax.jit, static_argnames="model")
def _outputs(rows: Any, parameters: Any, model: Any) -> tuple[Array, dict[str, Array]]:
    codes, hidden, _ = model.apply({"params": parameters}, rows)
    return codes, link_factors(hidden, parameters["head"])
