"""Many small graphs as one `jraph.GraphsTuple`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jraph
import numpy as np

from jaxnre.base.errors import InputError
from jaxnre.graph.edges import as_undirected
from jaxnre.graph.graph import Graph


class GraphSet(NamedTuple):
    """A batch of graphs, and a class number for each, or `None`."""

    graphs: jraph.GraphsTuple
    labels: np.ndarray | None


def require_graphs(graphs: Any) -> None:
    """Refuse anything but a list of graphs."""
    if not (isinstance(graphs, Sequence) and graphs and all(isinstance(x, Graph) for x in graphs)):
        raise InputError(f"Give a list of one or more graphs, got {type(graphs).__name__}.")


def batch_of(graphs: Sequence[Graph]) -> jraph.GraphsTuple:
    """The graphs side by side, without direction. Features and weights become their attributes."""
    require_graphs(graphs)
    if len({None if x.features is None else x.features.shape[1] for x in graphs}) > 1:
        raise InputError("These graphs differ in their number of features. Give all the same.")
    parts = []
    for graph in graphs:
        arcs = as_undirected(graph).to_scipy().tocoo()
        nodes: Any = None if graph.features is None else np.asarray(graph.features)
        sizes = np.array([graph.num_nodes]), np.array([arcs.nnz])
        parts.append(jraph.GraphsTuple(nodes, arcs.data, arcs.col, arcs.row, None, *sizes))  # type: ignore[arg-type]
    return jraph.batch_np(parts)
