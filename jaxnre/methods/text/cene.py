"""CENE."""

import functools
from typing import Any, Literal

import jax
import jax.numpy as jnp
import optax
from jax import Array

from jaxnre import nn, training
from jaxnre.base.bits import Stream, index_below, quick_key
from jaxnre.base.settings import Length, Positive, Share, Size
from jaxnre.base.tracing import ceil_div, pytree, static, take
from jaxnre.graph import Embedding, Graph, Texts
from jaxnre.graph.graph import segment_ids
from jaxnre.methods.decorator import method
from jaxnre.sampling.edges import EdgeSampler, NoiseTable, edge_sampler, noise_weights
from jaxnre.training import Folder, Optimizer, Progress

Encoder = Literal["mean", "gru", "bigru"]

_START_LENGTH = 0.3


@method(staged=True, needs=("texts",))
def cene(
    key: Array,
    graph: Graph,
    *,
    dim: Length = 200,
    encoder: Encoder = "mean",
    link_share: Share = 0.1,
    max_length: Size = 16,
    samples_per_node: Size = 400,
    batch_size: Length = 64,
    num_negatives: Positive = 5.0,
    learning_rate: Positive = 0.3,
    optimizer: Optimizer = optax.sgd,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Link each node to its neighbours and to its sentences, in one space.

    A vector has two halves. The first of one node and the second of another score an arc, and the
    whole scores a sentence, whose vector an encoder makes from its words. The settings not listed
    here are those of `deepwalk`.

    Paper: Sun et al., 2016.
    Cost: d times `max_length` a sample; d² times it with a GRU.
    Departures: Our reconstruction; the paper was not available. Long sentences are read in random
        stretches.

    Args:
        graph: With texts. A node without one learns from its edges.
        dim: The width of both halves together.
        encoder: The mean of the words' vectors, or of the states of a one-way or two-way GRU.
        link_share: The paper's alpha, the weight of the arcs. The sentences get the rest. Traced.
        max_length: Of a longer sentence, each draw reads a random stretch of this many words.
        samples_per_node: Arcs drawn, and as many sentences, per node of the graph.
        batch_size: Arcs in a step, and sentences.
    """
    weights = link_share, num_negatives
    task, table, shared = _started(key, graph, weights, dim, encoder, max_length, batch_size)
    fit = training.fit_rows(
        key,
        task,
        table,
        shared,
        num_steps=ceil_div(samples_per_node * graph.num_nodes, batch_size),
        learning_rate=learning_rate,
        optimizer=optimizer,
        progress=progress,
        checkpoint=checkpoint,
    )
    return _result(graph, fit)


@pytree
class Contents:
    """A `training.RowTask`. The table holds the nodes, then the words."""

    arcs: EdgeSampler
    noise: Array
    texts: Texts
    sentences: NoiseTable
    owners: Array  # of each word
    link_share: Any
    num_negatives: Any
    gru: nn.GRU | None = static()
    length: int = static()
    batch_size: int = static()

    def draw(self, stream: Stream, done: Array) -> tuple[Array, Any]:
        """In each line an arc's ends, a sentence's node, and the sentence's words."""
        places = jnp.arange(self.batch_size)
        ends = self.arcs.sample(stream, done, places)
        chosen = self.sentences.draw(*stream.words(places, 2))
        first, end = (take(self.texts.sentences, chosen + k) for k in range(2))
        spare = jnp.maximum(end - first - self.length, 0)
        first += index_below(stream.words(places, 3)[0], spare + 1)
        words = self.texts.between(first, end, self.length)
        rows = jnp.where(words < 0, -1, self.arcs.num_nodes + words)
        rows = jnp.column_stack([ends, take(self.owners, first), rows])
        return rows, (ends[:, 1] >= 0, take(self.noise, ends[:, 1]), words >= 0)

    def loss(self, vectors: Array, encoder: Any, batch: Any) -> Array:
        """Both logistic losses."""
        (linked, noise, mask), half = batch, vectors.shape[2] // 2
        sources, targets = vectors[:, 0, :half], vectors[:, 1, half : 2 * half]
        links = training.sampled_loss(sources, targets, self.num_negatives, noise) * linked
        words: Any = vectors[:, 3:]
        states: Any = (
            words if self.gru is None else self.gru.apply({"params": encoder}, words, mask)
        )
        sentences, even = nn.masked_mean(states, mask), jnp.ones_like(noise)
        contents = training.sampled_loss(vectors[:, 2], sentences, self.num_negatives, even)
        return jnp.sum(self.link_share * links + (1 - self.link_share) * contents)


@functools.partial(jax.jit, static_argnames=("dim", "encoder", "max_length", "batch_size"))
def _started(
    key: Array, graph: Graph, weights: Any, dim: int, encoder: str, max_length: int, batch_size: int
) -> tuple[Contents, Array, Any]:
    texts, shared = graph.require("texts", "cene"), {}
    table = training.random_table(key, graph.num_nodes + len(texts.vocabulary), dim, _START_LENGTH)
    if gru := None if encoder == "mean" else nn.GRU(dim, bidirectional=encoder == "bigru"):
        shared = gru.init(quick_key(key), table[:1], jnp.ones(1, bool))["params"]
    stretches = ceil_div(jnp.diff(texts.sentences), max_length).astype(jnp.float32)
    task = Contents(  # type: ignore[call-arg]
        edge_sampler(graph, num_samples=1),
        noise_weights(graph),
        texts,
        NoiseTable.of(stretches, 1),
        segment_ids(texts.offsets, len(texts.words)),
        *weights,
        gru,
        min(max_length, texts.longest),
        batch_size,
    )
    return task, table, shared


@jax.jit
def _result(graph: Graph, fit: training.Fit) -> Embedding:
    known = (graph.total_degrees > 0) | (graph.require("texts", "cene").lengths > 0)
    vectors = fit.parameters[0][: graph.num_nodes] * known[:, None]
    return Embedding(vectors, graph.ids, None, fit.status, fit.losses)
