"""The early part of each cascade as a graph, and how much it grew afterwards."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import jax
import numpy as np
from jax import Array

from jaxnre.base.errors import InputError
from jaxnre.base.settings import Number
from jaxnre.base.tracing import pytree
from jaxnre.graph.batches import require_graphs
from jaxnre.graph.cascade_logs import CascadeLog, Members, from_cascades
from jaxnre.graph.edges import from_rows
from jaxnre.graph.graph import Graph
from jaxnre.graph.ids import Ids

_ARCS_AT_A_TIME = 2**20
_HORIZON = Number("a time of 0 or more", 0, static=True)


@pytree
class CascadeGraphs(Members):
    """Build these with `observe_cascades` or `from_cascade_graphs`.

    Attributes:
        graph: The cascades side by side, with a node for each entry.
        growth: How many more users each cascade went on to reach, or NaN if that is not known.
        horizon: For how long each was watched, or NaN.
    """

    graph: Graph
    growth: Array
    horizon: Any

    __repr__ = Members.__repr__


def observe_cascades(log: CascadeLog, graph: Graph, horizon: float) -> CascadeGraphs:
    """Each cascade's users up to `horizon` after its start, with the edges of `graph` among them.

    The later users are its growth. A user who is not in `graph` has no edges.

    Example:
        >>> log = from_cascades([[("a", 0), ("b", 1), ("c", 5)]])
        >>> early = observe_cascades(log, nre.from_edges([("a", "b"), ("b", "c")]), 2)
        >>> early.sizes.tolist(), early.growth.tolist(), int(early.graph.num_arcs)
        ([2], [1.0], 2)
    """
    if not isinstance(log, CascadeLog) or not isinstance(graph, Graph):
        raise InputError("Give a log from `read_cascades` or `from_cascades`, and then a Graph.")
    horizon = float(np.float32(_HORIZON.clean("horizon", horizon)))
    early = np.asarray(log.delays) <= horizon
    owners = log.owners[early]
    sizes, arcs = (
        np.bincount(owners),
        list(_inner_arcs(graph, owners, log.rows_in(graph.ids)[early])),
    )
    return _joined(log, np.asarray(log.nodes)[early], sizes, arcs, log.sizes - sizes, horizon)


def _inner_arcs(graph: Graph, owners: np.ndarray, rows: np.ndarray) -> Iterator[Any]:
    """The arcs between the entries of one cascade, for a few entries at a time."""
    matrix, known, n = graph.to_scipy(), np.flatnonzero(rows >= 0), np.int64(graph.num_nodes)
    known = known[np.argsort(owners[known] * n + rows[known])]
    codes = np.append(owners[known] * n + rows[known], -1)
    chunks = np.cumsum(np.diff(matrix.indptr)[rows[known]]) // _ARCS_AT_A_TIME
    for entries in np.split(known, 1 + np.flatnonzero(np.diff(chunks))):
        leaving = matrix[rows[entries]].tocoo()
        wanted = owners[entries][leaving.row] * n + leaving.col
        places = np.searchsorted(codes[:-1], wanted)
        inside = codes[places] == wanted
        yield entries[leaving.row[inside]], known[places[inside]], leaving.data[inside]


def from_cascade_graphs(
    graphs: Sequence[Graph] | Mapping[Any, Graph], growth: Sequence[float] | None = None
) -> CascadeGraphs:
    """From a graph for each cascade, whose ids are users, and the growth of each if it is known."""
    named = dict(graphs) if isinstance(graphs, Mapping) else dict(enumerate(graphs))
    require_graphs(list(named.values()))
    added = np.full(len(named), np.nan) if growth is None else np.asarray(growth, np.float32)
    if added.shape != (len(named),) or np.any((added < 0) | np.isinf(added)):
        raise InputError(f"`growth` must be {len(named)} counts of new users, one per cascade.")
    log = from_cascades({name: [(x, 0) for x in own.ids] for name, own in named.items()})
    parts = zip(
        np.asarray(log.offsets), (x.to_scipy().tocoo() for x in named.values()), strict=False
    )
    arcs = [(first + x.row, first + x.col, x.data) for first, x in parts]
    return _joined(log, np.asarray(log.nodes), log.sizes, arcs, added, np.nan)


def _joined(
    log: CascadeLog, nodes: Any, sizes: Any, arcs: list[Any], growth: Any, horizon: Any
) -> CascadeGraphs:
    sources, targets, weights = map(np.concatenate, zip(*arcs, strict=True))
    graph = from_rows(sources, targets, weights, Ids(range(len(nodes))), directed=True)
    arrays = np.append(0, sizes.cumsum()).astype(np.int32), nodes, growth.astype(np.float32)
    offsets, nodes, growth = jax.device_put(arrays)
    return CascadeGraphs(offsets, nodes, log.ids, log.names, graph, growth, np.float32(horizon))
