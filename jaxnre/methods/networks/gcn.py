"""GCN."""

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
def gcn(
    key: Array,
    graph: Graph,
    *,
    labels: Any = None,
    train: Any = None,
    validation: Any = None,
    dim: Size = 16,
    dropout: DropRate = 0.5,
    weight_decay: NotNegative = 5e-4,
    num_epochs: Size = 200,
    patience: Order = 10,
    learning_rate: Positive = 0.01,
    optimizer: Optimizer = optax.adam,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Learn classes by two graph convolutions of the features.

    `vectors` is the hidden layer, and `memberships` the chance of each class: see `predicted`.
    `infer` applies the fitted network to another graph.

    Paper: Kipf and Welling, ICLR 2017.
    Cost: d for each edge and each stored feature, an epoch.
    Departures: Training stops once the validation loss has not fallen for `patience` epochs, and
        the best weights are kept, not the last.

    Args:
        key: Decides the starting weights and the dropout.
        graph: With features. A node hears from the nodes that point to it, by weights that are
            rescaled to a mean of 1, which is that of its own.
        labels: As in `Dataset.labels`, or by id.
        train: The rows whose labels are learnt, or a mask of them. By default all that have one
            and are not for validation.
        validation: Rows whose labels only decide when to stop. Without them, all epochs run.
        dim: The width of the hidden layer.
        dropout: The share of each layer's input that a step leaves out. Traced.
        weight_decay: The weight of half the first layer's squared norm. Traced.
        num_epochs: Steps on the whole graph, at most.
        patience: The epochs to wait for a lower validation loss. Traced.
        learning_rate: Constant. Traced.
        optimizer: A function from the learning rate to an optax optimizer.
        progress: Called with the epochs done and the epochs in all, in place of the bar.
        checkpoint: A folder to resume from and to save into, or a `Checkpoint`.
    """
    return fit_network(
        key,
        nn.GCN(dim, labels.shape[1]),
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


applies(gcn, apply_network)
