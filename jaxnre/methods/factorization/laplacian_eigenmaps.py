"""Laplacian Eigenmaps."""

import jax.numpy as jnp
from jax import Array

from jaxnre import linalg, proximity
from jaxnre.base.settings import Fraction, Size
from jaxnre.base.tracing import pytree, safe_power, sum_by, take
from jaxnre.graph import Embedding, Graph, components
from jaxnre.linalg import Operator
from jaxnre.methods.decorator import method


@method(undirected=True)
def laplacian_eigenmaps(
    key: Array, graph: Graph, *, dim: Size = 128, tolerance: Fraction = 1e-4
) -> Embedding:
    """The smoothest coordinates on a graph (Belkin and Niyogi, 2003).

    Solves `L y = lambda D y` with `Y^T D Y = I`, for the `dim` smallest lambdas after dropping the
    constant vector of every component. Isolated nodes get zeros. The entries are small, about
    `vol ** -0.5`, so rescale them before a penalised classifier.

    Args:
        key: Starts the solver.
        graph: Undirected, or taken as A + A^T.
        dim: The width of the vectors.
        tolerance: See `linalg.eigh`.
    """
    degrees, roots = graph.total_degrees, components(graph)
    volumes = take(sum_by(roots, degrees, graph.num_nodes), roots)
    constants = _Projection(roots, jnp.where(degrees > 0, jnp.sqrt(degrees / volumes), 1))
    # N's spectrum lies in [-1, 1]. Move it to [1, 3], and the constant vectors down to 0 or -1.
    shifted = proximity.normalized_adjacency(graph) + 2 * linalg.identity(graph.num_nodes)
    found = linalg.eigh(key, shifted - 3 * constants, dim, tolerance=tolerance / 3)
    vectors = safe_power(degrees, -0.5)[:, None] * found.vectors * (found.values > 0.5)
    return Embedding(vectors, graph.ids, status=found.status)


@pytree
class _Projection(Operator):
    """The projection onto one unit vector per component."""

    roots: Array
    entries: Array

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.roots), len(self.roots)

    @property
    def T(self) -> Operator:
        return self

    def apply(self, block: Array) -> Array:
        overlaps = sum_by(self.roots, self.entries[:, None] * block, len(block))
        return self.entries[:, None] * take(overlaps, self.roots)
