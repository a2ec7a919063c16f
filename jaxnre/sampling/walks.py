"""Random walks."""

import functools
from typing import Protocol

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from jaxnre.base import mesh
from jaxnre.base.bits import Stream
from jaxnre.base.errors import InputError
from jaxnre.base.memory import require_room
from jaxnre.base.platforms import platform
from jaxnre.base.settings import Positive, Size
from jaxnre.base.tracing import ceil_div, is_concrete, pytree, static, take
from jaxnre.graph import Embedding, Graph, compiled
from jaxnre.sampling.arcs import ArcTable
from jaxnre.sampling.second_order import Bias, second_order_walks


class Steps(Protocol):
    """A pytree that says where a walk goes next."""

    @property
    def num_arcs(self) -> Array: ...

    def step(self, nodes: Array, word: Array, second_word: Array) -> Array:
        """A successor of each node, decided by two random words, or -1 if it has none."""


def first_order_walks(stream: Stream, arcs: Steps, starts: Array, walk_length: int) -> Array:
    """Walks whose every step follows an arc in proportion to its weight."""
    count = len(starts)
    if count == 0:
        return jnp.zeros((0, walk_length), jnp.int32)
    num_groups = ceil_div(count, platform().walkers)
    size = min(16 * ceil_div(count, 16 * num_groups), count)  # whole vector registers

    def walk_group(group: Array, walks: Array) -> Array:
        first = jnp.minimum(group * size, count - size)  # an overlap repeats the same walks
        walkers = first + jnp.arange(size, dtype=jnp.int32)

        def step(nodes: Array, turn: Array) -> tuple[Array, Array]:
            return arcs.step(nodes, *stream.words(walkers, turn)), nodes

        _, steps = lax.scan(step, take(starts, walkers), jnp.arange(walk_length))
        return lax.dynamic_update_slice_in_dim(walks, steps.T, first, 0)

    return lax.fori_loop(0, num_groups, walk_group, jnp.zeros((count, walk_length), jnp.int32))


def walks_from(stream: Stream, arcs: Steps, bias: Bias | None, starts: Array, length: int) -> Array:
    """One walk from each start, of the second order if there is a bias."""
    return mesh.by_start(functools.partial(_walk, length=length), stream, starts, arcs, bias)


def _walk(stream: Stream, starts: Array, arcs: Steps, bias: Bias | None, length: int) -> Array:
    if bias is None or not isinstance(arcs, ArcTable) or len(starts) == 0:
        return first_order_walks(stream, arcs, starts, length)
    return lax.cond(
        bias.neutral,
        lambda: first_order_walks(stream, arcs, starts, length),
        lambda: second_order_walks(stream, arcs, bias, starts, length),
    )


def walks(
    key: Array,
    graph: Graph,
    starts: ArrayLike,
    *,
    walk_length: Size = 80,
    p: Positive = 1.0,
    q: Positive = 1.0,
) -> Array:
    """One exact node2vec walk from each start (Grover and Leskovec, 2016).

    Having come from t to v, a walk takes the arc from v to x in proportion to its weight, times
    1/p if x is t, 1 if there is an arc from t to x, and 1/q otherwise. The first step, and every
    step if p = q = 1, follows the weights alone.

    Memory is linear in the arcs. Whatever p and the degrees are, a step takes at most max(q, 1/q)
    trials on average.

    Args:
        key: Decides the walks.
        graph: Any graph.
        starts: Rows, not ids: see `graph.ids.rows`.
        walk_length: The number of nodes in a walk, its start included.
        p: Large values keep a walk from turning back.
        q: Small values lead a walk outwards. Traced, as p is.

    Returns:
        Rows, of shape `(len(starts), walk_length)`, with -1 after a dead end.

    Example:
        >>> path = nre.from_edges([("s", "m"), ("m", "t")], directed=True)
        >>> walks(jax.random.key(0), path, [0], walk_length=4).tolist()
        [[0, 1, 2, -1]]
    """
    return _walks(key, graph, checked_rows(graph, starts, "starts"), walk_length, p, q)


@compiled
def _walks(
    key: Array, graph: Graph, starts: Array, walk_length: Size, p: Positive, q: Positive
) -> Array:
    require_room(
        lambda count: 3 * count * walk_length,
        "the number of starts",
        len(starts),
        "Holding the walks",
    )
    arcs = ArcTable.of(graph)
    starts = jnp.where((starts >= 0) & (starts < graph.num_nodes), starts, -1)
    return walks_from(Stream.of(key), arcs, Bias.of(graph, arcs, p, q), starts, walk_length)


def checked_rows(graph: Graph | Embedding, rows: ArrayLike, name: str) -> Array:
    """A vector of row numbers as int32. If it is concrete, every row must exist."""
    array = np.asarray(rows) if is_concrete(rows) else jnp.asarray(rows)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise InputError(f"`{name}` must be a vector of rows. For ids, use `graph.ids.rows(ids)`.")
    if isinstance(array, np.ndarray) and isinstance(graph, Graph | Embedding):
        outside = array[(array < 0) | (array >= len(graph.ids))]
        if outside.size:
            raise InputError(
                f"`{name}` holds {outside[0]}, but rows run from 0 to {len(graph.ids) - 1}. "
                "For ids, use `graph.ids.rows(ids)`."
            )
    return array.astype(np.int32)  # type: ignore[return-value]


def shuffled_starts(stream: Stream, indices: Array, num_nodes: int) -> Array:
    """Where a corpus's sequences start, if each pass visits the nodes in a new random order."""
    size = jnp.asarray(num_nodes, indices.dtype)
    return stream.shuffled(lax.rem(indices, size), num_nodes, lax.div(indices, size))


@pytree
class WalkSampler:
    """Walks for `training.fit_tables`. Each pass starts one at every node, in random order."""

    arcs: Steps
    bias: Bias | None
    num_nodes: int = static()
    num_sequences: int = static()
    length: int = static()

    @property
    def mean_degree(self) -> Array:
        """Arcs per node."""
        return self.arcs.num_arcs / self.num_nodes

    def sample(self, stream: Stream, turn: Array, indices: Array) -> Array:
        """The walks with these indices in the corpus. `turn` differs between calls."""
        starts = shuffled_starts(stream, indices, self.num_nodes)
        return walks_from(stream.fork(turn), self.arcs, self.bias, starts, self.length)


@pytree
class StoredWalks:
    """Walks that are at hand, on the last axis of an array, for one pass of `fit_tables`."""

    walks: Array
    mean_degree: ArrayLike
    num_nodes: int = static()

    @property
    def length(self) -> int:
        """Of a walk."""
        return self.walks.shape[-1]

    @property
    def num_sequences(self) -> int:
        """The number of walks."""
        return self.walks.size // self.length

    def sample(self, stream: Stream, turn: Array, indices: Array) -> Array:
        """The walks with these places in a random order."""
        chosen = shuffled_starts(stream, indices, self.num_sequences)
        return take(self.walks.reshape(-1, self.length), chosen)


@compiled
def walk_sampler(
    graph: Graph,
    *,
    num_walks: Size = 10,
    walk_length: Size = 80,
    p: Positive | None = None,
    q: Positive | None = None,
) -> WalkSampler:
    """A corpus of `num_walks` walks from every node, made as training consumes it.

    The settings are those of `walks`. Without `p` and `q`, no second-order code is compiled.
    """
    arcs, n = ArcTable.of(graph), graph.num_nodes
    first_order = p is None and q is None
    p, q = (1.0 if x is None else x for x in (p, q))
    bias = None if first_order else Bias.of(graph, arcs, p, q)
    return WalkSampler(arcs, bias, n, n * num_walks, walk_length)
