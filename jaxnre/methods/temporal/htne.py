"""HTNE."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxnre import training
from jaxnre.base.bits import Stream, index_below
from jaxnre.base.settings import Positive, Size
from jaxnre.base.tracing import ceil_div, pytree, static, sum_by, take
from jaxnre.graph import Embedding, Events
from jaxnre.methods.decorator import method
from jaxnre.nn.sequences import masked_softmax
from jaxnre.sampling.edges import NoiseTable
from jaxnre.sampling.timeline import Timeline, time_shares
from jaxnre.training import Folder, Progress

_NUM_SHARED = 32
_LENGTH = 1.0
_FASTEST = 16  # the log of a decay


@method(staged=True)
def htne(
    key: Array,
    events: Events,
    *,
    dim: Size = 128,
    num_neighbours: Size = 5,
    attention: bool = False,
    samples_per_node: Size = 200,
    num_negatives: Positive = 5.0,
    learning_rate: Positive = 0.2,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Fit a Hawkes process, in which a node's last partners attract the next.

    A partner is likely if it is near the node and near the node's recent partners, whose influence
    fades at a rate that each node learns: `parameters["decays"]`, per duration of the stream. Only
    strictly earlier events are history. Weights are not used, but repeats are. A node without an
    event has zeros.

    Paper: Zuo et al., KDD 2018.
    Cost: d times `num_neighbours` a sample.
    Departures: A batch shares its negatives, and the rate falls. Events of one time are not each
        other's history.

    Args:
        key: Decides the samples and the starting vectors.
        events: Any.
        dim: The width of the vectors.
        num_neighbours: How many of a node's last partners count.
        attention: Whether they share a weight of 1 by their nearness to the node, as in HTNE-a.
        samples_per_node: Events drawn, per node of the stream.
        num_negatives: Negatives per event. Traced.
        learning_rate: Of SGD. Traced.
        progress: Called with the rounds done and the rounds in all, in place of the bar.
        checkpoint: A folder to resume from and to save into, or a `Checkpoint`.
    """
    n, line = events.num_nodes, Timeline.of(events)
    size = training.rows_per_step(n // 2)
    fit = training.fit_rows(
        key,
        Hawkes.of(events, line, num_negatives, num_neighbours, attention, size),
        training.random_table(key, n, dim + 1, _LENGTH),
        num_steps=ceil_div(samples_per_node * n, size),
        learning_rate=learning_rate,
        progress=progress,
        checkpoint=checkpoint,
    )
    vectors, decays = _parted(fit.parameters[0], line)
    return Embedding(
        vectors,
        events.ids,
        None,
        fit.status,
        fit.losses,
        parameters={"decays": decays},
        by_distance=True,
    )


@jax.jit
def _parted(table: Array, line: Timeline) -> tuple[Array, Array]:
    return table[:, :-1] * line.active[:, None], _decays(table)


def _decays(rows: Array) -> Array:
    return jnp.exp(jnp.minimum(rows[:, -1], _FASTEST))


def intensities(
    node: Array, past: Array, fading: Array, real: Array, attention: bool
) -> tuple[Array, Array, Array]:
    """The log-intensity of a candidate y is `2 centre . y - mass |y|^2 - constant`: those three.

    Args:
        node: A vector for each example.
        past: Those of its last partners, on a first axis.
        fading: What is left of each partner's influence.
        real: Which partners exist.
        attention: As in `htne`.
    """
    weights = real.astype(jnp.float32)
    if attention:
        weights = masked_softmax(-jnp.sum((past - node) ** 2, axis=2).T, real.T).T
    weights *= fading
    constant = jnp.sum(node**2, axis=1) + jnp.sum(weights * jnp.sum(past**2, axis=2), axis=0)
    return node + sum(weights[..., None] * past), 1 + weights.sum(axis=0), constant


@pytree
class Hawkes:
    """The `RowTask` of HTNE. A row is a vector, then the log of its decay."""

    events: Events
    line: Timeline
    firsts: Array  # for each arc, its node's first of the same time
    noise: NoiseTable
    num_negatives: Any
    num_neighbours: int = static()
    attention: bool = static()
    batch_size: int = static()

    @staticmethod
    @functools.partial(jax.jit, static_argnums=(3, 4, 5))
    def of(events: Events, line: Timeline, num_negatives: Any, *sizes: Any) -> Any:
        """The sizes are the static fields."""
        live = (jnp.arange(len(line.targets)) < line.num_arcs).astype(jnp.float32)
        noise = NoiseTable.of(sum_by(line.targets, live, events.num_nodes))
        firsts = line.since(line.sources, line.ranks)
        return Hawkes(events, line, firsts, noise, num_negatives, *sizes)

    @property
    def curvature(self) -> float:
        """A partner is drawn to the node and to its history."""
        return 2.0 * (2 if self.attention else 1 + self.num_neighbours)

    def draw(self, stream: Stream, done: Array) -> tuple[Array, Any]:
        """Each example's node, its partner and its history, then the shared negatives."""
        line, (word, second) = self.line, stream.words(jnp.arange(self.batch_size))
        arcs = index_below(word, line.num_arcs, second)
        nodes = take(line.sources, arcs)
        past = (
            take(self.firsts, arcs) - np.arange(1, self.num_neighbours + 1, dtype=np.int32)[:, None]
        )
        real = past >= take(line.offsets, nodes)
        now = jnp.broadcast_to(take(line.numbers, arcs), past.shape)
        ages = time_shares(self.events, now, take(line.numbers, past)) * real
        own = jnp.vstack(
            [nodes, take(line.targets, arcs), jnp.where(real, take(line.targets, past), -1)]
        )
        rows = jnp.append(own, self.noise.draw(*stream.words(jnp.arange(_NUM_SHARED), 1)))
        return jnp.where(line.num_arcs > 0, rows, -1), (ages, real)

    def loss(self, vectors: Array, _: Any, batch: Any) -> Array:
        """Negative sampling's, on the log-intensity."""
        (ages, real), others = batch, vectors[-_NUM_SHARED:, :-1]
        own = vectors[:-_NUM_SHARED].reshape(self.num_neighbours + 2, self.batch_size, -1)
        fading, own = jnp.exp(-_decays(own[0]) * ages), own[..., :-1]
        centre, mass, constant = intensities(own[0], own[2:], fading, real, self.attention)
        true = jnp.sum(own[1] * (2 * centre - mass[:, None] * own[1]), axis=1) - constant
        false = 2 * centre @ others.T - mass[:, None] * jnp.sum(others**2, 1) - constant[:, None]
        pushes = jax.nn.softplus(false).sum() * self.num_negatives / _NUM_SHARED
        return jax.nn.softplus(-true).sum() + pushes
