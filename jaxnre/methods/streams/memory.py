"""The scan over node memory: score a window of events, then let them renew their nodes.

The memory keeps each node's state, and the inputs of its last renewal. Training repeats that one
renewal, so that gradients reach the cell without flowing back through the stream.
"""

import dataclasses
from typing import Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxnre.base.bits import Stream, hashed, uniform
from jaxnre.base.tracing import pytree, safe_power, set_at, static, sum_by, take
from jaxnre.graph import Events
from jaxnre.sampling.batches import EventBatches, event_batches
from jaxnre.sampling.pools import Pool

Rows = dict[str, Array]  # by node, or for some nodes
Weights = dict[str, Array]

NUM_NEGATIVES = 32  # nodes that a window shares
_LANES = 8


class Seen(NamedTuple):
    """Some nodes at the start of a window."""

    nodes: Array
    states: Array
    idle: Array  # the time since their last events
    rows: Rows


class Batch(NamedTuple):
    """The events to score, and random nodes to set against them."""

    sources: Seen
    targets: Seen
    others: Seen
    kinds: Array
    delays: Array  # since the start of the window


@dataclasses.dataclass(frozen=True)
class Dynamics:
    """What tells the models apart. Times are in units of the stream's mean time between events.

    A renewal's record has the `own` and the `other` node's old state, the `gap` since the node's
    last event, its `role` (1 as the target), the event's `kind`, and 1 plus its `partner`.
    """

    dim: int
    reaches_neighbours: ClassVar[bool] = False  # then only training takes events out of order

    @property
    def width(self) -> int:
        """Of a state."""
        return self.dim

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Of the weights. Vectors start at zero."""
        raise NotImplementedError

    def extras(self) -> dict[str, tuple[Any, ...]]:
        """The type and the shape of whatever else a node keeps."""
        return {}

    def start(self, weights: Weights, nodes: Array) -> Array:
        """The states before the first event."""
        return codes(nodes, self.width)

    def renewed(self, weights: Weights, record: Rows) -> Array:
        """The states after an event."""
        raise NotImplementedError

    def settled(self, weights: Weights, states: Array, rows: Rows) -> Array:
        """The states, with whatever reached them since."""
        return states

    def around(self, weights: Weights, memory: Rows, event: Rows) -> tuple[Rows, Rows]:
        """The memory after events have reached their neighbours, and more for their records.

        `event` is the record, with `nodes`, `clock` and their rows `before`.
        """
        return memory, {}

    def loss(self, weights: Weights, batch: Batch) -> Array:
        """Of each event."""
        raise NotImplementedError

    def outputs(self, weights: Weights, seen: Seen) -> tuple[Array, Rows]:
        """The vectors, and the parameters of their `Decoder`."""
        raise NotImplementedError


def codes(nodes: Array, width: int) -> Array:
    """A fixed random vector of about length 1 for each row number."""
    words = hashed(jax.random.key(0), nodes[:, None], jnp.arange(width))
    return (uniform(words) - 0.5) * (12 / width) ** 0.5


def softened(gaps: Array) -> Array:
    """Times as a column of inputs from 0 to about 3."""
    return jnp.log1p(gaps)[:, None] / 4


def of_role(record: Rows, pair: Array) -> Array:
    """For each row, the first of two vectors for a source, and the second for a target."""
    return jnp.where(record["role"][:, None], pair[1], pair[0])


def by_role(record: Rows, inputs: Array, kernels: Array, biases: Array | None = None) -> Array:
    """An affine map of each row, by the first kernel for a source and the second for a target."""
    if "in_halves" in record:  # then no product is wasted
        mapped = (inputs.reshape(2, -1, inputs.shape[1]) @ kernels).reshape(len(inputs), -1)
    else:
        mapped = jnp.where(record["role"][:, None], inputs @ kernels[1], inputs @ kernels[0])
    return mapped if biases is None else mapped + of_role(record, biases.reshape(2, -1))


def since(later: Array, earlier: Array) -> Array:
    """The time between clocks, each the sum of two float32."""
    parts = later - earlier
    return jnp.maximum(parts[..., 0] + parts[..., 1], 0)


def empty_memory(model: Dynamics, num_nodes: int) -> Rows:
    """That of nodes without events."""
    layout: dict[str, Any] = dict.fromkeys(("state", "own", "other"), ("f4", model.width))
    layout |= {"gap": ("f4",), "clock": ("f4", 2)} | dict.fromkeys(
        ("role", "kind", "partner"), ("i4",)
    )
    return {k: jnp.zeros((num_nodes, *x[1:]), x[0]) for k, x in (layout | model.extras()).items()}


def rows_of(memory: Rows, nodes: Array) -> Rows:
    """A part of the memory."""
    return {name: take(table, nodes) for name, table in memory.items()}


def current(model: Dynamics, weights: Weights, nodes: Array, rows: Rows, states: Array) -> Array:
    """The states of some nodes, given those that their last renewals gave."""
    states = jnp.where(rows["partner"][:, None] > 0, states, model.start(weights, nodes))
    return model.settled(weights, states, rows)


@pytree
class Scan:
    """A stream, as a `training.SequenceTask`. The carry is the memory and two cursors.

    Attributes:
        pace: Events per unit of the stream's time, in training.
    """

    events: Events
    batches: EventBatches
    targets: Pool
    pace: Array
    model: Dynamics = static()
    window_size: int = static()

    @classmethod
    def of(cls, events: Events, model: Dynamics, window_size: int) -> Scan:
        """For padded events."""
        count, targets = events.live_count, Pool.of(Stream(jnp.zeros(2, "u4")), reached(events))
        pace = count * safe_power(events.gaps(jnp.maximum(count - 1, 0), 0 * count), -1)
        return cls(events, event_batches(events, window_size), targets, pace, model, window_size)

    @property
    def count(self) -> Array:
        """Of the events."""
        return self.events.live_count

    def start(self) -> Any:
        """See `SequenceTask`."""
        return empty_memory(self.model, self.events.num_nodes), jnp.int32(0), jnp.int32(0)

    def has_more(self, carry: Any) -> Array:
        """See `SequenceTask`."""
        size = self.events.num_events
        return (carry[2] < size) & (take(self.events.sources, carry[2]) >= 0)

    def advance(self, weights: Weights, carry: Any, stream: Stream) -> tuple[Any, Any]:
        """Take in the windows that have been scored, and look up the next events' nodes."""
        (memory, taken, scored), events, windows = carry, self.events, self.batches.windows
        end = take(windows, scored)
        opened = jnp.where(end == take(windows, taken), taken, scored)
        memory = self.taken_in(weights, memory, taken, opened)
        places = scored + jnp.arange(self.window_size, dtype=jnp.int32)
        real = (places < end) & take(events.contacts, places)
        others = self.targets.draw(stream.words(jnp.arange(NUM_NEGATIVES))[0])
        ends = (jnp.maximum(take(x, places), 0) for x in (events.sources, events.targets))
        nodes, now = jnp.hstack([*ends, others]), take(events.elapsed, jnp.maximum(opened - 1, 0))
        delays = since(take(events.elapsed, places), now) * self.pace
        batch = nodes, rows_of(memory, nodes), now, self._kinds(places), delays, real
        return (memory, opened, jnp.minimum(scored + self.window_size, end)), batch

    def loss(self, weights: Weights, batch: Any) -> Array:
        """See `SequenceTask`."""
        (nodes, rows, now, kinds, delays, real), size = batch, self.window_size
        seen = self.seen(weights, nodes, rows, self.model.renewed(weights, rows), now)
        cuts = slice(size), slice(size, 2 * size), slice(2 * size, None)
        sources, targets, others = (jax.tree.map(lambda x, c=c: x[c], seen) for c in cuts)
        losses = self.model.loss(weights, Batch(sources, targets, others, kinds, delays * real))
        return jnp.sum(jnp.where(real, losses, 0)) / size

    def seen(self, weights: Weights, nodes: Array, rows: Rows, states: Array, now: Array) -> Seen:
        """Some nodes at a time."""
        idle = since(now, rows["clock"]) * self.pace * (rows["partner"] > 0)
        return Seen(nodes, current(self.model, weights, nodes, rows, states), idle, rows)

    def taken_in(self, weights: Weights, memory: Rows, first: Array, end: Array) -> Rows:
        """The memory after some whole windows, batch by batch."""
        lanes, (_, order, levels) = jnp.arange(_LANES, dtype=jnp.int32), self.batches

        def step(state: tuple[Rows, Array]) -> tuple[Rows, Array]:
            memory, cursor = state
            places = cursor + lanes
            together = (take(levels, places) == take(levels, cursor)) & (places < end)
            memory = self._renewed(weights, memory, take(order, places), together)
            return memory, cursor + jnp.sum(together, dtype=jnp.int32)

        return lax.while_loop(lambda state: state[1] < end, step, (memory, first))[0]

    def all_taken_in(self, weights: Weights, memory: Rows) -> Rows:
        """The memory after the whole stream, as if it came one event at a time."""
        if not self.model.reaches_neighbours:
            return self.taken_in(weights, memory, jnp.int32(0), self.count)

        def step(number: Array, memory: Rows) -> Rows:
            return self._renewed(weights, memory, number[None], jnp.ones(1, bool))

        return lax.fori_loop(jnp.int32(0), self.count, step, memory)

    def _renewed(self, weights: Weights, memory: Rows, numbers: Array, real: Array) -> Rows:
        events, model, numbers = self.events, self.model, jnp.tile(numbers, 2)
        role = (jnp.arange(len(numbers)) >= len(real)).astype(jnp.int32)
        sources, targets = take(events.sources, numbers), take(events.targets, numbers)
        nodes, partners = jnp.where(role, targets, sources), jnp.where(role, sources, targets)
        real = jnp.tile(real, 2) & ((role == 0) | (nodes != partners))
        real &= take(events.weights, numbers) > 0 if events.removals else True
        before, clock = rows_of(memory, nodes), take(events.elapsed, numbers)
        own = current(model, weights, nodes, before, before["state"])
        record = {
            "own": own,
            "other": jnp.roll(own, len(own) // 2, axis=0),
            "gap": since(clock, before["clock"]) * self.pace * (before["partner"] > 0),
            "role": role,
            "kind": self._kinds(numbers),
            "partner": partners + 1,
            "clock": clock,
        }
        nodes = jnp.where(real, nodes, -1)
        event: Any = record | {"nodes": nodes, "before": before, "pace": self.pace, "in_halves": 1}
        memory, more = model.around(weights, memory, event)
        record |= more
        record["state"] = model.renewed(weights, event | more)
        # Every table is read before any is written, or XLA would copy them.
        record = lax.optimization_barrier(record)
        return memory | {
            k: set_at(memory[k], nodes, x.astype(memory[k].dtype)) for k, x in record.items()
        }

    def _kinds(self, numbers: Array) -> Array:
        return 0 * numbers if self.events.kinds is None else take(self.events.kinds, numbers)


def remembered(known: Array, partners: Array) -> tuple[Array, Array]:
    """The slot of each partner among a node's last few, and whether it is new there.

    A new one takes the last slot. `promoted` then moves that slot to the front.
    """
    matches = known == partners[:, None]
    return jnp.where(matches.any(1), matches.argmax(1), known.shape[1] - 1), ~matches.any(1)


def promoted(table: Array, slots: Array, values: Array) -> Array:
    """Each line with a value in front, and without its slot."""
    places = jnp.expand_dims(jnp.arange(table.shape[1]) <= slots[:, None], range(2, table.ndim))
    return jnp.where(places, jnp.concatenate([values[:, None], table[:, :-1]], axis=1), table)


def reached(events: Events) -> Array:
    """Which nodes some event leads to."""
    ends = jnp.stack([events.targets, events.sources])[: 2 - events.directed].ravel()
    return sum_by(ends, jnp.ones_like(ends), events.num_nodes) > 0
