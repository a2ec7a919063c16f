"""A graph that changes in steps."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
lazy from scipy.sparse import coo_array

from jaxnre.base.bits import hashed
from jaxnre.base.errors import InputError
from jaxnre.base.tracing import is_concrete, pytree, static, sum_by, take
from jaxnre.graph.batches import require_graphs
from jaxnre.graph.events import Events, Weighing
from jaxnre.graph.features import Features, SparseFeatures
from jaxnre.graph.graph import Graph, segment_ids
from jaxnre.graph.ids import Ids
from jaxnre.graph.node_types import NodeTypes
from jaxnre.graph.spells import Spells


@pytree
class Change:
    """A snapshot, and how it differs from the one before. See `Snapshots.change`.

    Attributes:
        graph: The new snapshot.
        ends: The sources, in order, and the targets of the arcs that changed. Padding is -1.
        amounts: What each of those gained or lost.
        earlier_counts: How many arcs left each node before.
        checksums: Of the graph before and after, by which a skipped change is noticed.
    """

    graph: Graph
    ends: Array
    amounts: Array
    earlier_counts: Array
    checksums: Array

    @property
    def touched(self) -> Array:
        """For each node, the sum of the squared amounts at its arcs."""
        return _touched(self.anonymous())

    @classmethod
    def from_nothing(cls, graph: Graph) -> Change:
        """The change that brings a whole graph."""
        ends = jnp.where(graph.live, jnp.stack([graph.sources, graph.targets]), -1)
        sums = jnp.stack(
            [jnp.uint32(0), _hashes(ends[0], ends[1], graph.weights).sum(dtype=jnp.uint32)]
        )
        return cls(graph, ends, graph.weights, jnp.zeros(graph.num_nodes, jnp.int32), sums)

    @classmethod
    def between(cls, old: Graph, new: Graph) -> Change:
        """From one graph to another, joined by id, on the host. New ids get the last rows."""
        return from_snapshots([old, new]).change(1)

    def anonymous(self) -> Change:
        """The same arrays with row numbers for ids."""
        return dataclasses.replace(self, graph=self.graph.anonymous())


@pytree
class Snapshots:
    """Graphs on the same ids and of one capacity. Make them with `Events.snapshots`.

    `snapshots[t]` is a `Graph`, and t may be traced. `snapshots[:t]` is the first t. A node is
    present in a snapshot if it has an edge there. Memory is linear in the changes.

    Attributes:
        arcs: The adjacency matrix over time.
        features: The same for all snapshots, or over time, or `None`.
        types: A type for each node, or `None`.
        events: The stream that was cut, if there was one.
        ends: Snapshot t has seen the events before number `ends[t]`.
        memory: As in `Events.snapshots`, like `weigh`.
        kinds: `arcs` for each of `kind_names`, if the events have from 2 to 16 kinds.
    """

    arcs: Spells
    features: Features | Spells | None
    types: NodeTypes | None
    ids: Ids = static()
    count: int = static()
    events: Events | None = None
    ends: Any = None
    memory: int | None = static(default=None)
    weigh: Weighing | None = static(default=None)
    kinds: tuple[Spells, ...] = ()
    kind_names: Ids | None = static(default=None)

    @property
    def num_nodes(self) -> int:
        """Of all snapshots together."""
        return len(self.ids)

    @property
    def directed(self) -> bool:
        """Whether arcs have a direction."""
        return self.arcs.columns is not None

    @property
    def ever_present(self) -> Array:
        """Which nodes have an edge in some snapshot."""
        arcs, n = self.arcs, self.num_nodes
        seen = ((arcs.firsts < self.count) & (arcs.values != 0)).astype(jnp.int32)
        ends = segment_ids(arcs.rows.starts, len(seen)), arcs.rows.places
        return sum_by(ends[0], seen, n) + sum_by(ends[1], seen, n) > 0

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[Graph]:
        return (self[step] for step in range(self.count))

    def __getitem__(self, step: Any) -> Any:
        if not isinstance(step, slice):
            graph = graph_at(*self._parts(), self._checked(step))
            return dataclasses.replace(graph, ids=self.ids)
        steps = range(self.count)[step]
        if steps != range(len(steps)) or not steps:
            raise InputError("A slice of snapshots starts at the first, and has one or more.")
        ends = None if self.ends is None else self.ends[step]
        events = self.events and self.events[: int(self.ends[steps[-1]])]
        return dataclasses.replace(self, count=len(steps), events=events, ends=ends)

    def change(self, step: Any) -> Change:
        """What turns snapshot `step - 1` into snapshot `step`, which, from 1 on, may be traced."""
        if is_concrete(step := self._checked(step)) and step == 0:
            return Change.from_nothing(self[0])
        change = _change(*self._parts(), step)
        return dataclasses.replace(change, graph=dataclasses.replace(change.graph, ids=self.ids))

    def recent(self, count: int, end: Any = None) -> Graph:
        """The last `count` snapshots, or those before a traced `end`, as one graph.

        Empty ones come before the first, except that a lone snapshot is repeated.

        Node i of the k-th has the row `k * (num_nodes + 1) + i`. The rows between hold padding.
        """
        end, lowest = np.int32(self.count) if end is None else end, np.int32(-(self.count > 1))
        return _side_by_side(self.arcs, end, lowest, count)

    def require(self, part: str, user: str) -> Any:
        """As `Graph.require`."""
        return Graph.require(self, part, user)  # type: ignore[arg-type]

    def anonymous(self) -> Snapshots:
        """The same graphs with row numbers for ids, and without the events."""
        ids, names = (x and Ids(range(len(x))) for x in (self.ids, self.kind_names))
        return Snapshots(*self._parts(), ids, self.count, kinds=self.kinds, kind_names=names)  # type: ignore[arg-type]

    def _parts(self) -> tuple[Spells, Any, Any]:
        return self.arcs, self.features, self.types

    def _checked(self, step: Any) -> Any:
        if not is_concrete(step):
            return (jnp.clip(step, -self.count, self.count - 1) % self.count).astype(jnp.int32)
        if np.ndim(step) or np.asarray(step).dtype.kind not in "iu":
            raise InputError(f"A snapshot is picked by its number, got {step!r}.")
        if not -self.count <= step < self.count:
            raise InputError(f"The snapshots are numbered 0 to {self.count - 1}, got {step}.")
        return np.int32(int(step) % self.count)

    def __repr__(self) -> str:
        kind = "directed" if self.directed else "undirected"
        return f"Snapshots({self.count:,} of {self.num_nodes:,} nodes, {kind})"


@jax.jit
def graph_at(arcs: Spells, features: Any, types: Any, step: Array) -> Graph:
    """One snapshot, with row numbers for ids."""
    (offsets, targets, weights), slots = arcs.at(step, arcs.rows, arcs.values)
    by_target = None
    if arcs.columns is not None:
        arrivals, spare = arcs.at(step, arcs.columns, slots)[0].values, jnp.arange(arcs.capacity)
        by_target = jnp.where(spare < offsets[-1], arrivals, spare).astype(jnp.int32)
    if isinstance(features, Spells):
        orders: Any = features.rows, features.columns
        features = SparseFeatures(*(features.at(step, x, features.values)[0] for x in orders))
    ids, stored = Ids(range(len(offsets) - 1)), None if arcs.binary else weights
    return Graph(offsets, targets, stored, by_target, features, ids, types=types)


@jax.jit
def _change(arcs: Spells, features: Any, types: Any, step: Array) -> Change:
    graph, (spells, sources, amounts) = graph_at(arcs, features, types, step), arcs.changes(step)
    ends = jnp.stack([sources, jnp.where(spells < 0, -1, take(arcs.rows.places, spells))])
    values = take(arcs.values, spells)
    added = (values != 0).astype(jnp.int32) - (values != amounts).astype(jnp.int32)
    counts = jnp.diff(graph.offsets) - sum_by(sources, added, graph.num_nodes)
    hashes = _hashes(segment_ids(arcs.rows.starts, len(arcs.values)), arcs.rows.places, arcs.values)
    sums = [jnp.sum(hashes * arcs.live(x), dtype=jnp.uint32) for x in (step - 1, step)]
    return Change(graph, ends, amounts, counts, jnp.stack(sums))


def _hashes(sources: Array, targets: Array, weights: Array) -> Array:
    bits = jax.lax.bitcast_convert_type(weights, jnp.uint32)
    return hashed(jax.random.key(0), sources, targets, bits) * (weights != 0)


@jax.jit
def _touched(change: Change) -> Array:
    squares = jnp.where(change.amounts == 0, 0, jnp.maximum(change.amounts**2, 1e-30))
    ends = change.ends[: 1 + change.graph.directed]
    return sum_by(ends.ravel(), jnp.tile(squares, len(ends)), change.graph.num_nodes)


@functools.partial(jax.jit, static_argnames="count")
def _side_by_side(arcs: Spells, end: Array, lowest: Array, count: int) -> Graph:
    places = jnp.arange(count, dtype=jnp.int32)
    graphs = jax.lax.map(
        functools.partial(graph_at, arcs, None, None), jnp.maximum(end - count + places, lowest)
    )
    size, shifts = graphs.offsets.shape[1], places[:, None] * arcs.capacity
    offsets = jnp.append(graphs.offsets + shifts, jnp.int32(count * arcs.capacity))
    live = jnp.arange(arcs.capacity) < graphs.offsets[:, -1:]
    targets = jnp.where(live, graphs.targets, size - 1) + places[:, None] * size
    weights = live.astype(jnp.float32) if arcs.binary else graphs.stored_weights
    by_target = None if graphs.by_target is None else (graphs.by_target + shifts).ravel()
    return Graph(
        offsets, targets.ravel(), weights.ravel(), by_target, None, Ids(range(count * size))
    )


def from_snapshots(graphs: Sequence[Graph]) -> Snapshots:
    """Snapshots from graphs, joined by id. Their features may change too.

    Example:
        >>> steps = from_snapshots([nre.from_edges([("a", "b")]), nre.from_edges([("b", "c")])])
        >>> steps.ids, steps[1].degrees.tolist()
        (['a', 'b', 'c'], [0.0, 1.0, 1.0])
    """
    ids, rows = shared_rows(graphs)
    first, n = graphs[0], len(ids)
    if (
        len({(x.directed, getattr(x.features, "shape", ())[1:], x.types is None) for x in graphs})
        > 1
    ):
        raise InputError(
            "The snapshots differ in direction, in the width of their features or in having types. "
            "Make them alike."
        )
    matrices = (
        _placed(x.to_scipy(), own, own, (n, n)) for x, own in zip(graphs, rows, strict=True)
    )
    arcs = Spells.of(*_differences(matrices), (n, n), symmetric=not first.directed)
    features: Any = first.features
    if features is not None and any(x.features is not features or x.ids != ids for x in graphs):
        shape, columns = (n, features.shape[1]), np.arange(features.shape[1])
        matrices = (
            _placed(x.features, own, columns, shape) for x, own in zip(graphs, rows, strict=True)
        )
        features = Spells.of(*_differences(matrices), shape, bounds=(-np.inf, np.inf))
    return Snapshots(arcs, features, first.types and _types(graphs, ids, arcs), ids, len(graphs))


def shared_rows(graphs: Sequence[Graph]) -> tuple[Ids, list[np.ndarray]]:
    """All the graphs' ids, in order of first appearance, and each graph's rows among them."""
    require_graphs(graphs)
    if all(x.ids == graphs[0].ids for x in graphs):
        return graphs[0].ids, [np.arange(graphs[0].num_nodes, dtype=np.int32)] * len(graphs)
    ids = Ids(dict.fromkeys(node for x in graphs for node in x.ids))
    return ids, [ids.rows(x.ids).astype(np.int32) for x in graphs]


def _placed(matrix: Any, rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> Any:
    found = coo_array(matrix.to_scipy() if isinstance(matrix, SparseFeatures) else matrix)
    return coo_array((found.data, (rows[found.row], columns[found.col])), shape, "f8").tocsr()


def _differences(matrices: Iterator[Any]) -> tuple[Any, np.ndarray, np.ndarray]:
    changes, before = [], 0
    for matrix in matrices:
        changes.append((matrix - before).tocoo())
        before = matrix
    i, j, amounts = (np.hstack([getattr(x, k) for x in changes]) for k in ("row", "col", "data"))
    return (i, j), np.repeat(np.arange(len(changes)), [x.nnz for x in changes]), amounts


def _types(graphs: Sequence[Any], ids: Ids, arcs: Spells) -> NodeTypes:
    names: dict[Any, str] = {}
    for graph in graphs:
        for node, code in zip(graph.ids, np.asarray(graph.types.codes).tolist(), strict=True):
            if names.setdefault(node, graph.types.names[code]) != graph.types.names[code]:
                raise InputError(f"{node!r} has two types. Give a node one in all snapshots.")
    sources = np.repeat(np.arange(len(ids)), np.diff(arcs.rows.starts))
    return NodeTypes.of(names, ids, sources, np.asarray(arcs.rows.places)[: len(sources)])
