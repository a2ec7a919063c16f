"""How alike two nodes' roles are."""

import dataclasses

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from jaxnre.base.errors import InputError
from jaxnre.base.settings import Positive, Share, Size
from jaxnre.base.tracing import is_concrete, safe_power, take
from jaxnre.graph import Graph, compiled, from_arcs
from jaxnre.graph.compiled import checked
from jaxnre.linalg import Dense, Operator, dot
from jaxnre.proximity.nearest import nearest

_DECAY = 0.3  # of the similarity, per typical length of a row of features
_EXPLAINED = 1e-4  # a node whose similarity to itself lacks less than this is no landmark
_GOLDEN = (5**0.5 - 1) / 2
_SHARPNESS = 12.0


@checked
def role_features(counts: ArrayLike, whitening: Share = 0.0) -> np.ndarray:
    """Each orbit's `log(1 + count)`, standardised over the nodes. A constant orbit becomes 0.

    This runs on the host, where the counts of `graphlet_degrees` keep their 64 bits.

    Args:
        counts: From `graphlet_degrees`.
        whitening: The counts all grow with the degree, which so decides most of a distance. This
            evens their principal components out, from not at all (0) to entirely (1).
    """
    logs = np.log1p(np.asarray(counts, np.float64))
    varies = np.ptp(logs, axis=0) > 0
    scores = (logs - logs.mean(axis=0)) * varies / np.where(varies, logs.std(axis=0), 1)
    if whitening:
        _, values, right = np.linalg.svd(scores, full_matrices=False)
        evened = (values > 1e-6 * values[0]) * values ** (1 - np.asarray(whitening))
        evened *= np.linalg.norm(values) / (np.linalg.norm(evened) or 1)
        scores = scores @ (right.T * evened / np.where(evened > 0, values, 1)) @ right
    return np.asarray(scores, np.float32)


def _points(roles: ArrayLike) -> Array:
    """The rows, centred and scaled to a mean square length of 1."""
    if is_concrete(roles) and np.asarray(roles).dtype.kind in "iu":
        raise InputError(
            "`roles` holds whole numbers. For orbit counts, use `role_features` first."
        )
    if np.ndim(roles) != 2:
        raise InputError(f"`roles` must have one row per node, got shape {np.shape(roles)}.")
    if is_concrete(roles) and not np.isfinite(roles).all():
        raise InputError("`roles` must be finite. Fill in the missing values.")
    return _centred(jnp.asarray(roles, jnp.float32))


@compiled
def _centred(roles: Array) -> Array:
    roles -= roles.mean(axis=0)
    return roles * safe_power(jnp.sum(roles**2) / len(roles), -0.5)


def role_similarity(roles: ArrayLike, rank: Size = 128) -> Operator:
    """`exp(-0.3 * distance)` between the rows of `role_features`, as an operator of low rank.

    A distance is in units of the rows' root mean square length. The similarities to `rank` landmark
    nodes are exact, and the others are interpolated from those. So all are exact if there are at
    most `rank` distinct roles, and equal roles always have equal rows.
    """
    factor = Dense(role_factor(roles, rank))
    return factor @ factor.T


def role_factor(roles: ArrayLike, rank: Size = 128) -> Array:
    """F, such that `role_similarity` is `F F^T`."""
    return _pivoted_cholesky(_points(roles), rank)


@compiled
def _pivoted_cholesky(points: Array, rank: Size) -> Array:
    """Each landmark is picked in proportion to what the earlier ones leave unexplained."""

    def add_landmark(k: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        lines, unexplained = state
        chances = jnp.cumsum(jnp.where(unexplained > _EXPLAINED, unexplained, 0))
        pivot = jnp.argmax(chances > chances[-1] * ((k + 1) * _GOLDEN % 1))
        similarity = jnp.exp(-_DECAY * jnp.linalg.norm(points - points[pivot], axis=1))
        line = (similarity - dot(lines[:, pivot], lines)) * safe_power(unexplained[pivot], -0.5)
        line = jnp.where(unexplained[pivot] > _EXPLAINED, line, 0)
        return lines.at[k].set(line), unexplained - line**2

    n, rank = len(points), min(rank, len(points))
    start = jnp.zeros((rank, n), jnp.float32), jnp.ones(n, jnp.float32)
    return lax.fori_loop(0, rank, add_landmark, start)[0].T


@compiled
def guided(graph: Graph, labels: Array, label_boost: Positive = 1.5) -> Graph:
    """The graph with its weights biased by `labels`, a boolean matrix of nodes by classes.

    An arc between two labelled nodes is multiplied by `label_boost` if they share a label, and
    divided by it if they do not.
    """
    here, there = take(labels, graph.sources), take(labels, graph.targets)
    bias = jnp.where(here.any(axis=1) & there.any(axis=1), 1 / label_boost, 1)
    bias = jnp.where((here & there).any(axis=1), label_boost, bias)
    return dataclasses.replace(graph, stored_weights=graph.weights * bias)


def role_layer(key: Array, roles: ArrayLike, num_neighbours: Size = 10) -> Graph:
    """A directed graph from each node to the others that are nearest in role.

    Near similarities are all close to 1, so a weight is `exp(-12 * (distance / widest) ** 2)`,
    where `widest` is the node's largest. Above 4,096 nodes the search is approximate: see
    `nearest`.

    Args:
        key: Breaks ties, which are common, anew for each node.
        roles: From `role_features`.
        num_neighbours: Arcs per node.
    """
    return _role_layer(key, _points(roles), num_neighbours)


@compiled
def _role_layer(key: Array, points: Array, num_neighbours: Size) -> Graph:
    n = len(points)
    nodes, chosen = jnp.arange(n, dtype=jnp.int32), nearest(key, points, min(num_neighbours, n))
    gaps = lax.map(lambda rows: jnp.sum((take(points, rows) - points) ** 2, axis=1), chosen.T).T
    widest = gaps.max(axis=1, keepdims=True) + 1e-4
    weights = jnp.exp(-_SHARPNESS * gaps / widest) * (chosen != nodes[:, None])
    return from_arcs(jnp.repeat(nodes, chosen.shape[1]), chosen.ravel(), weights.ravel(), n)
