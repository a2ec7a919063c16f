"""What the topic models share: their start, their result, and their top words."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxnre import proximity
from jaxnre.base.bits import Stream
from jaxnre.base.memory import require_room
from jaxnre.base.settings import Size
from jaxnre.base.tracing import ceil_div, take
from jaxnre.graph import Embedding, Graph
from jaxnre.graph.compiled import Signature
from jaxnre.linalg import Sparse, normalize
from jaxnre.methods.fitted import result_of
from jaxnre.proximity.attributes import unit_rows
from jaxnre.training.topics import normalized

FOLDING_STEPS = 50  # of the E-step, for a document that is new

_TURNS, _SMOOTHINGS = 5, 3
_SEEDS, _MAX_ATTEMPTS = 40, 6


def word_counts(graph: Graph, num_topics: int, name: str = "`dim`") -> Sparse:
    """Documents by words, unless there is no room for this many topics."""
    counts = graph.require("texts", "A topic model").counts
    job = f"A topic model of {graph.num_nodes:,} documents"
    require_room(lambda k: 8 * k * sum(counts.shape), name, num_topics, job)
    return Sparse.of(counts)


def first_topics(key: Array, graph: Graph, counts: Sparse, num_topics: int) -> Array:
    """Words by topics to start from: those of k-means clusters of tf-idf, averaged over the edges.

    From noise, EM on short texts soon gives each word one topic, and stays there.
    """
    n, stream, step = graph.num_nodes, Stream.of(key), proximity.undirected_step(graph)
    spread = counts.reweighted(lambda i, j, x: jnp.sign(x)).T.row_sums()
    rarities, written = jnp.log((n + 1) / jnp.maximum(spread, 1)), counts.row_sums() > 0
    rows = unit_rows(counts.reweighted(lambda i, j, x: x * take(rarities, j)))

    def smoothed(values: Array) -> Array:
        return lax.fori_loop(0, _SMOOTHINGS, lambda _, x: x + step @ x, values)

    def regroup(_: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        sums = rows.T @ smoothed(state[0])
        likeness = smoothed(rows @ normalize(sums, 0))
        chosen = jax.nn.one_hot(likeness.argmax(axis=1), num_topics, dtype=jnp.float32)
        return chosen * (written & likeness.any(axis=1))[:, None], likeness.max(axis=1).sum()

    def clustered(attempt: Array) -> tuple[Array, Array]:
        places = jnp.argsort(jnp.argsort(stream.noise((n, 1), attempt)[:, 0] - 4 * written))
        seeds = jax.nn.one_hot(places, num_topics, dtype=jnp.float32)
        return lax.fori_loop(0, _TURNS, regroup, (seeds, jnp.float32(0)))

    # With few topics an unlucky seed costs much, and another attempt little.
    attempts, fits = lax.map(
        clustered, 1 + jnp.arange(min(ceil_div(_SEEDS, num_topics), _MAX_ATTEMPTS))
    )
    members = attempts[fits.argmax()]
    words, noise = counts.T @ members, 1 + 0.1 * stream.noise((counts.shape[1], num_topics))
    return normalized(noise * (words + words.mean(axis=1, keepdims=True) / 2 + 0.01), 0)


def topic_embedding(
    graph: Graph,
    vectors: Array,
    likelihoods: Array,
    topics: Array,
    context: Array | None = None,
    **others: Any,
) -> Embedding:
    """A result whose `losses` are minus the log-likelihood per word."""
    texts = graph.require("texts", "A topic model")
    return Embedding(
        vectors,
        graph.ids,
        context,
        losses=-likelihoods / len(texts.words),
        parameters={"topics": topics} | others,
        vocabulary=texts.vocabulary,
    )


def top_words(fitted: Embedding, count: Size = 10) -> list[list[str]]:
    """For each topic of a result of `rtm`, `plane` or `link_plsa_lda`, the words that mark it.

    Words are ranked by their chance times its log ratio to the mean over the topics, so that one
    which all topics use leads none.
    """
    count = Signature(top_words).clean("count", count)
    topics = np.asarray(result_of(fitted, "rtm", "plane", "link_plsa_lda").parameters["topics"])
    scores = (
        topics * np.log(topics / topics.mean(axis=1, keepdims=True) + 1e-6)
        if topics.shape[1] > 1
        else topics
    )
    best = np.argsort(-scores, axis=0, kind="stable")[:count]
    return [fitted.vocabulary[rows] for rows in best.T]  # type: ignore[index]
