"""The relational topic model."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxnre import proximity
from jaxnre.base.settings import NotNegative, Positive, Size
from jaxnre.base.tracing import safe_power
from jaxnre.graph import Embedding, Graph
from jaxnre.graph.edges import at_mean_weight_one
from jaxnre.linalg import Operator, Sparse
from jaxnre.methods.decorator import applies, method
from jaxnre.methods.fitted import with_known_words
from jaxnre.methods.topics.model import FOLDING_STEPS, first_topics, topic_embedding, word_counts
from jaxnre.training.topics import assigned, dirichlet_weights, log_likelihood, normalized

_TINY = 1e-6


@method(undirected=True, needs=("texts",))
def rtm(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 128,
    link_weight: NotNegative = 1.0,
    num_negatives: Positive = 1000.0,
    topic_prior: Positive = 0.5,
    word_prior: Positive = 0.1,
    num_rounds: Size = 50,
    num_steps: Size = 3,
) -> Embedding:
    """Find topics that explain both words and links: the RTM.

    A vector holds the shares of a document's words that come from each topic. The log chance of a
    link is `vectors @ context.T` plus a constant. See also `top_words` and `infer`.

    Paper: Chang and Blei, AISTATS 2009.
    Cost: d for each edge and each word count, a round.
    Departures: The link function is the exponential. All documents are updated at once. One without
        text counts as having one unknown word, and only its updates are damped.

    Args:
        key: Decides the first topics.
        graph: With texts.
        dim: The number of topics.
        link_weight: Scales the pull of links on topics. 1 is the paper's, and 0 is LDA. Traced.
        num_negatives: The paper's rho per link: the weight of pairs that are not linked. Near 1,
            links hardly pull. Traced.
        topic_prior: The Dirichlet prior of a document's topics. Traced.
        word_prior: Added to every word's count in every topic. Traced.
        num_rounds: Rounds of variational EM.
        num_steps: Updates of the documents in a round.
    """
    counts, links = word_counts(graph, dim), _links(graph)

    def em(state: tuple[Array, Array, Array], _: None) -> tuple[Any, Array]:
        found, topics, eta = state
        found, weights = e_step(
            counts, links, found, topics, eta * link_weight, topic_prior, num_steps
        )
        topics = normalized(word_prior + assigned(counts.T, topics, weights), 0)
        shares = normalized(found, 1)
        eta = link_parameters(links, shares, num_negatives)[0]
        return (found, topics, eta), log_likelihood(counts, shares, topics)

    even, zero = jnp.ones((graph.num_nodes, dim), jnp.float32), jnp.zeros(dim, jnp.float32)
    start = even, first_topics(key, graph, counts, dim), zero
    (found, topics, eta), likelihoods = lax.scan(em, start, length=num_rounds)
    shares = normalized(found, 1)
    return topic_embedding(graph, shares, likelihoods, topics, context=shares * eta, eta=eta)


def _links(graph: Graph) -> Operator:
    return proximity.adjacency(at_mean_weight_one(graph), symmetric=True)


def e_step(
    counts: Sparse, links: Operator, found: Array, topics: Array, eta: Array, prior: Any, steps: int
) -> tuple[Array, Array]:
    """Each document's expected words by topic, and the weights of the topics that gave them."""
    lengths = counts.row_sums()[:, None]

    def step(_: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        tilt = eta * (links @ normalized(state[0], 1)) / jnp.maximum(lengths, 1)
        weights = dirichlet_weights(prior + state[0] * (lengths > 0), tilt)
        unknown = (state[0] + normalized(weights, 1)) / 2
        return jnp.where(lengths > 0, assigned(counts, weights, topics), unknown), weights

    return lax.fori_loop(0, steps, step, (found, found))


def link_parameters(links: Operator, shares: Array, num_negatives: Any) -> tuple[Array, Array]:
    """The paper's eta and nu, for which `exp(eta . (z_d * z_e) + nu)` is the chance of a link."""
    size, total = shares.shape[1], proximity.row_sums(links).sum()
    agreed = jnp.sum(shares * (links @ shares), axis=0) * safe_power(total, -1) + _TINY / size**2
    rest = jnp.maximum(1 - agreed.sum(), _TINY)
    nu = jnp.log(rest / (rest + num_negatives * (1 - 1 / size)))
    return (jnp.log(agreed / (agreed + num_negatives / size**2)) - nu) * (total > 0), nu


def apply_rtm(graph: Graph, fitted: Embedding) -> Embedding:
    """`infer` for the RTM: the E-step alone, with the graph's links."""
    settings, eta = fitted.settings, fitted.parameters["eta"]
    model = fitted.parameters["topics"], settings["link_weight"] * eta, settings["topic_prior"]
    shares = _folded(with_known_words(graph, fitted), *model)
    return dataclasses.replace(fitted, vectors=shares, context=shares * eta)


@jax.jit
def _folded(graph: Graph, topics: Array, eta: Array, prior: Any) -> Array:
    even, counts = jnp.ones((graph.num_nodes, len(eta)), jnp.float32), word_counts(graph, len(eta))
    return normalized(e_step(counts, _links(graph), even, topics, eta, prior, FOLDING_STEPS)[0], 1)


applies(rtm, apply_rtm)
