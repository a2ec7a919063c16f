"""Walklets."""

import jax
import optax
from jax import Array

from jaxnre import sampling, training
from jaxnre.base.errors import InputError
from jaxnre.base.settings import Length, Positive, Size
from jaxnre.graph import Embedding, Graph
from jaxnre.methods.decorator import method
from jaxnre.methods.scales import join_scales, part_of, starts_of, trained_widths
from jaxnre.training import Folder, Optimizer, Progress


@method(staged=True)
def walklets(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 128,
    order: Size = 4,
    num_walks: Size = 10,
    walk_length: Length = 80,
    num_negatives: Positive = 5.0,
    learning_rate: Positive | None = None,
    optimizer: Optimizer = optax.sgd,
    init: Embedding | None = None,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """One skip-gram model per scale k, on nodes exactly k steps apart.

    `order` is the number of scales, which share `dim`; `scale(k)` of the result is one of them. The
    other settings are those of `deepwalk`.

    Paper: Perozzi et al., ASONAM 2017.
    Cost: As `deepwalk`, a scale.
    Departures: `dim` is shared among the scales.
    """
    if order >= walk_length:
        raise InputError(f"Scale {order} needs a `walk_length` above {order}, got {walk_length}.")
    walks = sampling.walk_sampler(graph, num_walks=num_walks, walk_length=walk_length)
    widths = trained_widths(graph, dim, order)
    return join_scales([
        training.fit_tables(
            jax.random.fold_in(key, k),
            walks,
            training.skip_gram(window=1, stride=k + 1, num_negatives=num_negatives),
            dim=width,
            learning_rate=learning_rate,
            optimizer=optimizer,
            init=start,
            **part_of(progress, checkpoint, k, order),
        )
        for k, (width, start) in enumerate(starts_of(init, widths))
    ])  # fmt: skip
