"""CDK."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from jaxnre import training
from jaxnre.base.bits import Stream, index_below
from jaxnre.base.errors import InputError
from jaxnre.base.settings import Positive, Size
from jaxnre.base.tracing import ceil_div, pytree, static, take
from jaxnre.evaluate.inputs import single
from jaxnre.graph import CascadeLog, Embedding
from jaxnre.graph.graph import segment_ids
from jaxnre.methods.decorator import method
from jaxnre.sampling.arcs import search
from jaxnre.sampling.edges import NoiseTable
from jaxnre.training import Folder, Optimizer, Progress

_START_LENGTH = 0.01


@method(staged=True)
def cdk(
    key: Array,
    cascades: CascadeLog,
    *,
    dim: Size = 128,
    margin: Positive = 1.0,
    num_epochs: Size = 50,
    learning_rate: Positive = 0.01,
    optimizer: Optimizer = optax.sgd,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Place users so that heat from a source reaches them in order.

    A user who joined a cascade must be nearer its source, by a margin in squared distance, than one
    who joined later or never. No graph is needed. `spread_scores` ranks the users for any source.
    The settings not listed here are `deepwalk`'s.

    Paper: Bourigault et al., WSDM 2014.
    Cost: d for each entry of the log, an epoch.
    Departures: Our reconstruction, with squared distances and without content. Its score does not
        count the source as a hit.

    Args:
        cascades: From `read_cascades` or `from_cascades`.
        margin: Traced.
        num_epochs: Triples drawn, per entry of the log.
    """
    task, table = _started(key, cascades, margin, dim)
    fit = training.fit_rows(
        key,
        task,
        table,
        num_steps=ceil_div(num_epochs * len(cascades.nodes), task.batch_size),
        learning_rate=learning_rate,
        optimizer=optimizer,
        progress=progress,
        checkpoint=checkpoint,
    )
    return Embedding(
        fit.parameters[0], cascades.ids, None, fit.status, fit.losses, by_distance=True
    )


@pytree
class Orderings:
    """A `training.RowTask`."""

    log: CascadeLog
    spreading: NoiseTable  # the cascades of two users or more
    by_user: tuple[Array, Array]  # each cascade's users in order of row, and their ranks
    margin: Any
    batch_size: int = static()

    def draw(self, stream: Stream, done: Array) -> tuple[Array, Any]:
        """A cascade's source, another of its users, and any user who did not come before that."""
        log, places, (users, ranks) = self.log, jnp.arange(self.batch_size), self.by_user
        chosen = self.spreading.draw(*stream.words(places, 0))
        first, end = take(log.offsets, chosen), take(log.offsets, chosen + 1)
        word, other_word = stream.words(places, 1)
        entry = first + 1 + index_below(word, end - first - 1)
        later = index_below(other_word, log.num_nodes)
        found = search(users, first, end, later, jnp.int32(log.num_nodes.bit_length()))
        joined = (found < end) & (take(users, found) == later)
        real = (chosen >= 0) & ~(joined & (take(ranks, found) <= take(log.ranks, entry)))
        rows = jnp.stack([take(log.nodes, first), take(log.nodes, entry), later])
        return jnp.where(real, rows, -1), real

    def loss(self, vectors: Array, _: Any, real: Array) -> Array:
        """The margin loss."""
        nearer, farther = jnp.sum((vectors[1:] - vectors[0]) ** 2, axis=-1)
        return jnp.sum(training.margin_loss(nearer, farther, self.margin) * real)


@functools.partial(jax.jit, static_argnames="dim")
def _started(key: Array, log: CascadeLog, margin: Any, dim: int) -> tuple[Orderings, Array]:
    order = jnp.lexsort((log.nodes, segment_ids(log.offsets, len(log.nodes))))
    spreading = NoiseTable.of((jnp.diff(log.offsets) > 1).astype(jnp.float32), 1)
    size = training.rows_per_step(log.num_nodes)
    task = Orderings(log, spreading, (log.nodes[order], log.ranks[order]), margin, size)
    return task, training.random_table(key, log.num_nodes, dim, _START_LENGTH)


def spread_scores(fitted: Embedding, sources: Any) -> np.ndarray:
    """For each source's id, minus each user's squared distance. The highest is reached first.

    A source that was not fitted is placed at the mean of all users.
    """
    vectors = np.asarray(single(fitted.check()).vectors)
    if isinstance(sources, str) or not hasattr(sources, "__iter__"):
        raise InputError(f"`sources` must be a list of ids, such as [{sources!r}].")
    rows = fitted.ids.find(sources)
    points = np.vstack([vectors, vectors.mean(axis=0)])[rows]
    return 2 * points @ vectors.T - np.sum(vectors**2, axis=1) - np.sum(points**2, axis=1)[:, None]
