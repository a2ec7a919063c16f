"""HINE."""

import dataclasses
import functools
from typing import Literal

import jax
import jax.numpy as jnp
import optax
from jax import Array

from jaxnre import linalg, sampling, training
from jaxnre.base.settings import Positive, Size
from jaxnre.graph import Embedding, Graph, as_undirected
from jaxnre.graph.edges import at_mean_weight_one
from jaxnre.methods.decorator import method
from jaxnre.methods.scales import USUAL_LENGTH
from jaxnre.proximity.meta_paths import relation_shares
from jaxnre.training import Folder, Optimizer, Progress


@method(staged=True, undirected=True, needs=("types",))
def hine(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 128,
    proximity: Literal["walk", "count"] = "walk",
    path_length: Size = 4,
    samples_per_node: Size = 400,
    num_negatives: Positive = 1.0,
    learning_rate: Positive = 0.1,
    optimizer: Optimizer = optax.sgd,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Fit the proximity along all short meta paths.

    Pairs are drawn in proportion to `B + B^2 + ...`, less its diagonal, which is never formed, and
    one table fits them as in first-order LINE. Rows have length 2. The settings not listed here are
    those of `line`.

    Paper: Huang and Mamoulis, 2017.
    Cost: d a sample.
    Departures: Our reconstruction; the paper was not available.

    Args:
        graph: With types.
        proximity: B is the sum of each relation's transition matrix, or the adjacency matrix.
        path_length: The most steps in a path.
    """
    fitted = training.fit_tables(
        key,
        proximity_pairs(graph, proximity, path_length, samples_per_node),
        training.pairs(num_negatives=num_negatives),
        dim=dim,
        learning_rate=learning_rate,
        optimizer=optimizer,
        tied=True,
        progress=progress,
        checkpoint=checkpoint,
    )
    return _result(graph, fitted)


@functools.partial(jax.jit, static_argnames=("kind", "length", "samples"))
def proximity_pairs(graph: Graph, kind: str, length: int, samples: int) -> sampling.PairSampler:
    """HINE's corpus."""
    graph, n = at_mean_weight_one(as_undirected(graph)), graph.num_nodes
    step = relation_shares(graph) if kind == "walk" else graph.weights
    paths = [(0,) * (k + 1) for k in range(length)]
    pairs = sampling.PathPairs.of(graph, step[None], paths, jnp.float32(1))
    sources = (dataclasses.replace(pairs, mixed=True),)
    return sampling.PairSampler(sources, graph.num_arcs / n, ((0, 0),), n, samples * n)


@jax.jit
def _result(graph: Graph, fitted: Embedding) -> Embedding:
    vectors = USUAL_LENGTH * linalg.normalize(fitted.vectors) * (graph.total_degrees > 0)[:, None]
    return dataclasses.replace(fitted, vectors=vectors)
