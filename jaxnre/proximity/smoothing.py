"""Averaging vectors over the edges."""

from jax import Array

from jaxnre.base import mesh
from jaxnre.base.settings import Count
from jaxnre.base.tracing import repeat, safe_power
from jaxnre.graph import Graph, compiled
from jaxnre.linalg import Diagonal, Operator, normalize
from jaxnre.proximity.matrices import adjacency


@compiled
def undirected_step(graph: Graph) -> Operator:
    """`transition`, with a directed graph taken as A + A^T."""
    return Diagonal(safe_power(graph.total_degrees, -1)) @ adjacency(graph, symmetric=True)


@compiled
def smooth(step: Operator, vectors: Array, num_steps: Count) -> Array:
    """Repeat `x <- x + step @ x`, each time scaling the rows to length 1."""

    def once(vectors: Array) -> Array:
        return normalize(vectors + step @ vectors)

    return mesh.split_result(repeat(once, vectors, num_steps, None))
