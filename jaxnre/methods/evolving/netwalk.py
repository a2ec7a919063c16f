"""NetWalk."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import Array, lax

from jaxnre import evaluate, training
from jaxnre.base.bits import Stream
from jaxnre.base.memory import require_room
from jaxnre.base.settings import Fraction, Length, NotNegative, Positive, Size
from jaxnre.base.tracing import look_up, pytree, safe_power, static, take
from jaxnre.evaluate.clustering import lloyd
from jaxnre.graph import Change, Embedding
from jaxnre.methods.fitted import checked_pairs, result_of
from jaxnre.methods.incremental import incremental
from jaxnre.sampling.edges import NoiseTable
from jaxnre.sampling.pools import Pool
from jaxnre.sampling.reservoirs import Reservoirs
from jaxnre.sampling.walks import first_order_walks

_WEIGHTS = "encoder", "decoder", "output_bias", "code_bias"
_SHARED_OUTPUTS, _MAX_WALKS, _EDGES = 64, 2**15, 2**12
_FIRST_EPOCHS = 4  # times those of an update
_SPREAD = 0.6


@incremental(
    by_node=dict.fromkeys([*_WEIGHTS[:3], "slots", "shares", "degrees"], 0), undirected=True
)
def netwalk(
    key: Array,
    state: Embedding | None,
    change: Change,
    *,
    dim: Size = 20,
    walk_length: Length = 3,
    num_slots: Size = 10,
    reconstruction_weight: NotNegative = 3400.0,
    sparsity: NotNegative = 2.0,
    weight_decay: NotNegative = 0.0017,
    num_centres: Size = 3,
    retention: Fraction = 0.01,
    num_epochs: Size = 30,
    learning_rate: Positive = 0.25,
) -> Embedding:
    """Encode the nodes of short walks alike, and cluster the edges as they come.

    `edge_anomalies` scores edges by their distance from the clusters.

    Paper: Yu et al., KDD 2018.
    Cost: n d a step, however few nodes changed.
    Departures: A step draws walks from the changed nodes and samples the outputs. Reservoirs keep
        their law under weights and deletions. New edges join the nearest cluster. The settings are
        ours: the rate and two weights are larger.

    Args:
        key: Decides the walks and the starting weights.
        snapshots: Undirected, or taken as A + A^T.
        dim: The width of the codes, which lie between 0 and 1.
        walk_length: Nodes per walk.
        num_slots: The neighbours that each node keeps in its reservoir.
        reconstruction_weight: The paper's gamma, that of the mean error on one-hot rows. Traced.
        sparsity: The paper's beta, which holds each unit's mean near a half. Traced.
        weight_decay: The weight of half the mean squared weight. Traced.
        num_centres: The clusters of the edges' codes.
        retention: The paper's alpha: how much a cluster's old edges count against its new. Traced.
        num_epochs: Steps for each update. The first snapshot gets 4 times as many.
        learning_rate: Of Adam. Traced.
        progress: Called with the snapshots done and those in all, in place of the bar.
    """
    n, old = change.graph.num_nodes, state and state.parameters
    require_room(lambda d: n * (14 * d + 4 * num_slots), "`dim`", dim, f"Training {n:,} codes")
    penalties = reconstruction_weight, sparsity, weight_decay
    task, weights, edges = _task(key, change, old, penalties, dim, num_slots, walk_length)
    fit = training.fit_model(
        key,
        Cliques.loss,
        task,
        weights,
        num_epochs=num_epochs * _FIRST_EPOCHS,
        budget=num_epochs * (1 if old else _FIRST_EPOCHS),
        learning_rate=learning_rate,
        optimizer=_adam,
    )
    codes, clusters = _clustered(key, fit.parameters, edges, old, retention, num_centres)
    parameters = fit.parameters | clusters | vars(task.reservoirs)
    return Embedding(
        codes, change.graph.ids, None, fit.status, parameters=parameters, by_distance=True
    )


def _adam(rate: Any) -> optax.GradientTransformation:
    """With so large an epsilon, a node that is on few walks moves in proportion to their number."""
    return optax.adam(rate, eps=0.1)


def edge_anomalies(fitted: Embedding, pairs: Any) -> Array:
    """How odd each pair of rows is: for `netwalk`, its code's distance from the nearest cluster.

    A result of `addgraph` gives its score before the sigmoid.
    """
    fitted = result_of(fitted, "netwalk", "addgraph")
    pairs = checked_pairs(fitted, pairs)
    if fitted.method == "addgraph":
        return jnp.asarray(-evaluate.link_scores(fitted, pairs, directed=False))
    codes = evaluate.edge_features(fitted.vectors, pairs)
    return _distances(codes, fitted.parameters["centres"]).min(axis=0)


def _distances(codes: Array, centres: Array) -> Array:
    return lax.map(lambda centre: jnp.linalg.norm(codes - centre, axis=1), centres)


def clique_spread(codes: Array) -> Array:
    """For each walk, the sum over its pairs of squared distances. Axis 0 runs along the walks."""
    return len(codes) * jnp.sum((codes - sum(codes) / len(codes)) ** 2, axis=(0, 2))


@pytree
class Cliques:
    """The `data` of `training.fit_model`."""

    reservoirs: Reservoirs
    nodes: Pool
    starts: Pool
    penalties: tuple[Any, ...]
    walk_length: int = static()

    def loss(self, weights: Any, key: Array, _: Array) -> Array:
        """The paper's four terms, for one walk from each start."""
        stream, (gamma, beta, decay), n = Stream.of(key), self.penalties, len(self.nodes.rows)
        places = jnp.arange(min(n, _MAX_WALKS), dtype=jnp.int32)
        starts = self.starts.at(places + (stream.words(0, -1)[0] >> 2).astype(jnp.int32))
        rows = jnp.maximum(
            first_order_walks(stream, self.reservoirs, starts, self.walk_length).T, 0
        )
        codes = jax.nn.sigmoid(look_up(weights["encoder"], rows) + weights["code_bias"])
        spread, codes, rows = (
            clique_spread(codes).mean(),
            codes.reshape(rows.size, -1),
            rows.ravel(),
        )
        others = self.nodes.draw(stream.words(jnp.arange(_SHARED_OUTPUTS), -2)[0])
        count = jnp.maximum(self.nodes.count, 1).astype(jnp.float32)

        def outputs(scores: Array, nodes: Array) -> Array:
            return jax.nn.sigmoid(scores + look_up(weights["output_bias"], nodes))

        own = outputs(jnp.sum(codes * look_up(weights["decoder"], rows), axis=1), rows)
        rest = outputs(codes @ look_up(weights["decoder"], others).T, others)
        error = jnp.mean(1 - 2 * own) / count + jnp.mean(rest**2)
        usage = jnp.clip(codes.mean(axis=0), 1e-6, 1 - 1e-6)
        divergence = -jnp.mean(jnp.log(4 * usage * (1 - usage))) / 2
        squares = sum(jnp.sum(weights[x] ** 2) for x in _WEIGHTS[:2]) / (count * codes.shape[1])
        mean = spread + gamma / 2 * error + beta * divergence + decay / 2 * squares
        return mean * self.starts.count


@functools.partial(jax.jit, static_argnums=(4, 5, 6))
def _task(
    key: Array, change: Change, old: Any, penalties: Any, dim: int, slots: int, length: int
) -> Any:
    stream, n = Stream.of(key).fork(-1), change.graph.num_nodes
    kept = old and Reservoirs(old["slots"], old["shares"], old["degrees"])
    reservoirs = Reservoirs.of(stream, change, kept or Reservoirs.empty(n, slots))
    present = reservoirs.degrees > 0
    nodes, starts = (Pool.of(stream, x) for x in (present, present & (change.touched > 0)))
    task = Cliques(reservoirs, nodes, starts, penalties, length)
    edges = take(
        change.ends.T, NoiseTable.of(change.amounts, 0).draw(*stream.words(jnp.arange(_EDGES), -3))
    )
    count = jnp.sum(change.amounts > 0, dtype=jnp.float32)
    if old:
        return task, {name: old[name] for name in _WEIGHTS}, (edges, count)
    tables = (stream.noise((n, dim), k) * _SPREAD for k in (-4, -5))
    weights = *tables, jnp.zeros(n, jnp.float32), jnp.zeros(dim, jnp.float32)
    return task, dict(zip(_WEIGHTS, weights, strict=True)), (edges, count)


@functools.partial(jax.jit, static_argnames="k")
def _clustered(key: Array, weights: Any, new: Any, old: Any, retention: Any, k: int) -> Any:
    codes, (edges, count) = jax.nn.sigmoid(weights["encoder"] + weights["code_bias"]), new
    points = evaluate.edge_features(codes, edges)
    nearest = _distances(points, old["centres"]).argmin(axis=0) if old else lloyd(key, points, k, 3)
    member = jax.nn.one_hot(nearest, k, dtype=jnp.float32).T * (count / len(points))
    sums, sizes = member @ points, member.sum(axis=1)
    if old:
        kept = retention * old["sizes"]
        sums = kept[:, None] * old["centres"] + (1 - retention) * sums
        shares, sizes = kept + (1 - retention) * sizes, sizes + old["sizes"]
    else:
        shares = sizes
    return codes, {"centres": sums * safe_power(shares, -1)[:, None], "sizes": sizes}
