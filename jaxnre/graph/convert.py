"""Graphs from other libraries. The way back is `Graph.to_scipy` and its siblings."""

import dataclasses
from collections.abc import Iterable
from typing import Any

import numpy as np
lazy import jraph
lazy import networkx
lazy import scipy.sparse

from jaxnre.base.errors import InputError
from jaxnre.graph.edges import Merge, from_edges, from_rows
from jaxnre.graph.graph import Graph
from jaxnre.graph.ids import Ids


def from_scipy(
    adjacency: Any,
    features: Any = None,
    *,
    ids: Iterable[Any] | None = None,
    directed: bool | None = None,
    merge: Merge | None = None,
) -> Graph:
    """Build a graph from a square matrix, sparse or dense. Row i is node i, or `ids[i]`.

    Unless `directed` is given, the graph is undirected exactly if the matrix is symmetric.

    Example:
        >>> from_scipy(np.array([[0, 2], [2, 0]]))
        Graph(2 nodes, 1 edges, undirected, weighted)
    """
    shape = np.shape(adjacency)
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(
            f"An adjacency matrix must be square, got shape {shape}. For a list of edges use "
            "`from_edges`; for a bipartite matrix B, use [[0, B], [B.T, 0]]."
        )
    ids = Ids(range(shape[0]) if ids is None else ids)
    if len(ids) != shape[0]:
        raise InputError(f"The matrix has {shape[0]} rows, but there are {len(ids)} ids.")
    arcs = scipy.sparse.coo_array(adjacency if hasattr(adjacency, "nnz") else np.asarray(adjacency))
    matrix = arcs.astype(np.result_type(arcs.dtype, np.float64)).tocsr()
    symmetric = not (abs(matrix - matrix.T) > 1e-6 * abs(matrix)).nnz
    directed = not symmetric if directed is None else directed
    arcs = matrix.tocoo()
    binary = merge is None and np.all(arcs.data == 1)
    weights = None if binary else arcs.data
    graph = from_rows(
        arcs.row, arcs.col, weights, ids, directed=directed, features=features, merge=merge
    )
    return dataclasses.replace(graph, num_merged=0) if symmetric else graph


def from_networkx(
    graph: networkx.Graph[Any],
    *,
    weight: str | None = "weight",
    features: str | None = None,
    merge: Merge | None = None,
) -> Graph:
    """Build a graph from NetworkX, keeping its node order, ids and direction.

    Args:
        graph: Any of the four NetworkX classes. Parallel edges add up unless `merge` says
            otherwise.
        weight: The edge attribute that holds weights (1 where it is missing), or `None`.
        features: The node attribute that holds feature vectors.
        merge: See `from_edges`.
    """
    rows = None if features is None else dict(graph.nodes(data=features))
    for node, row in (rows or {}).items():
        if row is None:
            raise InputError(f"The node {node!r} has no attribute {features!r}. Give it one.")
    return from_edges(
        graph.edges() if weight is None else graph.edges(data=weight, default=1),
        ids=graph.nodes,
        directed=graph.is_directed(),
        features=None if rows is None else np.vstack(list(rows.values())),
        merge=merge,
    )


def from_jraph(
    graph: jraph.GraphsTuple, *, ids: Iterable[Any] | None = None, directed: bool | None = None
) -> Graph:
    """Build a graph from a `GraphsTuple` whose `edges` are weights and whose `nodes` are features.

    Either may be `None`. A batch becomes one graph with several components. Unless `directed` is
    given, the graph is undirected exactly if every arc has a mirror image of the same weight.
    """
    n, ends = int(np.sum(graph.n_node)), np.array([graph.senders, graph.receivers], np.int64)
    weights: Any = np.ones(ends.shape[1]) if graph.edges is None else graph.edges
    if np.shape(weights) not in ((ends.shape[1],), (ends.shape[1], 1)):
        raise InputError("`edges` must hold one weight per arc. Use `graph._replace(edges=None)`.")
    if ends.size and not 0 <= ends.min() <= ends.max() < n:
        raise InputError(f"`senders` and `receivers` must be rows from 0 to {n - 1}.")
    adjacency = scipy.sparse.coo_array((np.ravel(weights), tuple(ends)), (n, n))
    nodes: Any = graph.nodes
    if nodes is not None and not hasattr(nodes, "shape"):
        raise InputError("`nodes` must be one array of features. Use `graph._replace(nodes=None)`.")
    features = None if nodes is None else np.reshape(nodes, (len(nodes), -1))
    return from_scipy(adjacency, features, ids=ids, directed=directed)
