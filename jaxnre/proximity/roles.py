"""How alike two nodes' roles are."""

import dataclasses

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from jaxnre.base.bits import Stream
from jaxnre.base.errors import InputError
from jaxnre.base.settings import Positive, Size
from jaxnre.base.tracing import ceil_div, is_concrete, safe_power, take
from jaxnre.graph import Graph, compiled, from_arcs
from jaxnre.linalg import Dense, Operator, dot, normalize

_LIFT = 2.0
_SHARPNESS = 12.0
_BLOCK_FLOATS = 2**21
_ROUNDING, _TIE = 1e-6, 1e-4  # similarities this close, absolutely or relatively, draw lots


def role_features(counts: ArrayLike) -> np.ndarray:
    """Each orbit's `log(1 + count)`, standardised over the nodes. A constant orbit becomes 0.

    This runs on the host, where the counts of `graphlet_degrees` keep their 64 bits.
    """
    logs = np.log1p(np.asarray(counts, np.float64))
    varies = np.ptp(logs, axis=0) > 0
    scores = (logs - logs.mean(axis=0)) * varies / np.where(varies, logs.std(axis=0), 1)
    return np.asarray(scores, np.float32)


def role_factor(roles: ArrayLike) -> Array:
    """F, such that `role_similarity` is `F F^T`."""
    if is_concrete(roles) and np.asarray(roles).dtype.kind in "iu":
        raise InputError(
            "`roles` holds whole numbers. For orbit counts, use `role_features` first."
        )
    roles = jnp.asarray(roles, jnp.float32)
    if roles.ndim != 2:
        raise InputError(f"`roles` must have one row per node, got shape {roles.shape}.")
    scaled = roles * safe_power(jnp.sum(roles**2) / len(roles), -0.5)
    lifted = normalize(jnp.pad(scaled, ((0, 0), (0, 1)), constant_values=_LIFT))
    return jnp.pad(lifted, ((0, 0), (0, 1)), constant_values=1) * 0.5**0.5


def role_similarity(roles: ArrayLike) -> Operator:
    """`(1 + cosine) / 2` between the rows of `role_features`, as an operator of low rank.

    Before the cosine, each row gets one more entry, of twice the typical row's length. Without it,
    nodes that are above average in the same orbits would look alike however far above they are.
    """
    factor = Dense(role_factor(roles))
    return factor @ factor.T


def label_bias(shared: Array, both_known: Array, guidance: Positive) -> Array:
    """`guidance` for two nodes that share a label, its inverse for two that do not, else 1."""
    return jnp.where(shared, guidance, jnp.where(both_known, 1 / guidance, 1))


@compiled
def guided(graph: Graph, labels: Array, guidance: Positive = 4.0) -> Graph:
    """The graph with each weight multiplied by `label_bias`. `labels` is nodes by classes."""
    here, there = take(labels, graph.sources), take(labels, graph.targets)
    bias = label_bias((here & there).any(axis=1), here.any(axis=1) & there.any(axis=1), guidance)
    return dataclasses.replace(graph, stored_weights=graph.weights * bias)


def role_layer(
    key: Array,
    roles: ArrayLike,
    num_neighbours: Size = 10,
    *,
    labels: Array | None = None,
    guidance: Positive = 4.0,
) -> Graph:
    """A directed graph from each node to its nearest others by `role_similarity`.

    Near similarities are all close to 1, so a weight is `exp(-12 * gap / widest)`, where a gap is 1
    minus the similarity and `widest` is the node's largest.

    All pairs are compared, a block of rows at a time.

    Args:
        key: Breaks ties, which are common, anew for each node.
        roles: From `role_features`.
        num_neighbours: Arcs per node.
        labels: A boolean matrix of nodes by classes, for the training nodes only. Similarities are
            multiplied by `label_bias` before the nearest are chosen, and so are the weights.
        guidance: See `label_bias`. Traced.
    """
    return _role_layer(key, role_factor(roles), num_neighbours, labels, guidance)


@compiled
def _role_layer(
    key: Array, factor: Array, num_neighbours: Size, labels: Array | None, guidance: Positive
) -> Graph:
    n, stream = len(factor), Stream.of(key)
    nodes, count = jnp.arange(n, dtype=jnp.int32), min(num_neighbours, n)
    size = min(max(_BLOCK_FLOATS // n, 16), n)

    def nearest(rows: Array) -> tuple[Array, Array]:
        similarity = dot(take(factor, rows), factor.T)
        bias = jnp.ones_like(similarity)
        if labels is not None:
            member, known = labels.astype(jnp.float32), labels.any(axis=1)
            shared = take(member, rows) @ member.T > 0
            bias = label_bias(shared, take(known, rows)[:, None] & known, guidance)
        excess = similarity * bias - 1  # near 0, where floats are fine enough for distinct lots
        excess += (_ROUNDING + _TIE * jnp.abs(excess)) * stream.noise(excess.shape, rows[0])
        _, chosen = lax.top_k(jnp.where(rows[:, None] == nodes, -jnp.inf, excess), count)
        gaps, bias = (jnp.take_along_axis(x, chosen, axis=1) for x in (1 - similarity, bias))
        widest = gaps.max(axis=1, keepdims=True) + 100 * _ROUNDING
        return chosen, bias * jnp.exp(-_SHARPNESS * gaps / widest) * (chosen != rows[:, None])

    blocks = jnp.minimum(jnp.arange(ceil_div(n, size) * size), n - 1).reshape(-1, size)
    targets, weights = (x.ravel()[: n * count] for x in lax.map(nearest, blocks))
    return from_arcs(jnp.repeat(nodes, count), targets, weights, n)
