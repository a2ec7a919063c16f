"""Proximities along meta paths. They stay lazy, so a hub costs only its edges."""

import functools

import jax.numpy as jnp
from jax import Array

from jaxnre.base.tracing import safe_power, take
from jaxnre.graph import Graph, as_undirected
from jaxnre.graph.compiled import checked, compiled
from jaxnre.graph.node_types import MetaPath
from jaxnre.linalg import Diagonal, Operator, Sparse
from jaxnre.proximity.matrices import adjacency


def _shared(graph: Graph, sources: Array, targets: Array, weights: Array) -> Array:
    types = graph.require("types", "A meta path")
    totals = adjacency(graph) @ types.masks.T.astype(jnp.float32)
    return weights * safe_power(totals, -1)[sources, take(types.codes, targets)]


def relation_shares(graph: Graph) -> Array:
    """Each arc's weight over that of all arcs from its source to its target's type."""
    return _shared(graph, graph.sources, graph.targets, graph.weights)


@compiled
def relation_transition(graph: Graph) -> Operator:
    """The sum of the transition matrices of all relations. Direction is ignored.

    A row sums to the number of types among the node's neighbours.
    """
    graph = as_undirected(graph)
    return Sparse.of(graph).reweighted(functools.partial(_shared, graph))


@checked
def meta_path(graph: Graph, path: MetaPath, *, normalize: bool = False) -> Operator:
    """Nodes by nodes: the total weight of the paths whose types are those of `path`.

    Direction is ignored. With `normalize`, it is the chance that a walk along `path` ends there.

    Example:
        >>> graph = nre.from_relations({("author", "paper"): [("ann", 1), ("bo", 1), ("bo", 2)]})
        >>> meta_path(graph, "author-paper-author").dense()[:2, :2].tolist()
        [[1.0, 1.0], [1.0, 2.0]]
    """
    types = graph.require("types", "A meta path")
    step = relation_transition(graph) if normalize else adjacency(graph, symmetric=True)
    masks = [Diagonal((types.codes == code).astype(jnp.float32)) for code in types.path(path)]
    product: Operator = masks[0]
    for mask in masks[1:]:
        product = product @ step @ mask
    return product
