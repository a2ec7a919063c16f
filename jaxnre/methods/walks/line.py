"""LINE."""

import dataclasses
from typing import Literal

import jax
import optax
from jax import Array

from jaxnre import linalg, sampling, training
from jaxnre.base.settings import Positive, Size
from jaxnre.graph import Embedding, Graph
from jaxnre.methods.decorator import method
from jaxnre.methods.scales import join_scales, part_of, starts_of, trained_widths
from jaxnre.training import Folder, Optimizer, Progress


@method(staged=True)
def line(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 128,
    proximity: Literal["both", "first", "second"] = "both",
    samples_per_node: Size = 1000,
    num_negatives: Positive = 5.0,
    learning_rate: Positive | None = None,
    optimizer: Optimizer = optax.sgd,
    init: Embedding | None = None,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Fit edges drawn by weight, at first and second order.

    The first order scores an edge by its two ends' vectors, and so cannot see direction. The second
    scores it by one end's vector and the other's context. Each is trained on its own, scaled to
    rows of length 1, and is one `scale` of the result.

    Paper: Tang et al., WWW 2015.
    Cost: d a sample.
    Departures: `dim` is the width of both orders together, low-degree nodes get no extra edges, and
        on a directed graph the noise follows in-degree rather than out-degree.

    Args:
        key: Decides the samples and the starting vectors.
        graph: Any graph. Isolated nodes get zeros.
        dim: The width of the vectors.
        proximity: Which orders to train.
        samples_per_node: Edges drawn for each order, per node of the graph.
        num_negatives: As in `deepwalk`, like the settings below.
        learning_rate: Traced.
        optimizer: A function from the learning rate to an optax optimizer.
        init: A warm start, joined to the graph by id.
        progress: Called with the rounds done and the rounds in all, in place of the bar.
        checkpoint: A folder to resume from and to save into, or a `Checkpoint`.
    """
    orders = ("first", "second") if proximity == "both" else (proximity,)
    edges = sampling.edge_sampler(graph, num_samples=samples_per_node * graph.num_nodes)
    widths = trained_widths(graph, dim, len(orders))
    scales = [
        training.fit_tables(
            jax.random.fold_in(key, k),
            edges,
            training.pairs(num_negatives=num_negatives),
            dim=width,
            learning_rate=learning_rate,
            optimizer=optimizer,
            tied=orders[k] == "first",
            init=start,
            **part_of(progress, checkpoint, k, len(orders)),
        )
        for k, (width, start) in enumerate(starts_of(init, widths))
    ]
    return _join_unit_rows(graph, scales)


@jax.jit
def _join_unit_rows(graph: Graph, scales: list[Embedding]) -> Embedding:
    linked = (graph.total_degrees > 0)[:, None]
    return join_scales(
        [dataclasses.replace(s, vectors=linalg.normalize(s.vectors) * linked) for s in scales]
    )
