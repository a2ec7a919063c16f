"""The event loop behind `cascades`.

Every infected node keeps the time at which the next of its arcs fires. The earliest fires: one of
that node's arcs is drawn by weight, without replacement, and infects its target unless that is
infected already. No arc fires twice, so a cascade that is walled in ends, whatever the weights.

Many cascades run side by side in lanes, and a lane starts its next cascade when one ends.
"""

import dataclasses
import functools
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax
from jax.custom_batching import sequential_vmap

from jaxnre.base.bits import Stream, below
from jaxnre.base.tracing import pytree, safe_power, set_at, take
from jaxnre.graph import Graph
from jaxnre.sampling.arcs import ArcTable
from jaxnre.sampling.epidemic import Epidemic, waits

_MAX_LANES = 2**9
_MAX_FIRED = 2**22  # records of fired arcs, over all lanes


@pytree
class Contacts:
    """An epidemic on a graph, with arcs that hold tickets in proportion to their hazards."""

    graph: Graph
    epidemic: Epidemic
    arcs: ArcTable
    ticket_rates: Array  # for each node, the hazard that one of its tickets stands for

    @classmethod
    def of(cls, graph: Graph, epidemic: Epidemic) -> "Contacts":
        """Built in time linear in the nodes or, if the graph is weighted, the arcs."""
        nodes = jnp.arange(graph.num_nodes)
        if not graph.weighted:
            return cls(graph, epidemic, ArcTable.of(graph), epidemic.hazards(nodes, jnp.float32(1)))
        hazards = epidemic.hazards(graph.sources, graph.weights)
        by_hazard = dataclasses.replace(graph, stored_weights=hazards)
        arcs = ArcTable.of(by_hazard)
        totals = arcs.tickets_before(*arcs.row(nodes)).astype(jnp.float32)
        return cls(graph, epidemic, arcs, by_hazard.degrees * safe_power(totals, -1))


class _Fired(NamedTuple):
    """For each infected node, the arcs that have fired, as gaps in the row of its other tickets."""

    number: Array
    positions: Array  # how many unfired tickets come before each gap
    widths: Array | None  # `None` if every arc has one ticket


class _Lanes(NamedTuple):
    job: Array  # which cascade a lane is on
    size: Array
    infected: Array  # slots by lanes, flattened, like the next four
    next_firing: Array
    ends: Array  # when each infected node stops infecting
    unfired: Array  # its tickets left
    fired: _Fired
    times: Array  # the results
    nodes: Array
    turn: Array


def spread(stream: Stream, contacts: Contacts, sources: Array, size: int) -> tuple[Array, Array]:
    """The times and the rows of the first `size` infections from each source."""
    # The members of a sweep take turns, in the memory of one.
    return sequential_vmap(functools.partial(_spread, size=size))(stream, contacts, sources)


def _spread(stream: Stream, contacts: Contacts, sources: Array, size: int) -> tuple[Array, Array]:
    arcs, epidemic, count = contacts.arcs, contacts.epidemic, len(sources)
    num_lanes = min(16 * max(_MAX_FIRED // size**2 // 16, 1), _MAX_LANES, count)
    lane, slots = jnp.arange(num_lanes, dtype=jnp.int32), jnp.arange(size)[:, None]
    sources = jnp.where((sources >= 0) & (sources < contacts.graph.num_nodes), sources, -1)

    def next_firing(word: Array, node: Array, tickets: Array, now: Array, end: Array) -> Array:
        time = now + waits(word, take(contacts.ticket_rates, node) * tickets.astype(jnp.float32))
        return jnp.where(time < end, time, jnp.inf)

    def event(lanes: _Lanes) -> _Lanes:
        arc_word, recovery_word = stream.words(lane, 2 * lanes.turn)
        old_word, new_word = stream.words(lane, 2 * lanes.turn + 1)
        used = slots < lanes.size  # later slots hold what is left of earlier cascades
        firings = jnp.where(used, lanes.next_firing.reshape(used.shape), jnp.inf)
        cell = _earliest(firings) * num_lanes + lane
        now, infector = firings.min(axis=0), take(lanes.infected, cell)
        tickets = take(lanes.unfired, cell)
        target, width, fired = _fire(arcs, lanes.fired, cell, infector, below(arc_word, tickets))
        again = next_firing(old_word, infector, tickets - width, now, take(lanes.ends, cell))

        # A lane whose cascade is over infects its next source instead.
        over = (now == jnp.inf) | (lanes.size == size)
        job = jnp.where(over, jnp.minimum(lanes.job + num_lanes, count), lanes.job)
        matches = (used & (lanes.infected.reshape(used.shape) == target)).astype(jnp.float32)
        joins = jnp.where(over, job < count, matches.max(axis=0) == 0)
        newcomer = jnp.where(over, take(sources, job), target)
        time = jnp.where(over, 0, jnp.floor(now) + 1 if epidemic.discrete else now)
        end = jnp.minimum(time + epidemic.periods(newcomer, recovery_word), epidemic.horizon)
        new_tickets = arcs.tickets_before(*arcs.row(newcomer))
        first = next_firing(new_word, newcomer, new_tickets, time, end)

        before = jnp.where(over, 0, lanes.size)
        new_cell = jnp.where(joins, before * num_lanes + lane, -1)
        result = jnp.where(joins & (newcomer >= 0), job * size + before, -1)
        return _Lanes(
            job,
            before + joins,
            set_at(lanes.infected, new_cell, newcomer),
            set_at(set_at(lanes.next_firing, cell, again), new_cell, first),
            set_at(lanes.ends, new_cell, end),
            set_at(set_at(lanes.unfired, cell, tickets - width), new_cell, new_tickets),
            fired._replace(number=set_at(fired.number, new_cell, 0)),
            set_at(lanes.times, result, time),
            set_at(lanes.nodes, result, newcomer),
            lanes.turn + 1,
        )

    cells = size * num_lanes
    gaps = jnp.zeros((cells, size), jnp.uint32)
    start = _Lanes(
        lane - num_lanes,
        jnp.zeros_like(lane),
        jnp.full(cells, -1, jnp.int32),
        jnp.full(cells, jnp.inf, jnp.float32),
        jnp.zeros(cells, jnp.float32),
        jnp.zeros(cells, jnp.uint32),
        _Fired(jnp.zeros(cells, jnp.int32), gaps, None if arcs.ticket_ends is None else gaps),
        jnp.full(count * size, jnp.inf, jnp.float32),
        jnp.full(count * size, -1, jnp.int32),
        jnp.int32(0),
    )
    lanes = lax.while_loop(lambda lanes: lanes.job.min() < count, event, start)
    return lanes.times.reshape(count, size), lanes.nodes.reshape(count, size)


def _fire(
    arcs: ArcTable, fired: _Fired, cell: Array, node: Array, ticket: Array
) -> tuple[Array, Array, _Fired]:
    """The target and the tickets of the arc that holds an unfired ticket, which becomes a gap."""
    number, positions = take(fired.number, cell), take(fired.positions, cell)
    gap = jnp.arange(positions.shape[1])
    passed = (gap < number[:, None]) & (positions <= ticket[:, None])
    if fired.widths is None:
        skipped = (passed.astype(jnp.float32) @ jnp.ones(len(gap), jnp.float32)).astype(jnp.uint32)
    else:
        skipped = jnp.sum(passed * take(fired.widths, cell), axis=1, dtype=jnp.uint32)
    low, high = arcs.row(node)
    arc = arcs.holder(low, high, ticket + skipped)
    start = arcs.tickets_before(low, arc) - skipped
    width = arcs.tickets_before(low, arc + 1) - skipped - start
    positions -= jnp.where(positions > start[:, None], width[:, None], 0)
    positions = jnp.where(gap == number[:, None], start[:, None], positions)
    widths = None if fired.widths is None else fired.widths.at[cell, number].set(width, mode="drop")
    fired = _Fired(
        set_at(fired.number, cell, number + 1), set_at(fired.positions, cell, positions), widths
    )
    return take(arcs.targets, arc), width, fired


def _earliest(times: Array) -> Array:
    """`times.argmin(axis=0)`, as two plain reductions, which a CPU runs in vector registers."""
    slots = jnp.arange(len(times), dtype=jnp.float32)[:, None]
    return jnp.where(times == times.min(axis=0), slots, 0).max(axis=0).astype(jnp.int32)
