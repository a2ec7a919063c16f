"""Low-rank asymmetric projections."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import optax
from flax import linen
from jax import Array

from jaxnre import training
from jaxnre.base.bits import Stream, index_below, quick_key
from jaxnre.base.errors import InputError
from jaxnre.base.memory import require_room
from jaxnre.base.settings import NotNegative, Positive, Size
from jaxnre.base.tracing import look_up, pytree, static
from jaxnre.graph import Embedding, Graph
from jaxnre.methods.decorator import method
from jaxnre.methods.scales import sources_and_targets
from jaxnre.nn.layers import Layer
from jaxnre.sampling import ArcTable
from jaxnre.sampling.walks import first_order_walks
from jaxnre.training import Folder, Optimizer, Progress

_NUM_SHARED = 512  # negatives, which a batch shares
_LEAST_BATCH, _MOST_BATCHES = 256, 16  # a step updates the whole table, so an epoch has few
_SPREAD = 0.03


@method(staged=True)
def asymmetric_projections(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 64,
    hidden_dim: Size = 100,
    symmetric: bool = False,
    window: Size = 3,
    num_negatives: Positive = 5.0,
    weight_decay: NotNegative = 1e-6,
    num_epochs: Size = 200,
    learning_rate: Positive = 0.003,
    optimizer: Optimizer = optax.adam,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Score the arc from u to v as `f(u)^T L R f(v)`, of low rank.

    f is a two-layer network with batch normalisation over a table. As in `hope`, scale 1 holds the
    nodes as sources and scale 2 as targets, and `vectors @ context.T` is the score.

    Paper: Abu-El-Haija et al., CIKM 2017.
    Cost: n `window` `hidden_dim` (`hidden_dim` + d) an epoch.
    Departures: Adam replaces PercentDelta, f ends without a ReLU, every node starts as many pairs,
        and a batch shares uniform negatives, so a few are neighbours.

    Args:
        key: Decides the start and the samples.
        graph: Any graph.
        dim: The width of both scales together.
        hidden_dim: The width of the table and of both layers.
        symmetric: Whether R is L^T, so that the score ignores direction.
        window: A node is paired with this many steps of a walk from it.
        num_negatives: Negatives per positive pair. Traced.
        weight_decay: The weight of half the squared norm of all parameters. Traced.
        num_epochs: Walks from each node.
        learning_rate: Constant. Traced.
        optimizer: A function from the learning rate to an optax optimizer.
        progress: Called with the epochs done and the epochs in all, in place of the bar.
        checkpoint: A folder to resume from and to save into, or a `Checkpoint`.
    """
    if dim < 2:
        raise InputError("The source and the target half need a `dim` of at least 2.")
    n = graph.num_nodes
    require_room(lambda d: n * (10 * hidden_dim + 3 * d), "`dim`", dim, "Training")
    model = _Projections(n, hidden_dim, dim // 2, symmetric)
    arcs, start = _started(key, graph, model)
    fit = training.fit_model(
        key,
        _Pairs.loss,
        _Pairs(arcs, num_negatives, weight_decay, model, window),
        start,
        num_examples=n,
        batch_size=max(_LEAST_BATCH, n // _MOST_BATCHES),
        num_epochs=num_epochs,
        learning_rate=learning_rate,
        optimizer=optimizer,
        progress=progress,
        checkpoint=checkpoint,
    )
    return _finished(graph, model, fit, dim)


class _Projections(Layer):
    num_nodes: int
    width: int
    rank: int
    symmetric: bool

    @linen.compact
    def __call__(self, rows: Array) -> tuple[Array, Array]:
        def normalised(x: Array, name: str) -> Array:
            x = self.mapped(x, self.width, name)
            return (x - x.mean(axis=0)) * jax.lax.rsqrt(x.var(axis=0) + 1e-3)

        shape = self.num_nodes, self.width
        table = self.param("table", lambda key: _SPREAD * Stream.of(key).noise(shape))
        hidden = normalised(look_up(table, rows), "first") + self.bias(self.width, "first_bias")
        hidden = normalised(jax.nn.relu(hidden), "last") + self.bias(self.width, "last_bias")
        sources = self.mapped(hidden, self.rank, "left")
        return sources, sources if self.symmetric else self.mapped(hidden, self.rank, "right")


@pytree
class _Pairs:
    arcs: ArcTable
    num_negatives: Any
    weight_decay: Any
    model: _Projections = static()
    window: int = static()

    def loss(self, parameters: Any, key: Array, rows: Array) -> Array:
        stream, count = Stream.of(key), len(rows)
        met = first_order_walks(stream, self.arcs, rows, self.window + 1)[:, 1:]
        words, _ = stream.words(jnp.arange(_NUM_SHARED), -1)
        others = index_below(words, self.model.num_nodes)
        batch = jnp.concatenate([rows, others, jnp.where(met < 0, rows[:, None], met).ravel()])
        halves: Any = self.model.apply({"params": parameters}, batch)
        sources, (_, far, near) = (
            halves[0][:count],
            jnp.split(halves[1], [count, count + _NUM_SHARED]),
        )
        scores = jnp.sum(sources[:, None] * near.reshape(*met.shape, -1), axis=2)
        pulls = jnp.mean(jax.nn.softplus(-scores) * ((met >= 0) & (met != rows[:, None])))
        pushes = self.num_negatives * jax.nn.softplus(sources @ far.T).mean()
        return pulls + pushes + self.weight_decay * optax.tree.norm(parameters, squared=True) / 2


@functools.partial(jax.jit, static_argnames="model")
def _started(key: Array, graph: Graph, model: _Projections) -> tuple[ArcTable, Any]:
    return ArcTable.of(graph), model.init(quick_key(key), jnp.zeros(1, jnp.int32))["params"]


@functools.partial(jax.jit, static_argnames=("model", "dim"))
def _finished(graph: Graph, model: _Projections, fit: training.Fit, dim: int) -> Embedding:
    halves: Any = model.apply({"params": fit.parameters}, jnp.arange(graph.num_nodes))
    return sources_and_targets(graph, halves, dim, status=fit.status, losses=fit.losses)
