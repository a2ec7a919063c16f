"""Link-PLSA-LDA."""

import dataclasses
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxnre.base.settings import NotNegative, Positive, Size
from jaxnre.graph import Embedding, Graph
from jaxnre.graph.edges import at_mean_weight_one
from jaxnre.linalg import Sparse
from jaxnre.methods.decorator import applies, method
from jaxnre.methods.fitted import fitted_rows, with_known_words
from jaxnre.methods.topics.model import FOLDING_STEPS, first_topics, topic_embedding, word_counts
from jaxnre.training.topics import assigned, dirichlet_weights, log_likelihood, normalized


class Model(NamedTuple):
    """Words by topics, cited documents by topics, and the topics' shares among cited words."""

    topics: Array
    cited: Array
    mixture: Array


@method(needs=("texts",))
def link_plsa_lda(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 128,
    link_weight: NotNegative = 1.0,
    topic_prior: Positive = 0.5,
    word_prior: NotNegative = 0.1,
    num_rounds: Size = 50,
    num_steps: Size = 3,
) -> Embedding:
    """Find topics that each draw words and cited documents.

    A vector holds a document's expected topic shares as a citing one, and `vectors @ context.T` is
    the chance that it cites each other. An undirected edge is a citation both ways. The settings
    not listed here are those of `rtm`.

    Paper: Nallapati and Cohen, ICWSM 2008.
    Cost: As `rtm`.
    Departures: Our reconstruction. Every document is on both sides, so that one which is not cited
        yet can be predicted.

    Args:
        graph: With texts.
        link_weight: How many words a citation counts for. Traced.
    """
    counts, links = word_counts(graph, dim), _citations(graph, link_weight)

    def em(state: tuple[Array, Model], _: None) -> tuple[Any, Array]:
        found, (topics, cited, mixture) = state
        found, weights = e_step(counts, links, found, state[1], topic_prior, num_steps)
        sources = cited * mixture
        by_word = assigned(counts.T, topics, weights) + assigned(counts.T, topics, sources)
        by_document = assigned(counts, sources, topics)
        model = Model(
            normalized(word_prior + by_word, 0),
            normalized(by_document + assigned(links.T, cited, weights), 0),
            normalized(by_document.sum(axis=0), 0),
        )
        return (found, model), log_likelihood(counts, normalized(found, 1), model.topics)

    even = jnp.ones((graph.num_nodes, dim), jnp.float32)
    start = Model(first_topics(key, graph, counts, dim), even / len(even), even[0] / dim)
    (found, model), likelihoods = lax.scan(em, (even, start), length=num_rounds)
    shares = normalized(topic_prior + found, 1)
    return topic_embedding(graph, shares, likelihoods, model.topics, context=model.cited)


def _citations(graph: Graph, weight: Any) -> Sparse:
    return Sparse.of(at_mean_weight_one(graph)).reweighted(lambda i, j, x: weight * x)


def e_step(
    counts: Sparse, links: Sparse, found: Array, model: Model, prior: Any, steps: int
) -> tuple[Array, Array]:
    """Each citing document's expected words and citations by topic, and the topics' weights."""

    def step(_: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        weights = dirichlet_weights(prior + state[0])
        words = assigned(counts, weights, model.topics)
        return words + assigned(links, weights, model.cited), weights

    return lax.fori_loop(0, steps, step, (found, found))


def apply_link_plsa_lda(graph: Graph, fitted: Embedding) -> Embedding:
    """`infer` for Link-PLSA-LDA. Citations count if they go to an id that was fitted."""
    cited = jnp.asarray(fitted_rows(graph, fitted, fitted.context))
    settings = fitted.settings["link_weight"], fitted.settings["topic_prior"]
    model = Model(fitted.parameters["topics"], cited, cited[0])
    shares = _folded(with_known_words(graph, fitted), model, *settings)
    return dataclasses.replace(fitted, vectors=shares, context=cited)


@jax.jit
def _folded(graph: Graph, model: Model, weight: Any, prior: Any) -> Array:
    counts, even = word_counts(graph, len(model.mixture)), jnp.ones_like(model.cited)
    found, _ = e_step(counts, _citations(graph, weight), even, model, prior, FOLDING_STEPS)
    return normalized(prior + found, 1)


applies(link_plsa_lda, apply_link_plsa_lda)
