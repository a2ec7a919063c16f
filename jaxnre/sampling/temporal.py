"""Walks that only go forwards in time.

Most are short, so walkers do not wait for each other: a lane starts its next walk when one ends.
"""

import dataclasses
import functools
from typing import Any, Literal

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxnre.base.bits import Stream, below, exponentials, index_below
from jaxnre.base.errors import InputError
from jaxnre.base.memory import require_room
from jaxnre.base.platforms import platform
from jaxnre.base.settings import Length, Positive, Size
from jaxnre.base.tracing import pytree, set_at, static, take
from jaxnre.graph import Events
from jaxnre.graph.compiled import checked
from jaxnre.sampling.arcs import search
from jaxnre.sampling.edges import NoiseTable
from jaxnre.sampling.timeline import Timeline, time_shares

TimeBias = Literal["uniform", "linear", "exponential"]

MAX_TRIES = 100
_WALKS_PER_LANE = 8
_PACKED_LENGTH = 512


@pytree
class TemporalWalks:
    """A corpus of temporal walks, for `training.fit_tables`. See `temporal_walks`.

    Attributes:
        onward: For each arc, its target, that node's first later arc, and how many there are.
        starts: The law of the first arc, or `None` if it is uniform.
        waits: For exponential steps, minus the log of the weight of an arc and its node's later.
    """

    line: Timeline
    onward: Array
    starts: NoiseTable | None
    waits: Array | None
    step_bias: TimeBias = static()
    length: int = static()
    min_length: int = static()
    num_sequences: int = static()

    @property
    def num_nodes(self) -> int:
        """Of the stream."""
        return len(self.line.offsets) - 1

    @property
    def mean_degree(self) -> Array:
        """Arcs per node that has any."""
        return self.line.num_arcs / jnp.maximum(self.line.active.sum(), 1)

    def sample(self, stream: Stream, turn: Array, indices: Array) -> Array:
        """As many independent walks as indices."""
        count, length, stream = len(indices), self.length, stream.fork(turn)
        size = min(max(count // _WALKS_PER_LANE // 16 * 16, 64), count, platform().lanes)
        lanes = jnp.arange(size, dtype=jnp.int32)

        def advance(state: Any) -> Any:
            walk, place, arc, tries, walks, word, second, turn = state
            node, ended, arc = self.moved(place, arc, word, second)
            short = ended & (place + 1 < self.min_length)
            failed, again = short & (tries >= MAX_TRIES), short & (tries < MAX_TRIES)
            slot = jnp.where(walk < count, walk * length + place * ~failed, -1)
            return (
                walk + size * (ended & ~again),
                (place + 1) * ~ended,
                arc,
                jnp.where(ended, tries * again + 1, tries),
                set_at(walks, slot, jnp.where(failed, -1, node)),
                *stream.words(lanes, turn),
                turn + 1,
            )

        first, empty = self.first(*stream.words(lanes, 0)), jnp.full(count * length, -1, "int32")
        todo = jnp.where(self.line.num_arcs > 0, lanes, count)
        start = todo, 0 * lanes, first, 0 * lanes + 1, empty, *stream.words(lanes, 1), jnp.int32(2)
        walks = lax.while_loop(lambda s: s[0].min() < count, advance, start)[4].reshape(count, -1)
        return walks if self.min_length == 2 else jnp.where(walks[:, :1] < 0, -1, walks)

    def moved(self, place: Array, arc: Array, word: Array, second: Array) -> tuple[Array, ...]:
        """The node at each walker's place, whether it is the last, and the next arc or start."""
        target, low, later = (take(self.onward, 3 * arc + k) for k in range(3))
        ended = (place > 0) & ((later == 0) | (place == self.length - 1))
        node = jnp.where(place > 0, target, take(self.line.sources, arc))
        following = jnp.where(place > 0, self._step(low, later, word, second), arc)
        return node, ended, jnp.where(ended, self.first(word, second), following)

    def first(self, word: Array, second: Array) -> Array:
        """The first arc of a walk."""
        if self.starts is not None:
            return self.starts.draw(word, second)
        return index_below(word, self.line.num_arcs, second)

    def _step(self, low: Array, count: Array, word: Array, second: Array) -> Array:
        if self.waits is not None:
            reach = take(self.waits, low) + exponentials(word)
            return search(self.waits, low + 1, low + count, reach, self.line.depth) - 1
        place = below(word, count)
        if self.step_bias == "linear":  # the lesser of two distinct numbers from 0 to `count`
            place = jnp.minimum(place, below(second, count + 1))
        return low + place.astype(jnp.int32)


@pytree
class PackedWalks:
    """The same walks end to end, for an objective that is `packed`. Each line cuts its last short.

    Nothing is padded, so this is several times as quick. It keeps walks of any length.
    """

    walks: TemporalWalks
    num_sequences: int = static()
    length: int = static(default=_PACKED_LENGTH)

    @property
    def num_nodes(self) -> int:
        """Of the stream."""
        return self.walks.num_nodes

    @property
    def mean_degree(self) -> Array:
        """Arcs per node that has any."""
        return self.walks.mean_degree

    def sample(self, stream: Stream, turn: Array, indices: Array) -> Array:
        """A line for each index."""
        walks = self.walks

        def advance(state: Any, turn: Array) -> tuple[Any, Array]:
            place, arc, word, second = state
            node, ended, arc = walks.moved(place, arc, word, second)
            following = (place + 1) * ~ended, arc, *stream.words(indices, turn + 2)
            return following, jnp.where(place > 0, node, -2 - node)

        start = 0 * indices, walks.first(*stream.words(indices, 0)), *stream.words(indices, 1)
        return lax.scan(advance, start, jnp.arange(self.length))[1].T


@checked
def temporal_sampler(
    events: Events,
    *,
    num_walks: Size,
    walk_length: Length = 80,
    min_length: Length = 2,
    start_bias: TimeBias = "uniform",
    step_bias: TimeBias = "uniform",
    time_scale: Positive = 0.1,
) -> TemporalWalks:
    """The corpus of `temporal_walks`, made as training consumes it."""
    if min_length > walk_length:
        raise InputError(f"`min_length` must be at most `walk_length`, which is {walk_length}.")
    tables = _tables(events, Timeline.of(events), time_scale, start_bias, step_bias)
    return TemporalWalks(*tables, step_bias, walk_length, min_length, num_walks)  # type: ignore[call-arg]


@functools.partial(jax.jit, static_argnums=(3, 4))
def _tables(events: Events, line: Timeline, scale: Array, start: str, step: str) -> tuple[Any, ...]:
    low = line.since(line.targets, line.ranks + 1)
    onward = jnp.stack([line.targets, low, take(line.offsets, line.targets + 1) - low], axis=1)
    live = jnp.arange(len(low)) < line.num_arcs
    logs = time_shares(events, line.numbers, jnp.zeros((), jnp.int32)) / scale
    starts = waits = None
    if start != "uniform":
        weights = line.numbers + 1 if start == "linear" else jnp.exp(logs - 1 / scale)
        starts = NoiseTable.of(weights.astype(jnp.float32) * live, 1)
    if step == "exponential":

        def join(later: Any, earlier: Any) -> Any:
            both = jnp.logaddexp(later[1], earlier[1])
            return earlier[0], jnp.where(later[0] == earlier[0], both, earlier[1])

        owners = jnp.where(live, line.sources, -1)
        waits = -lax.associative_scan(join, (owners, -logs), reverse=True)[1]
    return line, onward.ravel(), starts, waits


@checked
def temporal_walks(
    key: Array,
    events: Events,
    num_walks: Size,
    *,
    walk_length: Length = 80,
    min_length: Length = 2,
    start_bias: TimeBias = "uniform",
    step_bias: TimeBias = "uniform",
    time_scale: Positive = 0.1,
) -> Array:
    """Walks from random events, each step by a strictly later one (Nguyen et al., 2018).

    A repeated event counts each time, and weights are not used.

    Args:
        key: Decides the walks.
        events: If they are undirected, a walk can cross an event either way.
        num_walks: In all.
        walk_length: The most nodes in a walk.
        min_length: A shorter walk is drawn again, up to 100 times, and then left empty.
        start_bias: The first event is "uniform", or later ones are favoured: "linear" by their
            number in the stream, "exponential" by `exp(time / time_scale)`.
        step_bias: Likewise, but sooner events are favoured.
        time_scale: As a share of the stream's duration. Traced.

    Returns:
        Rows, of shape `(num_walks, walk_length)`, with -1 after a walk's end.

    Example:
        >>> chain = nre.from_events([(0, 1, 1), (1, 2, 2), (2, 3, 3)], directed=True)
        >>> temporal_walks(jax.random.key(0), chain, 1, walk_length=5, min_length=4).tolist()
        [[0, 1, 2, 3, -1]]
    """
    settings = {k: v for k, v in locals().items() if k != "key"}
    require_room(lambda k: 3 * k * walk_length, "`num_walks`", num_walks, "Holding the walks")
    if num_walks * walk_length >= 2**30:
        raise InputError("At most 2^30 places of walks are drawn at once. Lower `num_walks`.")
    return _all_walks(key, temporal_sampler(**settings))


@jax.jit
def _all_walks(key: Array, sampler: TemporalWalks) -> Array:
    return sampler.sample(Stream.of(key), jnp.int32(0), jnp.arange(sampler.num_sequences))


def mean_length(key: Array, sampler: TemporalWalks) -> Array:
    """Nodes per walk, from a thousand walks."""
    return _mean_count(_all_walks(key, dataclasses.replace(sampler, num_sequences=1024)))


@jax.jit
def _mean_count(walks: Array) -> Array:
    return jnp.sum(walks >= 0, dtype=jnp.float32) / len(walks)
