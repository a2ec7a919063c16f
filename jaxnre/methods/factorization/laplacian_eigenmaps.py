"""Laplacian Eigenmaps."""

from jax import Array

from jaxnre import linalg, proximity
from jaxnre.base.settings import Fraction, Size
from jaxnre.base.tracing import safe_power
from jaxnre.graph import Embedding, Graph, components
from jaxnre.methods.decorator import method
from jaxnre.proximity.laplacians import Constants


@method(undirected=True)
def laplacian_eigenmaps(
    key: Array, graph: Graph, *, dim: Size = 128, tolerance: Fraction = 1e-4
) -> Embedding:
    """The smoothest coordinates on a graph.

    Solves `L y = lambda D y` with `Y^T D Y = I`, for the `dim` smallest lambdas after dropping the
    constant vector of every component. Isolated nodes get zeros. The entries are small, about
    `vol ** -0.5`, so rescale them before a penalised classifier.

    Paper: Belkin and Niyogi, 2003.
    Cost: m d + n d².
    Departures: The constant vector of every component is dropped.

    Args:
        key: Starts the solver.
        graph: Undirected, or taken as A + A^T.
        dim: The width of the vectors.
        tolerance: See `linalg.eigh`.
    """
    degrees = graph.total_degrees
    constants = Constants.of(components(graph), degrees)
    # N's spectrum lies in [-1, 1]. Move it to [1, 3], and the constant vectors down to 0 or -1.
    shifted = proximity.normalized_adjacency(graph) + 2 * linalg.identity(graph.num_nodes)
    found = linalg.eigh(key, shifted - 3 * constants, dim, tolerance=tolerance / 3)
    vectors = safe_power(degrees, -0.5)[:, None] * found.vectors * (found.values > 0.5)
    return Embedding(vectors, graph.ids, status=found.status, by_distance=True)
