"""The adjacency matrix and the proximities that are products of it."""

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from jaxnre.base.settings import Count, NotNegative
from jaxnre.base.tracing import safe_power
from jaxnre.graph import Graph, compiled
from jaxnre.linalg import Diagonal, Operator, Sparse, as_operator


@compiled
def adjacency(graph: Graph, *, symmetric: bool = False) -> Operator:
    """The matrix A of arc weights. With `symmetric`, a directed graph gives A + A^T.

    Example:
        >>> adjacency(nre.from_edges([(0, 1, 2.0)], directed=True)).dense().tolist()
        [[0.0, 2.0], [0.0, 0.0]]
    """
    matrix = Sparse.of(graph)
    return matrix + matrix.T if symmetric and graph.directed else matrix


def as_matrix(source: Graph | Operator | ArrayLike) -> Operator:
    """A graph's adjacency matrix, or the matrix that was given."""
    return adjacency(source) if isinstance(source, Graph) else as_operator(source)


def row_sums(source: Graph | Operator | ArrayLike) -> Array:
    """The sum of each row: for a graph, the weighted out-degrees."""
    if isinstance(source, Graph):
        return source.degrees
    matrix = as_operator(source)
    return matrix @ jnp.ones(matrix.shape[1], jnp.float32)


@compiled
def transition(graph: Graph | Operator) -> Operator:
    """One step of a random walk, P = D^-1 A. A node with no way out has a row of zeros."""
    return Diagonal(safe_power(row_sums(graph), -1)) @ as_matrix(graph)


@compiled
def transition_power(graph: Graph | Operator, order: Count) -> Operator:
    """P^order: where a random walk is after exactly `order` steps."""
    return transition(graph) ** order


@compiled
def normalized_adjacency(graph: Graph, regularization: NotNegative = 0.0) -> Operator:
    """N = D^-1/2 A D^-1/2, which has the eigenvalues of P. A directed graph gives A + A^T for A.

    `regularization` times the mean degree is added to each degree. That keeps small components and
    dangling chains from taking up all the leading eigenvectors.
    """
    degrees = graph.total_degrees
    scale = Diagonal(safe_power(degrees + regularization * degrees.mean(), -0.5))
    return scale @ adjacency(graph, symmetric=True) @ scale


@compiled
def common_neighbours(graph: Graph) -> Operator:
    """A^2: the weight of the two-step paths from i to j."""
    matrix = adjacency(graph)
    return matrix @ matrix


@compiled
def adamic_adar(graph: Graph) -> Operator:
    """Two-step paths, each divided by the log of its middle node's number of arcs.

    This is Adamic and Adar's (2003) definition. In a directed graph, arcs in and out both count. A
    middle node with a single arc adds nothing.
    """
    matrix, linked = adjacency(graph), (graph.weights > 0).astype(jnp.float32)
    counts = jnp.bincount(graph.sources, linked, length=graph.num_nodes)
    if graph.directed:
        counts += jnp.bincount(graph.targets, linked, length=graph.num_nodes)
    return matrix @ Diagonal(safe_power(jnp.log(jnp.maximum(counts, 1)), -1)) @ matrix
