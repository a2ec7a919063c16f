"""Dense matrices stored as panels of columns, of shape (panels, rows, width).

A panel is contiguous and fits in cache, which a sparse product with the whole matrix needs.
"""

import jax.numpy as jnp
from jax import Array, lax

from jaxnre.base.tracing import ceil_div
from jaxnre.graph import Graph
from jaxnre.linalg.operators import PANEL_WIDTH, Operator


def of(graph: Graph) -> Array:
    """The adjacency matrix, followed by columns of zeros to fill the last panel."""
    n = graph.num_nodes
    panel, column = jnp.divmod(graph.targets, PANEL_WIDTH)
    zeros = jnp.zeros((ceil_div(n, PANEL_WIDTH), n, PANEL_WIDTH), jnp.float32)
    return zeros.at[panel, graph.sources, column].add(graph.weights)


def multiply(operator: Operator, panels: Array) -> Array:
    """The product with a square operator, in place under `jit`."""

    def update(index: Array, panels: Array) -> Array:
        return lax.dynamic_update_index_in_dim(panels, operator.apply(panels[index]), index, 0)

    return lax.fori_loop(0, len(panels), update, panels)


def split(matrix: Array) -> Array:
    """A plain matrix as panels, the last filled with zeros."""
    filled = jnp.pad(matrix, ((0, 0), (0, -matrix.shape[1] % PANEL_WIDTH)))
    return filled.reshape(len(matrix), -1, PANEL_WIDTH).swapaxes(0, 1)


def joined(panels: Array) -> Array:
    """The panels side by side, as a plain matrix."""
    return panels.swapaxes(0, 1).reshape(panels.shape[1], -1)
