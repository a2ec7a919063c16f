"""GraRep."""

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxnre import linalg, proximity
from jaxnre.base.errors import Status
from jaxnre.base.settings import Fraction, Order, Size
from jaxnre.base.tracing import safe_power, sum_by
from jaxnre.graph import Embedding, Graph
from jaxnre.linalg import Sparse, panels
from jaxnre.linalg.solvers import tall_panel_svd
from jaxnre.methods.decorator import method
from jaxnre.methods.factorization.routes import Route, by_size
from jaxnre.methods.scales import share_width
from jaxnre.proximity.pmi import positive_log

Arrays = tuple[Array, ...]


@method(
    order="order",
    needs_bound=True,
    prepare=by_size(lambda _, dim: max(1024, dim), tables=3, copies=(2, 2)),
)
def grarep(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 768,
    order: Order = 6,
    max_order: Size | None = None,
    tolerance: Fraction = 0.06,
    route: Route | None = None,
    num_cells: Size | None = None,
) -> Embedding:
    """Factorize each step of a random walk on its own, and join them.

    Scale k is `U S^1/2` of `max(0, log(n * P^k_ij / sum_t P^k_tj))`, with rows of length 1. Loops
    are dropped, as in the authors' code. A node that a scale says nothing about gets zeros there.

    The exact route needs two dense n x n matrices. From the second scale on, the sketch adds the
    columns of `P^k` within each of the `proximity.cells`, and weighs them by the cells' sizes.

    Paper: Cao, Lu and Xu, CIKM 2015.
    Cost: n m + n² d a scale and 8 n² bytes up to 20,000 nodes; then linear.
    Departures: `dim` is shared among the scales. The SVD comes from subspace iteration. Large
        graphs are sketched.

    Args:
        key: Starts the solver.
        graph: Any graph.
        dim: The width of all scales together; the paper's d is per scale.
        order: The number of scales. Traced; scales past it are columns of zeros.
        max_order: The number of scales that `dim` is shared among. By default `order`.
        tolerance: See `linalg.subspace_svd`.
        route: By default "exact" up to 20,000 nodes, and "sketch" above.
        num_cells: The columns of the sketch. By default 1,024, or `dim` if that is more.
    """
    assert max_order is not None
    n, widths = graph.num_nodes, share_width(dim, max_order)
    num_cells = num_cells or n
    loopless = graph.with_weights(graph.weights * (graph.sources != graph.targets))
    step, inverse_degrees = proximity.transition(loopless), safe_power(loopless.degrees, -1)
    cells = proximity.cells(key, loopless, num_cells)

    def next_scale(before: Arrays, k: Array) -> tuple[Arrays, Arrays]:
        power, column_sums = panels.update(step.apply, before[0]), step.T @ before[1]
        totals = sum_by(cells, column_sums, num_cells)
        logs = positive_log(power * panels.split(n * safe_power(totals, -1)[None]))
        if num_cells < n:
            sizes = sum_by(cells, (column_sums > 0).astype(jnp.float32), num_cells)
            logs = panels.update(jnp.multiply, logs, jnp.sqrt(sizes))
        scale_key = jax.random.fold_in(key, k)
        found = tall_panel_svd(scale_key, logs, widths[0], guess=before[2], tolerance=tolerance)
        factor = found.factors()[0]
        return (power, column_sums, factor), (factor, found.status)

    # The first scale is as sparse as the graph.
    column_sums = proximity.row_sums(step.T)
    first = Sparse.of(loopless).scaled(
        inverse_degrees, n * safe_power(column_sums, -1), positive_log
    )
    found = linalg.subspace_svd(jax.random.fold_in(key, 0), first, widths[0], tolerance=tolerance)
    factor, status = found.factors()[0], found.status
    power = panels.of(loopless, cells, num_cells) * inverse_degrees[:, None]
    start: Arrays = power, column_sums, factor
    later, statuses = lax.scan(next_scale, start, jnp.arange(1, max_order))[1]
    factors, statuses = [factor, *later], jnp.append(status, statuses)
    used = jnp.arange(max_order) < order
    vectors = [
        linalg.normalize(factors[k][:, :width], cutoff=1e-5) * used[k]
        for k, width in enumerate(widths)
    ]
    status = jnp.where(used, statuses, Status.OK).max()
    return Embedding(jnp.hstack(vectors), graph.ids, status=status, scale_widths=widths)
