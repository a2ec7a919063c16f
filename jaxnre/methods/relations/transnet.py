"""TransNet."""

import dataclasses
import functools
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import Array

from jaxnre import linalg, nn, sampling, training
from jaxnre.base.bits import Stream, index_below, quick_key
from jaxnre.base.settings import DropRate, Length, NotNegative, Positive, Size
from jaxnre.base.tracing import ceil_div, pytree, static, take
from jaxnre.graph import EdgeLabels, Embedding, Graph
from jaxnre.methods.decorator import method
from jaxnre.methods.fitted import checked_pairs, flattened, nested, result_of
from jaxnre.nn.projection import dropped
from jaxnre.sampling.edges import NoiseTable
from jaxnre.training import Folder, Optimizer, Progress

_WARM_UP = 0.2  # the share of the steps that train the autoencoder alone
_EPOCHS, _MIN_STEPS = 60, 3000
_WEIGHT_DECAY = 1e-3


@method(staged=True, needs=("edge_labels",))
def transnet(
    key: Array,
    graph: Graph,
    *,
    dim: Length = 128,
    margin: Positive = 1.0,
    reconstruction_weight: NotNegative = 0.5,
    emphasis: Positive = 50.0,
    dropout: DropRate = 0.5,
    num_epochs: Size | None = None,
    batch_size: Size = 128,
    learning_rate: Positive = 0.005,
    optimizer: Optimizer = optax.adam,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Learn the labels of an edge as a translation from its head to its tail.

    An autoencoder turns a set of labels into a vector, which should lead from the source's head
    vector to the target's tail vector. Those are the two `scales`. `edge_label_scores` decodes the
    difference for any pair. Edges without labels only keep their ends from being negatives. The
    settings not listed here are those of `deepwalk`.

    Paper: Tu et al., IJCAI 2017.
    Cost: m d times the labels, an epoch.
    Departures: Edges are drawn by weight, the rate falls linearly, and negatives are filtered by
        the training edges alone.

    Args:
        graph: From `from_labelled_edges` or `read_labelled_edges`.
        dim: The width of the head and the tail vector together.
        margin: Traced, like the next three.
        reconstruction_weight: The paper's alpha, that of the autoencoder's error.
        emphasis: The paper's beta: how much more an error counts on a label that is there.
        dropout: On the labels' vector.
        num_epochs: Arcs drawn, per arc of the graph. By default 60, or what makes 3,000 steps. The
            first fifth trains the autoencoder alone.
        batch_size: Arcs in a step.
    """
    weights = margin, reconstruction_weight, emphasis, dropout
    task, table, coder = _started(key, graph, weights, dim // 2, batch_size)
    steps = ceil_div((num_epochs or _EPOCHS) * graph.capacity, batch_size)
    fit = training.fit_rows(
        key,
        task,
        table,
        coder,
        num_steps=steps if num_epochs else max(steps, _MIN_STEPS),
        learning_rate=learning_rate,
        shared_rate=learning_rate,
        optimizer=optimizer,
        progress=progress,
        checkpoint=checkpoint,
    )
    return _result(graph, fit, dim)


def _run(coder: Any, part: str, values: Any) -> Any:
    num_labels, width = coder["joining_0"]["kernel"].shape
    return nn.Autoencoder((num_labels,), (width,)).apply({"params": coder}, values, method=part)


def label_error(chances: Array, truth: Array, emphasis: Any) -> Array:
    """Each row's L1 error, which counts `emphasis` times on the labels that are there."""
    return jnp.sum(jnp.where(truth, emphasis * (1 - chances), chances), axis=-1)


@pytree
class Translations:
    """A `training.RowTask`. The table holds the head vectors, then the tail vectors."""

    labelled: NoiseTable
    sources: Array
    arcs: sampling.ArcTable
    labels: EdgeLabels
    weights: tuple[Any, Any, Any, Any]
    batch_size: int = static()

    def draw(self, stream: Stream, done: Array) -> tuple[Array, Any]:
        """Each arc's head and tail, another head and tail, its labels, and as many others."""
        n, places = len(self.arcs.offsets) - 1, jnp.arange(self.batch_size)
        arcs = self.labelled.draw(*stream.words(places, 0))
        u, v, labels = (
            take(self.sources, arcs),
            take(self.arcs.targets, arcs),
            self.labels.of_arcs(arcs),
        )
        x, y = (index_below(word, n) for word in stream.words(places, 1))
        words = stream.words(places[:, None], 2 + jnp.arange(labels.codes.shape[1]))[0]
        drawn = index_below(words, len(labels.names))
        others = dataclasses.replace(labels, codes=jnp.where(labels.codes < 0, -1, drawn))
        sets = jnp.stack([labels.dense(), others.dense() & ~labels.dense()])
        absent = self.arcs.find(jnp.stack([x, u]), jnp.stack([v, y]))[1] == 0
        usable = jnp.vstack([absent, sets[1].any(axis=1)]) & (arcs >= 0) & (done >= _WARM_UP)
        return jnp.stack([u, n + v, x, n + y]), (sets, usable, stream.fork(-1))

    def loss(self, vectors: Array, coder: Any, batch: Any) -> Array:
        """The three margins, the autoencoder's error in each, and its penalty."""
        (sets, usable, stream), (margin, alpha, emphasis, dropout) = batch, self.weights
        u, v, other_u, other_v = linalg.normalize(vectors)
        flat = sets.reshape(-1, sets.shape[2])
        codes = dropped(stream.key(), dropout, _run(coder, "encode", [flat.astype(jnp.float32)]))
        errors = label_error(jax.nn.sigmoid(_run(coder, "decode", codes)[0]), flat, emphasis)
        (own, other), (own_error, other_error) = jnp.split(codes, 2), jnp.split(errors, 2)
        wrong = jnp.stack([other_u + own - v, u + own - other_v, u + other - v])
        lengths = jnp.abs(u + own - v).sum(axis=-1), jnp.abs(wrong).sum(axis=-1)
        total = jnp.sum(training.margin_loss(*lengths, margin) * usable)
        total += alpha * jnp.sum(5 * own_error + other_error)  # five of the six sets are its own
        return total + _WEIGHT_DECAY / 2 * optax.tree.norm(coder, squared=True)


@functools.partial(jax.jit, static_argnames=("width", "batch_size"))
def _started(
    key: Array, graph: Graph, weights: Any, width: int, batch_size: int
) -> tuple[Translations, Array, Any]:
    labels = graph.require("edge_labels", "transnet")
    table = training.random_table(key, graph.num_nodes, 2 * width, 2**0.5).reshape(-1, width)
    labelled = NoiseTable.of(graph.weights * (labels.codes[:, 0] >= 0), 1)
    task = Translations(
        labelled, graph.sources, sampling.ArcTable.of(graph), labels, weights, batch_size
    )
    blank = [jnp.zeros((1, len(labels.names)), jnp.float32)]
    coder = nn.Autoencoder((len(labels.names),), (width,)).init(quick_key(key), blank)["params"]
    return task, table, coder


@functools.partial(jax.jit, static_argnames="dim")
def _result(graph: Graph, fit: training.Fit, dim: int) -> Embedding:
    (table, coder), labels = fit.parameters, graph.require("edge_labels", "transnet")
    labelled = graph.with_weights(graph.weights * (labels.codes[:, 0] >= 0))
    trained = jnp.append(labelled.degrees, labelled.reverse().degrees) > 0
    vectors = jnp.hstack(jnp.split(linalg.normalize(table) * trained[:, None], 2))
    return Embedding(
        jnp.pad(vectors, ((0, 0), (0, dim % 2))),
        graph.ids,
        status=fit.status,
        losses=fit.losses,
        scale_widths=(dim // 2, dim // 2),
        parameters=flattened(coder),
        vocabulary=labels.names,
    )


def edge_label_scores(fitted: Embedding, pairs: Any) -> Array:
    """For pairs of rows, TransNet's log odds of each label in `fitted.vocabulary`."""
    heads, tails = (x.vectors for x in result_of(fitted, "transnet").scales)
    sources, targets = checked_pairs(fitted, pairs).T
    return _run(nested(fitted), "decode", tails[targets] - heads[sources])[0]
