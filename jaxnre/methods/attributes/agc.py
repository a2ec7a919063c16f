"""Attribute-aware walks."""

import optax
from jax import Array

from jaxnre import proximity
from jaxnre.base.settings import Length, NotNegative, Positive, Size
from jaxnre.graph import Embedding, Graph
from jaxnre.methods.decorator import method
from jaxnre.methods.walks.deepwalk import deepwalk
from jaxnre.proximity.attributes import Likeness
from jaxnre.training import Folder, Optimizer, Progress


@method(staged=True, needs=("features",))
def agc(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 128,
    likeness: Likeness = "cosine",
    floor: NotNegative = 0.01,
    num_walks: Size = 10,
    walk_length: Length = 80,
    window: Size = 10,
    num_negatives: Positive = 5.0,
    learning_rate: Positive | None = None,
    optimizer: Optimizer = optax.sgd,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """DeepWalk, with walks that prefer edges between like nodes.

    No edge is added. It goes on to cluster the vectors: see `evaluate.kmeans`. The settings not
    listed here are those of `deepwalk`.

    Paper: Akbas and Zhao, ASONAM 2017.
    Cost: m times the features, then as `deepwalk`.
    Departures: The weights are our reconstruction from the abstract.

    Args:
        likeness: The cosine of the features or, for codes of categories, the share that are equal.
        floor: Added to each edge's likeness, so that no walk is stuck. Traced.
    """
    return deepwalk(
        key,
        proximity.attribute_weights(graph, likeness=likeness, floor=floor),
        dim=dim,
        num_walks=num_walks,
        walk_length=walk_length,
        window=window,
        num_negatives=num_negatives,
        learning_rate=learning_rate,
        optimizer=optimizer,
        progress=progress,
        checkpoint=checkpoint,
    )
