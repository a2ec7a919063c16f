"""NetMF."""

import jax.numpy as jnp
from jax import Array, lax
from jax.custom_batching import sequential_vmap

from jaxnre import linalg, proximity
from jaxnre.base.errors import Status
from jaxnre.base.settings import Fraction, Order, Positive, Size
from jaxnre.base.tracing import safe_power
from jaxnre.graph import Embedding, Graph
from jaxnre.linalg import SVD, Dense, Diagonal, Eigenpairs, Operator
from jaxnre.methods.decorator import method
from jaxnre.methods.scales import from_svd, require_dense

_SPARSE_DEGREE = 32  # up to this mean degree the exact matrix is no slower to build
_SLOW_DECAY = 0.9  # eigenvalues above this are too large to leave out


@method(order="window", undirected=True)
def netmf(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 128,
    window: Order = 10,
    num_negatives: Positive = 1.0,
    rank: Size | None = 256,
    max_order: Size | None = None,
    tolerance: Fraction = 0.02,
) -> Embedding:
    """Factorize the matrix that DeepWalk fits (Qiu et al., 2018).

    The vectors are `U S^1/2` of `log max(1, vol / (b T) * (P + ... + P^T) D^-1)`, with T the window
    and b the number of negatives. Needs one dense n x n matrix, and refuses if it does not fit.

    The paper approximates the sum of powers by the top `rank` eigenpairs of `D^-1/2 A D^-1/2`. So
    does this, except where the exact sum is as cheap or the approximation fails: for a window of 1,
    for a mean degree up to 32, and if eigenvalues above 0.9 would be left out.

    Args:
        key: Starts the solvers.
        graph: Undirected, or taken as A + A^T.
        dim: The width of the vectors.
        window: The longest step T. Traced; a sweep shares the eigenpairs.
        num_negatives: The shift b. Traced.
        rank: The number of eigenpairs, or `None` for the exact sum always.
        max_order: An upper bound on `window`. Optional, even if that is traced.
        tolerance: See `linalg.svd`.
    """
    require_dense(graph, 1, "NetMF")
    adjacency, n = proximity.adjacency(graph, symmetric=True), graph.num_nodes
    normalized, degrees = proximity.normalized_adjacency(adjacency), proximity.row_sums(adjacency)
    spectrum = None
    if rank is not None and rank < n and graph.capacity > _SPARSE_DEGREE * n:
        spectrum = linalg.eigh(key, normalized, rank, tolerance=tolerance)
    scale = Diagonal(safe_power(degrees / degrees.sum() * num_negatives, -0.5))
    return from_svd(graph, _factorize(dim, key, normalized, spectrum, scale, window, tolerance))


def _factorize(dim: int, *arguments: object) -> SVD:
    @sequential_vmap  # so that a sweep holds one dense matrix at a time
    def run(
        key: Array,
        normalized: Operator,
        spectrum: Eigenpairs | None,
        scale: Operator,
        window: Array,
        tolerance: Array,
    ) -> SVD:
        def exact() -> Array:
            return proximity.PositiveLog(
                scale @ proximity.mean_power(normalized, window) @ scale
            ).dense()

        def low_rank(spectrum: Eigenpairs) -> Array:
            ones = jnp.ones_like(spectrum.values)
            means = proximity.mean_power(Diagonal(spectrum.values), window) @ ones
            half = scale @ spectrum.vectors * safe_power(means, 0.5)
            return proximity.PositiveLog(Dense(half) @ Dense(half).T).dense()

        if spectrum is None:
            matrix = exact()
        else:
            usable = (
                (window > 1) & (spectrum.values[-1] < _SLOW_DECAY) & (spectrum.status == Status.OK)
            )
            matrix = lax.cond(usable, lambda: low_rank(spectrum), exact)
        return linalg.svd(key, matrix, dim, route="symmetric", tolerance=tolerance, block_size=32)

    return run(*arguments)  # type: ignore[no-any-return]
