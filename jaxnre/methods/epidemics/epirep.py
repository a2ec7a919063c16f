"""EpiRep."""

import dataclasses
from typing import Literal

import optax
from jax import Array

from jaxnre import sampling, training
from jaxnre.base.settings import Chances, Horizon, Length, Positive, Rates, Size
from jaxnre.graph import Embedding, Graph
from jaxnre.methods.decorator import method
from jaxnre.methods.scales import other_way
from jaxnre.training import Folder, Optimizer, Progress


@method(staged=True)
def epirep(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 128,
    objective: Literal["cbow", "skip_gram"] = "cbow",
    view: Literal["both", "infectiousness", "vulnerability"] = "both",
    num_runs: Size = 80,
    max_size: Length = 10,
    infection_rate: Rates | None = None,
    recovery_rate: Rates = 0.0,
    probability: Chances | None = None,
    horizon: Horizon | None = None,
    num_negatives: Positive = 5.0,
    learning_rate: Positive | None = None,
    optimizer: Optimizer = optax.sgd,
    init: Embedding | None = None,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Learn vectors from the order in which epidemics reach the nodes.

    With "cbow", the mean of the nodes infected so far predicts the next. With "skip_gram", the
    source predicts each node that it reaches. The predicting table is infectiousness, and the
    predicted one vulnerability.

    Paper: Shi et al., Web Intelligence 2019.
    Cost: d for each node of each cascade.
    Departures: Our reconstruction, since the equations were not available: both objectives, the sum
        of the tables and all defaults.

    Args:
        key: Decides the cascades and the starting vectors.
        graph: Any graph.
        dim: The width of the vectors.
        objective: See above.
        view: Which table is `vectors`, with the other as `context`, or "both" for their sum.
        num_runs: Cascades from each node.
        max_size: Nodes per cascade, at most.
        infection_rate: See `sampling.infection_times`, as for the next three. By default one
            over each node's degree, which keeps cascades from being mostly about hubs. Traced.
        recovery_rate: 0 is SI. Traced.
        probability: If given, the model is independent cascades. Traced.
        horizon: The time at which a cascade ends. Traced.
        num_negatives: As in `deepwalk`, like the settings below.
        learning_rate: Traced.
        optimizer: A function from the learning rate to an optax optimizer.
        init: A warm start with the same `view`, joined to the graph by id.
        progress: Called with the rounds done and the rounds in all, in place of the bar.
        checkpoint: A folder to resume from and to save into, or a `Checkpoint`.
    """
    cascades = sampling.cascade_sampler(
        graph,
        num_runs=num_runs,
        infection_rate=sampling.even_rates(graph) if infection_rate is None else infection_rate,
        recovery_rate=recovery_rate,
        probability=probability,
        horizon=horizon,
        max_size=max_size,
    )
    fitted = training.fit_tables(
        key,
        cascades,
        training.prefixes(length=cascades.length, num_negatives=num_negatives)
        if objective == "cbow"
        else training.pairs(num_negatives=num_negatives),
        dim=dim,
        learning_rate=learning_rate,
        optimizer=optimizer,
        init=other_way(init) if view == "vulnerability" else init,
        progress=progress,
        checkpoint=checkpoint,
    )
    if view == "infectiousness" or fitted.context is None:
        return fitted
    if view == "vulnerability":
        return fitted.swapped()
    return dataclasses.replace(fitted, vectors=fitted.vectors + fitted.context, context=None)
