"""Communities across the slices of a graph."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxnre.base.bits import Stream, exponentials, hashed, uniform
from jaxnre.base.errors import Status, raise_on_failure
from jaxnre.base.settings import NotNegative
from jaxnre.base.tracing import pytree, static, sum_by, take
from jaxnre.evaluate.slices import Stack, stacked
from jaxnre.graph import Graph, Ids
from jaxnre.graph.compiled import checked
from jaxnre.graph.snapshots import shared_rows
from jaxnre.methods.decorator import warn_of_direction

_PATIENCE = 16  # sweeps without a gain
_GAIN = 1e-5  # of modularity, under which it does not count
_PASSES = 3  # from single nodes upwards, each starting with the communities so far


@pytree
class Communities:
    """The result of `multislice`.

    Attributes:
        labels: Slices by nodes. A number, from 0, means the same community in every slice.
        modularity: Their multislice modularity.
        status: A `Status`.
        ids: Column i is the node `ids[i]`.
    """

    labels: Array
    modularity: Array
    status: Array
    ids: Ids = static()

    def __getitem__(self, node: Any) -> Array:
        """A node's community in each slice."""
        return self.labels[..., self.ids.index(node)]

    __iter__ = None


@checked
def multislice(
    key: Array,
    slices: Sequence[Graph],
    *,
    resolution: NotNegative = 1.0,
    coupling: NotNegative = 1.0,
    ordered: bool = True,
) -> Communities:
    """Find communities that persist across snapshots or kinds of tie.

    Raises `evaluate.multislice_modularity` by Louvain's moves and merges.

    Paper: Mucha et al., Science 2010.
    Cost: m, plus n times the square of the slices, a sweep; memory grows likewise.
    Departures: The search is Louvain's, but many nodes move at once, each trying the community of
        one random neighbour (Traag, 2015).

    Args:
        key: Decides the moves.
        slices: Graphs, joined by id. A node that a slice lacks is isolated there. Direction is
            dropped.
        resolution: The paper's gamma. More gives smaller communities. Traced.
        coupling: The paper's omega, the weight between two copies of a node. Traced.
        ordered: Whether only consecutive slices are coupled, or all.
    """
    stack = stacked(slices, resolution, coupling, ordered)
    warn_of_direction("multislice", *slices)
    labels, quality, status = _louvain(key, stack)
    raise_on_failure(status, "multislice")
    return Communities(labels.reshape(len(slices), -1), quality, status, shared_rows(slices)[0])


def louvain(key: Array, graph: Graph) -> Array:
    """The communities of one graph, numbered from 0."""
    return _louvain(key, stacked([graph], 1.0, 0.0, True))[0]


class _Moves(NamedTuple):
    communities: Array
    quality: Array
    activity: Array  # the share of the gainful moves that are tried together
    idle: Array
    turn: Array


def _moved(key: Array, stack: Stack, communities: Array) -> _Moves:
    """Sweeps of moves, of which each is kept only if it raises the modularity."""
    (sources, targets, weights, strengths), size = stack, len(communities)
    weights, nodes = jnp.where(sources == targets, 0, weights), jnp.arange(size, dtype=jnp.int32)

    def sweep(state: _Moves) -> _Moves:
        own = state.communities
        here, there = take(own, sources), take(own, targets)
        # Each community either gives or takes in a sweep, so that two never swap their nodes.
        gives = hashed(key, 0, state.turn, nodes) >> 31 == 1
        lots = weights / exponentials(hashed(key, 1, state.turn, jnp.arange(len(weights))))
        lots = jnp.where(take(gives, here) & ~take(gives, there), lots, 0)
        drawn = (lots > 0) & (
            lots == take(jnp.zeros(size, lots.dtype).at[sources].max(lots), sources)
        )
        tried = jnp.full_like(own, -1).at[sources].max(jnp.where(drawn, there, -1))
        sides = (there == take(tried, sources)).astype(jnp.float32) - (there == here)
        totals = sum_by(own, strengths, size)
        expected = jnp.sum(
            strengths * (take(totals, tried) - take(totals, own) + strengths), axis=1
        )
        gainful = (tried >= 0) & (sum_by(sources, weights * sides, size) > expected)
        active = uniform(hashed(key, 2, state.turn, nodes)) < state.activity
        proposed = jnp.where(gainful & active, tried, own)
        quality = stack.modularity(proposed)
        kept = quality >= state.quality
        return _Moves(
            jnp.where(kept, proposed, own),
            jnp.maximum(quality, state.quality),
            jnp.minimum(state.activity * jnp.where(kept, np.float32(1.5), np.float32(0.5)), 1),
            jnp.where(quality > state.quality + _GAIN, 0, state.idle + 1),
            state.turn + 1,
        )

    zero = jnp.int32(0)
    start = _Moves(communities, stack.modularity(communities), jnp.float32(1), zero, zero)
    return lax.while_loop(lambda state: state.idle < _PATIENCE, sweep, start)


@jax.jit
def _louvain(key: Array, stack: Stack) -> tuple[Array, Array, Array]:
    """Merged nodes keep the arrays' shapes: a group is known by the number of one member."""
    nodes = jnp.arange(len(stack.strengths), dtype=jnp.int32)

    def level(state: tuple[Array, ...]) -> tuple[Array, ...]:
        groups, communities, before, passes, turn = state
        ends = take(groups, stack.sources), take(groups, stack.targets)
        merged = Stack(*ends, stack.weights, sum_by(groups, stack.strengths, len(nodes)))
        found = _moved(Stream.of(key).fork(turn).key(), merged, communities)
        labels, done = take(found.communities, groups), ~(found.quality > before + _GAIN)
        groups, communities = jnp.where(done, nodes, labels), jnp.where(done, labels, nodes)
        return (
            groups,
            communities,
            jnp.where(done, -jnp.inf, found.quality),
            passes + done,
            turn + 1,
        )

    def search(groups: Array) -> Array:
        start: tuple[Array, ...] = groups, nodes, jnp.float32(-jnp.inf), jnp.int32(0), jnp.int32(0)
        return lax.while_loop(lambda state: state[3] < _PASSES, level, start)[1]

    # From single copies, communities form within slices and link up badly, so whole nodes try too.
    count = stack.strengths.shape[1]
    found = lax.map(search, jnp.stack([nodes, nodes % (len(nodes) // count)][:count]))
    labels = found[lax.map(stack.modularity, found).argmax()]
    used = jnp.zeros_like(nodes).at[labels].set(1)
    quality = stack.modularity(labels)
    numbers = take(jnp.cumsum(used, dtype=jnp.int32) - 1, labels)
    return numbers, quality, Status.NOT_FINITE.unless(jnp.isfinite(quality))
