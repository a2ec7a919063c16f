"""DynGEM."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxnre import nn, training
from jaxnre.base.bits import Stream
from jaxnre.base.settings import NotNegative, Positive, Size, StaticFraction
from jaxnre.graph import Change, Embedding, Graph, as_undirected
from jaxnre.methods.autoencoders.fitting import Reconstruction, View, require_layers
from jaxnre.methods.evolving.growth import grown, proportioned, widths_of
from jaxnre.methods.evolving.windows import batches_of
from jaxnre.methods.fitted import flattened, link_factors, nested
from jaxnre.methods.incremental import incremental
from jaxnre.sampling.pools import Pool

_FIRST_EPOCHS = 6  # times those of an update
_LEAST_STEPS = 8  # of an epoch


@incremental(by_node={"joining_0/kernel": 0, "heads_0/kernel": 1, "heads_0/bias": 0})
def dyngem(
    key: Array,
    state: Embedding | None,
    change: Change,
    *,
    dim: Size = 128,
    hidden_dim: Size = 256,
    size_ratio: StaticFraction = 0.03,
    emphasis: Positive = 5.0,
    smoothness: NotNegative = 0.05,
    weight_decay: NotNegative = 0.001,
    num_epochs: Size = 5,
    batch_size: Size = 256,
    learning_rate: Positive = 0.001,
) -> Embedding:
    """Train SDNE on from one snapshot to the next, growing with the graph.

    The layers grow when a change brings new ids. Its decoder scores links.

    Paper: Goyal et al., 2018.
    Cost: n² w an epoch and n w memory, where w is the larger of `hidden_dim` and `size_ratio` n.
    Departures: The code is a tanh and the outputs are sigmoids, Adam trains it, and there is no L1
        penalty. Growth is our reconstruction, with `size_ratio` 0.03 for 0.3, and an inserted layer
        has at least twice the code's width.

    Args:
        key: Decides the starting weights and the batches.
        snapshots: Any. A node's row has the arcs that leave it.
        dim: The width of the code.
        hidden_dim: The least width of the outer layers.
        size_ratio: The paper's rho: each layer has at least this share of the one outside it.
        emphasis: As in `sdne`, like the settings below. Traced.
        smoothness: The weight of the squared distances along edges. Traced.
        weight_decay: The weight of half the squared weights. Traced.
        num_epochs: For each update. The first snapshot gets 6 times as many.
        batch_size: Nodes per step.
        learning_rate: Constant. Traced.
        progress: Called with the snapshots done and those in all, in place of the bar.
    """
    graph, n = change.graph, change.graph.num_nodes
    layers = state and nested(state)["layers"]
    widths = proportioned(n, widths_of(layers) if layers else (hidden_dim, dim), size_ratio)
    require_layers(n, 2 * n, widths[0], dim, batch_size)
    if layers and widths != widths_of(layers):
        layers = grown(key, layers, widths)
    model = nn.Autoencoder((n,), widths, activation=jax.nn.relu)
    data, first = _task(key, graph, (emphasis, 2 * smoothness, weight_decay), model, not layers)
    fit = training.fit_model(
        key,
        _loss,
        data,
        layers or first,
        num_epochs=num_epochs * _FIRST_EPOCHS,
        budget=num_epochs * (1 if layers else _FIRST_EPOCHS),
        learning_rate=learning_rate,
        **batches_of(n, batch_size, _LEAST_STEPS),
    )
    codes, links = _outputs(data[0], fit.parameters)
    parameters = flattened({"layers": fit.parameters}) | links
    return Embedding(codes, graph.ids, status=fit.status, parameters=parameters)


@functools.partial(jax.jit, static_argnums=(3, 4))
def _task(key: Array, graph: Graph, weights: Any, model: nn.Autoencoder, fresh: bool) -> Any:
    rows, ties = View.of(graph), as_undirected(graph)
    task = Reconstruction.of(model, ((rows,), (rows,), (1.0,)), ties, weights)
    return (task, Pool.of(Stream.of(key), ties.degrees > 0)), task.start(key) if fresh else None


def _loss(data: tuple[Reconstruction, Pool], parameters: Any, key: Array, rows: Array) -> Array:
    return data[0].loss(parameters, key, data[1].at(rows))


@jax.jit
def _outputs(task: Reconstruction, parameters: Any) -> tuple[Array, dict[str, Array]]:
    codes = task.codes(parameters, jnp.arange(len(task.tie_degrees), dtype=jnp.int32))
    hidden: Any = task.model.apply({"params": parameters}, codes, method="unfold")
    return codes * (task.tie_degrees > 0)[:, None], link_factors(hidden, parameters["heads_0"])
