"""DynamicTriad."""

import dataclasses
import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array

from jaxnre import training
from jaxnre.base.bits import Stream, index_below
from jaxnre.base.settings import NotNegative, Positive, Size
from jaxnre.base.tracing import add_at, ceil_div, pytree, safe_power, static, take
from jaxnre.graph import Embedding, Graph, Snapshots, as_undirected
from jaxnre.graph.edges import at_mean_weight_one
from jaxnre.graph.features import Compressed
from jaxnre.linalg import Picked, normalize
from jaxnre.linalg.normalize import in_ball
from jaxnre.methods.decorator import method
from jaxnre.methods.incremental import repeated
from jaxnre.sampling import ArcTable
from jaxnre.sampling.edges import NoiseTable
from jaxnre.sampling.pools import Pool
from jaxnre.training import Progress

_LENGTH = 0.5
_INSIDE = 0.999  # on the sphere itself, rounding would decide the gradient
_MAX_TRIADS = 2**17


@method(staged=True, undirected=True)
def dynamic_triad(
    key: Array,
    snapshots: Snapshots,
    *,
    dim: Size = 128,
    history: Size = 8,
    smoothness: NotNegative = 5.0,
    closure: NotNegative = 1.0,
    num_rounds: Size = 10,
    samples_per_node: Size = 100,
    learning_rate: Positive = 0.05,
    progress: Progress | None = None,
) -> Embedding:
    """Vectors for each snapshot that explain its edges and which triads close.

    The result has the last snapshot's. `parameters["history"]` has all of them, but each of those
    was fitted to the snapshot after it too, so only the last can forecast.

    Paper: Zhou et al., AAAI 2018.
    Cost: d a sample, in each snapshot of `history`.
    Departures: The last 8 snapshots, by SGD, with a smoothness of 5 for 1. Edges are drawn by
        weight, and corrupted at one end.

    Args:
        key: Decides the samples and the starting vectors.
        snapshots: Undirected, or taken as A + A^T.
        dim: The width of the vectors, which lie in the unit ball.
        history: How many of the last snapshots are fitted.
        smoothness: The weight of the squared distance that a node moves in a step. Traced.
        closure: The weight of the loss on open triads. Traced.
        num_rounds: Of EM. Each draws new triads.
        samples_per_node: Edges drawn in all rounds together, per node and snapshot.
        learning_rate: Of SGD. Traced.
        progress: Called with the rounds done and the rounds in all, in place of the bar.
    """
    count, n = min(history, len(snapshots)), snapshots.num_nodes
    size = training.rows_per_step(count * n // 2)
    num_steps = ceil_div(samples_per_node * count * n, num_rounds * size)
    task, start = _started(key, snapshots.recent(count), smoothness, closure, n, dim, size)

    def one_round(state: Any, number: Any) -> Any:
        table, theta, status = state
        own_key, rate, drawn = _expected(key, task, state, number, num_rounds, learning_rate)
        fit = training.fit_rows(
            own_key, drawn, table, theta, num_steps=num_steps, learning_rate=rate, shared_rate=0.01
        )
        return _projected(fit, status)

    table, theta, status = repeated(
        one_round, start, num_rounds + 1, progress and _from_0(progress)
    )
    vectors, kept = _by_snapshot(task, table, theta)
    return Embedding(vectors, snapshots.ids, status=status, parameters=kept, by_distance=True)


def _from_0(progress: Progress) -> Progress:
    return lambda done, total: progress(done - 1, total - 1)


class Triads(NamedTuple):
    """Pairs that are not linked, each with a common neighbour."""

    rows: Array  # the neighbour, and the two ends
    weights: Array  # of its edges to them, or zeros if this is no open triad
    targets: Array  # the chance that it was this neighbour that linked them in the next snapshot


def closing_logits(theta: Array, middle: Array, ends: Array, weights: Array) -> Array:
    """For each triad, from the projections of its three vectors on `theta[:-1]`."""
    return jnp.sum(weights * (middle - ends), axis=0) + theta[-1]


@pytree
class Closure:
    """The `RowTask` of DynamicTriad, on the graph of `Snapshots.recent`."""

    graph: Graph
    arcs: ArcTable
    sources: NoiseTable
    present: Pool
    triads: Triads | None
    smoothness: Any
    closure: Any
    stride: int = static()
    batch_size: int = static()

    def weight(self, sources: Array, targets: Array) -> Array:
        """Of the arc between each pair, or 0."""
        return self.arcs.values_at(self.graph.weights, sources, targets)

    def edges(self, stream: Stream, count: int) -> tuple[Array, Array]:
        """The ends of some random edges."""
        sources = self.sources.draw(*stream.words(jnp.arange(count), 0))
        return sources, self.arcs.step(sources, *stream.words(jnp.arange(count), 1))

    def open_triads(self, stream: Stream, count: int, table: Array, theta: Array) -> Triads:
        """The E-step, for some random triads."""
        graph, scores = self.graph, table @ theta[:-1]
        middle, one = self.edges(stream, count)
        other = self.arcs.step(middle, *stream.words(jnp.arange(count), 2))
        ends = jnp.stack([one, other])
        is_open = (one != other) & (self.weight(one, other) == 0) & jnp.all(ends != middle, axis=0)
        is_open &= (middle >= 0) & (middle < graph.num_nodes - self.stride)
        weights = self.weight(jnp.stack([middle, middle]), ends) * is_open
        closed = is_open & (self.weight(*(ends + self.stride)) > 0)

        def add_neighbours(sums: Array, i: Array, common: Array, first: Array) -> Array:
            own = take(ends.T, i).T
            both = jnp.stack([first, self.weight(own[1], common)])
            logits = closing_logits(theta, take(scores, common), take(scores, own), both)
            return add_at(sums, i, (jax.nn.softplus(logits) * jnp.all(both > 0, axis=0))[:, None])

        rows = Compressed(jnp.append(graph.offsets, graph.num_arcs), graph.targets, graph.weights)
        picked = Picked(rows, jnp.where(closed, one, graph.num_nodes), graph.num_nodes)
        any_closes = -jnp.expm1(-picked.fold(add_neighbours, (count, 1))[:, 0])
        chances = jax.nn.sigmoid(
            closing_logits(theta, take(scores, middle), take(scores, ends), weights)
        )
        targets = jnp.minimum(chances * safe_power(any_closes, -1), 1) * closed
        return Triads(jnp.where(is_open, jnp.vstack([middle, ends]), -1), weights, targets)

    def draw(self, stream: Stream, done: Array) -> tuple[Array, Any]:
        """An edge and a stranger, a triad, and a node in two snapshots in a row."""
        assert self.triads is not None
        places, (source, target) = jnp.arange(self.batch_size), self.edges(stream, self.batch_size)
        word, second = stream.words(places, 2)
        stranger = source - source % self.stride + self.present.draw(word)
        usable = (source >= 0) & (stranger != source) & (self.weight(source, stranger) == 0)
        chosen = index_below(second, len(self.triads.targets))
        rows, weights, targets = (take(x.T, chosen).T for x in self.triads)
        word, second = stream.words(places, 3)
        steps = self.graph.num_nodes // self.stride - 1
        now = self.present.draw(word) + self.stride * index_below(second, steps)
        moves = jnp.stack([now, now + self.stride]) if steps else jnp.stack([now, now])
        edges = jnp.where(usable, jnp.stack([source, target, stranger]), -1)
        return jnp.vstack([edges, rows, moves]), (usable, weights, targets)

    def loss(self, vectors: Array, theta: Array, batch: Any) -> Array:
        """Proximity, smoothness and closure."""
        (usable, weights, targets), theta, u = batch, normalize(theta), in_ball(vectors)
        near, far, moved = (
            jnp.sum((u[a] - u[b]) ** 2, axis=1) for a, b in ((0, 1), (0, 2), (6, 7))
        )
        scores = u[3:6] @ theta[:-1]
        logits = closing_logits(theta, scores[0], scores[1:], weights)
        surprise = optax.sigmoid_binary_cross_entropy(logits, targets) * (weights[0] > 0)
        proximity = training.margin_loss(near, far) * usable
        return jnp.sum(proximity + self.smoothness * moved + self.closure * surprise)


@functools.partial(jax.jit, static_argnums=(4, 5, 6))
def _started(
    key: Array, graph: Graph, smooth: Any, closure: Any, n: int, dim: int, size: int
) -> Any:
    graph, stream = at_mean_weight_one(as_undirected(graph)), Stream.of(key)
    degrees = graph.degrees
    present = Pool.of(stream, degrees.reshape(-1, n + 1).sum(axis=0) > 0)
    tables = ArcTable.of(graph), NoiseTable.of(degrees, 1)
    task = Closure(graph, *tables, present, None, smooth, closure, n + 1, size)
    table = training.random_table(key, graph.num_nodes, dim, _LENGTH)
    table = jnp.tile(table[: n + 1], (graph.num_nodes // (n + 1), 1))
    return task, (table, normalize(stream.noise((1, dim + 1), 1)[0]), jnp.int32(0))


@jax.jit
def _expected(key: Array, task: Closure, state: Any, number: Any, total: Any, rate: Any) -> Any:
    key, count = jax.random.fold_in(key, number), min(task.graph.capacity, _MAX_TRIADS)
    triads = task.open_triads(Stream.of(key).fork(-1), count, *state[:2])
    rate = (rate * (1 - (number - 1) / total)).astype(jnp.float32)
    return key, rate, dataclasses.replace(task, triads=triads)


@jax.jit
def _projected(fit: training.Fit, status: Array) -> Any:
    table, theta = fit.parameters
    return _INSIDE * in_ball(table), normalize(theta), jnp.maximum(status, fit.status)


@jax.jit
def _by_snapshot(task: Closure, table: Array, theta: Array) -> tuple[Array, dict[str, Array]]:
    seen = task.graph.degrees.reshape(-1, task.stride).sum(axis=0) > 0
    history = (table.reshape(-1, task.stride, table.shape[1]) * seen[:, None])[:, :-1]
    return history[-1], {"history": history, "theta": theta}
