"""PTE."""

import dataclasses
import functools
import warnings
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import Array

from jaxnre import linalg, sampling, training
from jaxnre.base.errors import InputError
from jaxnre.base.settings import Positive, Size
from jaxnre.base.tracing import safe_power
from jaxnre.graph import Embedding, Graph, Texts, as_undirected
from jaxnre.methods.decorator import applies, method
from jaxnre.methods.fitted import with_known_words
from jaxnre.methods.scales import USUAL_LENGTH
from jaxnre.methods.typed.relations import links_of
from jaxnre.training import Folder, Optimizer, Progress


def _check(arguments: dict[str, Any]) -> dict[str, Any]:
    graph = arguments["graph"]
    if graph.texts is None and graph.types is None:
        raise InputError(
            "pte needs texts or types, and the graph has neither. Add them with "
            "`graph.with_texts` or `graph.with_types`, or with --texts or --types."
        )
    if graph.texts is not None and graph.capacity > 1:
        warnings.warn(
            "pte reads the texts alone, and ignores the edges.", EdgesDropped, stacklevel=3
        )
    return {}


class EdgesDropped(UserWarning):
    """A method for texts was given a graph with edges."""


@method(staged=True, undirected=True, prepare=_check)
def pte(
    key: Array,
    graph: Graph,
    *,
    labels: Any = None,
    train: Any = None,
    dim: Size = 128,
    samples_per_node: Size = 1000,
    window: Size = 5,
    num_negatives: Positive = 5.0,
    learning_rate: Positive = 0.025,
    optimizer: Optimizer = optax.sgd,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Train on several bipartite graphs in turn, of words or of types.

    With texts, words are predicted from the words near them, from their documents and from class
    labels. A document's vector is the mean of its words', so `infer` takes new ones. Edges are
    ignored. With types and no texts, each direction of each relation is a graph, and labels predict
    their nodes' neighbours. The settings not listed here are those of `deepwalk`.

    Paper: Tang, Qu and Mei, KDD 2015.
    Cost: d a sample.
    Departures: None for texts. The paper has no node types; with those, rows have length 2.

    Args:
        graph: With texts or types.
        labels: As in `Dataset.labels`, or by id. Without any, their graph is left out.
        train: The rows whose labels may be used, or a mask of them. By default all.
        samples_per_node: Pairs drawn in all, per node of the graph.
        window: The largest distance at which two words co-occur.
    """
    pairs, weights = _corpus(graph, labels, samples_per_node, window)
    fitted = training.fit_tables(
        key,
        pairs,
        training.pairs(num_negatives=num_negatives, part_weights=weights),
        dim=dim,
        learning_rate=learning_rate,
        optimizer=optimizer,
        progress=progress,
        checkpoint=checkpoint,
    )
    return _result(graph, fitted)


@functools.partial(jax.jit, static_argnames=("samples", "window"))
def _corpus(
    graph: Graph, labels: Array | None, samples: int, window: int
) -> tuple[sampling.PairSampler, Array]:
    """The inputs are the words, if any, then the nodes and the classes."""
    n, texts = graph.num_nodes, graph.texts
    first, held = (0, as_undirected(graph)) if texts is None else (len(texts.vocabulary), texts)
    sources: dict[tuple[int, int], Any]
    if isinstance(held, Graph):
        sources = {(0, 0): sampling.PathPairs.of_types(held, links_of(held))}
    else:
        sources = {
            (0, 0): sampling.Cooccurrences.of(held, window),
            (first, 0): sampling.Holdings.of(held),
        }
    if labels is not None:
        sources[first + n, 0] = sampling.Holdings.of(held, labels)
    rows = first + n + (0 if labels is None else labels.shape[1])
    sampler = sampling.PairSampler(tuple(sources.values()), 1.0, tuple(sources), rows, samples * n)
    return sampler, jnp.ones(sampler.num_parts, jnp.float32)


@jax.jit
def _result(graph: Graph, fitted: Embedding) -> Embedding:
    predicted = fitted.swapped().vectors
    result = dataclasses.replace(fitted, ids=graph.ids, context=None)
    if graph.texts is None:
        vectors = USUAL_LENGTH * linalg.normalize(predicted[: graph.num_nodes])
        return dataclasses.replace(result, vectors=vectors)
    words = predicted[: len(graph.texts.vocabulary)]
    return dataclasses.replace(
        result,
        vectors=_mean_words(graph.texts, words),
        parameters={"words": words},
        vocabulary=graph.texts.vocabulary,
    )


@jax.jit
def _mean_words(texts: Texts, words: Array) -> Array:
    counts = linalg.Sparse.of(texts.counts)
    return counts @ words * safe_power(counts.row_sums(), -1)[:, None]


def apply_pte(graph: Graph, fitted: Embedding) -> Embedding:
    """`infer` for PTE: the mean of the words that were seen in fitting."""
    vectors = _mean_words(with_known_words(graph, fitted).texts, fitted.parameters["words"])
    return dataclasses.replace(fitted, vectors=vectors)


applies(pte, apply_pte)
