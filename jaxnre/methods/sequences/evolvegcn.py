"""EvolveGCN."""

import dataclasses
import functools
from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np
from flax import linen
from jax import Array, lax

from jaxnre import nn, training
from jaxnre.base.bits import Stream, index_below, quick_key
from jaxnre.base.memory import require_room
from jaxnre.base.settings import Positive, Size
from jaxnre.base.tracing import look_up, pytree, static, take
from jaxnre.graph import Embedding, Graph, Snapshots
from jaxnre.graph.edges import at_mean_weight_one
from jaxnre.linalg import Sparse
from jaxnre.methods.decorator import applies, method
from jaxnre.methods.fitted import flattened, nested
from jaxnre.nn.autoencoder import Affine
from jaxnre.nn.layers import Layer
from jaxnre.nn.projection import glorot
from jaxnre.sampling.pools import Pool
from jaxnre.training import Folder, Progress

_BINS = np.unique(np.geomspace(1, 2**12, 39).astype(np.int32))[:31]
_LINKS, _NEGATIVES = 128, 16  # of any nodes, and as many of the active ones
_SLOPE = 0.23  # the mean slope of a randomised leaky ReLU


@method(staged=True)
def evolvegcn(
    key: Array,
    snapshots: Snapshots,
    *,
    dim: Size = 100,
    variant: Literal["o", "h"] = "o",
    lookback: Size = 10,
    num_epochs: Size | None = None,
    learning_rate: Positive = 0.005,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """A GCN on degrees, whose weights a GRU carries through the snapshots.

    A perceptron on two nodes' vectors scores the next snapshot's links. No weight belongs to a
    node, so `infer` applies it to any snapshots.

    Paper: Pareja et al., AAAI 2020.
    Cost: m d + n d² a step; for H, that in each snapshot of `lookback`.
    Departures: Large degrees share their one-hot columns, the ReLU's slope is fixed, and O has the
        GRU of the authors' code. A step samples 128 links and 32 shared false targets.

    Args:
        key: Decides the starting weights and the samples.
        snapshots: Usually disjoint ones. Messages pass both ways.
        dim: The width of both layers.
        variant: The GRU reads its own weights, "o", or a summary of the nodes, "h".
        lookback: The snapshots through which the weights evolve. O reads only the last of them.
        num_epochs: Each takes as many steps as there are snapshots, and at least 20. By default 80
            for O, and 20 for H, whose steps cost more.
        learning_rate: Of Adam. Traced.
        progress: Called with the epochs done and the epochs in all, in place of the bar.
        checkpoint: A folder to resume from and to save into, or a `Checkpoint`.
    """
    model = Evolving(dim, variant, lookback)
    size = 12 * snapshots.num_nodes * model.num_graphs
    require_room(lambda d: size * (d + 16), "`dim`", dim, "An evolving GCN")
    task, start = _started(key, snapshots, model)
    fit = training.fit_model(
        key,
        NextLinks.loss,
        task,
        start,
        num_examples=max(len(snapshots) - 1, 20),
        batch_size=1,
        num_epochs=num_epochs or (80 if variant == "o" else 20),
        learning_rate=learning_rate,
        progress=progress,
        checkpoint=checkpoint,
    )
    vectors, links = _outputs(snapshots, fit.parameters, model)
    parameters = flattened({"layers": fit.parameters, "links": links})
    return Embedding(vectors, snapshots.ids, None, fit.status, fit.losses, parameters=parameters)


def _apply(snapshots: Snapshots, fitted: Embedding) -> Embedding:
    model = Evolving(fitted.dim, fitted.settings["variant"], fitted.settings["lookback"])
    vectors, links = _outputs(snapshots, nested(fitted)["layers"], model)
    parameters = fitted.parameters | flattened({"links": links})
    return dataclasses.replace(fitted, vectors=vectors, ids=snapshots.ids, parameters=parameters)


applies(evolvegcn, _apply)


class EvolvingWeights(Layer):
    """A layer's matrix at each step, transposed, from its inputs `(snapshots, rows, width)`."""

    width: int
    num_steps: int
    summarised: bool

    @linen.compact
    def __call__(self, inputs: Array, present: Array) -> Array:
        shape, summaries = (self.width, inputs.shape[2]), None
        if self.summarised:
            direction = self.param("direction", glorot, (shape[1], 1))[:, 0]
            scores = jnp.where(present, inputs @ direction / jnp.linalg.norm(direction), -jnp.inf)
            scores = jnp.pad(scores, ((0, 0), (0, self.width)), constant_values=-jnp.inf)
            best, rows = lax.top_k(scores, self.width)
            gains = jnp.tanh(jnp.where(best > -jnp.inf, best, 0))
            summaries = jax.vmap(look_up)(inputs, rows) * gains[..., None]
        cell = nn.gru_weights(self, shape[1], shape[1], shape[:1])

        def step(matrix: Array, summary: Any) -> tuple[Array, Array]:
            return (nn.gru_step(cell, matrix if summary is None else summary, matrix),) * 2

        return lax.scan(step, self.param("first", glorot, shape), summaries, self.num_steps)[1]


class Evolving(Layer):
    """From the graph of `Snapshots.recent` to the last snapshot's vectors, and their decoder."""

    dim: int
    variant: str
    lookback: int

    @property
    def num_graphs(self) -> int:
        """The snapshots that it reads."""
        return self.lookback if self.variant == "h" else 1

    @linen.compact
    def __call__(self, graph: Graph) -> tuple[Array, dict[str, Array]]:
        graph, count = at_mean_weight_one(graph), self.num_graphs
        matrix, ones = Sparse.of(graph), jnp.ones(graph.num_nodes, jnp.float32)
        degrees = [x.reweighted(lambda i, j, w: jnp.sign(w)).row_sums() for x in (matrix, matrix.T)]
        bins = [jnp.searchsorted(_BINS, x, side="right", method="compare_all") for x in degrees]
        hidden = jnp.hstack(
            [jax.nn.one_hot(x, len(_BINS) + 1, dtype="f4") for x in bins[: 1 + graph.directed]]
        )
        both = matrix + matrix.T if graph.directed else matrix
        scales, present = (
            lax.rsqrt(1 + both @ ones)[:, None],
            (degrees[0] + degrees[1] > 0).reshape(count, -1),
        )
        for _ in range(2):
            hidden = hidden.reshape(count, -1, hidden.shape[1])
            weights = EvolvingWeights(self.dim, self.lookback, self.variant == "h")(hidden, present)
            mapped = scales * (hidden @ weights[-count:].swapaxes(1, 2)).reshape(-1, self.dim)
            hidden = jax.nn.leaky_relu(scales * (both @ mapped + mapped), _SLOPE)
        vectors = hidden[-present.shape[1] : -1]
        left, right = Affine(self.dim)(vectors), self.mapped(vectors, self.dim)
        return vectors, {
            "left": left,
            "right": right,
            "weights": self.param("out", glorot, (self.dim, 1))[:, 0],
        }


@pytree
class NextLinks:
    """The `data` of `training.fit_model`."""

    snapshots: Snapshots
    nodes: Pool
    model: Evolving = static()

    def loss(self, parameters: Any, key: Array, steps: Array) -> Array:
        """A snapshot's links, against pairs from their sources or from any node.

        False targets lean to the nodes that were active just before.
        """
        step, stream = 1 + steps[0] % max(len(self.snapshots) - 1, 1), Stream.of(key)
        past = self.snapshots.recent(self.model.num_graphs, step)
        links: Any = self.model.apply({"params": parameters}, past)[1]
        left, right, weights = links["left"], links["right"], links["weights"]
        graph, (word, second) = self.snapshots[step], stream.words(jnp.arange(_LINKS))
        arcs, anyone = index_below(word, graph.num_arcs), self.nodes.draw(second)
        active = Pool.of(stream, _active(past, len(left)))
        others = jnp.append(anyone[:_NEGATIVES], active.at(jnp.arange(_NEGATIVES)))
        sources = look_up(left, jnp.append(take(graph.sources, arcs), anyone[-_LINKS // 4 :]))
        true = jax.nn.relu(sources[:_LINKS] + look_up(right, take(graph.targets, arcs))) @ weights
        false = jax.nn.relu(sources + look_up(right, others)[:, None]) @ weights
        odds = parameters["odds"]
        errors = jax.nn.softplus(-true - odds).mean() + 5 * jax.nn.softplus(false + odds).mean()
        return errors * (graph.num_arcs > 0)


@functools.partial(jax.jit, static_argnames="model")
def _started(key: Array, snapshots: Snapshots, model: Evolving) -> Any:
    layers = model.init(quick_key(key), snapshots.recent(model.num_graphs))["params"]
    task = NextLinks(snapshots, Pool.of(Stream.of(key), snapshots.ever_present), model)
    return task, dict(layers) | {"odds": jnp.float32(-1.6)}


def _active(recent: Graph, num_nodes: int) -> Array:
    return recent.total_degrees[-num_nodes - 1 : -1] > 0


_ever_present = jax.jit(lambda snapshots: snapshots.ever_present)


def _outputs(snapshots: Snapshots, parameters: Any, model: Evolving) -> Any:
    recent, known = snapshots.recent(model.num_graphs), _ever_present(snapshots.anonymous())
    return _decoded(recent, known, parameters, model)


@functools.partial(jax.jit, static_argnames="model")
def _decoded(recent: Graph, known: Array, parameters: Any, model: Evolving) -> Any:
    """One more hidden unit gives active targets back the odds that they lost as false ones."""
    outputs: Any = model.apply({"params": parameters}, recent)
    (vectors, links), active = outputs, _active(recent, len(known))
    lost = jnp.log1p(known.sum(dtype="f4") / active.sum(dtype="f4").clip(1)) * active
    return vectors, {
        "left": jnp.pad(links["left"], ((0, 0), (0, 1))),
        "right": jnp.column_stack([links["right"], lost]),
        "weights": jnp.pad(links["weights"], (0, 1), constant_values=1),
    }
