"""Features as matrices, and the proximities that come from comparing rows."""

from typing import Literal, NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from jaxnre.base.settings import NotNegative, Size
from jaxnre.base.tracing import safe_power, sum_by, take
from jaxnre.graph import Graph, SparseFeatures, as_undirected, compiled, from_arcs
from jaxnre.graph.features import Features
from jaxnre.linalg import Dense, Operator, Sparse, pair_dots
from jaxnre.linalg.operators import over_panels

Likeness = Literal["cosine", "agreement"]

_ROUNDING, _CONSTANT = 1e-6, 1e-4
_FULL, _LEEWAY = 0.9, 16.0


class Scaling(NamedTuple):
    """`(x - shift) * scale` of the stored entries, column by column."""

    scale: Array
    shift: Array

    @classmethod
    def of(cls, features: Features) -> Scaling:
        """Dense columns get mean 0 and variance 1. If none varies, they stay as they are.

        Sparse columns are counts, and stay, but for two kinds of measurement among them. One that
        nearly all nodes have is standardised, and one whose entries are far from the typical size
        is brought near it.
        """
        if not isinstance(features, SparseFeatures):
            varies = features.max(axis=0) > features.min(axis=0)
            scale = jnp.where(varies.any(), safe_power(features.std(axis=0), -1) * varies, 1)
            return cls(scale, features.mean(axis=0) * varies.any())
        (_, columns, values), width = features.rows, features.shape[1]
        shares, full = safe_power(_counts(features), -1), _is_full(features)
        shift = sum_by(columns, values, width) * shares * full
        sizes = safe_power(
            sum_by(columns, (values - take(shift, columns)) ** 2, width) * shares, 0.5
        )
        sizes, counted = (
            jnp.where(sizes > _CONSTANT * jnp.abs(shift), sizes, 0),
            ~full & (sizes > 0),
        )
        typical = jnp.exp(
            jnp.log(jnp.where(counted, sizes, 1)).sum() / jnp.maximum(counted.sum(), 1)
        )
        share = jnp.sum(_counts(features) * full) / len(values)  # small if they are stop words
        wanted = jnp.where(
            full, typical * share**0.5, jnp.clip(sizes, typical / _LEEWAY, typical * _LEEWAY)
        )
        return cls(wanted * safe_power(sizes, -1), shift)

    def applied(self, features: Features) -> Sparse | Dense:
        """The scaled features."""
        if not isinstance(features, SparseFeatures):
            return Dense((features - self.shift) * self.scale)

        def scaled(_: Array, j: Array, x: Array) -> Array:
            return jnp.where(x == 0, 0, (x - take(self.shift, j)) * take(self.scale, j))

        return Sparse.of(features).reweighted(scaled)


def _counts(features: SparseFeatures) -> Array:
    return jnp.diff(features.columns.offsets).astype(jnp.float32)


def _is_full(features: SparseFeatures) -> Array:
    return _counts(features) >= _FULL * len(features)


def features_of(graph: Graph) -> Features:
    """A graph's features, which it must have."""
    return graph.require("features", "This function")


@compiled
def feature_matrix(graph: Graph, *, idf: bool = False) -> Sparse | Dense:
    """Nodes by features, after `Scaling`.

    With `idf`, a sparse column of counts is multiplied by `log(nodes / nodes that have it)`, and
    a column that nearly all nodes have by the mean of that.
    """
    features = features_of(graph)
    scaling = Scaling.of(features)
    if idf and isinstance(features, SparseFeatures):
        rarities = jnp.log(graph.num_nodes / jnp.maximum(_counts(features), 1))
        counted = _counts(features) * ~_is_full(features)
        typical = (jnp.sum(rarities * counted) + 1) / (counted.sum() + 1)
        scaling = scaling._replace(scale=scaling.scale * jnp.where(counted > 0, rarities, typical))
    return scaling.applied(features)


def unit_rows(matrix: Sparse | Dense, power: Literal[1, 2] = 2) -> Sparse | Dense:
    """The rows scaled to norm 1, the L2 norm or the L1 norm. A row of zeros stays."""
    if isinstance(matrix, Dense):
        norms = jnp.sum(jnp.abs(matrix.dense()) ** power, axis=1, keepdims=True)
        return Dense(matrix.dense() * safe_power(norms, -1 / power))
    norms = matrix.reweighted(lambda i, j, x: jnp.abs(x) ** power).row_sums()
    scales = safe_power(norms, -1 / power)
    return matrix.reweighted(lambda i, _, x: x * take(scales, i))


@compiled
def cosine(matrix: Sparse | Dense) -> Operator:
    """The cosine between each two rows, lazily.

    Example:
        >>> cosine(nre.proximity.adjacency(nre.star(2))).dense()[1].tolist()
        [0.0, 1.0, 1.0]
    """
    rows = unit_rows(matrix)
    return rows @ rows.T


@compiled
def strongest(similarity: Operator, count: Size) -> Graph:
    """An undirected graph that links each node to the `count` others most similar to it.

    A weight is the similarity, and only positive ones count. All pairs are compared, a panel of
    columns at a time, in linear memory.

    Args:
        similarity: Symmetric.
        count: Ties go to the lower row.
    """
    n = similarity.shape[0]
    count, nodes = min(count, n), jnp.arange(n, dtype=jnp.int32)

    def choose(found: Array, start: Array, new: Array) -> Array:
        own = start + jnp.arange(len(new))[:, None] == nodes
        lines = jnp.where(own, 0, similarity.columns(start, len(new)).T)
        values, others = lax.top_k(lines, count)
        both = jnp.stack([lax.bitcast_convert_type(values, jnp.int32), others])
        return lax.dynamic_update_slice_in_dim(found, both, start, 1)

    bits, others = over_panels(n, choose, jnp.zeros((2, n, count), jnp.int32)).reshape(2, -1)
    values = lax.bitcast_convert_type(bits, jnp.float32)
    ends = jnp.repeat(nodes, count), others
    chosen = from_arcs(*ends, jnp.where(values <= _ROUNDING, 0, values), n)
    # A pair that chose each other has its similarity twice, and a weight of 2 in `times`.
    times = as_undirected(chosen.with_weights(chosen.weights > 0))
    both = as_undirected(chosen)
    return both.with_weights(both.weights * safe_power(times.weights, -1))


@compiled
def attribute_weights(
    graph: Graph, *, likeness: Likeness = "cosine", floor: NotNegative = 0.0
) -> Graph:
    """The same edges, each with its weight times `floor` plus the likeness of its ends' features.

    Args:
        graph: With features.
        likeness: The cosine of `feature_matrix`, or 0 if that is negative; or, for codes of
            categories, the share of the columns in which the two ends are equal.
        floor: Keeps an edge whose ends have nothing in common.
    """
    features, ends = features_of(graph), (graph.sources, graph.targets)
    stored = Sparse.of(features) if isinstance(features, SparseFeatures) else Dense(features)
    matrix = unit_rows(feature_matrix(graph)) if likeness == "cosine" else stored

    def add_panel(total: Array, start: Array, new: Array) -> Array:
        panel = matrix.columns(start, len(new))
        if likeness == "cosine":
            return total + pair_dots(panel * new, panel, *ends)
        return total + pair_dots(jnp.where(new, panel, jnp.nan), panel, *ends, jnp.equal)

    alike = over_panels(matrix.shape[1], add_panel, jnp.zeros(graph.capacity, jnp.float32))
    alike = jnp.maximum(alike, 0) if likeness == "cosine" else alike / matrix.shape[1]
    return graph.with_weights(graph.weights * (alike + floor))
