"""The recommended default."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxnre import linalg, proximity
from jaxnre.base import mesh
from jaxnre.base.settings import Order, Size
from jaxnre.graph import Embedding, Graph, Ids, compiled
from jaxnre.linalg import Operator
from jaxnre.methods.decorator import method
from jaxnre.methods.factorization.routes import Route, by_size
from jaxnre.proximity.cells import SMOOTHINGS, affordable_cells

_LENGTH = 2.25  # suits a linear classifier with the usual penalty of 1
_WEIGHTS = 1.3, 1.3, 1.0  # of a column of each scale
_FEWEST_CELLS, _MOST_CELLS = 256, 1024
_ENTRIES = 2**27  # of nodes by cells, past which the cells get fewer
_LEADING_ONLY = 0.5  # a tolerance at which the first few factors have settled
_RESERVED = 32  # columns that the coarsest scale does not share
_ARCS_WALKED, _WINDOWS = 48, (4, 16)


def usual_cells(num_nodes: int, dim: int) -> int:
    """The cells that `dim` factors of a graph of this size come from."""
    return max(affordable_cells(num_nodes, _ENTRIES, _FEWEST_CELLS, _MOST_CELLS), 2 * dim)


_by_size = by_size(usual_cells, exact_up_to=_MOST_CELLS, tables=3, copies=(1, 2))


@compiled
def _usual_window(graph: Graph) -> Array:
    """Walks spread slowly on a sparse graph, where a step is also cheap."""
    arcs = jnp.sum(graph.weights > 0, dtype=jnp.float32) * (1 + graph.directed)
    steps = (
        _ARCS_WALKED * jnp.sum(graph.total_degrees > 0, dtype=jnp.float32) / jnp.maximum(arcs, 1)
    )
    return jnp.clip(jnp.round(steps), *_WINDOWS).astype(jnp.int32)


def settled(arguments: dict[str, Any]) -> dict[str, Any]:
    """The `route`, `num_cells` and `window` of a call of `embed`."""
    route, window = _by_size(arguments), arguments["window"]
    return route | {"window": _usual_window(arguments["graph"]) if window is None else window}


@method(staged=True, undirected=True, prepare=settled)
def embed(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 128,
    window: Order | None = None,
    route: Route | None = None,
    num_cells: Size | None = None,
) -> Embedding:
    """The recommended default: three scales, in time and memory linear in the graph.

    It cuts the graph into cells of like nodes, and factorizes how much more often than by chance a
    walk from each node is in each cell. Scale 1 is for a single step, scale 2 for the whole window,
    and scale 3 is that smoothed over the edges. They get 16, 16 and 96 of 128 columns; below 38
    columns or nodes there is only the last. Rows have length 2.25; isolated nodes get zeros.

    Paper: None: this is jaxnre's own recipe.
    Cost: m `window` + n d, times the cells, which are 256 to 1,024 or twice `dim`.

    Args:
        key: Decides the cells and starts the solver.
        graph: Undirected, or taken as A + A^T.
        dim: The width of the vectors.
        window: The longest walk, in steps. By default 48 over the mean degree, within 4 and 16.
            Traced.
        route: "exact" makes each node a cell. By default that is done up to 1,024 nodes.
        num_cells: By default 1,024, falling to 256 on large graphs, and at least twice `dim`.
    """
    count, step = num_cells or graph.num_nodes, proximity.undirected_step(graph)
    cells = proximity.cells(key, graph, count, step)
    return from_cells(key, graph, step, cells, count, dim, window)


def scale_widths(num_nodes: int, dim: int) -> tuple[int, ...]:
    """The columns that each scale fills."""
    filled = min(dim, num_nodes)
    sixth = max(filled - _RESERVED, 0) // 6
    return (sixth, sixth, filled - 2 * sixth) if sixth else (filled,)


def from_cells(
    key: Array, graph: Graph, step: Operator, cells: Array, count: int, dim: int, window: Any
) -> Embedding:
    """`embed`, once the cells are known."""
    widths = scale_widths(graph.num_nodes, dim)
    # One width for both windows, so that they share their compiled code.
    factors = functools.partial(proximity.cell_factors, key, graph, step, cells, count, widths[-1])
    scales = [factors(1, _LEADING_ONLY), factors(window)] if len(widths) > 1 else [factors(window)]
    vectors, statuses = map(list, zip(*scales, strict=True))
    vectors.append(proximity.smooth(step, vectors[-1], SMOOTHINGS))
    return joined(vectors[-len(widths) :], statuses, widths, dim)


@functools.partial(jax.jit, static_argnames=("widths", "dim"))
def joined(
    scales: list[Array], statuses: list[Any], widths: tuple[int, ...], dim: int
) -> Embedding:
    """The leading columns of each scale, with zeros up to `dim`."""
    parts = [
        weight * width**0.5 * linalg.normalize(mesh.split(scale[:, :width]), cutoff=1e-5)
        for scale, width, weight in zip(scales, widths, _WEIGHTS, strict=False)
    ]
    spare = dim - sum(widths)
    vectors = jnp.pad(_LENGTH * linalg.normalize(jnp.hstack(parts)), ((0, 0), (0, spare)))
    return Embedding(
        mesh.split_result(vectors),
        Ids(range(len(vectors))),
        status=jnp.array(statuses).max(),
        scale_widths=(*widths[:-1], widths[-1] + spare) if len(widths) > 1 else (),
    )
