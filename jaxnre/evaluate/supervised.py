"""Node classification for methods that learn from labels."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxnre.base.settings import Size
from jaxnre.evaluate.classification import node_classification
from jaxnre.evaluate.inputs import scorable_labels
from jaxnre.evaluate.scores import Scores, seed_of
from jaxnre.evaluate.splits import split_nodes
from jaxnre.graph import Embedding, Graph
from jaxnre.graph.compiled import Signature


def supervised_classification(
    key: Array,
    method: Callable[..., Embedding],
    graph: Graph,
    labels: Any,
    *,
    train_ratio: float | Sequence[float] = 0.1,
    num_splits: Size = 10,
    **settings: Any,
) -> Scores:
    """`node_classification` on the same splits, with a new fit to each split's training labels.

    `method(key, graph, labels=..., train=...)` gives an embedding, and never gets a test label. The
    other settings are those of `node_classification`.
    """
    Signature(supervised_classification).clean("num_splits", num_splits)
    member, ratios = scorable_labels(graph.ids, labels), np.ravel(train_ratio).tolist()

    def score(train: np.ndarray, test: np.ndarray) -> Scores:
        known = member & np.isin(np.arange(len(member)), train)[:, None]
        fitted = method(key, graph, labels=known, train=train)
        return node_classification(key, fitted, member, splits=(train, test), **settings)

    splits = [split_nodes(key, member, train_ratio=x, num_splits=num_splits) for x in ratios]
    runs = [list(map(score, *map(np.asarray, both), strict=True)) for both in splits]
    values = jnp.stack([jnp.hstack([run.values for run in each]) for each in runs])
    shares, scoring = ", ".join(f"{100 * x:g}%" for x in ratios), runs[0][0].protocol
    return dataclasses.replace(
        runs[0][0],
        values=values if np.ndim(train_ratio) else values[0],
        protocol=f"{shares} of labels, {num_splits} splits from {seed_of(key)}, a fit to each; "
        + scoring.partition("; ")[2],
    )
