"""AROPE."""

import jax.numpy as jnp
from jax import Array

from jaxnre import linalg, proximity
from jaxnre.base.errors import Status
from jaxnre.base.memory import require_room
from jaxnre.base.settings import Coefficients, Fraction, Size
from jaxnre.graph import Embedding, Graph, compiled
from jaxnre.linalg import SVD, Eigenpairs
from jaxnre.linalg.solvers import RANK_CUTOFF, search_floats
from jaxnre.methods.decorator import method
from jaxnre.methods.scales import from_svd


@method(undirected=True)
def arope(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 128,
    weights: Coefficients = (1.0, 0.1, 0.01),
    tolerance: Fraction = 1e-4,
) -> Embedding:
    """The SVD of `w_1 A + ... + w_q A^q`, from the eigenpairs of A alone.

    The eigenpairs do not depend on the weights, so a `vmap` over them solves once. Order k on its
    own is the weight vector with a single 1 in place k.

    Paper: Zhang et al., KDD 2018.
    Cost: m d + n d².
    Departures: The paper takes eigenpairs by magnitude until `dim` are positive. This takes `dim`
        from each end of the spectrum, which is a static shape, and checks that they suffice.

    Args:
        key: Starts the solver.
        graph: Undirected, or taken as A + A^T.
        dim: The width of the vectors.
        weights: One per order, from 1. Traced.
        tolerance: See `linalg.eigh`.
    """
    spectrum = adjacency_spectrum(key, graph, dim, tolerance)
    return from_svd(graph, polynomial_svd(spectrum, weights, dim=dim))


@compiled
def adjacency_spectrum(
    key: Array, graph: Graph, dim: Size, tolerance: Fraction = 1e-4
) -> Eigenpairs:
    """The eigenpairs that AROPE needs: `dim` from each end."""
    adjacency, n = proximity.adjacency(graph, symmetric=True), graph.num_nodes
    require_room(lambda d: search_floats(n, min(2 * d, n)) + n * d, "`dim`", dim, "AROPE")
    return linalg.eigh(key, adjacency, min(2 * dim, n), which="ends", tolerance=tolerance)


def _polynomial(values: Array, weights: Array) -> Array:
    return values * jnp.polyval(weights[::-1], values, unroll=1)


def kept_values(values: Array, weights: Array, dim: int) -> tuple[Array, Array]:
    """Which `dim` eigenvalues a polynomial makes largest in size, and what it makes of them."""
    nonzero = jnp.abs(values) > RANK_CUTOFF * jnp.abs(values).max()
    mapped = jnp.pad(_polynomial(values * nonzero, weights), (0, max(dim - len(values), 0)))
    chosen = jnp.argsort(-jnp.abs(mapped) * jnp.where(mapped > 0, 1 + 2e-5, 1))[:dim]
    return chosen, mapped[chosen]


@compiled
def polynomial_svd(spectrum: Eigenpairs, weights: Coefficients, *, dim: Size) -> SVD:
    """The SVD of a polynomial of a symmetric matrix, from `eigh(..., which="ends")` of that matrix.

    The status is `INNER_PEAK` if the polynomial peaks between the two ends, where the eigenvalues
    that were not computed lie.
    """
    n, count = spectrum.vectors.shape
    chosen, mapped = kept_values(spectrum.values, weights, dim)
    values, signs = jnp.abs(mapped), jnp.sign(mapped)
    left = jnp.take(spectrum.vectors, chosen, axis=1, mode="clip") * jnp.abs(signs)
    status = spectrum.status
    if count < n:
        between = jnp.linspace(spectrum.values[-2], spectrum.values[-1], 256)
        peak = jnp.abs(_polynomial(between, weights)).max()
        missed = peak > 1.001 * values[-1] + RANK_CUTOFF * values[0]
        status = jnp.where(missed, Status.INNER_PEAK, status)
    return SVD(
        left, values, left * signs, jnp.take(spectrum.residuals, chosen, mode="clip"), status
    )
