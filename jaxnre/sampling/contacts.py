"""The event loop behind `cascades`.

Every infected node keeps the time at which the next of its arcs fires. The earliest fires: one of
that node's arcs is drawn by weight, and infects its target unless that is infected already.

An arc to an infected node can no longer matter. At each firing a node drops its first arc if it is
such a one, so a cascade that is walled in ends. Heavy arcs come first, so the spent arcs that stay
are never much heavier than the first live one.

Many cascades run side by side in lanes, and idle lanes are refilled in shifts.
"""

import dataclasses
import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.custom_batching import sequential_vmap

from jaxnre.base import mesh
from jaxnre.base.bits import Stream, below, exponentials
from jaxnre.base.platforms import platform
from jaxnre.base.tracing import ceil_div, pytree, running_sum, safe_power, set_at, take
from jaxnre.graph import Graph
from jaxnre.sampling.arcs import ArcTable, tickets
from jaxnre.sampling.epidemic import Epidemic

_LANE_SLOTS = 127  # cascades longer than this get fewer lanes
_MAX_UNROLLED = 80
_REFILL_TURNS = 3  # a refill takes about as long as this many events


@pytree
class Contacts:
    """An epidemic on a graph, with arcs that hold tickets in proportion to their hazards."""

    graph: Graph
    epidemic: Epidemic
    arcs: ArcTable  # within a row, heavy ones first
    ticket_rates: Array  # for each node, the hazard that one of its tickets stands for

    @classmethod
    def of(cls, graph: Graph, epidemic: Epidemic) -> Contacts:
        """Built in time linear in the nodes or, if the graph is weighted, the arcs."""
        nodes = jnp.arange(graph.num_nodes)
        if not graph.weighted:
            return cls(graph, epidemic, ArcTable.of(graph), epidemic.hazards(nodes, jnp.float32(1)))
        hazards = epidemic.hazards(graph.sources, graph.weights)
        by_hazard = _heavy_first(dataclasses.replace(graph, stored_weights=hazards))
        arcs = ArcTable.of(by_hazard)
        totals = arcs.tickets_before(*arcs.row(nodes)).astype(jnp.float32)
        return cls(graph, epidemic, arcs, by_hazard.degrees * safe_power(totals, -1))

    def next_firing(self, node: Array, head: Array, wait: Array, now: Array, end: Array) -> Array:
        """When one of a node's arcs from `head` on next fires, or `inf` if not before `end`."""
        low, high = self.arcs.row(node)
        left = self.arcs.tickets_before(low, high) - self.arcs.tickets_before(low, head)
        time = now + wait / (take(self.ticket_rates, node) * left.astype(jnp.float32))
        return jnp.where(time < end, time, jnp.inf)

    def target(self, node: Array, head: Array, word: Array) -> Array:
        """The target of one of a node's arcs from `head` on, in proportion to hazard."""
        arcs, (low, high) = self.arcs, self.arcs.row(node)
        dropped = arcs.tickets_before(low, head)
        ticket = dropped + below(word, arcs.tickets_before(low, high) - dropped)
        return take(arcs.targets, arcs.holder(low, high, ticket))


def _heavy_first(graph: Graph) -> Graph:
    """Order each row by falling weight, to within a factor of 4, by a radix sort of four passes."""
    sources, arcs = graph.sources, jnp.arange(graph.capacity, dtype=jnp.int32)
    low, high = take(graph.offsets, sources), take(graph.offsets, sources + 1)
    lightness = lax.clz(tickets(graph.weights, take(graph.degrees, sources)) | 1).astype(jnp.int32)

    def partition(bit: Array, order: Array) -> Array:
        light = (take(lightness, order) >> bit) & 1
        before = jnp.pad(running_sum(light), (1, 0))
        forward = arcs - (before[:-1] - take(before, low))
        backward = high - (take(before, high) - before[:-1])
        places = jnp.where(graph.live, jnp.where(light, backward, forward), arcs)
        return set_at(arcs, places, order)

    order = lax.fori_loop(1, 5, partition, arcs)
    return dataclasses.replace(
        graph, targets=take(graph.targets, order), stored_weights=take(graph.weights, order)
    )


class _Slots(NamedTuple):
    """What is known of each infected node. The arrays are slots by lanes, flattened."""

    nodes: Array
    times: Array
    next_firings: Array
    ends: Array  # when it stops infecting
    heads: Array  # its first arc that has not been dropped


_BLANKS = np.int32(-1), np.float32("inf"), np.float32("inf"), np.float32(0), np.int32(0)


class _Lanes(NamedTuple):
    slots: _Slots
    sizes: Array
    busy: Array
    turn: Array
    # These are made a turn ahead. Fused into the gathers that use them, they would not vectorise.
    due: Array  # the slot that fires next
    draws: tuple[Array, ...]


def spread(stream: Stream, contacts: Contacts, sources: Array, size: int) -> tuple[Array, Array]:
    """The times and the rows of the first `size` infections from each source."""
    # The members of a sweep take turns, in the memory of one.
    in_turn = sequential_vmap(functools.partial(_spread, size=size))
    return mesh.by_start(in_turn, stream, sources, contacts)


def _spread(stream: Stream, sources: Array, contacts: Contacts, size: int) -> tuple[Array, Array]:
    count, num_groups = len(sources), ceil_div(size, _MAX_UNROLLED)
    num_slots = ceil_div(size, num_groups) * num_groups
    most = platform().cascades
    num_lanes = min(most * _LANE_SLOTS // size // 32 * 32 + 16, most, count)
    lane = jnp.arange(num_lanes, dtype=jnp.int32)

    def shift(state: tuple[_Lanes, Array, list[Array]]) -> tuple[_Lanes, Array, list[Array]]:
        """Run until idle lanes have cost as much as a refill, then hand them the next sources."""
        lanes, jobs, results = state
        starts = take(sources, jobs)
        starts = jnp.where((jobs < count) & (starts < contacts.graph.num_nodes), starts, -1)
        last = jobs.max() + 1 >= count
        lanes, _ = lax.while_loop(
            lambda s: s[0].busy.any() & (last | (s[1] < _REFILL_TURNS * num_lanes)),
            lambda s: (_event(stream, contacts, starts, size, s[0]), s[1] + jnp.sum(~s[0].busy)),
            (lanes._replace(busy=lane >= 0), jnp.zeros((), int)),
        )
        idle, tables = ~lanes.busy, [x.reshape(-1, num_lanes) for x in lanes.slots]
        results = [
            set_at(result, jnp.where(idle, jobs, -1), table[:size].T)
            for result, table in zip(results, tables, strict=False)
        ]
        slots = (jnp.where(idle, *pair).ravel() for pair in zip(_BLANKS, tables, strict=True))
        lanes = lanes._replace(slots=_Slots(*slots), sizes=lanes.sizes * lanes.busy)
        waiting = jnp.minimum(jobs.max() + jnp.cumsum(idle, dtype=jnp.int32), count)
        return lanes, jnp.where(idle, waiting, jobs), results

    slots = _Slots(*(jnp.full(num_slots * num_lanes, blank) for blank in _BLANKS))
    turn = jnp.int32(0)
    lanes = _Lanes(slots, 0 * lane, lane >= 0, turn, 0 * lane, _draws(stream, lane, turn))
    results = [jnp.full((count, size), blank) for blank in _BLANKS[:2]]
    nodes, times = lax.while_loop(lambda s: s[1].min() < count, shift, (lanes, lane, results))[2]
    return times, nodes


def _draws(stream: Stream, lane: Array, turn: Array) -> tuple[Array, ...]:
    word, *others = *stream.words(lane, 2 * turn), *stream.words(lane, 2 * turn + 1)
    return word, *map(exponentials, others)


def _event(stream: Stream, contacts: Contacts, starts: Array, size: int, lanes: _Lanes) -> _Lanes:
    """One firing in every lane. An empty lane infects its source instead."""
    epidemic, slots, num_lanes = contacts.epidemic, lanes.slots, len(starts)
    lane, shape = jnp.arange(num_lanes, dtype=jnp.int32), (-1, ceil_div(size, _MAX_UNROLLED))
    arc_word, recovery_wait, old_wait, new_wait = lanes.draws

    cell = lanes.due * num_lanes + lane
    infector, _, now, end, head = (take(x, cell) for x in slots)
    target, foremost = contacts.target(infector, head, arc_word), take(contacts.arcs.targets, head)
    wasted, spent = _among(slots.nodes.reshape(*shape, num_lanes), target, foremost)
    head += spent | (target == foremost)
    again = contacts.next_firing(infector, head, old_wait, now, end)
    slots = slots._replace(
        next_firings=set_at(slots.next_firings, cell, again), heads=set_at(slots.heads, cell, head)
    )

    empty = lanes.sizes == 0
    busy = jnp.where(empty, starts >= 0, (now < jnp.inf) & (lanes.sizes < size))
    joins, node = busy & (empty | ~wasted), jnp.where(empty, starts, target)
    time = jnp.where(empty, 0, jnp.floor(now) + 1 if epidemic.discrete else now)
    end = jnp.minimum(time + epidemic.periods(node, recovery_wait), epidemic.horizon)
    head = contacts.arcs.row(node)[0]
    record = _Slots(node, time, contacts.next_firing(node, head, new_wait, time, end), end, head)
    # Through `again`, the writes wait for the reads. XLA would copy the tables otherwise.
    cell = jnp.where(joins & (again >= 0), lanes.sizes * num_lanes + lane, -1)
    slots = jax.tree.map(lambda table, value: set_at(table, cell, value), slots, record)

    due, turn = _earliest(slots.next_firings.reshape(*shape, num_lanes)), lanes.turn + 1
    return _Lanes(slots, lanes.sizes + joins, busy, turn, due, _draws(stream, lane, turn))


def _among(table: Array, first: Array, second: Array) -> tuple[Array, Array]:
    """Whether each lane's slots hold its first node, and its second, in one pass."""
    rows, flags = jnp.unstack(table), jnp.int32(0)
    for flag, nodes in (1, first), (2, second):
        wanted = nodes[None]
        matches = (lax.eq(row, wanted) for row in rows)
        flags += flag * functools.reduce(lax.bitwise_or, matches).any(axis=0)
    # This divides by 1. XLA would repeat the pass in every consumer, but never repeats a division.
    flags = lax.div(flags, 1 - (first >> 31))
    return (flags & 1) > 0, flags > 1


def _earliest(table: Array) -> Array:
    """The slot of each lane's least time. Unlike `argmin`, a CPU runs this in vector registers."""
    best, *rows = jnp.unstack(table)
    number = jnp.zeros(best.shape, jnp.int32)
    for k, row in enumerate(rows, 1):
        lower = lax.lt(row, best)
        best = lax.select(lower, row, best)
        number = lax.select(lower, lax.full_like(number, k), number)
    if len(best) == 1:
        return number[0]
    group = best.argmin(axis=0, keepdims=True).astype(jnp.int32)
    return (jnp.take_along_axis(number, group, axis=0) * len(best) + group)[0]
