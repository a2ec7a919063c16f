"""The modularity of several graphs on the same nodes (Mucha et al., 2010)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from jaxnre.base.errors import InputError
from jaxnre.base.memory import require_floats
from jaxnre.base.settings import NotNegative, Size
from jaxnre.base.tracing import is_concrete, safe_power, sum_by, take
from jaxnre.graph import Graph, as_undirected, compiled
from jaxnre.graph.compiled import checked
from jaxnre.graph.snapshots import shared_rows


class Stack(NamedTuple):
    """One graph on the pairs of a slice and a node, scaled so that its weights sum to 1.

    The null model's weight between two of those is the inner product of their `strengths`.
    """

    sources: Array
    targets: Array
    weights: Array
    strengths: Array

    def modularity(self, communities: Array) -> Array:
        """Of a community, counted from 0, for each pair."""
        inside = take(communities, self.sources) == take(communities, self.targets)
        totals = sum_by(communities, self.strengths, len(communities))
        return jnp.sum(self.weights * inside) - jnp.sum(totals**2)


def stacked(
    slices: Sequence[Graph], resolution: ArrayLike, coupling: ArrayLike, ordered: bool
) -> Stack:
    """The slices, joined by id, with each node's copies coupled."""
    ids, rows = shared_rows(slices)
    size = 8 * len(ids) * len(slices) ** 2 * (1 if ordered else 2)
    require_floats(size, f"Coupling {len(slices):,} slices", "Merge some slices")
    return _stacked([x.anonymous() for x in slices], rows, resolution, coupling, len(ids), ordered)


@compiled
def _stacked(
    slices: list[Graph],
    rows: list[Any],
    resolution: NotNegative,
    coupling: NotNegative,
    n: Size,
    ordered: bool,
) -> Stack:
    count, arcs, strengths = len(slices), [], []
    for k, (graph, own) in enumerate(zip(map(as_undirected, slices), rows, strict=True)):
        sources, targets = take(own, graph.sources), take(own, graph.targets)
        weights = graph.weights * (1 + (sources == targets).astype(jnp.float32))
        arcs.append((k * n + sources, k * n + targets, weights))
        strengths.append(sum_by(sources, weights, n) * safe_power(weights.sum(), -0.5))
    apart = np.abs(np.subtract.outer(np.arange(count), np.arange(count)))
    pairs = np.nonzero(apart == 1 if ordered else apart > 0)
    starts, ends = (
        (x.astype("i4")[:, None] * n + jnp.arange(n, dtype="i4")).ravel() for x in pairs
    )
    arcs.append((starts, ends, jnp.full(len(starts), coupling, jnp.float32)))
    sources, targets, weights = map(jnp.concatenate, zip(*arcs, strict=True))
    scale = safe_power(weights.sum(), -1)
    by_slice = jnp.stack(strengths)[:, :, None] * jnp.eye(count, dtype=jnp.float32)[:, None]
    by_slice = by_slice.reshape(-1, count) * jnp.sqrt(resolution * scale)
    return Stack(sources, targets, weights * scale, by_slice)


@checked
def multislice_modularity(
    slices: Sequence[Graph],
    communities: ArrayLike,
    *,
    resolution: NotNegative = 1.0,
    coupling: NotNegative = 1.0,
    ordered: bool = True,
) -> Array:
    """`modularity` within each slice, plus a reward for each node that keeps its community.

    The settings are those of `jaxnre.multislice`, and `communities` is as in its result.

    Example:
        >>> twice = [nre.from_edges([(0, 1), (2, 3)])] * 2
        >>> round(float(multislice_modularity(twice, [[0, 0, 1, 1], [0, 0, 1, 1]])), 4)
        0.75
    """
    stack = stacked(slices, resolution, coupling, ordered)
    shape = len(slices), len(stack.strengths) // len(slices)
    if np.shape(communities) != shape:
        raise InputError(f"Give a community for each slice and node, in the shape {shape}.")
    if is_concrete(communities):
        communities = np.unique(np.asarray(communities), return_inverse=True)[1]
    return stack.modularity(jnp.asarray(communities, jnp.int32).ravel())
