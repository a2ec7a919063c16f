"""CL-Walk."""

from typing import Any, Literal

import jax
import jax.numpy as jnp
import optax
from jax import Array

from jaxnre import proximity, sampling, training
from jaxnre.base.settings import Length, Positive, Share, Size
from jaxnre.graph import Embedding, Graph
from jaxnre.methods.decorator import method
from jaxnre.methods.roles.preparation import with_roles
from jaxnre.methods.scales import other_way
from jaxnre.training import Folder, Optimizer, Progress


@method(staged=True, prepare=with_roles)
def cl_walk(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 128,
    balance: Share = 0.005,
    num_neighbours: Size = 10,
    size: Literal[4, 5] | None = None,
    roles: Any = None,
    labels: Any = None,
    train: Any = None,
    label_boost: Positive = 1.5,
    objective: Literal["skip_gram", "cbow"] = "skip_gram",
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
    """Walk along edges and between nodes of like role.

    Settings not listed here are those of `deepwalk`.

    Paper: Shi et al., IEEE TNSE 2021.
    Cost: The graphlets, then as `deepwalk`.
    Departures: Our reconstruction, since the equations were not available: the role layer, the
        step's law, the labels' boost and all defaults.

    Args:
        key: Decides the walks and the starting vectors.
        graph: Any graph. Walks use its direction and weights; graphlets ignore them.
        balance: The chance that a step is in the role layer: 0 for communities, 1 for roles.
            Traced.
        num_neighbours: Arcs per node in the role layer.
        size: The largest graphlets that describe a role. By default 5 if that is quick, else 4.
        roles: Orbit counts or `proximity.role_features` of them, to count once for many calls.
        labels: As in `Dataset.labels`, or by id. They guide the steps in both layers.
        train: The rows whose labels may be used, or a mask of them. By default all.
        label_boost: How much the labels count, 1 for not at all: see `sampling.cross_layer_walks`.
            Traced.
        objective: How the walks are fitted. Either way, `vectors` is the table of the node that a
            window is around.
    """
    layer_key, training_key = jax.random.split(key)
    walks = sampling.cross_layer_sampler(
        [graph, proximity.role_layer(layer_key, roles, num_neighbours)],
        mixing=jnp.stack([1 - balance, balance]),
        num_walks=num_walks,
        walk_length=walk_length,
        labels=labels,
        label_boost=label_boost,
    )
    fitted = training.fit_tables(
        training_key,
        walks,
        getattr(training, objective)(window=window, num_negatives=num_negatives),
        dim=dim,
        learning_rate=learning_rate,
        optimizer=optimizer,
        init=other_way(init) if objective == "cbow" else init,
        progress=progress,
        checkpoint=checkpoint,
    )
    return fitted.swapped() if objective == "cbow" else fitted
