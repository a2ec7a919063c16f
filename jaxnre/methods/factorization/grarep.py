"""GraRep."""

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from jaxnre import linalg, proximity
from jaxnre.base.errors import Status
from jaxnre.base.settings import Fraction, Order, Size
from jaxnre.base.tracing import safe_power
from jaxnre.graph import Embedding, Graph
from jaxnre.linalg import Operator, Sparse, panels
from jaxnre.methods.decorator import method
from jaxnre.methods.scales import require_dense, share_width
from jaxnre.proximity.pmi import positive_log

Arrays = tuple[Array, ...]


@method(order="order", needs_bound=True)
def grarep(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 768,
    order: Order = 6,
    max_order: Size | None = None,
    tolerance: Fraction = 0.06,
) -> Embedding:
    """Factorize each step of a random walk on its own, and join them (Cao, Lu and Xu, 2015).

    Scale k is `U S^1/2` of `max(0, log(n * P^k_ij / sum_t P^k_tj))`, with rows of length 1. Loops
    are dropped, as in the authors' code. A node that a scale says nothing about gets zeros there.
    Needs two dense n x n matrices, and refuses a graph for which they do not fit.

    Args:
        key: Starts the solver.
        graph: Any graph.
        dim: The width of all scales together; the paper's d is per scale.
        order: The number of scales. Traced; scales past it are columns of zeros.
        max_order: The number of scales that `dim` is shared among. By default `order`.
        tolerance: See `linalg.subspace_svd`.
    """
    assert max_order is not None
    n, widths = graph.num_nodes, share_width(dim, max_order)
    require_dense(graph, 2, "GraRep")
    loopless = graph.with_weights(graph.weights * (graph.sources != graph.targets))
    step = proximity.transition(loopless)

    inverse_degrees = safe_power(loopless.degrees, -1)

    def factorize(k: ArrayLike, matrix: Operator | Array, guess: Array | None) -> Arrays:
        scale_key = jax.random.fold_in(key, k)
        found = linalg.subspace_svd(scale_key, matrix, widths[0], guess=guess, tolerance=tolerance)
        return found.factors()[0], found.status

    def next_scale(before: Arrays, k: Array) -> tuple[Arrays, Arrays]:
        power, column_sums = panels.multiply(step, before[0]), step.T @ before[1]
        ratios = power * panels.split(n * safe_power(column_sums, -1)[None])
        scale = factorize(k, panels.joined(positive_log(ratios)), guess=before[2])
        return (power, column_sums, scale[0]), scale

    # The first scale is as sparse as the graph.
    column_sums = proximity.row_sums(step.T)
    first = Sparse.of(loopless).scaled(
        inverse_degrees, n * safe_power(column_sums, -1), positive_log
    )
    factor, status = factorize(0, first, None)
    start: Arrays = panels.of(loopless) * inverse_degrees[:, None], column_sums, factor
    later, statuses = lax.scan(next_scale, start, jnp.arange(1, max_order))[1]
    factors, statuses = [factor, *later], jnp.append(status, statuses)
    used = jnp.arange(max_order) < order
    vectors = [
        linalg.normalize(factors[k][:, :width], cutoff=1e-5) * used[k]
        for k, width in enumerate(widths)
    ]
    status = jnp.where(used, statuses, Status.OK).max()
    return Embedding(jnp.hstack(vectors), graph.ids, status=status, scale_widths=widths)
