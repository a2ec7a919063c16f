"""GAT."""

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
def gat(
    key: Array,
    graph: Graph,
    *,
    labels: Any = None,
    train: Any = None,
    validation: Any = None,
    dim: Size = 64,
    num_heads: Size = 8,
    dropout: DropRate = 0.6,
    weight_decay: NotNegative = 5e-4,
    num_epochs: Size = 1000,
    patience: Order = 100,
    learning_rate: Positive = 0.005,
    optimizer: Optimizer = optax.adam,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Learn classes by attending to the features of neighbours.

    The result, and the settings not listed here, are as in `gcn`.

    Paper: Velickovic et al., ICLR 2018.
    Cost: As `gcn`.
    Departures: Edge weights multiply the terms of the softmax, and the validation loss alone
        decides when to stop.

    Args:
        dim: The width of the hidden layer, which the heads share.
        num_heads: In the hidden layer.
        dropout: The share of inputs, attention weights and messages that a step leaves out. Traced.
        weight_decay: The weight of half the squared norm of all parameters. Traced.
    """
    return fit_network(
        key,
        nn.GAT(dim, labels.shape[1], num_heads),
        graph,
        (labels, train, validation),
        dropout,
        weight_decay,
        num_epochs=num_epochs,
        patience=patience,
        learning_rate=learning_rate,
        optimizer=optimizer,
        progress=progress,
        checkpoint=checkpoint,
    )


applies(gat, apply_network)
