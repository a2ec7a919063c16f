"""NetMF."""

import functools
from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax import Array, lax
from jax.custom_batching import sequential_vmap

from jaxnre import linalg, proximity
from jaxnre.base import mesh
from jaxnre.base.settings import Fraction, Order, Positive, Size
from jaxnre.base.tracing import is_concrete, safe_power, sum_by, take
from jaxnre.graph import Embedding, Graph, compiled, from_arcs
from jaxnre.linalg import SVD, Diagonal, Operator, Sparse, panels
from jaxnre.linalg.solvers import tall_panel_svd
from jaxnre.linalg.subspace import positive_eigenpairs
from jaxnre.methods.decorator import method
from jaxnre.methods.factorization.routes import EXACT, Route, by_size
from jaxnre.methods.scales import from_svd
from jaxnre.proximity import PositiveLog
from jaxnre.proximity.pmi import positive_log, positive_log_gram

_SPARSE_DEGREE = 32  # up to this mean degree the exact matrix is no slower to build
_SLOW_DECAY = 0.9  # eigenvalues above this are too large to leave out


_by_size = by_size(lambda _, dim: max(1024, 2 * dim), tables=4, copies=(1, 1))


def _prepare(arguments: dict[str, Any]) -> dict[str, Any]:
    if is_concrete(arguments["window"]) and arguments["window"] == 1:
        return EXACT  # and sparse
    return _by_size(arguments)


@method(staged=True, order="window", undirected=True, prepare=_prepare)
def netmf(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 128,
    window: Order = 10,
    num_negatives: Positive = 1.0,
    rank: Size | None = 256,
    max_order: Size | None = None,
    tolerance: Fraction = 0.06,
    route: Route | None = None,
    num_cells: Size | None = None,
) -> Embedding:
    """Factorize the matrix that DeepWalk fits.

    The vectors are `U S^1/2` of `log max(1, vol / (b T) * (P + ... + P^T) D^-1)`, with T the window
    and b the number of negatives. For a window above 1, the exact route needs one dense n x n
    matrix. The sketch is the matrix that DeepWalk would fit if the nodes of each of the
    `proximity.cells` shared one context vector.

    The paper approximates the sum of powers by the top `rank` eigenpairs of `D^-1/2 A D^-1/2`. So
    does this, except where the exact sum is as cheap or the approximation fails: for a window of 1,
    for a mean degree up to 32, and if eigenvalues above 0.9 would be left out.

    Paper: Qiu et al., WSDM 2018.
    Cost: n² d, n m `window` for the exact sum, and 4 n² bytes up to 20,000 nodes; then linear.
    Departures: The exact sum of powers replaces the eigenpairs on sparse graphs. Eigenpairs and SVD
        come from subspace iteration. Large graphs are sketched.

    Args:
        key: Starts the solvers.
        graph: Undirected, or taken as A + A^T.
        dim: The width of the vectors.
        window: The longest step T. Traced; a sweep shares the eigenpairs.
        num_negatives: The shift b. Traced.
        rank: The number of eigenpairs, or, for the exact sum always, `None` or the node count.
        max_order: An upper bound on `window`. Optional, even if that is traced.
        tolerance: See `linalg.subspace_svd`. The SVD that starts from eigenpairs gets five times
            it.
        route: By default "exact" up to 20,000 nodes, and "sketch" above. A window of 1 is
            always exact, since that matrix is sparse.
        num_cells: The columns of the sketch. By default 1,024, or twice `dim` if that is more.
    """
    if is_concrete(window) and window == 1:
        return _one_step(key, graph, num_negatives, dim, tolerance)
    sparse = None if is_concrete(window) else _edge_pmi(graph, num_negatives)
    settings = window, num_negatives, dim, tolerance
    normalized, n = proximity.normalized_adjacency(graph), graph.num_nodes
    half, usable = None, None
    if rank is not None and rank < n and graph.capacity > _SPARSE_DEGREE * n:
        half, usable = _low_rank_root(key, graph, normalized, window, rank, tolerance)
        if is_concrete(usable):  # then only one route needs compiling
            half, usable = half if usable else None, None
    if num_cells:
        cells = proximity.cells(key, graph, num_cells)
        return _sketch(key, graph, cells, num_cells, half, usable, sparse, *settings)
    return _embed(key, graph, normalized, half, usable, sparse, *settings)


@compiled
def _edge_pmi(graph: Graph, num_negatives: Positive) -> Operator:
    """The matrix of a window of 1, which is as sparse as the graph."""
    scale = _scale(graph, num_negatives) * safe_power(graph.total_degrees, -0.5)
    if graph.directed:
        ends = jnp.stack([graph.sources, graph.targets])
        graph = from_arcs(ends.ravel(), ends[::-1].ravel(), jnp.tile(graph.weights, 2), len(scale))
    return Sparse.of(graph).scaled(scale, scale, positive_log)


@compiled
def _one_step(
    key: Array, graph: Graph, num_negatives: Positive, dim: Size, tolerance: Fraction
) -> Embedding:
    return from_svd(graph, _edge_svd(key, _edge_pmi(graph, num_negatives), dim, tolerance))


def _edge_svd(key: Array, matrix: Operator, dim: int, tolerance: Fraction) -> SVD:
    return linalg.subspace_svd(key, matrix, dim, symmetric=True, tolerance=tolerance)


def _scale(graph: Graph, num_negatives: Positive) -> Array:
    degrees = graph.total_degrees
    return safe_power(degrees / degrees.sum() * num_negatives, -0.5)


@compiled
def _low_rank_root(
    key: Array, graph: Graph, normalized: Operator, window: Order, rank: Size, tolerance: Fraction
) -> tuple[Array, Array]:
    """H with `H H^T` near the mean of the powers, and whether it can stand in for that."""
    values, vectors, settled = positive_eigenpairs(key, normalized, rank, tolerance / 2)
    means = proximity.mean_power(Diagonal(values), window) @ jnp.ones_like(values)
    worthwhile = graph.num_arcs > _SPARSE_DEGREE * graph.num_nodes
    return vectors * safe_power(means, 0.5), worthwhile & settled & (values[-1] < _SLOW_DECAY)


@compiled
def _embed(
    key: Array,
    graph: Graph,
    normalized: Operator,
    half: Array | None,
    usable: Array | None,
    sparse: Operator | None,
    window: Order,
    num_negatives: Positive,
    dim: Size,
    tolerance: Fraction,
) -> Embedding:
    def factorize(
        key: Array, tolerance: Array, scale: Operator, powers: Operator, half: Any, usable: Any
    ) -> SVD:
        exact = PositiveLog(scale @ powers @ scale).dense
        matrix, guess = _either(half, usable, lambda: positive_log_gram(scale @ half), exact), None
        if half is not None:
            # This guess is close enough that two products classify as well as more.
            guess, loosened = linalg.normalize(half), jnp.minimum(5 * tolerance, 0.5)
            if usable is None:
                tolerance = loosened
            else:  # a member on the exact route starts at random, as its single run does
                guess, tolerance = guess * usable, jnp.where(usable, loosened, tolerance)
        return linalg.subspace_svd(
            key, matrix, dim, guess=guess, symmetric=True, tolerance=tolerance
        )

    scale = Diagonal(_scale(graph, num_negatives))
    powers = proximity.mean_power(normalized, window)
    rest = scale, powers, half, usable
    return from_svd(graph, _in_turn(factorize, dim, sparse, window, key, tolerance, *rest))


@compiled
def _sketch(
    key: Array,
    graph: Graph,
    cells: Array,
    count: Size,
    half: Array | None,
    usable: Array | None,
    sparse: Operator | None,
    window: Order,
    num_negatives: Positive,
    dim: Size,
    tolerance: Fraction,
) -> Embedding:
    def factorize(key: Array, tolerance: Array, graph: Graph, cells: Array, *rest: Any) -> SVD:
        half, usable, window, shift = rest
        degrees = graph.total_degrees

        def low_rank() -> Array:
            rows = _scale(graph, 1.0)[:, None] * half
            totals = sum_by(cells, rows * degrees[:, None], count)
            means = totals * safe_power(sum_by(cells, degrees, count), -1)[:, None]
            return lax.map(lambda panel: linalg.dot(rows, panel), panels.split(means.T))

        exact = functools.partial(proximity.cell_visits, graph, cells, count, window)
        visits = _either(half, usable, low_rank, exact)
        roots = jnp.sqrt(sum_by(cells, (degrees > 0).astype(jnp.float32), count))
        matrix = panels.update(lambda x, root: positive_log(x / shift) * root, visits, roots)
        found = tall_panel_svd(key, matrix, dim, tolerance=tolerance)
        by_cell = found.right[:count] * safe_power(roots, -1)[:, None]
        return found._replace(right=take(by_cell, mesh.split(cells)))

    rest = graph, cells, half, usable, window, num_negatives
    return from_svd(graph, _in_turn(factorize, dim, sparse, window, key, tolerance, *rest))


def _either(
    half: Any, usable: Any, low_rank: Callable[[], Array], exact: Callable[[], Array]
) -> Array:
    """A matrix by the eigenpairs if there are usable ones, and else by the exact sum of powers."""
    if half is None:
        return exact()
    return low_rank() if usable is None else lax.cond(usable, low_rank, exact)


def _in_turn(factorize: Callable[..., SVD], dim: int, *arguments: Any) -> SVD:
    """The members of a sweep take turns, so that it holds one dense matrix at a time."""

    def member(sparse: Any, window: Array, key: Array, tolerance: Array, *rest: Any) -> SVD:
        dense = functools.partial(factorize, key, tolerance, *rest)
        if sparse is None:
            return dense()
        return lax.cond(window == 1, lambda: _edge_svd(key, sparse, dim, tolerance), dense)

    return sequential_vmap(member)(*arguments)
