"""Cutting a stream of events into snapshots."""

from typing import Any, get_args

import numpy as np

from jaxnre.base.errors import InputError, TooLargeError
from jaxnre.base.settings import Static, StaticFraction, whole_number
from jaxnre.graph.events import Events, Weighing
from jaxnre.graph.snapshots import Snapshots
from jaxnre.graph.spells import Spells
from jaxnre.graph.times import as_numbers, duration

MAX_SNAPSHOTS, MAX_KINDS = 100_000, 16
USUAL_COUNT = 10
_WHOLE = whole_number(1, static=True)


def ends_of(
    events: Events, span: Any, count: Any, num_snapshots: Any, first_share: Any
) -> np.ndarray:
    """How many events each snapshot has seen. See `Events.snapshots`."""
    if sum(x is not None for x in (span, count, num_snapshots)) > 1:
        raise InputError("Give only one of `span`, `count` and `num_snapshots`.")
    if not (total := events.num_events):
        raise InputError("There are no events to cut. Take a longer part of the stream.")
    start = 0
    if first_share is not None:
        share = get_args(StaticFraction)[1].clean("first_share", first_share)
        start = int(events.whole_times(max(round(share * total), 1)))
    if span is not None:
        times = events.times[start:]
        width = duration(span, events.times)
        # A time that is a whole number of spans must not round down.
        slack = 4 * np.spacing(np.abs(times).max(initial=0)) if times.dtype.kind == "f" else 0
        steps = np.floor((as_numbers(times - times[:1]) + slack) / width * (1 + 1e-15))
        later = np.searchsorted(steps, np.arange(_limited(steps.max(initial=-1) + 1)), "right")
        return np.append([start][:start], start + later).astype(np.int64)
    if count is not None:
        count = _WHOLE.clean("count", count)
        ends = start + count * np.arange(1, _limited(-((start - total) // count)) + 1)
    else:
        wanted = USUAL_COUNT if num_snapshots is None else num_snapshots
        parts = max(_limited(_WHOLE.clean("num_snapshots", wanted)) - bool(start), 1)
        ends = start + (total - start) * np.arange(1, parts + 1) // parts
    ends = np.unique(events.whole_times(np.append(start, ends)))
    return ends[ends > 0]


def _limited(count: Any) -> int:
    if count > MAX_SNAPSHOTS:
        raise TooLargeError(
            f"That would be {count:,.0f} snapshots, and at most {MAX_SNAPSHOTS:,} are cut. Make "
            "each longer. A `span` that is a number is in the unit of the times."
        )
    return int(count)


def cut(events: Events, ends: np.ndarray, memory: int | None, weigh: Weighing | None) -> Snapshots:
    """The snapshots that end after these numbers of events."""
    Static((None, *get_args(Weighing))).clean("weigh", weigh)
    if memory is not None:
        memory = _WHOLE.clean("memory", memory)
        if events.removals:
            raise InputError("These events remove edges themselves. Leave `memory` out.")
    arcs, kinds = _arcs(events, ends, memory, weigh), []
    if 1 < len(events.kind_names or ()) <= MAX_KINDS:
        for own in events.kinds == np.arange(len(events.kind_names or ()))[:, None]:
            kinds.append(_arcs(events[own], np.append(0, own.cumsum())[ends], memory, weigh))
    about = events.ids, len(ends), events, ends, memory, weigh, tuple(kinds), events.kind_names
    return Snapshots(arcs, events.features, events.types, *about)


def _arcs(events: Events, ends: np.ndarray, memory: int | None, weigh: Weighing | None) -> Spells:
    weights, n = events.weights, events.num_nodes
    rule, amounts = weigh or ("presence" if weights is None else "magnitude"), weights
    if weights is not None and not events.removals and rule != "sum":
        amounts = np.abs(weights) if rule == "magnitude" else None
    i, j = np.asarray(events.sources), np.asarray(events.targets)
    steps = np.repeat(np.arange(len(ends)), np.diff(ends, prepend=0))
    columns = [i, j, steps, np.ones(len(i), np.int64) if amounts is None else amounts]
    if memory is not None:
        expiry = i, j, steps + memory, -columns[3]
        columns = _extended(columns, expiry, steps + memory < len(ends))
    if not events.directed:
        i, j, *rest = columns
        columns = _extended(columns, (j, i, *rest), i != j)
    return Spells.of(
        (columns[0], columns[1]),
        columns[2],
        columns[3],
        (n, n),
        symmetric=not events.directed,
        bounds=(0, 1 if rule == "presence" else np.inf),
    )


def _extended(columns: Any, more: Any, kept: np.ndarray) -> list[np.ndarray]:
    return [np.append(x, y[kept]) for x, y in zip(columns, more, strict=True)]
