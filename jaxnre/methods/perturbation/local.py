"""An update of an adjacency matrix's eigenpairs that reads only the changed edges."""

import jax
import jax.numpy as jnp
from jax import Array

from jaxnre.base.tracing import safe_power, set_at, sum_by, take
from jaxnre.graph import Change
from jaxnre.graph.edges import mean_weight
from jaxnre.linalg import dot
from jaxnre.linalg.perturbation import SPARE, Wanted, mean_residual, ritz

_NODES_PER_ARC = 8  # a larger change is no cheaper this way
_LEAST_ARCS = 256


@jax.jit
def rotated(
    change: Change, wanted: Wanted, values: Array, basis: Array, squares: Array, pending: Array
) -> tuple[Array, Array, Array, Array]:
    """The best pairs in the span of the old ones, once each new node has its neighbours' sum.

    Args:
        change: Of an undirected graph.
        wanted: Which pairs are followed.
        values: With `basis^T A basis` their diagonal matrix before the change.
        basis: Orthonormal, or zero where a value is.
        squares: The squared residuals so far.
        pending: `touched`, summed since the last product with the whole matrix, this change's too.

    Returns:
        The values, the basis, estimates of the squared residuals, and their `mean_residual`. That
        is infinite if the change is too large, or may have made a direction that the basis lacks.
    """
    graph, n = change.graph, len(basis)
    size = max(n // _NODES_PER_ARC, _LEAST_ARCS)
    (sources, targets), amounts = change.ends[:, :size], change.amounts[:size]
    lines = jnp.cumsum(jnp.diff(sources, prepend=-1) != 0) - 1
    nodes = set_at(jnp.full_like(sources, -1), lines, sources)
    line_of = set_at(jnp.zeros(n, lines.dtype), nodes, jnp.arange(len(nodes), dtype=lines.dtype))

    def pulled(rows: Array) -> Array:
        return sum_by(lines, amounts[:, None] * take(rows, take(line_of, targets)), len(nodes))

    old, used = take(basis, nodes) * (nodes >= 0)[:, None], (nodes >= 0)[:, None]
    arrived = (take(change.earlier_counts, nodes) == 0)[:, None] & used
    stays = (take(jnp.diff(graph.offsets), nodes) > 0)[:, None]
    rows = jnp.where(arrived, pulled(old) * jnp.sign(values) * safe_power(jnp.abs(values), -1), old)
    images, new = pulled(rows), rows * stays
    shift = dot(rows.T, images)
    gram = jnp.diag((values != 0).astype(jnp.float32)) + dot(new.T, new) - dot(old.T, old)
    found, mixing = ritz(gram, jnp.diag(values) + shift, wanted)
    added = jnp.sum((images * ~arrived) ** 2, axis=0) - jnp.sum(shift**2, axis=0)
    added += jnp.sum((old - new) ** 2 * ~stays, axis=0) * values**2
    squares = dot(squares + jnp.maximum(added, 0), mixing**2)

    unexplained = take(pending, nodes) * (1 - jnp.sum(new**2, axis=1)) * used[:, 0]
    blind = 2 * unexplained.max() > mean_weight(graph) * jnp.abs(found[:-SPARE]).min()
    blind |= jnp.any(arrived[:, 0] & ~new.any(axis=1)) | jnp.any(change.amounts[size:] != 0)
    error = jnp.where(blind, jnp.inf, mean_residual(found, squares, wanted))
    return found, set_at(dot(basis, mixing), nodes, dot(new, mixing)), squares, error
