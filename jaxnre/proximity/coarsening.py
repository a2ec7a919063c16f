"""Ever smaller versions of a graph, by HARP's star and edge collapsing. This runs on the host."""

import dataclasses
from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
lazy from scipy.sparse import csr_array

from jaxnre.base.errors import InputError, Status, raise_on_failure
from jaxnre.base.settings import Size
from jaxnre.base.tracing import is_concrete, pytree, sum_by, take
from jaxnre.graph import Embedding, Graph, Ids
from jaxnre.graph.compiled import Signature
from jaxnre.graph.edges import from_rows

Collapse = Literal["both", "stars", "edges"]

_JITTER = 0.1  # breaks ties, and with them the long chains on which a matching is slow
_LEAST_GAIN = 0.01


@pytree
class Hierarchy:
    """A graph and its coarser versions. Level 0 is the graph; the others have row numbers for ids.

    Attributes:
        graphs: One for each level, finest first.
        parents: `parents[k][i]` is the row of level k + 1 that row i of level k went into.
    """

    graphs: tuple[Graph, ...]
    parents: tuple[Array, ...]

    @property
    def sizes(self) -> tuple[int, ...]:
        """The number of nodes at each level."""
        return tuple(graph.num_nodes for graph in self.graphs)

    def ancestors(self, level: int, start: int = 0) -> Array:
        """For each row of the level `start`, the row of a coarser level that holds it."""
        if not (start in range(len(self.graphs)) and level in range(start, len(self.graphs))):
            raise InputError(
                f"Levels run from 0, the graph, up to {len(self.parents)}, the coarsest. "
                f"Level {level!r} is not at or above level {start!r}."
            )
        rows: Any = np.arange(self.sizes[start], dtype=np.int32)
        for parents in self.parents[start:level]:
            rows = np.asarray(parents)[rows] if is_concrete(self.parents) else take(parents, rows)
        return jax.device_put(rows)

    def up(self, vectors: Any, level: int = 0, to: int | None = None) -> Any:
        """Carry a level's vectors or embedding to a coarser one, by default the next, as means."""
        to = level + 1 if to is None else to
        return self._carried(_means, vectors, level, to, self.ancestors(to, level), self.sizes[to])

    def down(self, vectors: Any, level: int, to: int | None = None) -> Any:
        """Copy a level's vectors or embedding to a finer one, by default the next."""
        to = level - 1 if to is None else to
        return self._carried(_copies, vectors, level, to, self.ancestors(level, to))

    def _carried(self, carry: Any, given: Any, level: int, to: int, *how: Any) -> Any:
        if not isinstance(given, Embedding):
            if np.shape(given)[:1] != (self.sizes[level],):
                raise InputError(
                    f"Level {level} has {self.sizes[level]:,} nodes, but these vectors have shape "
                    f"{np.shape(given)}. The levels' sizes are {self.sizes}."
                )
            return carry(jnp.asarray(given), *how)
        given = given.check().select(self.graphs[level].ids)
        vectors, context, seen = jax.tree.map(
            lambda table: self._carried(carry, table, level, to, *how),
            (given.vectors, given.context, given.labels_seen),
        )
        fingerprint = given.fingerprint
        if fingerprint is not None:  # what saw only one level's graph saw only the other's edges
            own = fingerprint == self.graphs[level].fingerprint
            fingerprint = self.graphs[to].fingerprint * own
        return Embedding(
            vectors,
            self.graphs[to].ids,
            context,
            given.status,
            scale_widths=given.scale_widths,
            fingerprint=fingerprint,
            labels_seen=None if seen is None else seen > 0,
        )

    def __repr__(self) -> str:
        return f"Hierarchy({' > '.join(f'{size:,}' for size in self.sizes)} nodes)"


_copies = jax.jit(take)


@jax.jit(static_argnums=2)
def _means(vectors: Array, rows: Array, count: int) -> Array:
    sizes = sum_by(rows, jnp.ones(len(rows), jnp.float32), count)
    return (sum_by(rows, vectors.astype(jnp.float32), count).T / sizes).T


def coarsen(graph: Graph, *, min_nodes: Size = 100, collapse: Collapse = "both") -> Hierarchy:
    """Merge nodes, level by level, until fewer than `min_nodes` have an edge (Chen et al., 2018).

    A level collapses stars and then edges. Parallel weights add, and edges inside a merged node are
    dropped. Direction is kept, but does not decide who merges. The result depends on no key.

    A tie's strength is its weight over the geometric mean of the volumes at its ends. Star
    collapsing pairs the nodes whose strongest tie is to the same hub, a node with at least twice
    their neighbours. Edge collapsing merges along a greedy matching, strong ties first. The paper's
    code leaves these choices to another program, so they are ours.

    Args:
        graph: Any graph.
        min_nodes: Where to stop. A level that would remove under 1% of those nodes also ends it.
        collapse: Both steps, or one of them alone.

    Example:
        >>> coarsen(nre.star(8), min_nodes=2, collapse="stars").sizes
        (9, 5, 3, 2)
    """
    Signature(coarsen).bind(graph, min_nodes=min_nodes, collapse=collapse)
    if not is_concrete(graph):
        raise InputError(
            "Graphs are coarsened on the host. Before `jit`, compute `proximity.coarsen(graph)` "
            "and pass it as `hierarchy`."
        )
    steps = {"both": (_stars, _edges), "stars": (_stars,), "edges": (_edges,)}[collapse]
    rng, graphs, parents = np.random.default_rng(0), [graph], []
    arcs = graph.to_scipy().astype(np.float64)
    if not np.all((arcs.data > 0) & (arcs.data < np.inf)):  # set under `jit`, where nothing checks
        raise_on_failure(Status.NOT_FINITE, "Coarsening")
    volumes = arcs.sum(axis=0) + arcs.sum(axis=1)
    arcs = _merged(arcs, np.arange(graph.num_nodes))
    while (linked := np.count_nonzero(arcs.sum(axis=0) + arcs.sum(axis=1))) >= min_nodes:
        rows = np.arange(arcs.shape[0])
        for step in steps:
            ties = (arcs + arcs.T).tocsr() if graph.directed else arcs
            merged = _numbered(*step(rng, ties, volumes), len(volumes))
            arcs, volumes, rows = _merged(arcs, merged), np.bincount(merged, volumes), merged[rows]
        if len(rows) - len(volumes) < _LEAST_GAIN * linked:
            break
        graphs.append(_as_graph(arcs, graph.directed))
        parents.append(jax.device_put(rows.astype(np.int32)))
    return Hierarchy(tuple(graphs), tuple(parents))


def _strengths(ties: Any, volumes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each arc's source, target and strength."""
    listed, roots = ties.tocoo(), np.sqrt(volumes)
    return listed.row, listed.col, listed.data / (roots[listed.row] * roots[listed.col])


def _greatest(strengths: np.ndarray, ends: tuple[np.ndarray, ...], n: int) -> np.ndarray:
    """Which ties are the strongest at each of their given ends."""
    best = np.zeros(n)
    for end in ends:
        np.maximum.at(best, end, strengths)
    return np.asarray(np.all([strengths == best[end] for end in ends], axis=0))


def _stars(rng: np.random.Generator, ties: Any, volumes: np.ndarray) -> tuple[Any, Any]:
    """Pairs that hang on one hub. Nodes with the same neighbours are next to each other in line."""
    nodes, hubs, strengths = _strengths(ties, volumes)
    lots, counts = rng.random(len(volumes)), np.diff(ties.indptr)
    signatures = np.bincount(nodes, lots[hubs], len(volumes))
    hanging = _greatest(strengths * (1 + _JITTER * lots[hubs]), (nodes,), len(volumes))
    hanging[hanging] = counts[hubs[hanging]] >= 2 * counts[nodes[hanging]]
    nodes, hubs = nodes[hanging], hubs[hanging]
    line = np.lexsort((signatures[nodes], counts[nodes], hubs))
    nodes, hubs = nodes[line], hubs[line]
    second = np.flatnonzero((np.arange(len(hubs)) - np.searchsorted(hubs, hubs)) % 2)
    return nodes[second - 1], nodes[second]


def _edges(rng: np.random.Generator, ties: Any, volumes: np.ndarray) -> tuple[Any, Any]:
    """A maximal matching: in each round, the ties that are the strongest left at both ends."""
    low, high, strengths = _strengths(ties, volumes)
    strengths *= 1 + _JITTER * rng.random(len(strengths))
    free, pairs = low < high, [(low[:0], high[:0])]
    taken = np.zeros(len(volumes), bool)
    while free.any():
        low, high, strengths = low[free], high[free], strengths[free]
        matched = _greatest(strengths, (low, high), len(volumes))
        pairs.append((low[matched], high[matched]))
        taken[low[matched]] = taken[high[matched]] = True
        free = ~(taken[low] | taken[high])
    first, second = map(np.concatenate, zip(*pairs, strict=True))
    return first, second


def _numbered(first: np.ndarray, second: np.ndarray, n: int) -> np.ndarray:
    """The new row of each node, if each of `second` joins one of `first`."""
    kept = np.ones(n, bool)
    kept[second] = False
    rows = np.cumsum(kept) - 1
    rows[second] = rows[first]
    return rows


def _merged(arcs: Any, rows: np.ndarray) -> Any:
    """Z^T A Z off the diagonal, for the matrix Z of members."""
    listed = arcs.tocoo()
    sources, targets, n = rows[listed.row], rows[listed.col], rows.max() + 1
    between = sources != targets
    return csr_array((listed.data[between], (sources[between], targets[between])), (n, n))


def _as_graph(arcs: Any, directed: bool) -> Graph:
    listed, ids = arcs.tocoo(), Ids(range(arcs.shape[0]))
    once = directed | (listed.row < listed.col)
    graph = from_rows(listed.row[once], listed.col[once], listed.data[once], ids, directed=directed)
    # Always weighted, so that compiled code does not depend on whether any weights added up.
    ones = np.full(graph.capacity, arcs.nnz > 0, np.float32)
    return (
        graph if graph.weighted else dataclasses.replace(graph, stored_weights=jax.device_put(ones))
    )
