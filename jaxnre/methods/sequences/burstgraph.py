"""BurstGraph."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from flax import linen
from jax import Array

from jaxnre import training
from jaxnre.base.bits import Stream, hashed, index_below, quick_key, uniform
from jaxnre.base.settings import NotNegative, Positive, Size
from jaxnre.base.tracing import look_up, pytree, safe_power, static, take
from jaxnre.evaluate.linear import with_intercept
from jaxnre.graph import Embedding, Snapshots
from jaxnre.linalg import normalize
from jaxnre.methods.autoencoders.fitting import require_layers
from jaxnre.methods.decorator import applies, method
from jaxnre.methods.evolving.windows import Windows, batches_of
from jaxnre.methods.fitted import flattened, nested
from jaxnre.methods.timed import on_fitted_ids
from jaxnre.nn.autoencoder import Affine
from jaxnre.nn.layers import Layer
from jaxnre.nn.projection import glorot
from jaxnre.sampling import ArcTable
from jaxnre.training import Folder, Progress

_TARGETS, _LINKS = 512, 16  # scored for a batch, and for each of its nodes
_HEADS = "usual", "burst"


@method(staged=True)
def burstgraph(
    key: Array,
    snapshots: Snapshots,
    *,
    dim: Size = 32,
    lookback: Size = 5,
    history: Size = 32,
    emphasis: Positive = 10.0,
    divergence_weight: NotNegative = 0.1,
    num_epochs: Size = 30,
    batch_size: Size = 256,
    learning_rate: Positive = 0.005,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Predict usual links from one latent code and bursts from a sparse one.

    A link of the next snapshot is a burst if the node had none to that target in the snapshots that
    it looks back on. The vectors are the usual code's means. `infer` applies it to later snapshots.

    Paper: Zhao et al., IJCAI 2019.
    Cost: n d a step, of which an epoch has n / `batch_size`.
    Departures: Our reconstruction. A burst is a link that the window lacks. GraphSAGE has one
        layer, over all neighbours' learned vectors, with a leaky ReLU and no dropout or weight
        decay. The divergences count a tenth. Only a window's last step is decoded, and the
        cross-entropy over all targets is estimated from samples.

    Args:
        key: Decides the starting weights, the batches and the samples.
        snapshots: Usually disjoint ones. A node's row has the arcs that leave it.
        dim: The width of the codes and the state.
        lookback: How many snapshots predict the next.
        history: How many of the last snapshots are predicted in training.
        emphasis: Of a link in the cross-entropy. Traced.
        divergence_weight: Of the three divergences from posterior to prior. Traced.
        num_epochs: As in `dyngraph2vec`, like the settings below.
        batch_size: Rows per step.
        learning_rate: Constant. Traced.
        progress: Called with the epochs done and the epochs in all, in place of the bar.
        checkpoint: A folder to resume from and to save into, or a `Checkpoint`.
    """
    n, model = snapshots.num_nodes, Bursts(snapshots.num_nodes, dim)
    require_layers(n, 3 * n, 0, dim, 0)
    windows = Windows.of(key, snapshots, history, lookback)
    fit = training.fit_model(
        key,
        Evidence.loss,
        Evidence(windows, emphasis, divergence_weight, model),
        _start(key, windows, model),
        num_epochs=num_epochs,
        learning_rate=learning_rate,
        progress=progress,
        checkpoint=checkpoint,
        **batches_of(n, batch_size),
    )
    vectors, links = _outputs(Windows.last_rows(snapshots, lookback), fit.parameters, model)
    parameters = flattened({"layers": fit.parameters}) | links
    return Embedding(vectors, snapshots.ids, None, fit.status, fit.losses, parameters=parameters)


def _apply(snapshots: Snapshots, fitted: Embedding) -> Embedding:
    snapshots = on_fitted_ids(snapshots, fitted)
    rows, model = (
        Windows.last_rows(snapshots, fitted.settings["lookback"]),
        Bursts(len(fitted.ids), fitted.dim),
    )
    vectors, links = _outputs(rows, nested(fitted)["layers"], model)
    return dataclasses.replace(fitted, vectors=vectors, parameters=fitted.parameters | links)


applies(burstgraph, _apply)


def divergence(posterior: Array, prior: Array) -> Array:
    """For rows of two means, two logs of deviations and the spikes' logits, side by side."""
    (*own, odds), (*other, prior_odds) = (
        jnp.split(x, [len(x.T) // 5 * k for k in (2, 4)], 1) for x in (posterior, prior)
    )
    ratios = own[1] - other[1]
    normal = (jnp.exp(2 * ratios) + ((own[0] - other[0]) / jnp.exp(other[1])) ** 2 - 1) / 2 - ratios
    spikes = sum(
        jax.nn.sigmoid(s * odds)
        * (jax.nn.log_sigmoid(s * odds) - jax.nn.log_sigmoid(s * prior_odds))
        for s in (1, -1)
    )
    return normal.sum(axis=1) + jnp.sum(spikes, axis=1)


class Bursts(Layer):
    """From some nodes' last rows to their two codes, the two decoders, and the divergence."""

    num_nodes: int
    dim: int

    @linen.compact
    def __call__(self, nodes: Array, rows: Sequence[Any], key: Array | None = None) -> Any:
        d, table = self.dim, self.param("nodes", glorot, (self.num_nodes, self.dim))
        table = jnp.pad(
            table * (self.num_nodes / d + 1) ** 0.5, ((0, 0), (0, 1)), constant_values=1
        )
        sage, hidden, posterior_of, prior_of, onward = (
            Affine(x) for x in (d, 2 * d, 5 * d, 5 * d, d)
        )
        own, state, total = (
            look_up(table, nodes)[:, :-1],
            jnp.zeros((len(nodes), d), jnp.float32),
            jnp.float32(0),
        )
        for step, line in enumerate(rows):
            sums = line @ table
            seen = normalize(
                jax.nn.leaky_relu(
                    sage(jnp.hstack([own, sums[:, :-1] * safe_power(sums[:, -1:], -1)]))
                )
            )
            posterior = posterior_of(jax.nn.relu(hidden(jnp.hstack([seen, state]) * d**0.5 / 2)))
            total += divergence(posterior, prior_of(state) * (step > 0))
            means, logs, odds = jnp.split(posterior, [2 * d, 4 * d], axis=1)
            summary = jnp.hstack([state, means, jnp.exp(logs), jax.nn.sigmoid(odds)])
            state = normalize(jax.nn.leaky_relu(onward(summary)))
        if key is not None:
            noise = uniform(hashed(key, jnp.arange(len(nodes))[:, None], jnp.arange(3 * d)))
            means += jnp.exp(logs) * jax.scipy.special.ndtri(noise[:, d:])
            odds += jax.scipy.special.logit(noise[:, :d])
        codes = means[:, :d], means[:, d:] * jax.nn.sigmoid(odds)
        heads = [self.param(x, glorot, (self.num_nodes, d + 1)) for x in _HEADS]
        return [with_intercept(x) for x in codes], heads, total / len(rows)


@pytree
class Evidence:
    """The `data` of `training.fit_model`."""

    windows: Windows
    emphasis: Any
    divergence_weight: Any
    model: Bursts = static()

    def loss(self, parameters: Any, key: Array, places: Array) -> Array:
        """The divergences, and two weighted cross-entropies.

        Those take every target for a non-link, by a sample, and then set the links right.
        """
        (nodes, inputs, following), n = self.windows.drawn(key, places), self.model.num_nodes
        codes, heads, apart = self.model.apply({"params": parameters}, nodes, inputs, key)  # type: ignore[misc]
        stream, offset = Stream.of(key).fork(1), self.windows.logit(self.emphasis**0.5)
        others = stream.shuffled(jnp.arange(min(n, _TARGETS), dtype=jnp.int32), n)
        rows = following.matrix
        arcs = ArcTable(rows.offsets, rows.places, None, jnp.int32(n.bit_length()))
        targets, weights = _some_links(stream, arcs, following.rows)
        usual = sum(arcs.locate(jnp.tile(x.rows, (_LINKS, 1)), targets)[1] for x in inputs) > 0
        total = self.divergence_weight * apart
        for code, head, own in zip(codes, heads, (usual, ~usual), strict=True):
            total += n * jax.nn.softplus(code @ look_up(head, others).T + offset).mean(axis=1)
            scores = jnp.sum(code * look_up(head, targets), axis=2) + offset
            errors = self.emphasis * jax.nn.softplus(-scores) - jax.nn.softplus(scores)
            total += jnp.sum(errors * weights * own, axis=0)
        return jnp.mean(total)


def _some_links(stream: Stream, arcs: ArcTable, rows: Array) -> tuple[Array, Array]:
    """A random run of each row's targets, on a first axis, and for how many each stands."""
    (low, high), places = arcs.row(rows), jnp.arange(_LINKS, dtype=jnp.int32)[:, None]
    counts = high - low
    first = index_below(stream.words(jnp.arange(len(rows)), -1)[0], counts)
    targets = take(arcs.targets, low + (first + places) % jnp.maximum(counts, 1))
    return targets, (places < counts) * jnp.maximum(counts.astype(jnp.float32) / _LINKS, 1)


@functools.partial(jax.jit, static_argnames="model")
def _start(key: Array, windows: Windows, model: Bursts) -> Any:
    return model.init(quick_key(key), *windows.drawn(key, jnp.zeros(1, jnp.int32))[:2])["params"]


@functools.partial(jax.jit, static_argnames="model")
def _outputs(rows: Any, parameters: Any, model: Bursts) -> tuple[Array, dict[str, Array]]:
    codes, heads, _ = model.apply({"params": parameters}, jnp.arange(model.num_nodes), rows)  # type: ignore[misc]
    return codes[0][:, :-1], {"links/left": jnp.stack(codes), "links/right": jnp.stack(heads)}
