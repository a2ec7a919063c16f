"""GraRep."""

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxnre import linalg, proximity
from jaxnre.base.errors import Status
from jaxnre.base.settings import Fraction, Order, Size
from jaxnre.base.tracing import safe_power
from jaxnre.graph import Embedding, Graph
from jaxnre.linalg import Dense, Diagonal
from jaxnre.methods.decorator import method
from jaxnre.methods.scales import require_dense, share_width


@method(order="order", needs_bound=True)
def grarep(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 768,
    order: Order = 6,
    max_order: Size | None = None,
    tolerance: Fraction = 0.02,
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
        tolerance: See `linalg.svd`.
    """
    assert max_order is not None
    n, widths = graph.num_nodes, share_width(dim, max_order)
    require_dense(graph, 2, "GraRep")
    step = proximity.transition(
        graph.with_weights(graph.weights * (graph.sources != graph.targets))
    )

    def next_scale(power: Array, key: Array) -> tuple[Array, tuple[Array, Array]]:
        power = linalg.update_columns(power, step.apply)
        ratios = Dense(power) @ Diagonal(n * safe_power(proximity.row_sums(Dense(power).T), -1))
        matrix = proximity.PositiveLog(ratios).dense()
        found = linalg.svd(key, matrix, widths[0], route="gram", tolerance=tolerance, block_size=32)
        return power, (found.factors()[0], found.status)

    keys = jax.vmap(jax.random.fold_in, (None, 0))(key, jnp.arange(max_order))
    _, (factors, statuses) = lax.scan(next_scale, jnp.eye(n, dtype=jnp.float32), keys)
    used = jnp.arange(max_order) < order
    vectors = [
        linalg.normalize(factors[k, :, :width], cutoff=1e-5) * used[k]
        for k, width in enumerate(widths)
    ]
    status = jnp.where(used, statuses, Status.OK).max()
    return Embedding(jnp.hstack(vectors), graph.ids, status=status, scale_widths=widths)
