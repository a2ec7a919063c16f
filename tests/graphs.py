"""Awkward graphs as dense matrices, and dense NumPy versions of the basic matrices."""

import jax
import numpy as np
import pytest
import scipy.linalg

import jaxnre as nre

KEY = jax.random.key(0)


def random_adjacency(n, degree, seed=0, *, directed=False, weighted=True):
    rng = np.random.default_rng(seed)
    matrix = (rng.random((n, n)) < degree / n) * (rng.uniform(0.5, 3, (n, n)) if weighted else 1.0)
    np.fill_diagonal(matrix, 0)
    return matrix if directed else np.triu(matrix) + np.triu(matrix).T


def dense(graph):
    return graph.to_scipy().toarray().astype(np.float64)


def edges_of(graph):
    sources, targets, weights = graph.to_edges()
    return list(zip(graph.ids[sources], graph.ids[targets], weights.tolist(), strict=True))


def clique(n):
    return 1 - np.eye(n)


def inverse(values, power=1.0):
    return np.where(values > 0, np.where(values > 0, values, 1) ** -power, 0)


def transition(adjacency):
    return inverse(adjacency.sum(axis=1))[:, None] * adjacency


def truncated(matrix, rank):
    left, values, right = np.linalg.svd(matrix)
    return left[:, :rank], values[:rank], right[:rank].T


def gram(vectors):
    vectors = np.asarray(vectors, np.float64)
    return vectors @ vectors.T


def assert_law(samples, chances):
    """Each count is within five standard deviations of its mean, so impossible ones are zero."""
    chances = np.asarray(chances, np.float64) / np.sum(chances)
    counts = np.bincount(np.asarray(samples), minlength=len(chances))
    expected = chances * len(samples)
    assert np.all(np.abs(counts - expected) <= 5 * np.sqrt(expected * (1 - chances)) + 1e-6), (
        counts,
        expected,
    )


KARATE = nre.karate_club().graph
SMALL = {
    "weighted": random_adjacency(12, 5),
    # A loop, two components and an isolated node.
    "pieces": scipy.linalg.block_diag(clique(4) + np.diag([2, 0, 0, 0]), [[0]], clique(7)),
    "directed_with_sink": random_adjacency(12, 4, directed=True) * (np.arange(12) != 3)[:, None],
}


def texts_for(classes, length=12, seed=0):
    """Two sentences a node, from 30 words, with a leaning to those of its class."""
    rng, count = np.random.default_rng(seed), np.max(classes) + 1
    words = rng.integers(30, size=(len(classes), length))
    own = words // count * count + np.asarray(classes)[:, None]
    words = np.char.add("w", np.where(rng.random(words.shape) < 0.6, own, words).astype(str))
    return [" ".join(x[:3]) + ". " + " ".join(x[3 : length - k % 3]) for k, x in enumerate(words)]


def slow_but(names, *quick):
    """Parameters, of which only some run by default."""
    return [pytest.param(name, marks=[] if name in quick else pytest.mark.slow) for name in names]
