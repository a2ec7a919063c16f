"""MixHop."""

from typing import Any

import optax
from jax import Array

from jaxnre import nn
from jaxnre.base.settings import DropRate, NotNegative, Order, Positive, Size
from jaxnre.graph import Embedding, Graph
from jaxnre.methods.decorator import applies, method
from jaxnre.methods.networks.fitting import fit_network
from jaxnre.methods.networks.inference import apply_network
from jaxnre.training import Folder, Optimizer, Progress


@method(staged=True, needs=("features", "labels"), predicts=True)
def mixhop(
    key: Array,
    graph: Graph,
    *,
    labels: Any = None,
    train: Any = None,
    validation: Any = None,
    dim: Size = 60,
    order: Size = 2,
    input_dropout: DropRate = 0.5,
    dropout: DropRate = 0.9,
    weight_decay: NotNegative = 3e-3,
    num_epochs: Size = 1000,
    patience: Order = 100,
    learning_rate: Positive = 0.01,
    optimizer: Optimizer = optax.adam,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Learn classes from features at several distances side by side.

    The result, and the settings not listed here, are as in `gcn`.

    Paper: Abu-El-Haija et al., ICML 2019.
    Cost: As `gcn`, a power.
    Departures: The powers get equal widths, Adam replaces SGD, and there is neither batch
        normalisation nor a lasso on the columns. One setting serves all graphs.

    Args:
        dim: The width of the hidden layer, which the powers share.
        order: Each layer joins the powers of the normalised adjacency from 0 to this.
        input_dropout: The share of the features that a step leaves out. Traced.
        dropout: The same for the hidden layer. Traced.
        weight_decay: The weight of half the squared norm of all parameters. Traced.
    """
    return fit_network(
        key,
        nn.MixHop(dim, labels.shape[1], order),
        graph,
        (labels, train, validation),
        (input_dropout, dropout),
        weight_decay,
        num_epochs=num_epochs,
        patience=patience,
        learning_rate=learning_rate,
        optimizer=optimizer,
        progress=progress,
        checkpoint=checkpoint,
    )


applies(mixhop, apply_network)
