"""CANE."""

import dataclasses
import functools
from typing import Any

import jax
import jax.numpy as jnp
import optax
from flax import linen
from jax import Array, lax

from jaxnre import linalg, nn, training
from jaxnre.base.bits import Stream, quick_key
from jaxnre.base.settings import Length, NotNegative, Positive, Size
from jaxnre.base.tracing import add_at, ceil_div, pytree, safe_power, static, take
from jaxnre.graph import Embedding, Graph, Texts
from jaxnre.linalg.normalize import in_ball
from jaxnre.methods.decorator import applies, method
from jaxnre.methods.fitted import (
    checked_pairs,
    fitted_rows,
    flattened,
    nested,
    result_of,
    with_known_words,
)
from jaxnre.sampling.edges import EdgeSampler, edge_sampler, noise_weights
from jaxnre.training import Folder, Optimizer, Progress

_PAIRS_AT_A_TIME = 64
_WORD_LENGTH, _NODE_LENGTH = 1.0, 0.3


@method(staged=True, needs=("texts",))
def cane(
    key: Array,
    graph: Graph,
    *,
    dim: Length = 200,
    text_weight: NotNegative = 1.0,
    structure_weight: NotNegative = 0.3,
    cross_weight: NotNegative = 0.3,
    max_length: Size = 128,
    num_epochs: Size = 30,
    batch_size: Length = 64,
    learning_rate: Positive = 0.02,
    optimizer: Optimizer = optax.adam,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Read each node's text in the light of the neighbour at hand.

    A node's vector is its free structure vector, then the mean over its edges of its text, pooled
    by mutual attention. A node without an edge has zeros, then its text in its own light. For the
    vectors of one pair, see `context_vectors`. `infer` reads new documents. The other settings are
    those of `deepwalk`.

    Paper: Tu et al., ACL 2017.
    Cost: m d times `max_length` times (d + `max_length`), an epoch.
    Departures: The terms are weighted as in the released code. Negatives come from the batch,
        padding is masked, and training is 30 epochs on 128 words. Both halves are returned, and the
        mean text has length 1, the most that a structure vector can have.

    Args:
        graph: With texts.
        dim: The width of both halves together.
        text_weight: That of the term between two texts. Traced, like the next two.
        structure_weight: That of the term between two structure vectors. The paper's is 1, and
            its code's 0.3.
        cross_weight: That of each term between a text and a structure vector.
        max_length: Only this many words of a text are read. The paper's code reads 300.
        num_epochs: Arcs drawn, per arc of the graph.
        batch_size: Arcs in a step.
    """
    weights = text_weight, structure_weight, cross_weight
    task, table, reader = _started(key, graph, weights, dim // 2, max_length, batch_size)
    fit = training.fit_rows(
        key,
        task,
        table,
        reader,
        num_steps=ceil_div(num_epochs * graph.capacity, batch_size),
        learning_rate=learning_rate,
        shared_rate=0.1 * learning_rate,
        optimizer=optimizer,
        progress=progress,
        checkpoint=checkpoint,
    )
    return _result(graph, fit, dim, task.length)


class Reader(linen.Module):
    """A convolution over words, and the attention between two texts."""

    width: int

    def setup(self) -> None:
        """Declare the layers."""
        self.encode, self.attend = nn.Convolution(self.width), nn.MutualAttention()

    def __call__(self, words: Array, mask: Array, shifts: tuple[int, ...] = (0,)) -> list[Any]:
        """Both sides' vectors, for each shift of the second side's texts along the batch."""
        left, right = self.encode(words, mask)
        others = ((jnp.roll(right, k, axis=0), jnp.roll(mask[1], k, axis=0)) for k in shifts)
        return [self.attend(left, mask[0], *other) for other in others]


@pytree
class Links:
    """A `training.RowTask`. The table holds the structure vectors, then the words."""

    arcs: EdgeSampler
    texts: Texts
    noise: Array
    weights: tuple[Any, Any, Any]
    length: int = static()
    batch_size: int = static()

    def draw(self, stream: Stream, done: Array) -> tuple[Array, Any]:
        """For each end of each arc, the node's row and its words' rows."""
        ends = self.arcs.sample(stream, done, jnp.arange(self.batch_size)).T
        words = self.texts.padded(ends, self.length)
        rows = jnp.dstack([ends, jnp.where(words < 0, -1, self.arcs.num_nodes + words)])
        return jnp.where(ends[..., None] < 0, -1, rows), (
            ends,
            words >= 0,
            take(self.noise, ends[1]),
        )

    def loss(self, vectors: Array, reader: Any, batch: Any) -> Array:
        """The four terms, each with negatives of total weight 1."""
        (ends, mask, noise), (u, v) = batch, in_ball(vectors[:, :, 0])
        found: Any = Reader(u.shape[1]).apply({"params": reader}, vectors[:, :, 1:], mask, (0, 1))
        (u_text, v_text), (u_against, other_text) = found
        rarity = jnp.roll(noise, 1) * safe_power(noise.mean(), -1)

        def one_negative(left: Array, left_again: Array) -> Array:
            pull = jax.nn.softplus(-jnp.sum(left * v_text, axis=1))
            return pull + rarity * jax.nn.softplus(jnp.sum(left_again * other_text, axis=1))

        text, structure, cross = self.weights
        losses = text * one_negative(u_text, u_against)
        losses += structure * training.sampled_loss(u, v, 1, noise)
        losses += cross * (one_negative(u, u) + training.sampled_loss(u_text, v, 1, noise))
        return jnp.sum(losses * (ends[1] >= 0))


@functools.partial(jax.jit, static_argnames=("width", "max_length", "batch_size"))
def _started(
    key: Array, graph: Graph, weights: Any, width: int, max_length: int, batch_size: int
) -> tuple[Links, Array, Any]:
    n, texts = graph.num_nodes, graph.require("texts", "cane")
    arcs, length = edge_sampler(graph, num_samples=1), min(max_length, texts.longest)
    table = training.random_table(key, n + len(texts.vocabulary), 2 * width, _WORD_LENGTH * 2**0.5)
    table = table[:, :width].at[:n].multiply(_NODE_LENGTH / _WORD_LENGTH)
    blank = jnp.zeros((2, 1, 1, width), jnp.float32), jnp.ones((2, 1, 1), bool)
    reader = Reader(width).init(quick_key(key), *blank)["params"]
    return Links(arcs, texts, noise_weights(graph), weights, length, batch_size), table, reader


@functools.partial(jax.jit, static_argnames=("dim", "length"))
def _result(graph: Graph, fit: training.Fit, dim: int, length: int) -> Embedding:
    (table, reader), n = fit.parameters, graph.num_nodes
    model = {"words": table[n:], "reader": reader}
    structure = in_ball(table[:n]) * (graph.total_degrees > 0)[:, None]
    vectors = jnp.hstack([structure, _mean_texts(graph, model, length)])
    return Embedding(
        jnp.pad(vectors, ((0, 0), (0, dim % 2))),
        graph.ids,
        status=fit.status,
        losses=fit.losses,
        scale_widths=(dim // 2, dim - dim // 2),
        parameters=flattened(model),
        vocabulary=graph.require("texts", "cane").vocabulary,
    )


def _read(texts: Texts, model: Any, ends: Array, length: int) -> Array:
    words, reader = texts.padded(ends, length), Reader(model["words"].shape[1])
    found: Any = reader.apply({"params": model["reader"]}, take(model["words"], words), words >= 0)
    return jnp.stack(found[0])


def _in_chunks(values: Array) -> Array:
    spare = [(0, 0)] * (values.ndim - 1) + [(0, -values.shape[-1] % _PAIRS_AT_A_TIME)]
    chunks = jnp.pad(values, spare).reshape(*values.shape[:-1], -1, _PAIRS_AT_A_TIME)
    return jnp.moveaxis(chunks, -2, 0)


@functools.partial(jax.jit, static_argnames="length")
def _mean_texts(graph: Graph, model: Any, length: int) -> Array:
    n, texts, lone = graph.num_nodes, graph.require("texts", "cane"), graph.total_degrees == 0
    nodes = jnp.arange(n, dtype=jnp.int32)
    ends = jnp.stack([jnp.append(x, nodes) for x in (graph.sources, graph.targets)])
    weights = jnp.append(graph.weights, lone.astype(jnp.float32))

    def add(sums: Array, chunk: tuple[Array, Array]) -> tuple[Array, None]:
        return add_at(
            sums, chunk[0], _read(texts, model, chunk[0], length) * chunk[1][:, None]
        ), None

    empty = jnp.zeros((n, model["words"].shape[1]), jnp.float32)
    return linalg.normalize(lax.scan(add, empty, (_in_chunks(ends), _in_chunks(weights)))[0])


def apply_cane(graph: Graph, fitted: Embedding) -> Embedding:
    """`infer` for CANE. An id that was fitted, and has an edge, keeps its structure vector."""
    known = with_known_words(graph, fitted)
    length = min(fitted.settings["max_length"], known.require("texts", "cane").longest)
    halves = (
        fitted_rows(graph, fitted, fitted.scale(1).vectors),
        _mean_texts(known, nested(fitted), length),
    )
    return dataclasses.replace(
        fitted, vectors=jnp.pad(jnp.hstack(halves), ((0, 0), (0, fitted.dim % 2)))
    )


def context_vectors(graph: Graph, fitted: Embedding, pairs: Any) -> Array:
    """CANE's vectors of each end of each pair, in the light of the other: pairs by 2 by width.

    Args:
        graph: With the texts, which may be new.
        fitted: A result of `cane`.
        pairs: Rows of `graph`, one pair a line.
    """
    texts = with_known_words(graph, result_of(fitted, "cane")).require("texts", "cane")
    pairs, length = checked_pairs(graph, pairs), min(fitted.settings["max_length"], texts.longest)
    read = lax.map(lambda x: _read(texts, nested(fitted), x, length), _in_chunks(pairs.T))
    read = read.swapaxes(1, 2).reshape(-1, 2, read.shape[-1])[: len(pairs)]
    return jnp.dstack([fitted_rows(graph, fitted, fitted.scale(1).vectors)[pairs], read])


applies(cane, apply_cane)
