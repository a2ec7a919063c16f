"""DeepWalk."""

import optax
from jax import Array

from jaxnre import sampling, training
from jaxnre.base.settings import Length, Positive, Size
from jaxnre.graph import Embedding, Graph
from jaxnre.methods.decorator import method
from jaxnre.training import Folder, Optimizer, Progress


@method(staged=True)
def deepwalk(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 128,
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
    """Embed nodes so that those met close together on a walk score highly.

    A node that is on no walk with another keeps its small random starting vector.

    Paper: Perozzi et al., KDD 2014.
    Cost: d times `window` for each node of each walk.
    Departures: Negative sampling replaces the hierarchical softmax, and walks follow weights.

    Args:
        key: Decides the walks and the starting vectors.
        graph: Any graph.
        dim: The width of the vectors.
        num_walks: Walks from each node.
        walk_length: Nodes per walk.
        window: The largest distance within a walk at which two nodes are paired.
        num_negatives: Negatives per positive pair. Traced.
        learning_rate: See `training.fit_tables`, as for the settings below. Traced.
        optimizer: A function from the learning rate to an optax optimizer.
        init: A warm start, joined to the graph by id.
        progress: Called with the rounds done and the rounds in all, in place of the bar.
        checkpoint: A folder to resume from and to save into, or a `Checkpoint`.
    """
    return training.fit_tables(
        key,
        sampling.walk_sampler(graph, num_walks=num_walks, walk_length=walk_length),
        training.skip_gram(window=window, num_negatives=num_negatives),
        dim=dim,
        learning_rate=learning_rate,
        optimizer=optimizer,
        init=init,
        progress=progress,
        checkpoint=checkpoint,
    )
