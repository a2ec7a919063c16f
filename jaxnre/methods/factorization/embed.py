"""The recommended default."""

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxnre import linalg, proximity
from jaxnre.base.memory import require_floats
from jaxnre.base.settings import Order, Size
from jaxnre.base.tracing import add_at, safe_power, take
from jaxnre.graph import Embedding, Graph
from jaxnre.linalg import Diagonal, Operator
from jaxnre.linalg.operators import over_panels
from jaxnre.methods.decorator import method

_MIN_CELLS = 1024
_LENGTH = 2.0  # suits a linear classifier with the usual penalty of 1


@method(undirected=True)
def embed(key: Array, graph: Graph, *, dim: Size = 128, window: Order = 5) -> Embedding:
    """The recommended default: NetMF's quality, in time and memory linear in the graph.

    This is jaxnre's own recipe. It cuts the graph into about a thousand cells, and factorizes how
    much more often than by chance a short walk from each node is in each cell. It then redraws the
    cells from those vectors, and factorizes again. Rows have length 2; isolated nodes get zeros.

    Args:
        key: Decides the cells and starts the solver.
        graph: Undirected, or taken as A + A^T.
        dim: The width of the vectors.
        window: The longest walk, in steps. Traced.
    """
    n, degrees = graph.num_nodes, graph.total_degrees
    count = min(max(_MIN_CELLS, 2 * dim), n)
    require_floats(n * (count + 6 * dim), f"Embedding {n:,} nodes", "`deepwalk` needs less")
    cell_key, solver_key = jax.random.split(key)
    seeds, first_cells = proximity.cells(cell_key, graph, count)
    step = Diagonal(safe_power(degrees, -1)) @ proximity.adjacency(graph, symmetric=True)
    visits = proximity.mean_power(step, window)

    def smooth(_: Array, vectors: Array) -> Array:
        return linalg.normalize(vectors + step @ vectors)

    def refine(turn: Array, before: tuple[Array, Array]) -> tuple[Array, Array]:
        vectors, _ = before
        cells = lax.cond(turn == 0, lambda: first_cells, lambda: _nearest(vectors, seeds))
        matrix = _log_ratios(visits, step, degrees, cells, count)
        tolerance = jnp.where(turn == 0, 0.1, 0.03)
        found = linalg.subspace_svd(solver_key, matrix, dim, guess=vectors, tolerance=tolerance)
        vectors = linalg.normalize(found.factors()[0] * (degrees > 0)[:, None])
        return lax.fori_loop(0, 2, smooth, vectors), found.status

    start = jnp.zeros((n, dim), jnp.float32), jnp.int32(0)
    vectors, status = lax.fori_loop(0, 2 if count < n else 1, refine, start)
    return Embedding(_LENGTH * vectors, graph.ids, status=status)


def _nearest(vectors: Array, seeds: Array) -> Array:
    return linalg.dot(vectors, take(vectors, seeds).T).argmax(axis=1).astype(jnp.int32)


def _log_ratios(
    visits: Operator, step: Operator, degrees: Array, cells: Array, count: int
) -> Array:
    """`log(1 + visits / chance)` for each node and cell, blended over neighbours and centred."""
    chance = take(add_at(jnp.zeros(count, jnp.float32), cells, degrees), cells) / degrees.sum()
    linked = (degrees > 0)[:, None]

    def fill(matrix: Array, start: Array, new: Array) -> Array:
        members = cells[:, None] == start + jnp.arange(len(new))
        logs = jnp.log1p(visits @ (members * safe_power(chance, -1)[:, None]))
        logs = logs / 2 + step @ logs
        centred = (logs - logs.sum(axis=0) / jnp.maximum(linked.sum(), 1)) * linked
        return lax.dynamic_update_slice_in_dim(matrix, centred, start, 1)

    return over_panels(count, fill, jnp.zeros((len(cells), count), jnp.float32))
