"""Dense matrices stored as panels of columns, of shape (panels, rows, width).

A panel is contiguous and fits in cache, which a sparse product with the whole matrix needs.
"""

from collections.abc import Callable

import jax.numpy as jnp
from jax import Array, lax

from jaxnre.base import mesh
from jaxnre.base.tracing import add_at, ceil_div, take
from jaxnre.graph import Graph
from jaxnre.linalg.operators import PANEL_WIDTH, dot


def of(graph: Graph, columns: Array, count: int, symmetric: bool = False) -> Array:
    """The adjacency matrix, with each node's column added into one of `count` `columns`.

    Columns of zeros fill the last panel. With `symmetric`, a directed graph gives A + A^T.
    """
    ends, shape = (graph.sources, graph.targets), (graph.num_nodes, PANEL_WIDTH)
    matrix = mesh.split(jnp.zeros((ceil_div(count, PANEL_WIDTH), *shape), jnp.float32), axis=1)
    for here, there in [ends, ends[::-1]][: 1 + (symmetric and graph.directed)]:
        panel, column = jnp.divmod(take(columns, there), PANEL_WIDTH)
        matrix = add_at(matrix, (panel, here, column), graph.weights)
    return mesh.split(matrix, axis=1)


def update(function: Callable[..., Array], panels: Array, *by_column: Array) -> Array:
    """Replace each panel by a function of it and of its part of some vectors, in place."""
    parts = [split(vector[None]) for vector in by_column]

    def replace(index: Array, panels: Array) -> Array:
        new = function(panels[index], *(part[index] for part in parts))
        return lax.dynamic_update_index_in_dim(panels, new, index, 0)

    return lax.fori_loop(0, len(panels), replace, panels)


def times(panels: Array, block: Array) -> Array:
    """The product with a block that has a row for every column, the filling included."""
    pieces = block.reshape(len(panels), -1, block.shape[1])
    zeros = mesh.split(jnp.zeros((panels.shape[1], block.shape[1]), jnp.float32))
    return lax.fori_loop(0, len(panels), lambda k, x: x + dot(panels[k], pieces[k]), zeros)


def through(function: Callable[[Array], Array], matrix: Array, width: int = PANEL_WIDTH) -> Array:
    """A function that treats each column on its own, on a plain matrix, a panel at a time."""
    return joined(lax.map(function, split(matrix, width)))[:, : matrix.shape[1]]


def split(matrix: Array, width: int = PANEL_WIDTH) -> Array:
    """A plain matrix as panels, the last filled with zeros."""
    filled = jnp.pad(matrix, ((0, 0), (0, -matrix.shape[1] % width)))
    return filled.reshape(len(matrix), -1, width).swapaxes(0, 1)


def joined(panels: Array) -> Array:
    """The panels side by side, as a plain matrix."""
    return panels.swapaxes(0, 1).reshape(panels.shape[1], -1)
