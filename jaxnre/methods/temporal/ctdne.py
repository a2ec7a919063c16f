"""CTDNE."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxnre import sampling, training
from jaxnre.base.errors import InputError
from jaxnre.base.settings import Length, Positive, Size
from jaxnre.base.tracing import ceil_div, is_concrete, safe_power
from jaxnre.graph import Embedding, Events
from jaxnre.methods.decorator import method
from jaxnre.methods.temporal.dynnode2vec import of_known_nodes
from jaxnre.sampling.temporal import PackedWalks, TemporalWalks, TimeBias, mean_length
from jaxnre.training import Folder, Progress
from jaxnre.training.tables import default_rate


@method(staged=True)
def ctdne(
    key: Array,
    events: Events,
    *,
    dim: Size = 128,
    num_walks: Size = 10,
    walk_length: Length = 80,
    min_length: Length = 2,
    window: Size = 10,
    start_bias: TimeBias = "uniform",
    step_bias: TimeBias = "uniform",
    time_scale: Positive = 0.1,
    num_negatives: Positive = 5.0,
    learning_rate: Positive | None = None,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Skip-gram on walks that only go forwards in time.

    Weights are not used, but repeats are. A node without an event has zeros.

    Paper: Nguyen et al., WWW 2018.
    Cost: As `deepwalk`.
    Departures: The corpus has about as many nodes as DeepWalk's, rather than as many windows. Short
        walks are kept, unless `min_length` is raised, since many nodes are on no long one.

    Args:
        key: Decides the walks and the starting vectors.
        events: Any.
        dim: The width of the vectors.
        num_walks: The corpus has this times `walk_length` places for each node that has an event.
        walk_length: The most nodes in a walk.
        min_length: The fewest. The paper's is `window`.
        window: The largest distance within a walk at which two nodes are paired.
        start_bias: How late events are favoured as starts: see `sampling.temporal_walks`.
        step_bias: How a step favours the events that come soon.
        time_scale: Of the exponential biases, as a share of the stream's duration. Traced.
        num_negatives: Negatives per positive pair. Traced.
        learning_rate: See `training.fit_tables`. Traced.
        progress: Called with the rounds done and the rounds in all, in place of the bar.
        checkpoint: A folder to resume from and to save into, or a `Checkpoint`.
    """
    visits = num_walks * walk_length
    walks = sampling.temporal_sampler(
        events,
        num_walks=min(visits * events.num_nodes // 2, 2**30),
        walk_length=walk_length,
        min_length=min_length,
        start_bias=start_bias,
        step_bias=step_bias,
        time_scale=time_scale,
    )
    packed = min_length == 2  # no walk is drawn again
    corpus: Any = walks
    if packed:
        corpus = PackedWalks(walks, ceil_div(visits * events.num_nodes, PackedWalks.length))
    filled = corpus.length if packed else mean_length(key, walks)
    budget, rate, active = _plan(walks, filled, visits)
    objective = training.skip_gram(window=window, num_negatives=num_negatives)
    if is_concrete(budget) and not budget and active.any():
        raise InputError(f"Hardly any walk in time has {min_length} nodes. Lower `min_length`.")
    fit = training.fit_tables(
        key,
        corpus,
        dataclasses.replace(objective, packed=packed),
        dim=dim,
        learning_rate=rate if learning_rate is None else learning_rate,
        budget=budget,
        progress=progress,
        checkpoint=checkpoint,
    )
    return of_known_nodes(fit, active, None)


@jax.jit
def _plan(walks: TemporalWalks, length: Array, visits: int) -> tuple[Any, ...]:
    active = walks.line.active
    budget = jnp.sum(active, dtype=jnp.float32) * visits * safe_power(length * jnp.float32(1), -1)
    return budget, default_rate(visits, walks.mean_degree), active
