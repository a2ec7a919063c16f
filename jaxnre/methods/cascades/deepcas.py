"""DeepCas."""

import dataclasses
import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import linen
from jax import Array, lax

from jaxnre import nn, sampling, training
from jaxnre.base.bits import Stream, exponentials, quick_key
from jaxnre.base.errors import InputError
from jaxnre.base.memory import require_floats
from jaxnre.base.settings import Length, NotNegative, Order, Positive, Size
from jaxnre.base.tracing import is_concrete, pytree, static, sum_by, take
from jaxnre.graph import CascadeGraphs, Embedding
from jaxnre.graph.compiled import Signature
from jaxnre.graph.edges import at_mean_weight_one
from jaxnre.graph.graph import segment_ids
from jaxnre.methods.decorator import method
from jaxnre.methods.fitted import flattened, nested, result_of
from jaxnre.methods.scales import part_of
from jaxnre.nn.autoencoder import Affine
from jaxnre.nn.layers import Layer
from jaxnre.sampling.walks import StoredWalks, first_order_walks
from jaxnre.training import Folder, Optimizer, Progress

_SMOOTHING = 0.01
_BLOCK = 20  # walks that share a weight
_SIZES = 20  # powers of two, each with its own weights
_FALL = 0.7  # at first, of the log odds of stopping, for each doubling of a cascade's size
_MIN_CASCADES = 3  # a rarer user's vector would only name its cascade, so it is unknown
_HELD_OUT = 7  # one cascade in this many decides when to stop


class Regressor(Layer):
    """From the vectors along a cascade's walks, and its size, to `log2(1 + growth)`."""

    width: int

    @linen.compact
    def __call__(self, vectors: Array, mask: Array, sizes: Array) -> Array:
        states = nn.GRU(2 * self.width, bidirectional=True)(vectors, mask)
        places = self.bias(mask.shape[2], "places")
        logits = self.bias(_SIZES, "sizes") - _FALL * np.arange(_SIZES, dtype=np.float32)
        buckets = jnp.minimum(31 - lax.clz(sizes + 1), _SIZES - 1)
        weights = walk_weights(jax.nn.sigmoid(logits)[buckets], mask.shape[1])
        hidden = jnp.einsum("ck,t,cktd->cd", weights, jax.nn.softmax(places), states)
        for width in self.width, max(self.width // 2, 1):
            hidden = jnp.tanh(Affine(width)(hidden))
        return hidden @ self.bias(hidden.shape[1], "readout") + self.bias(1)


def walk_weights(chances: Array, num_walks: int) -> Array:
    """For each cascade's chance a, `a (1 - a)^b` for each walk, where b numbers its block."""
    blocks = (np.arange(num_walks) // _BLOCK).astype(np.float32)
    return chances[:, None] * (1 - chances[:, None]) ** blocks


def _known_growth(arguments: dict[str, Any]) -> dict[str, Any]:
    growth = arguments["cascades"].growth
    if is_concrete(growth) and np.isnan(growth).any():
        raise InputError("deepcas learns from the growth of each cascade. Give `growth`.")
    return {}


@method(staged=True, prepare=_known_growth)
def deepcas(
    key: Array,
    cascades: CascadeGraphs,
    *,
    dim: Size = 50,
    hidden_dim: Size = 32,
    num_walks: Size = 200,
    walk_length: Length = 10,
    from_size: bool = True,
    l1_penalty: NotNegative = 1e-3,
    num_epochs: Size = 40,
    patience: Order = 8,
    batch_size: Size = 32,
    learning_rate: Positive = 0.01,
    optimizer: Optimizer = optax.adam,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Predict a cascade's growth from walks on its early graph.

    Skip-gram on the walks gives the users' vectors, which are the result's. A two-way GRU reads
    each walk, attention pools them, and a network gives `log2(1 + growth)`: see `predict_growth`.
    The settings not listed here are those of `gcn`.

    Paper: Li et al., WWW 2017.
    Cost: `hidden_dim` (`hidden_dim` + d) for each node of each walk, an epoch.
    Departures: The network corrects a regression on size, unless `from_size=False`. The users'
        vectors stay fixed, a user of fewer than 3 cascades has zeros, every round of walks starts
        in one order, and a seventh of the cascades decides when to stop. The penalty is L1 alone.

    Args:
        cascades: From `observe_cascades` or `from_cascade_graphs`.
        hidden_dim: The width of each direction of the GRU.
        num_walks: For each cascade.
        walk_length: Nodes per walk.
        from_size: Whether the network corrects a regression on the log of the size, which helps
            on few cascades. The paper's does not.
        l1_penalty: The weight of the parameters' absolute values. Traced.
        batch_size: Cascades in a step.
    """
    walks = cascade_walks(key, cascades, num_walks, walk_length)
    corpus = StoredWalks(walks, 4.0, cascades.num_nodes)
    objective = training.skip_gram(window=walk_length - 1)
    users = training.fit_tables(
        key, corpus, objective, dim=dim, **part_of(progress, checkpoint, 0, 2)
    )
    task, start = _started(key, cascades, walks, users.vectors, l1_penalty, hidden_dim, from_size)
    held = len(walks) // _HELD_OUT
    fit = training.fit_model(
        key,
        Growth.loss,
        task,
        start,
        num_examples=len(walks) - held,
        batch_size=batch_size,
        num_epochs=num_epochs,
        learning_rate=learning_rate,
        optimizer=optimizer,
        validate=Growth.held_out_error if held else None,
        patience=patience,
        **part_of(progress, checkpoint, 1, 2),
    )
    kept = flattened({"network": fit.parameters, "trend": task.trend, "horizon": cascades.horizon})
    status = jnp.maximum(users.status, fit.status)
    return Embedding(task.users, cascades.ids, None, status, fit.losses, parameters=kept)


@functools.partial(jax.jit, static_argnames=("count", "length"))
def cascade_walks(key: Array, cascades: CascadeGraphs, count: int, length: int) -> Array:
    """Cascades by walks by users, with -1 after a dead end.

    Starts are drawn by out-degree, without replacement until every user has had a turn.
    """
    graph, offsets, stream = at_mean_weight_one(cascades.graph), cascades.offsets, Stream.of(key)
    require_floats(4 * len(offsets) * count * length, "Holding the walks", "Lower `num_walks`")
    graph = graph.with_weights(graph.weights + _SMOOTHING * (graph.weights > 0))
    waits = exponentials(stream.words(jnp.arange(graph.num_nodes), -1)[0])
    owners = segment_ids(offsets, graph.num_nodes)
    order = jnp.lexsort((waits / (graph.degrees + _SMOOTHING), owners)).astype(jnp.int32)
    turns = jnp.arange(count, dtype=jnp.int32) % jnp.diff(offsets)[:, None]
    starts = take(order, offsets[:-1, None] + turns).ravel()
    entries = first_order_walks(stream, sampling.ArcTable.of(graph), starts, length)
    return jnp.where(entries < 0, -1, take(cascades.nodes, entries)).reshape(-1, count, length)


@pytree
class Growth:
    """The `data` of `training.fit_model`, with the cascades in random order."""

    users: Array
    walks: Array
    sizes: Array
    targets: Array
    trend: Array  # a slope in the log of the size, and an intercept
    l1_penalty: Any
    model: Regressor = static()

    def predicted(self, parameters: Any, rows: Array) -> Array:
        """`log2(1 + growth)` of some cascades."""
        walks = take(self.walks, rows)
        inputs = take(self.users, walks), walks >= 0, take(self.sizes, rows)
        expected = jnp.polyval(self.trend, jnp.log2(inputs[2].astype(jnp.float32)))
        return expected + self.model.apply({"params": parameters}, *inputs)  # type: ignore[operator]

    @jax.jit
    def each_predicted(self, parameters: Any, rows: Array) -> Array:
        """`predicted`, one cascade at a time."""
        return lax.map(lambda row: self.predicted(parameters, row[None])[0], rows)

    def loss(self, parameters: Any, key: Array, rows: Array) -> Array:
        """The mean squared error and the penalty."""
        errors = self.predicted(parameters, rows) - take(self.targets, rows)
        return jnp.mean(errors**2) + self.l1_penalty * optax.tree.norm(parameters, ord=1)

    def held_out_error(self, parameters: Any) -> Array:
        """That of the last cascades."""
        rows = len(self.walks) - 1 - jnp.arange(len(self.walks) // _HELD_OUT)
        return jnp.mean((self.each_predicted(parameters, rows) - take(self.targets, rows)) ** 2)


@functools.partial(jax.jit, static_argnames=("width", "from_size"))
def _started(
    key: Array,
    cascades: CascadeGraphs,
    walks: Array,
    users: Array,
    decay: Any,
    width: int,
    from_size: bool,
) -> tuple[Growth, Any]:
    order = Stream.of(key).shuffled(jnp.arange(len(walks), dtype=jnp.int32), len(walks))
    met = sum_by(cascades.nodes, jnp.ones_like(cascades.nodes), len(users)) >= _MIN_CASCADES
    users, targets = users * met[:, None], jnp.log2(1 + cascades.growth)[order]
    sizes, model = jnp.diff(cascades.offsets)[order], Regressor(width)
    start = model.init(quick_key(key), users[walks[:1]], walks[:1] >= 0, sizes[:1])["params"]
    logs = jnp.log2(sizes.astype(jnp.float32))
    slope = from_size * jnp.mean((logs - logs.mean()) * targets) / (logs.var() + 1e-3)
    trend = jnp.stack([slope, targets.mean() - slope * logs.mean()])
    return Growth(users, walks[order], sizes, targets, trend, decay, model), start


def predict_growth(key: Array, cascades: CascadeGraphs, fitted: Embedding) -> Array:
    """How many more users each cascade will reach, by a result of `deepcas`.

    The key decides the walks. A user who was not fitted has a vector of zeros.
    """
    Signature(predict_growth).bind(key, cascades, fitted)
    kept, settings = nested(result_of(fitted, "deepcas")), fitted.settings
    if abs(cascades.horizon - kept["horizon"]) > 0:
        raise InputError(
            f"The model was fitted on cascades that were watched for {kept['horizon']:g}, and "
            f"these were for {cascades.horizon:g}. Use one `horizon`."
        )
    rows = cascades.rows_in(fitted.ids) % (len(fitted.ids) + 1)
    known = dataclasses.replace(cascades.anonymous(), nodes=rows)
    walks = cascade_walks(key, known, settings["num_walks"], settings["walk_length"])
    users, model = jnp.pad(fitted.vectors, ((0, 1), (0, 0))), Regressor(settings["hidden_dim"])
    task = Growth(users, walks, jnp.diff(cascades.offsets), known.growth, kept["trend"], 0, model)
    return jnp.maximum(2 ** task.each_predicted(kept["network"], jnp.arange(len(walks))) - 1, 0)
