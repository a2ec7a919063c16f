"""SDNE."""

import jax
import optax
from jax import Array

from jaxnre import nn
from jaxnre.base.settings import NotNegative, Positive, Size
from jaxnre.graph import Embedding, Graph, as_undirected
from jaxnre.methods.autoencoders.fitting import View, fit_autoencoder
from jaxnre.methods.decorator import method
from jaxnre.training import Folder, Optimizer, Progress

_LEAST_EPOCHS, _LEAST_STEPS = 10, 300


@method(staged=True, undirected=True)
def sdne(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 128,
    hidden_dim: Size = 512,
    emphasis: Positive = 10.0,
    smoothness: NotNegative = 0.05,
    weight_decay: NotNegative = 0.001,
    num_epochs: Size | None = None,
    batch_size: Size = 256,
    learning_rate: Positive = 0.001,
    optimizer: Optimizer = optax.adam,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Compress each node's row of neighbours, and keep linked codes close.

    Paper: Wang et al., KDD 2016.
    Cost: n² times `hidden_dim` an epoch.
    Departures: There is no pre-training, hidden units are centred sigmoids (tanh), and each row is
        divided by its largest weight.

    Args:
        key: Decides the starting weights and the batches.
        graph: Undirected, or taken as A + A^T.
        dim: The width of the code.
        hidden_dim: The width of the layer on either side of it.
        emphasis: The paper's beta: an error on an edge counts its square times. Traced.
        smoothness: The paper's alpha, the weight of `sum A[i, j] |y_i - y_j|^2`. Traced.
        weight_decay: The paper's nu for each node: the weight of half the squared weights. Traced.
        num_epochs: Passes over the nodes. By default 10, or more to make 300 steps.
        batch_size: Nodes per step.
        learning_rate: Constant. Traced.
        optimizer: A function from the learning rate to an optax optimizer.
        progress: Called with the epochs done and the epochs in all, in place of the bar.
        checkpoint: A folder to resume from and to save into, or a `Checkpoint`.
    """
    ties, rows = _undirected_rows(graph)
    return fit_autoencoder(
        key,
        nn.Autoencoder((graph.num_nodes,), (hidden_dim, dim)),
        ((rows,), (rows,), (1.0,)),
        ties,
        (emphasis, 2 * smoothness, weight_decay),
        (num_epochs, _LEAST_EPOCHS, _LEAST_STEPS),
        batch_size=batch_size,
        learning_rate=learning_rate,
        optimizer=optimizer,
        progress=progress,
        checkpoint=checkpoint,
    )


@jax.jit
def _undirected_rows(graph: Graph) -> tuple[Graph, View]:
    graph = as_undirected(graph)
    return graph, View.of(graph)
