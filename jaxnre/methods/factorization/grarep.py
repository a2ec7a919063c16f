"""GraRep."""

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxnre import linalg, proximity
from jaxnre.base.errors import Status
from jaxnre.base.settings import Fraction, Order, Size
from jaxnre.base.tracing import safe_power
from jaxnre.graph import Embedding, Graph
from jaxnre.linalg import panels
from jaxnre.methods.decorator import method
from jaxnre.methods.scales import require_dense, share_width
from jaxnre.proximity.pmi import positive_log

Pair = tuple[Array, ...]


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

    def next_scale(before: Pair, k: Array) -> tuple[Pair, Pair]:
        power, guess = before
        power = panels.multiply(step, power, unless=k == 0)
        ratios = power * (n * safe_power(power.sum(axis=1, keepdims=True), -1))
        matrix, scale_key = panels.joined(positive_log(ratios)), jax.random.fold_in(key, k)
        found = linalg.subspace_svd(scale_key, matrix, widths[0], guess=guess, tolerance=tolerance)
        return (power, found.left), (found.factors()[0], found.status)

    first = panels.of(loopless) * safe_power(loopless.degrees, -1)[:, None]
    start: Pair = first, jnp.zeros((n, widths[0]), jnp.float32)
    factors, statuses = lax.scan(next_scale, start, jnp.arange(max_order))[1]
    used = jnp.arange(max_order) < order
    vectors = [
        linalg.normalize(factors[k, :, :width], cutoff=1e-5) * used[k]
        for k, width in enumerate(widths)
    ]
    status = jnp.where(used, statuses, Status.OK).max()
    return Embedding(jnp.hstack(vectors), graph.ids, status=status, scale_widths=widths)
