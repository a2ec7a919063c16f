"""LANE."""

from typing import Any

import jax.numpy as jnp
from jax import Array, lax

from jaxnre import linalg, proximity
from jaxnre.base.memory import require_room
from jaxnre.base.settings import Fraction, NotNegative, Order, Positive, Size
from jaxnre.base.tracing import pytree, safe_power
from jaxnre.graph import Embedding, Graph
from jaxnre.graph.edges import at_mean_weight_one
from jaxnre.linalg import Dense, Diagonal, Operator, Sparse, dot, ridge
from jaxnre.methods.decorator import method
from jaxnre.methods.scales import at_usual_length
from jaxnre.proximity.attributes import unit_rows

_NODES_PER_COLUMN, _LEAST_RANK = 16, 4


@method(needs=("features",))
def lane(
    key: Array,
    graph: Graph,
    *,
    labels: Any = None,
    train: Any = None,
    dim: Size = 100,
    attribute_weight: Positive = 8.0,
    label_weight: Positive = 36.0,
    coupling: NotNegative = 0.1,
    attribute_share: NotNegative = 1.0,
    num_rounds: Order = 3,
    tolerance: Fraction = 0.01,
) -> Embedding:
    """Find one space that those of structure, features and labels agree on.

    With labels, only the training nodes are fitted, and the others are placed by regression on
    their edges and features. Without, all nodes are fitted.

    Paper: Huang, Li and Hu, WSDM 2017.
    Cost: d for each edge and each stored feature, and n d², a round.
    Departures: A training node's edges to all nodes count, eigenvectors come from subspace
        iteration, one setting serves all graphs, and rows are about 2 long. Without labels, one
        column is filled for every 16 nodes.

    Args:
        key: Starts the solver.
        graph: With features.
        labels: As in `Dataset.labels`, or by id.
        train: The rows whose labels may be used, or a mask of them. By default all.
        dim: The width of the vectors. All columns weigh the same, so many would drown the first
            few: without labels, only one for every 16 nodes is filled.
        attribute_weight: The paper's alpha 1 or, without labels, beta 1. Traced.
        label_weight: The paper's alpha 2. Traced.
        coupling: Without labels, beta 2: how much structure and features must agree. Traced.
        attribute_share: The weight of features against edges in the regression. Traced.
        num_rounds: Of updates of every space in turn. Traced.
        tolerance: See `linalg.subspace_svd`.
    """
    n = graph.num_nodes
    require_room(lambda d: 20 * n * d, "`dim`", dim, "LANE")
    loopless = Sparse.of(at_mean_weight_one(graph)).reweighted(
        lambda i, j, x: jnp.where(i == j, 0, x)
    )
    features = proximity.feature_matrix(graph)
    fitted = jnp.ones(n, bool) if labels is None else labels.any(axis=1)
    roots = [_closed_rows(loopless), _rows(features)]
    if labels is None:
        own, ties = [1, attribute_weight], [coupling]
    else:
        classes = labels.astype(jnp.float32)
        roots.append(_rows(Dense(dot(classes, _root(dot(classes.T, classes))))))
        own, ties = [1, attribute_weight, label_weight], [attribute_weight, label_weight]
    views = [w * _normalized(*root, fitted) for w, root in zip(own, roots, strict=True)]
    rank = min(dim, max(n // _NODES_PER_COLUMN, _LEAST_RANK)) if labels is None else dim
    spaces, status = shared_space(key, views, jnp.array(ties), rank, num_rounds, tolerance)
    vectors = spaces[-1] * fitted[:, None]
    if labels is not None:
        placed = _regressed(loopless + linalg.identity(n), vectors)
        placed += attribute_share * _regressed(features, vectors)
        vectors = jnp.where(fitted[:, None], vectors, placed)
    return Embedding(
        jnp.pad(at_usual_length(vectors), ((0, 0), (0, dim - rank))), graph.ids, status=status
    )


def shared_space(
    key: Array, views: list[Operator], ties: Array, dim: int, num_rounds: Any, tolerance: Any
) -> tuple[Array, Array]:
    """An orthonormal block for each view and a last one for all, by turns of top eigenvectors.

    `ties` weighs the agreement of the first view with each of the others.
    """
    count, n = len(views) + 1, views[0].shape[0]
    couplings = jnp.zeros((count, count), jnp.float32).at[0, 1:-1].set(ties).at[-1, :-1].set(1)
    couplings += couplings.T

    def update(turn: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        (blocks, status), which = state, turn % count
        matrix = _Update(tuple(views), which, blocks, couplings[which])
        found = linalg.subspace_svd(
            key, matrix, dim, guess=blocks[which], symmetric=True, tolerance=tolerance
        )
        return blocks.at[which].set(found.left), jnp.maximum(status, found.status)

    start = jnp.zeros((count, n, dim), jnp.float32), jnp.int32(0)
    return lax.fori_loop(0, count * num_rounds, update, start)


@pytree
class _Update(Operator):
    """One view, or none after the last, plus weighted projections onto the blocks."""

    views: tuple[Operator, ...]
    which: Array
    blocks: Array
    weights: Array

    @property
    def shape(self) -> tuple[int, int]:
        return self.views[0].shape

    @property
    def T(self) -> Operator:
        return self

    def apply(self, block: Array) -> Array:
        image = lax.switch(self.which, [*(x.apply for x in self.views), jnp.zeros_like], block)
        for basis, weight in zip(self.blocks, self.weights, strict=True):
            image += dot(basis, weight * dot(basis.T, block))
        return image


def _root(gram: Array) -> Array:
    """Rows of `Y @ _root(Y^T Y)` have the inner products of the rows of `Y Y^T`."""
    values, axes = jnp.linalg.eigh(gram)
    return dot(axes * safe_power(values, 0.5), axes.T)


def _rows(matrix: Sparse | Dense) -> tuple[Operator, Operator]:
    """The rows at length 1, and their magnitudes."""
    rows = unit_rows(matrix)
    if isinstance(rows, Dense):
        return rows, Dense(jnp.abs(rows.matrix))
    return rows, rows.reweighted(lambda i, j, x: jnp.abs(x))


def _closed_rows(loopless: Sparse) -> tuple[Operator, Operator]:
    """`_rows` of the adjacency matrix with a diagonal of ones."""
    scales = lax.rsqrt(1 + loopless.reweighted(lambda i, j, x: x**2).row_sums())
    return (Diagonal(scales) @ (loopless + linalg.identity(len(scales))),) * 2


def _normalized(rows: Operator, magnitudes: Operator, fitted: Array) -> Operator:
    """`D^-1/2 S D^-1/2` for the cosines S among the fitted nodes. D sums without cancelling."""
    degrees = magnitudes @ (magnitudes.T @ fitted.astype(jnp.float32))
    scaled = Diagonal(fitted * safe_power(degrees, -0.5)) @ rows
    return scaled @ scaled.T


def _regressed(rows: Operator, vectors: Array) -> Array:
    """`rows @ pinv(pinv(vectors) @ rows)`, for orthonormal vectors."""
    loadings = rows.T @ vectors
    gram = dot(loadings.T, loadings)
    return rows @ ridge(gram, loadings, 1e-6 * jnp.trace(gram) + 1e-20)
