"""Walks and pairs along meta paths."""

import functools
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from jaxnre.base.bits import Stream
from jaxnre.base.errors import InputError, TooLargeError
from jaxnre.base.memory import require_floats
from jaxnre.base.settings import Size
from jaxnre.base.tracing import is_concrete, pytree, static, sum_by, take
from jaxnre.graph import Graph, Ids, as_undirected
from jaxnre.graph.compiled import checked
from jaxnre.graph.edges import MAX_ARCS
from jaxnre.graph.node_types import MetaPath
from jaxnre.sampling.arcs import ArcTable
from jaxnre.sampling.edges import NoiseTable
from jaxnre.sampling.walks import checked_rows, first_order_walks


def _table(offsets: Array, targets: Array, weights: Array) -> ArcTable:
    rows = Ids(range(len(offsets) - 1))
    return ArcTable.of(Graph(offsets, targets.ravel(), weights.ravel(), None, None, rows))


def _layered(graph: Graph, weights: Array, following: Sequence[int]) -> ArcTable:
    """Copies of a graph, of which copy k has `weights[k]` and leads into copy `following[k]`.

    Row `k * n + i` is node i in copy k. One more copy, at the end, has no arcs.
    """
    count, n = len(weights), graph.num_nodes
    if (size := (count + 1) * max(graph.capacity, n)) > MAX_ARCS:
        raise TooLargeError(f"{count} copies of this graph are too many arcs. Use fewer paths.")
    require_floats(8 * size, f"Following {count} kinds of step", "Use fewer or shorter paths")
    starts = graph.offsets[:-1] + graph.capacity * np.arange(count, dtype=np.int32)[:, None]
    offsets = jnp.pad(starts.ravel(), (0, n + 1), constant_values=count * graph.capacity)
    return _table(offsets, graph.targets + n * np.array(following, np.int32)[:, None], weights)


def typed_steps(graph: Graph) -> Array:
    """Types by arcs: the weights of the arcs that lead to each type."""
    return graph.weights * graph.require("types", "A meta path").masks[:, graph.targets]


@checked
def meta_path_walks(
    key: Array, graph: Graph, starts: ArrayLike, meta_path: MetaPath, *, walk_length: Size = 80
) -> Array:
    """One walk from each start, with each step to a neighbour of the next type, by weight.

    Direction is ignored.

    Args:
        key: Decides the walks.
        graph: With types.
        starts: Rows, of the meta path's first type.
        meta_path: Such as "author-paper-author". It repeats if it ends with its first type.
        walk_length: The number of nodes in a walk, its start included.

    Returns:
        Rows, of shape `(len(starts), walk_length)`, with -1 once a walk cannot go on.

    Example:
        >>> graph = nre.from_relations({("a", "p"): [("ann", "one")], ("p", "v"): [("one", "kdd")]})
        >>> meta_path_walks(jax.random.key(0), graph, [0], "a-p-v", walk_length=4).tolist()
        [[0, 1, 2, -1]]
    """
    types, starts = graph.require("types", "A meta path"), checked_rows(graph, starts, "starts")
    path = types.path(meta_path)
    if is_concrete((starts, types)) and np.any(wrong := np.asarray(types.codes)[starts] != path[0]):
        raise InputError(
            f"Row {starts[wrong.argmax()]} is no {types.names[path[0]]}, with which the meta path "
            "starts. Take the starts from `graph.ids.rows(graph.ids_of(...))`."
        )
    return _walks(key, graph, starts, path, walk_length)


@functools.partial(jax.jit, static_argnames=("path", "length"))
def _walks(key: Array, graph: Graph, starts: Array, path: tuple[int, ...], length: int) -> Array:
    graph, last = as_undirected(graph), len(path) - 1
    following = [*range(1, last), 0 if path[0] == path[-1] else last]
    arcs = _layered(graph, typed_steps(graph)[np.array(path[1:])], following)
    fits = (starts >= 0) & (take(graph.types.codes, starts) == path[0])  # type: ignore[union-attr]
    states = first_order_walks(Stream.of(key), arcs, jnp.where(fits, starts, -1), length)
    return jnp.where(states < 0, -1, states % graph.num_nodes)


@pytree
class PathPairs:
    """Draws the two ends of a path in proportion to the product of its arcs' weights.

    Each step leans towards the nodes from which much of the path's rest goes on, so no draw is lost
    and no product of matrices is formed.

    Attributes:
        starts: Its row p holds the nodes at which paths of kind p begin.
        arcs: A copy of the graph for each distinct rest of a path.
        totals: The weight of all paths of each kind.
        mixed: Whether the kinds are one part, in proportion to their totals, or a part each.
    """

    starts: ArcTable
    arcs: ArcTable
    totals: Array
    num_nodes: int = static()
    longest: int = static()
    mixed: bool = static(default=False)

    @classmethod
    def of(
        cls, graph: Graph, steps: Array, paths: Sequence[tuple[int, ...]], origins: ArrayLike
    ) -> PathPairs:
        """For paths whose steps are lines of `steps`, from the nodes in their line of `origins`."""
        n, sources = graph.num_nodes, graph.sources
        rests = sorted(
            {path[k:] for path in paths for k in range(len(path))}, key=lambda x: (len(x), x)
        )
        masses: dict[tuple[int, ...], Array] = {(): jnp.ones(n, jnp.float32)}
        weights = []
        for rest in rests:
            weights.append(steps[rest[0]] * take(masses[rest[1:]], graph.targets))
            masses[rest] = sum_by(sources, weights[-1], n)
        copies = [*rests, ()]
        arcs = _layered(graph, jnp.stack(weights), [copies.index(rest[1:]) for rest in rests])
        first = n * np.array([copies.index(path) for path in paths], np.int32)[:, None]
        begun = jnp.stack([masses[path] for path in paths]) * origins
        offsets = n * jnp.arange(len(paths) + 1, dtype=jnp.int32)
        starts = _table(offsets, jnp.arange(n, dtype=jnp.int32) + first, begun)
        return cls(starts, arcs, begun.sum(axis=1), n, max(map(len, paths)))

    @classmethod
    def of_types(cls, graph: Graph, paths: Sequence[tuple[int, ...]]) -> PathPairs:
        """For meta paths, as the codes of their types."""
        origins = graph.require("types", "A meta path").masks[np.array([x[0] for x in paths])]
        return cls.of(graph, typed_steps(graph), [path[1:] for path in paths], origins)

    @property
    def num_parts(self) -> int:
        """See `PairSampler`."""
        return 1 if self.mixed else len(self.totals)

    def pairs(self, stream: Stream, count: int) -> Array:
        """`count` by parts by two rows. If `mixed`, a path back to its start gives -1."""
        places = jnp.arange(count * self.num_parts, dtype=jnp.int32)
        kinds = places % self.num_parts
        if self.mixed:
            kinds = NoiseTable.of(self.totals, 1).draw(*stream.words(places, -1))
        first = last = self.starts.step(kinds, *stream.words(places, 0))
        for turn in range(self.longest):
            following = self.arcs.step(last, *stream.words(places, turn + 1))
            last = jnp.where(following < 0, last, following)
        ends = jnp.stack([first, last], axis=1) % self.num_nodes
        lost = (first < 0) | (self.mixed & (ends[:, 0] == ends[:, 1]))
        return jnp.where(lost[:, None], -1, ends).reshape(count, -1, 2)
