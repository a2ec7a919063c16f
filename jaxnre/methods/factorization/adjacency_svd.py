"""The SVD and the principal components of the adjacency matrix."""

import jax.numpy as jnp
from jax import Array

from jaxnre import linalg, proximity
from jaxnre.base.settings import Fraction, Size
from jaxnre.graph import Embedding, Graph
from jaxnre.linalg import Dense
from jaxnre.methods.decorator import method
from jaxnre.methods.scales import from_svd


@method()
def adjacency_svd(
    key: Array, graph: Graph, *, dim: Size = 128, tolerance: Fraction = 1e-4
) -> Embedding:
    """The best low-rank fit to the adjacency matrix.

    `vectors` is `U S^1/2`, the nodes as sources, and `context` is `V S^1/2`, the nodes as targets.

    Paper: As an embedding, Sussman et al., 2012.
    Cost: m d + n d².
    """
    matrix = proximity.adjacency(graph)
    found = linalg.svd(key, matrix, dim, symmetric=not graph.directed, tolerance=tolerance)
    return from_svd(graph, found)


@method()
def adjacency_pca(
    key: Array, graph: Graph, *, dim: Size = 128, tolerance: Fraction = 1e-4
) -> Embedding:
    """The principal components of the rows of the adjacency matrix, which stays sparse.

    `vectors` is `U S` of the matrix less its column means, and `context` is `V`.

    Paper: None: a baseline.
    Cost: m d + n d².
    """
    matrix, n = proximity.adjacency(graph), graph.num_nodes
    means = Dense(jnp.ones((n, 1), jnp.float32)) @ Dense(proximity.row_sums(matrix.T)[None] / n)
    found = linalg.svd(key, matrix - means, dim, tolerance=tolerance)
    return Embedding(found.left * found.values, graph.ids, found.right, found.status)
