"""Timed edges."""

import dataclasses
from collections.abc import Iterable
from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxnre.base.errors import InputError
from jaxnre.base.tracing import is_concrete, pytree, static, take
from jaxnre.graph.edges import number_ends
from jaxnre.graph.features import Features, checked_features
from jaxnre.graph.ids import Ids
from jaxnre.graph.node_types import NodeTypes
from jaxnre.graph.times import as_numbers, exact_times, moment
lazy from jaxnre.graph.cuts import cut, ends_of
lazy from jaxnre.graph.graph import Graph
lazy from jaxnre.graph.snapshots import Snapshots

Weighing = Literal["sum", "magnitude", "count", "presence"]

_LEAST_CAPACITY = 2**8
_BY_EVENT = "sources", "targets", "ranks", "elapsed", "time_bits", "weights", "kinds"


@pytree
class Events:
    """Edges in order of time. Build them with `read_events` or `from_events`.

    A slice or a mask gives some of the events, on the same ids. The arrays are NumPy's.

    Attributes:
        sources: Rows of `ids`, or -1 for the padding that methods add.
        targets: Likewise.
        ranks: Equal for equal times, and larger for a later one. These are exact under `jit`.
        elapsed: The time since the stream began, as the sum of two float32. See `gaps`.
        time_bits: See `times`.
        weights: Of any sign, or `None`.
        kinds: Each event's place in `kind_names`, or `None`.
        ids: The nodes, in order of their first event.
        directed: Whether snapshots and walks keep the direction.
        removals: Whether an event of weight -1 removes an edge.
        features: A row for each node, or `None`.
        types: A type for each node, or `None`.
    """

    sources: Any
    targets: Any
    ranks: Any
    elapsed: Any
    time_bits: Any
    weights: Any
    kinds: Any
    ids: Ids = static()
    directed: bool = static()
    time_type: str = static()
    kind_names: Ids | None = static(default=None)
    removals: bool = static(default=False)
    notes: tuple[str, ...] = static(default=())
    features: Features | None = None
    types: NodeTypes | None = None

    @property
    def num_nodes(self) -> int:
        """Of the whole stream."""
        return len(self.ids)

    @property
    def num_events(self) -> int:
        """Repeats included."""
        return int(self.sources.shape[-1])

    @property
    def times(self) -> np.ndarray:
        """As they were given: int64, float64, or NumPy's dates."""
        return np.ascontiguousarray(self.time_bits).view(self.time_type).ravel()

    @property
    def pairs(self) -> np.ndarray:
        """The source's and the target's row, an event a line."""
        return np.column_stack([self.sources, self.targets])

    @property
    def contacts(self) -> Any:
        """Which events are neither padding nor a removal."""
        return (self.sources >= 0) & (self.weights > 0 if self.removals else True)

    @property
    def live_count(self) -> Any:
        """The number of events without any padding, under `jit` too."""
        return (self.sources >= 0).sum(dtype=np.int32)

    @property
    def links(self) -> np.ndarray:
        """The `pairs` of the `contacts`."""
        return np.asarray(self.pairs[np.asarray(self.contacts)])

    def gaps(self, later: Array, earlier: Array) -> Array:
        """The time between the events with these numbers, to float32's precision of the gap."""
        elapsed = jnp.asarray(self.elapsed)
        parts = take(elapsed, later) - take(elapsed, earlier)
        return parts[..., 0] + parts[..., 1]

    def __getitem__(self, chosen: Any) -> Events:
        is_mask = np.shape(chosen) == (self.num_events,) and np.asarray(chosen).dtype == bool
        bounds = (chosen.start, chosen.stop, chosen.step) if isinstance(chosen, slice) else ("",)
        numbered = all(x is None or hasattr(x, "__index__") for x in bounds)
        if not is_mask and not (numbered and (chosen.step or 1) > 0):
            raise InputError(
                "Events stay in order of time. Pick some by a slice of their numbers, by a mask, "
                "or with `before` and `since`."
            )
        return self._mapped(lambda column: np.asarray(column)[chosen])

    __iter__ = None

    def _mapped(self, function: Any) -> Events:
        columns = jax.tree.map(function, {name: getattr(self, name) for name in _BY_EVENT})
        return dataclasses.replace(self, **columns)

    def before(self, time: Any) -> Events:
        """The events strictly before a time."""
        return self[self.times < moment(time, self.times)]

    def since(self, time: Any) -> Events:
        """The events at a time or later."""
        return self[self.times >= moment(time, self.times)]

    def whole_times(self, counts: Any) -> Any:
        """Each count of events, raised until it does not part the events of one time."""
        ranks = np.asarray(self.ranks)
        last = ranks[np.clip(np.subtract(counts, 1), 0, len(ranks) - 1)]
        return np.searchsorted(ranks, last, side="right") * (np.asarray(counts) > 0)

    def snapshots(
        self,
        *,
        span: Any = None,
        count: int | None = None,
        num_snapshots: int | None = None,
        first_share: float | None = None,
        memory: int | None = None,
        weigh: Weighing | None = None,
    ) -> Snapshots:
        """Cut the stream into graphs on the same ids. Events of one time are never parted.

        Args:
            span: The time that each snapshot adds: a number in the unit of the times, which for
                dates is the second; a `timedelta`; or text such as "12h" or "7d".
            count: Or else, the events that each adds.
            num_snapshots: Or else, how many to cut, of equal counts. By default 10.
            first_share: The share of all events that the first snapshot takes, before those cuts.
            memory: For how many snapshots an event counts: with 1 they are disjoint. By default
                for ever.
            weigh: An edge has the "sum" of its events' weights, and is absent unless that is above
                0; the sum of their "magnitude"; their "count"; or 1 for their "presence". By
                default the magnitude if there are weights, else the presence. A removal counts
                against each.
        """
        return cut(self, ends_of(self, span, count, num_snapshots, first_share), memory, weigh)

    def to_graph(self, weigh: Weighing | None = None) -> Graph:
        """All the events as one snapshot."""
        return self.snapshots(num_snapshots=1, weigh=weigh)[0]

    def with_features(self, features: Any) -> Events:
        """The same events with one row of features for each node, in the order of `ids`."""
        return dataclasses.replace(self, features=checked_features(features, self.ids))

    def with_types(self, types: Any) -> Events:
        """The same events with the name of a type for every node, given by row or by id."""
        found = NodeTypes.of(types, self.ids, self.sources, self.targets)
        return dataclasses.replace(self, types=found)

    def anonymous(self) -> Events:
        """Row numbers for ids, and padding to a power of two, so that streams share their code."""
        size, numpy = self.num_events, np if is_concrete(self) else jnp
        spare = max(1 << (size - 1).bit_length(), _LEAST_CAPACITY) - size

        def filled(column: Any, value: int = 0) -> Any:
            widths = [(0, spare)] + [(0, 0)] * (column.ndim - 1)
            return numpy.pad(column, widths, constant_values=value)

        return dataclasses.replace(
            self._mapped(filled),
            sources=filled(self.sources, -1),
            targets=filled(self.targets, -1),
            ids=Ids(range(self.num_nodes)),
            kind_names=self.kind_names and Ids(range(len(self.kind_names))),
            notes=(),
        )

    def __repr__(self) -> str:
        facts = [f"{self.num_events:,} events", f"{self.num_nodes:,} nodes"]
        facts.append("directed" if self.directed else "undirected")
        if is_concrete(self) and self.num_events:
            facts.append("from {} to {}".format(*self.times[[0, -1]].astype(str)))
        return f"Events({', '.join(facts)})"


def from_events(
    sources: Any,
    targets: Any = None,
    times: Any = None,
    weights: Any = None,
    *,
    kinds: Any = None,
    ids: Iterable[Any] | None = None,
    directed: bool = False,
) -> Events:
    """Events from columns, in any order. Those of one time keep their order, and repeats stay.

    Args:
        sources: One id per event or, alone, one `(source, target, time)` per event.
        targets: One id per event.
        times: Numbers or dates.
        weights: Finite, of any sign. If they are all 1 or -1, and each -1 undoes an earlier 1 of
            its pair, they add and remove edges.
        kinds: A name for each event, such as "click" or "buy".
        ids: Every node, in the order wanted for the rows. By default, in order of the first event.
        directed: Whether an event runs only from its source to its target.

    Example:
        >>> events = from_events([("b", "c", 1700000002), ("a", "b", 1700000001)])
        >>> events.ids, events.before(1700000002).num_events
        (['a', 'b', 'c'], 1)
    """
    if targets is None:
        lines = [] if hasattr(sources, "columns") else list(sources)
        if {len(line) if hasattr(line, "__len__") else 0 for line in lines} != {3}:
            raise InputError(
                "Give one (source, target, time) per event, or the three as columns. For a data "
                "frame, use `read_events`."
            )
        sources, targets, times = zip(*lines, strict=True)
    given = (x for x in (sources, targets, times, weights, kinds) if x is not None)
    lengths = {len(x) if hasattr(x, "__len__") else 0 for x in given}
    if times is None or len(lengths) > 1 or lengths == {0} or np.ndim(times) > 1:
        raise InputError("Give a source, a target and a time for each of one or more events.")
    seen, ends = number_ends(sources, targets)
    if ids is not None:
        known = Ids(ids)
        return from_timed_rows(
            known.rows(seen)[ends], times, weights, kinds, known, directed, False
        )
    return from_timed_rows(ends, times, weights, kinds, seen, directed)


def from_timed_rows(
    ends: np.ndarray,
    times: Any,
    weights: Any,
    kinds: Any,
    ids: Ids,
    directed: bool,
    renumber: bool = True,
) -> Events:
    """`from_events` for ends that are already row numbers, an event a line."""
    times = exact_times(times)
    order = np.argsort(times, kind="stable")
    ends, times, names = ends[order].astype(np.int32), times[order], None
    if renumber:
        first = np.full(len(ids), ends.size)
        np.minimum.at(first, ends.ravel(), np.arange(ends.size))
        rows = np.argsort(first)
        ids, ends = Ids(ids[rows]), np.argsort(rows).astype(np.int32)[ends]
    if weights is not None:
        weights = _checked(weights)[order]
        weights = None if np.all(weights == 1) else weights
    if kinds is not None:
        listed, codes = np.unique(np.asarray(kinds, str), return_inverse=True)
        names, kinds = Ids(listed), codes[order].astype(np.int32)
    elapsed = as_numbers(times - times[0])
    rough = elapsed.astype(np.float32)
    sources, targets = np.ascontiguousarray(ends.T)
    return Events(
        sources,
        targets,
        np.append(0, np.cumsum(times[1:] != times[:-1])).astype(np.int32),
        np.column_stack([rough, (elapsed - rough).astype(np.float32)]),
        times.view(np.uint32).reshape(-1, 2),
        weights,
        kinds,
        ids,
        bool(directed),
        times.dtype.str,
        names,
        weights is not None and _removes(pair_codes(ends, directed), times, weights),
    )


def pair_codes(pairs: np.ndarray, ordered: bool) -> np.ndarray:
    """One number for each pair of rows."""
    u, v = np.moveaxis(np.asarray(pairs), -1, 0).astype(np.int64)
    return u << 32 | v if ordered else np.minimum(u, v) << 32 | np.maximum(u, v)


def _checked(weights: Any) -> np.ndarray:
    values = np.asarray(weights)
    if values.dtype.kind not in "iufb" or not np.all(np.abs(values) <= np.finfo("f4").max):
        raise InputError("Weights must be finite numbers that fit float32. Correct or drop them.")
    return values.astype(np.float32)


def _removes(codes: np.ndarray, times: np.ndarray, weights: np.ndarray) -> bool:
    if np.any(np.abs(weights) != 1):
        return False
    order = np.lexsort((-weights, times, codes))
    codes, running = codes[order], np.append(0, np.cumsum(weights[order], dtype=np.int64))
    return bool(np.all(running[1:] >= running[np.searchsorted(codes, codes)]))
