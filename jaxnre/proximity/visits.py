"""Where short walks go, by cell, and the principal components of that."""

import jax.numpy as jnp
from jax import Array

from jaxnre.base import mesh
from jaxnre.base.settings import Fraction, Order, Size
from jaxnre.base.tracing import repeat, safe_power, sum_by
from jaxnre.graph import Graph, compiled
from jaxnre.linalg import Operator, panels
from jaxnre.linalg.solvers import tall_panel_svd
from jaxnre.proximity.smoothing import undirected_step


@compiled
def cell_visits(
    graph: Graph, cells: Array, count: Size, window: Order, step: Operator | None = None
) -> Array:
    """How much more often than by chance a walk from each node is in each cell, as panels.

    That is `(P + ... + P^T) C / T` over each cell's share of the volume, for the matrix C of
    members. P is `step`, the graph's `undirected_step`.
    """
    degrees, step = graph.total_degrees, step or undirected_step(graph)

    def walk(arcs: Array, share: Array) -> Array:
        first = arcs * safe_power(degrees, -1)[:, None] * safe_power(share * window, -1)
        return repeat(lambda later: first + step @ later, first, window - 1, None)

    shares = sum_by(cells, degrees, count) * safe_power(degrees.sum(), -1)
    return panels.update(walk, panels.of(graph, cells, count, symmetric=True), shares)


@compiled
def cell_factors(
    key: Array,
    graph: Graph,
    step: Operator,
    cells: Array,
    count: Size,
    dim: Size,
    window: Order,
    tolerance: Fraction = 0.03,
) -> tuple[Array, Array]:
    """`U S^1/2` of `log(1 + cell_visits)` with its columns centred, and a status.

    `tolerance` is that of `linalg.subspace_svd`.
    """
    linked = (graph.total_degrees > 0)[:, None]

    def centred_logs(visits: Array) -> Array:
        logs = jnp.log1p(visits)
        return (logs - logs.sum(axis=0) / jnp.maximum(linked.sum(), 1)) * linked

    matrix = panels.update(centred_logs, cell_visits(graph, cells, count, window, step))
    found = tall_panel_svd(key, matrix, dim, tolerance=tolerance)
    return mesh.split_result(found.factors()[0] * linked), found.status
