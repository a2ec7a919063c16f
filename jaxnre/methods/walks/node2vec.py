"""node2vec."""

import optax
from jax import Array

from jaxnre import sampling, training
from jaxnre.base.settings import Length, Positive, Size
from jaxnre.graph import Embedding, Graph
from jaxnre.methods.decorator import method
from jaxnre.training import Folder, Optimizer, Progress


@method(staged=True)
def node2vec(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 128,
    p: Positive = 1.0,
    q: Positive = 1.0,
    num_walks: Size = 10,
    walk_length: Length = 80,
    window: Size = 10,
    num_negatives: Positive = 5.0,
    learning_rate: Positive | None = None,
    optimizer: Optimizer = optax.sgd,
    init: Embedding | None = None,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """DeepWalk on walks that are biased inwards or outwards.

    The walks are exact: see `sampling.walks` for `p` and `q`, which are traced. The other settings
    are those of `deepwalk`.

    Paper: Grover and Leskovec, KDD 2016.
    Cost: As `deepwalk`.
    Departures: On a directed graph, "adjacent" means an arc from the previous node.
    """
    return training.fit_tables(
        key,
        sampling.walk_sampler(graph, num_walks=num_walks, walk_length=walk_length, p=p, q=q),
        training.skip_gram(window=window, num_negatives=num_negatives),
        dim=dim,
        learning_rate=learning_rate,
        optimizer=optimizer,
        init=init,
        progress=progress,
        checkpoint=checkpoint,
    )
