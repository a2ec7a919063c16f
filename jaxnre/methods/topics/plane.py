"""PLANE."""

import dataclasses
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array, lax

from jaxnre import nn, proximity
from jaxnre.base.bits import Stream
from jaxnre.base.memory import require_room
from jaxnre.base.settings import NotNegative, Positive, Size
from jaxnre.base.tracing import pytree
from jaxnre.graph import Embedding, Graph, as_undirected
from jaxnre.graph.edges import at_mean_weight_one
from jaxnre.linalg import Operator, Sparse, dot, normalize
from jaxnre.methods.decorator import applies, method
from jaxnre.methods.fitted import with_known_words
from jaxnre.methods.topics.model import FOLDING_STEPS, first_topics, topic_embedding, word_counts
from jaxnre.sampling.strangers import Strangers
from jaxnre.training.topics import assigned, log_likelihood, normalized

_PRECISION = 0.1  # per topic for the documents' prior, and per document for the topics'
_SPREAD, _JITTER, _SMOOTHINGS = 2.0, 0.1, 3
_NUM_STRANGERS = 8
_RATE = 0.05


class Layout(NamedTuple):
    """Where documents and topics are, and the log of how fast a link's chance falls."""

    documents: Array
    topics: Array
    sharpness: Array

    def log_shares(self) -> Array:
        """Documents by topics."""
        nearness = dot(self.documents, self.topics.T) - jnp.sum(self.topics**2, axis=1) / 2
        return jax.nn.log_softmax(nearness)


@pytree
class Links:
    """The terms of the objective that do not depend on the words."""

    graph: Graph
    matrix: Operator
    weight: Any
    num_negatives: Any

    @classmethod
    def of(cls, graph: Graph, weight: Any, num_negatives: Any) -> Links:
        """Those of any graph."""
        graph = at_mean_weight_one(as_undirected(graph))
        return cls(graph, proximity.adjacency(graph), weight, num_negatives)

    def objective(self, layout: Layout, found: Array, strangers: Strangers) -> Array:
        """The M-step's objective, given each document's expected words by topic."""
        (points, centres, _), eta = layout, jnp.exp(layout.sharpness)
        apart = strangers.mean(points, lambda squares: jnp.log(1e-6 - jnp.expm1(-eta * squares)))
        links = self.num_negatives * self.graph.weights.sum() * apart
        links -= 2 * eta * nn.laplacian_penalty(self.matrix, points)
        prior = len(centres) * jnp.sum(points**2) + len(points) * jnp.sum(centres**2)
        return jnp.sum(found * layout.log_shares()) + self.weight * links - _PRECISION / 2 * prior


@method(undirected=True, needs=("texts",))
def plane(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 2,
    num_topics: Size = 20,
    link_weight: NotNegative = 1.0,
    num_negatives: Positive = 5.0,
    word_prior: Positive = 0.01,
    num_rounds: Size = 100,
    num_steps: Size = 10,
) -> Embedding:
    """Lay out documents and topics on one map, by words and links.

    A document draws more words from the topics near it, and more links to the documents near it.
    `memberships` holds its topic shares. See also `plot.topic_map`, `top_words` and `infer`. The
    settings not listed here are those of `rtm`.

    Paper: Le and Lauw, ICDM 2014.
    Cost: As `rtm`, with `num_topics` for d.
    Departures: Pairs without a link are sampled and their weight is fixed. Adam replaces L-BFGS,
        and the start is a scaling of the topics. `infer` uses words alone.

    Args:
        graph: With texts.
        dim: The width of the map.
        num_topics: The number of topics.
        link_weight: Scales the terms of links and other pairs against those of the words. Traced.
        num_steps: Steps on the map in a round.
    """
    counts, links = (
        word_counts(graph, num_topics, "`num_topics`"),
        Links.of(graph, link_weight, num_negatives),
    )
    n, stream = graph.num_nodes, Stream.of(key)
    require_room(lambda d: 12 * n * d, "`dim`", dim, f"A map of {n:,} documents")

    def em(state: tuple[Layout, Any, Array], turn: Array) -> tuple[Any, Array]:
        layout, moments, topics = state
        shares = jnp.exp(layout.log_shares())
        found = assigned(counts, shares, topics)
        topics = normalized(word_prior + assigned(counts.T, topics, shares), 0)
        strangers = Strangers.of(stream.fork(turn), links.graph, _NUM_STRANGERS)
        rate = _RATE * (1 - turn.astype(jnp.float32) / num_rounds)

        def ascend(_: Array, own: tuple[Any, Any]) -> tuple[Any, Any]:
            slopes = jax.grad(links.objective)(own[0], found, strangers)
            moves, moments = optax.adam(-rate).update(slopes, own[1])
            return optax.apply_updates(own[0], moves), moments

        layout, moments = lax.fori_loop(0, num_steps, ascend, (layout, moments))
        return (layout, moments, topics), log_likelihood(counts, shares, topics)

    topics = first_topics(key, graph, counts, num_topics)
    layout = _first_layout(stream, graph, counts, topics, dim)
    start = layout, optax.adam(_RATE).init(layout), topics
    (layout, _, topics), likelihoods = lax.scan(em, start, jnp.arange(num_rounds))
    kept = {"centres": layout.topics, "sharpness": layout.sharpness}
    fitted = topic_embedding(graph, layout.documents, likelihoods, topics, **kept)
    shares = jnp.exp(layout.log_shares())
    return dataclasses.replace(
        fitted, memberships=shares, classes=tuple(range(num_topics)), by_distance=True
    )


def _first_layout(stream: Stream, graph: Graph, counts: Sparse, topics: Array, dim: int) -> Layout:
    """Topics by classical scaling of how much their documents overlap, and documents among them."""
    n, size = graph.num_nodes, topics.shape[1]
    found = assigned(counts, jnp.ones((n, size), jnp.float32), topics)
    shares = proximity.smooth(proximity.undirected_step(graph), found**2, _SMOOTHINGS)
    profiles = normalize(shares - shares.mean(axis=0), 0)
    axes = jnp.linalg.eigh(dot(profiles.T, profiles))[1][:, : -dim - 1 : -1]
    axes *= jnp.sign(dot(stream.noise((1, size), -2), axes)) * _SPREAD * size**0.5
    centres = jnp.pad(axes, ((0, 0), (0, dim - axes.shape[1])))
    points = dot(normalized(shares**2, 1), centres) + _JITTER * stream.noise((n, dim), -1)
    return Layout(points, centres, jnp.float32(0))


def apply_plane(graph: Graph, fitted: Embedding) -> Embedding:
    """`infer` for PLANE: each document's place on the fixed map, from its words alone."""
    model = fitted.parameters["topics"], fitted.parameters["centres"]
    points, shares = _folded(with_known_words(graph, fitted), *model)
    return dataclasses.replace(fitted, vectors=points, memberships=shares)


@jax.jit
def _folded(graph: Graph, topics: Array, centres: Array) -> tuple[Array, Array]:
    """EM from the topic that fits best, with steps that a bound on the curvature keeps safe."""
    counts, prior = word_counts(graph, len(centres)), _PRECISION * len(centres)
    lengths, spread = counts.row_sums()[:, None], jnp.sum(centres**2, axis=1).max()

    def shares(points: Array) -> Array:
        return jnp.exp(Layout(points, centres, spread).log_shares())

    def step(_: Array, points: Array) -> Array:
        surplus = assigned(counts, shares(points), topics) - lengths * shares(points)
        return points + (dot(surplus, centres) - prior * points) / (lengths * spread + prior)

    start = centres[jnp.argmax(counts @ jnp.log(topics), axis=1)] * (lengths > 0)
    points = lax.fori_loop(0, 4 * FOLDING_STEPS, step, start)
    return points, shares(points)


applies(plane, apply_plane)
