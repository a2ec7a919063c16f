"""TriDNR."""

import dataclasses
import functools
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import Array

from jaxnre import linalg, sampling, training
from jaxnre.base.settings import Length, Positive, Share, Size
from jaxnre.graph import Embedding, Graph
from jaxnre.methods.decorator import method
from jaxnre.methods.scales import USUAL_LENGTH
from jaxnre.training import Folder, Optimizer, Progress


@method(staged=True, needs=("texts",))
def tridnr(
    key: Array,
    graph: Graph,
    *,
    labels: Any = None,
    train: Any = None,
    dim: Size = 128,
    text_share: Share = 0.3,
    samples_per_node: Size = 500,
    walk_length: Length = 10,
    window: Size = 8,
    num_negatives: Positive = 5.0,
    learning_rate: Positive = 0.1,
    optimizer: Optimizer = optax.sgd,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Train one vector to predict a node's walks and its words.

    Each class has a vector that predicts its training nodes' words too. It shapes the words'
    vectors, and only through them the nodes'. The settings not listed here are those of `deepwalk`.

    Paper: Pan et al., IJCAI 2016.
    Cost: d a sample.
    Departures: It fits the paper's equation, where the authors' code alternates two models.
        Negative sampling replaces the hierarchical softmax. Walks and words get equally many
        samples, so `text_share` is 0.3, not 0.8. Rows have length 2.

    Args:
        graph: With texts. A node without one learns from its walks.
        labels: As in `Dataset.labels`, or by id. Without any, the third term is left out.
        train: The rows whose labels may be used, or a mask of them. By default all.
        text_share: The weight of the words; the walks get the rest. The paper's alpha is 0.8,
            with many more pairs from walks. Traced.
        samples_per_node: Pairs drawn in all, per node of the graph.
    """
    pairs, weights = _corpus(graph, labels, text_share, samples_per_node, window, walk_length)
    fitted = training.fit_tables(
        key,
        pairs,
        training.pairs(num_negatives=num_negatives, part_weights=weights),
        dim=dim,
        learning_rate=learning_rate,
        optimizer=optimizer,
        progress=progress,
        checkpoint=checkpoint,
    )
    return _of_nodes(graph, fitted)


@functools.partial(jax.jit, static_argnames=("samples", "window", "walk_length"))
def _corpus(
    graph: Graph, labels: Array | None, alpha: Any, samples: int, window: int, walk_length: int
) -> tuple[sampling.PairSampler, Array]:
    """The table holds the nodes, then the words as outputs and the classes as inputs."""
    n, texts = graph.num_nodes, graph.require("texts", "tridnr")
    walks = sampling.WalkPairs(sampling.ArcTable.of(graph), window, walk_length)
    sources: list[Any] = [walks, sampling.Holdings.of(texts)]
    sources += [] if labels is None else [sampling.Holdings.of(texts, labels)]
    rows = n + max(len(texts.vocabulary), 0 if labels is None else labels.shape[1])
    shifts = ((0, 0), (0, n), (n, n))[: len(sources)]
    sampler = sampling.PairSampler(tuple(sources), graph.num_arcs / n, shifts, rows, samples * n)
    taught = 0 if labels is None else jnp.sum(texts.lengths[:, None] * labels, dtype=jnp.float32)
    weights = [1 - alpha, alpha, alpha * taught / len(texts.words)]
    return sampler, jnp.stack(weights[: len(sources)])


@jax.jit
def _of_nodes(graph: Graph, fitted: Embedding) -> Embedding:
    known = (graph.total_degrees > 0) | (graph.require("texts", "tridnr").lengths > 0)
    vectors = USUAL_LENGTH * linalg.normalize(fitted.vectors[: graph.num_nodes]) * known[:, None]
    return dataclasses.replace(fitted, vectors=vectors, ids=graph.ids, context=None)
