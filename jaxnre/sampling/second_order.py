"""Exact node2vec walks, by rejection.

The way back is taken with its own exact chance. Otherwise one of the other arcs is proposed by
weight, and accepted with its bias over the largest bias, max(1, 1/q). A trial thus succeeds with a
chance of at least min(q, 1/q). Walkers do not wait for each other: each lane retries or moves on,
and starts its next walk when one ends.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from jaxnre.base.bits import Stream, below
from jaxnre.base.platforms import platform
from jaxnre.base.tracing import set_at, take
from jaxnre.graph import Graph
from jaxnre.sampling.arcs import ArcTable

_WALKS_PER_LANE = 8
_MIN_LANES = 2**10


class Bias(NamedTuple):
    """node2vec's p and q, and for each arc the tickets of the arc that leads back."""

    p: Array
    q: Array
    back_start: Array
    back_tickets: Array

    @classmethod
    def of(cls, graph: Graph, arcs: ArcTable, p: ArrayLike, q: ArrayLike) -> Bias:
        """Look up every arc's way back, unless p = q = 1."""
        unused = jnp.zeros(graph.capacity, jnp.uint32)
        bias = cls(jnp.asarray(p, jnp.float32), jnp.asarray(q, jnp.float32), unused, unused)
        start, count = lax.cond(
            bias.neutral, lambda: (unused, unused), lambda: arcs.find(graph.targets, graph.sources)
        )
        return bias._replace(back_start=start, back_tickets=count)

    @property
    def neutral(self) -> Array:
        """Whether the walk is a first-order one."""
        return (self.p == 1) & (self.q == 1)


class _Lanes(NamedTuple):
    cursor: Array  # where in the flattened walks `current` stands
    previous: Array  # -1 at the start of a walk
    current: Array
    arc: Array  # the arc that led to `current`
    walks: Array
    turn: Array


def second_order_walks(
    stream: Stream, arcs: ArcTable, bias: Bias, starts: Array, walk_length: int
) -> Array:
    """One walk from each start, with -1 after a dead end."""
    count = len(starts)
    num_lanes = min(max(count // _WALKS_PER_LANE, _MIN_LANES), platform().lanes, count)
    lane = jnp.arange(num_lanes, dtype=jnp.int32)
    near, far = jnp.minimum(bias.q, 1), jnp.minimum(1 / bias.q, 1)  # biases over the largest
    back = near / bias.p

    def trial(lanes: _Lanes) -> _Lanes:
        proposal_word, verdict_word = stream.words(lane, lanes.turn)
        low, high = arcs.row(lanes.current)
        total = arcs.tickets_before(low, high)
        back_start = take(bias.back_start, lanes.arc)
        back_tickets = jnp.where(lanes.previous >= 0, take(bias.back_tickets, lanes.arc), 0)
        others = total - back_tickets

        # One uniform number settles whether to go back and, if not, whether to accept.
        back_mass, other_mass = back * back_tickets.astype("float32"), others.astype("float32")
        level = verdict_word.astype("float32") * 2.0**-32 * (back_mass + other_mass)
        goes_back = (level > other_mass) | (others == 0)
        ticket = below(proposal_word, others)
        ticket += jnp.where(ticket >= back_start, back_tickets, 0)
        arc = arcs.holder(low, high, jnp.where(goes_back, back_start, ticket))
        proposal = take(arcs.targets, arc)
        is_near = arcs.find(lanes.previous, proposal)[1] > 0
        accepted = level <= other_mass * jnp.where(is_near, near, far)

        active = lanes.cursor < count * walk_length
        moves = (total > 0) & (accepted | goes_back | (lanes.previous < 0))
        moves = active & moves
        cursor = lanes.cursor + moves
        walks = set_at(lanes.walks, jnp.where(moves, cursor, -1), proposal)
        length = np.int32(walk_length)
        walk, position = lax.div(cursor, length), lax.rem(cursor, length)
        ends = (total == 0) | (position == walk_length - 1)
        walk = jnp.minimum(walk + num_lanes, count)
        return _Lanes(
            jnp.where(ends, walk * walk_length, cursor),
            jnp.where(ends, -1, jnp.where(moves, lanes.current, lanes.previous)),
            jnp.where(ends, take(starts, walk), jnp.where(moves, proposal, lanes.current)),
            jnp.where(moves, arc, lanes.arc),
            walks,
            lanes.turn + 1,
        )

    walks = jnp.pad(starts[:, None], ((0, 0), (0, walk_length - 1)), constant_values=-1)
    if walk_length == 1:
        return walks
    unset = jnp.full_like(lane, -1)
    start = _Lanes(
        lane * walk_length, unset, starts[:num_lanes], unset, walks.ravel(), jnp.int32(0)
    )
    lanes = lax.while_loop(lambda lanes: lanes.cursor.min() < count * walk_length, trial, start)
    return lanes.walks.reshape(walks.shape)
