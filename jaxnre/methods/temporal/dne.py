"""DNE."""

import dataclasses
import functools
from typing import Any, Literal

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxnre import proximity, sampling, training
from jaxnre.base.bits import Stream, hashed, uniform
from jaxnre.base.settings import Count, NotNegative, Positive, Size
from jaxnre.base.tracing import ceil_div, safe_power, set_at, sum_by, sweep_max, take
from jaxnre.graph import Change, Embedding, Graph
from jaxnre.linalg import pair_dots
from jaxnre.methods.incremental import incremental
from jaxnre.methods.temporal.dynnode2vec import evolving, of_known_nodes
from jaxnre.sampling import ArcTable
from jaxnre.sampling.edges import NoiseTable
from jaxnre.sampling.pools import Pool

_LANES, _POSITIVES, _NEGATIVES = 128, 8, 32
_PASSES = 8
_SPREAD = 0.03
_KEPT = 0.3  # of a chosen row, at the start of its training


@incremental(by_node={})
def dne(
    key: Array,
    state: Embedding | None,
    change: Change,
    *,
    dim: Size = 128,
    num_moved: Count | None = None,
    choice: Literal["nearby", "misfit"] = "nearby",
    samples_per_node: Size = 1000,
    num_negatives: Positive = 5.0,
    inertia: NotNegative = 0.001,
    weight_decay: NotNegative = 0.1,
    learning_rate: Positive = 0.15,
) -> Embedding:
    """Update second-order LINE at the new nodes and a few old ones.

    All other rows keep their bits.

    Paper: Du et al., IJCAI 2018.
    Cost: (m + n) d an update, and d a sample at the nodes that move.
    Departures: The nodes near the change are trained, unless `choice="misfit"`, and their number
        follows the change. Chosen rows start from a shrunken copy, not at random. The steps are
        SGD's, with weight decay.

    Args:
        key: Decides the samples and the starting vectors.
        snapshots: Any.
        dim: The width of both tables.
        num_moved: The paper's m: how many old nodes are trained. By default twice as many as the
            change touched. Traced.
        choice: "misfit" is the paper's: the nodes with the largest `misfits`. "nearby" first takes
            the touched nodes, then those with the largest share of touched neighbours.
        samples_per_node: Edges drawn for each node that is trained.
        num_negatives: Negatives per edge, which follow the degrees. Traced.
        inertia: The weight of the squared distance that an old row moves. Traced.
        weight_decay: The weight of a chosen row's squared length. Traced.
        learning_rate: Of the updates. Traced.
        progress: Called with the snapshots done and those in all, in place of the bar.
    """
    graph = change.graph
    if state is not None:
        settings = num_moved, num_negatives, inertia, weight_decay, learning_rate
        return _updated(key, state.anonymous(), change, *settings, samples_per_node, choice)
    edges = sampling.edge_sampler(graph, num_samples=samples_per_node * graph.num_nodes)
    objective = dataclasses.replace(training.pairs(num_negatives=num_negatives), noise_power=1.0)
    budget = _budget(change.touched, samples_per_node)
    first = training.fit_tables(key, edges, objective, dim=dim, budget=budget)
    return of_known_nodes(first, change.touched, None)


@jax.jit
def _budget(touched: Array, each: int) -> Array:
    return jnp.sum(touched > 0, dtype=jnp.float32) * each


def misfits(graph: Graph, vectors: Array, context: Array, num_negatives: Any) -> Array:
    """Each node's mean gap between the products of its arcs and their optimum, the shifted PMI.

    An arc counts only if both its ends have vectors.
    """
    sources, targets, n = graph.sources, graph.targets, graph.num_nodes
    leaving, arriving, known = graph.degrees, graph.reverse().degrees, vectors.any(axis=1)
    weights = graph.weights * (take(known, sources) & take(known, targets))
    odds = weights / take(leaving, sources) * (leaving.sum() / take(arriving, targets))
    optima = jnp.log(jnp.where(weights > 0, odds, 1) / num_negatives)
    gaps = weights * jnp.abs(pair_dots(vectors, context, sources, targets) - optima)
    return (sum_by(sources, gaps, n) + sum_by(targets, gaps, n)) * safe_power(
        leaving + arriving, -1
    )


def _chosen(change: Change, old: Any, count: Any, num_negatives: Array, choice: str) -> Array:
    """A mask of the old nodes to train."""
    graph, touched, known = change.graph, evolving(change), old.vectors.any(axis=1)
    scores, n = misfits(graph, old.vectors, old.context, num_negatives), graph.num_nodes
    if choice == "nearby":
        exposed = proximity.undirected_step(graph) @ touched.astype(jnp.float32)
        scores = known * (2 * touched + exposed + 0.02 * scores)
    count = 2 * jnp.sum(touched & known) if count is None else count
    return set_at(jnp.zeros(n, bool), jnp.argsort(-scores), jnp.arange(n) < count) & (scores > 0)


@functools.partial(jax.jit, static_argnames=("samples", "choice"))
def _updated(
    key: Array,
    old: Any,
    change: Change,
    num_moved: Any,
    num_negatives: Array,
    inertia: Array,
    decay: Array,
    rate: Array,
    samples: int,
    choice: str,
) -> Embedding:
    graph, stream, known = change.graph, Stream.of(key), old.vectors.any(axis=1)
    new, (n, dim) = evolving(change) & ~known, old.vectors.shape
    moved = _chosen(change, old, num_moved, num_negatives, choice)
    pool = Pool.of(stream.fork(-1), new | moved)
    noise = uniform(hashed(key, jnp.arange(n)[:, None], jnp.arange(dim))) - 0.5
    start = jnp.where(new[:, None], noise * _SPREAD / dim**0.5, old.vectors), old.context
    start = jax.tree.map(lambda x: jnp.where(moved[:, None], _KEPT * x, x), start)
    num_steps, lanes = ceil_div(samples, _PASSES * _POSITIVES), jnp.arange(_LANES, dtype=jnp.int32)

    def trained(turn: Array, own: Array, other: Array, origin: Array, side: Graph) -> Array:
        """One table's chosen rows after some steps against the other table."""
        arcs, strangers = ArcTable.of(side), NoiseTable.of(side.reverse().degrees, 1)

        def of_batch(batch: Array, own: Array) -> Array:
            places = batch * _LANES + lanes
            rows, draws = pool.at(places), stream.fork(turn).fork(batch)
            slots = jnp.arange(num_steps * _POSITIVES * _LANES).reshape(num_steps, -1, _LANES)
            partners = arcs.step(jnp.broadcast_to(rows, slots.shape), *draws.words(slots))
            others = strangers.draw(*draws.words(slots[:, 0, :_NEGATIVES], 1))
            anchors, pull = take(origin, rows), inertia * take(known, rows)[:, None]
            size = rate * (1 - turn // 2 / _PASSES) * (partners[0, 0] >= 0)[:, None]

            def descend(vectors: Array, drawn: tuple[Array, Array]) -> tuple[Array, None]:
                near, far = take(other, drawn[0]), take(other, drawn[1])
                pulls = jax.nn.sigmoid(-jnp.sum(vectors * near, axis=2, keepdims=True))
                slopes = jax.nn.sigmoid(vectors @ far.T) @ far * (num_negatives / _NEGATIVES)
                slopes += (
                    2 * (decay * vectors + pull * (vectors - anchors))
                    - sum(pulls * near) / _POSITIVES
                )
                return vectors - (size * slopes).astype(jnp.float32), None

            fitted = lax.scan(descend, take(own, rows), (partners, others))[0]
            return set_at(own, jnp.where(places < pool.count, rows, -1), fitted)

        return lax.fori_loop(0, sweep_max(ceil_div(pool.count, _LANES)), of_batch, own)

    def one_pass(number: Array, tables: tuple[Array, Array]) -> tuple[Array, Array]:
        context = trained(2 * number, tables[1], tables[0], old.context, graph.reverse())
        return trained(2 * number + 1, tables[0], context, old.vectors, graph), context

    vectors, context = lax.fori_loop(0, _PASSES, one_pass, start)
    return Embedding(vectors, old.ids, context)
