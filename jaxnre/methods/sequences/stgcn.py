"""STGCN."""

import dataclasses
import functools
from typing import Any, Literal

import jax
import jax.numpy as jnp
import optax
from flax import linen
from jax import Array, lax

from jaxnre import linalg, proximity, training
from jaxnre.base.bits import quick_key
from jaxnre.base.errors import InputError
from jaxnre.base.memory import require_room
from jaxnre.base.settings import Positive, Size
from jaxnre.base.tracing import ceil_div, pytree, static
from jaxnre.graph import Embedding, Graph, SparseFeatures, as_undirected
from jaxnre.graph.compiled import Signature
from jaxnre.graph.edges import at_mean_weight_one
from jaxnre.linalg import Operator, Sparse
from jaxnre.methods.decorator import applies, method
from jaxnre.methods.fitted import flattened, nested, result_of
from jaxnre.nn.autoencoder import Affine
from jaxnre.nn.layers import Layer
from jaxnre.training import Folder, Progress

Variant = Literal["chebyshev", "first_order"]

LOOKBACK, _TAPS, _ORDER = 12, 3, 3
_ROWS_PER_STEP = 2**12


@method(staged=True, undirected=True, needs=("features",))
def stgcn(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 32,
    variant: Variant = "chebyshev",
    num_epochs: Size = 10,
    learning_rate: Positive = 0.003,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Predict a signal on a fixed graph by gated and graph convolutions in turn.

    It predicts each step from the 12 before. `next_signals` forecasts, and the vectors are the last
    hidden layer.

    Paper: Yu et al., IJCAI 2018.
    Cost: m d + n d² a step of the signal, an epoch.
    Departures: It predicts the change from the last step, with 32 channels for 64, by a gate and a
        linear map alone. The Laplacian's largest eigenvalue is taken as 2, layer norm is by node,
        and Adam's rate falls linearly.

    Args:
        key: Decides the starting weights and the batches.
        graph: Its features are the signal: a column for each step, oldest first, 13 or more.
        dim: The channels of the gated layers. The graph layers have half as many.
        variant: Chebyshev polynomials up to degree 2, or GCN's one step.
        num_epochs: Passes over the steps.
        learning_rate: Traced.
        progress: Called with the epochs done and the epochs in all, in place of the bar.
        checkpoint: A folder to resume from and to save into, or a `Checkpoint`.
    """
    n, count = graph.num_nodes, _num_steps(graph, LOOKBACK + 1) - LOOKBACK
    size = min(max(_ROWS_PER_STEP // n, 1), count)
    require_room(lambda d: n * (count + 200 * size * d), "`dim`", dim, "STGCN")
    task, start = _started(key, graph, Blocks(dim, variant))
    fit = training.fit_model(
        key,
        Signals.loss,
        task,
        start,
        num_examples=count,
        batch_size=size,
        num_epochs=num_epochs,
        learning_rate=learning_rate,
        optimizer=_falling_adam(num_epochs * ceil_div(count, size)),
        progress=progress,
        checkpoint=checkpoint,
    )
    parameters = flattened({"layers": fit.parameters, "scaling": {"both": task.scaling}})
    vectors = _ahead(graph, fit.parameters, task.scaling, task.model, 1)[0]
    return Embedding(vectors, graph.ids, None, fit.status, fit.losses, parameters=parameters)


@functools.cache
def _falling_adam(num_steps: int) -> Any:
    return lambda rate: optax.adam(lambda step: rate * jnp.float32(1 - step / num_steps))


def _applied(graph: Graph, fitted: Embedding, horizon: int) -> Any:
    _num_steps(graph, LOOKBACK)
    kept, model = nested(fitted), Blocks(fitted.dim, fitted.settings["variant"])
    return _ahead(graph.anonymous(), kept["layers"], kept["scaling"]["both"], model, horizon)


applies(
    stgcn, lambda graph, fitted: dataclasses.replace(fitted, vectors=_applied(graph, fitted, 1)[0])
)


def next_signals(graph: Graph, fitted: Embedding, horizon: Size = 1) -> Array:
    """Nodes by the next steps, from a graph's last 12 columns. Each forecast feeds the next."""
    Signature(next_signals).bind(graph, fitted, horizon)
    return jnp.asarray(_applied(graph, result_of(fitted, "stgcn"), horizon)[1])


def _num_steps(graph: Graph, least: int) -> int:
    if (count := int(graph.require("features", "stgcn").shape[1])) < least:
        raise InputError(f"stgcn needs {least} steps or more as features, got {count}. Add some.")
    return count


class Gate(Layer):
    """A gated convolution over axis 0, which gets shorter, with a residual."""

    width: int
    taps: int = _TAPS

    @linen.compact
    def __call__(self, values: Array) -> Array:
        length, channels = len(values) - self.taps + 1, values.shape[-1]
        shifted = (values[k : k + length].reshape(-1, channels) for k in range(self.taps))
        mixed = sum(self.mapped(x, 2 * self.width, f"tap_{k}") for k, x in enumerate(shifted))
        said, gates = jnp.split(mixed / self.taps**0.5 + self.bias(2 * self.width), 2, axis=1)
        said += _fitted(values[-length:].reshape(-1, channels), self.width)
        return (said * jax.nn.sigmoid(gates)).reshape(length, *values.shape[1:-1], self.width)


def _fitted(rows: Array, width: int) -> Array:
    return jnp.pad(rows[:, :width], ((0, 0), (0, max(width - rows.shape[1], 0))))


def chebyshev_terms(matrix: Operator, signal: Array, count: int) -> list[Array]:
    """`T_k(matrix) @ signal`, for k from 0."""
    terms = [signal, matrix @ signal]
    while len(terms) < count:
        terms.append(2 * (matrix @ terms[-1]) - terms[-2])
    return terms[:count]


class Blocks(Layer):
    """From `(12, nodes, batch)` to the last hidden layer and the next step."""

    dim: int
    variant: Variant

    @linen.compact
    def __call__(self, matrix: Operator, signal: Array) -> tuple[Array, Array]:
        hidden, half, n = signal[..., None], (self.dim + 1) // 2, signal.shape[1]
        for _ in range(2):
            by_node = Gate(half)(hidden).swapaxes(0, 1)
            terms = chebyshev_terms(matrix, by_node.reshape(n, -1), _ORDER)
            terms = terms if self.variant == "chebyshev" else terms[1:2]
            mixed = sum(Affine(half)(x.reshape(-1, half)) for x in terms) / len(terms) ** 0.5
            hidden = jax.nn.relu(by_node + jnp.reshape(mixed, by_node.shape)).swapaxes(0, 1)
            hidden = linen.LayerNorm(epsilon=0.01)(Gate(self.dim)(hidden))
        hidden = Gate(self.dim, len(hidden))(hidden)[0]
        return hidden, signal[-1] + 0.1 * Affine(1)(hidden.reshape(-1, self.dim)).reshape(n, -1)


@pytree
class Signals:
    """The `data` of `training.fit_model`: steps by nodes, standardised by `scaling`."""

    matrix: Operator
    steps: Array
    scaling: Array
    model: Blocks = static()

    def loss(self, parameters: Any, key: Array, firsts: Array) -> Array:
        """The mean squared error of one step."""
        windows = self.steps[firsts + jnp.arange(LOOKBACK + 1)[:, None]].swapaxes(1, 2)
        guess: Any = self.model.apply({"params": parameters}, self.matrix, windows[:-1])[1]
        return jnp.mean((guess - windows[-1]) ** 2)


def _inputs(graph: Graph, variant: Variant) -> tuple[Operator, Array]:
    graph, signal = at_mean_weight_one(as_undirected(graph)), graph.require("features", "stgcn")
    signal = Sparse.of(signal).dense() if isinstance(signal, SparseFeatures) else signal
    if variant == "chebyshev":
        return -proximity.normalized_adjacency(graph), signal.T
    scale = linalg.Diagonal(lax.rsqrt(1 + graph.degrees))
    return scale @ (Sparse.of(graph) + linalg.identity(graph.num_nodes)) @ scale, signal.T


@functools.partial(jax.jit, static_argnames="model")
def _started(key: Array, graph: Graph, model: Blocks) -> Any:
    matrix, steps = _inputs(graph, model.variant)
    scaling = jnp.stack([steps.mean(), jnp.where(steps.std() > 0, steps.std(), 1)])
    start = model.init(quick_key(key), matrix, steps[:LOOKBACK, :, None])["params"]
    return Signals(matrix, (steps - scaling[0]) / scaling[1], scaling, model), start


@functools.partial(jax.jit, static_argnums=(3, 4))
def _ahead(graph: Graph, parameters: Any, scaling: Array, model: Blocks, horizon: int) -> Any:
    matrix, steps = _inputs(graph, model.variant)

    def onward(window: Array, _: None) -> Any:
        outputs: Any = model.apply({"params": parameters}, matrix, window)
        hidden, guess = outputs
        return jnp.concatenate([window[1:], guess[None]]), (hidden[:, 0], guess[:, 0])

    start = (steps[-LOOKBACK:, :, None] - scaling[0]) / scaling[1]
    hidden, guesses = lax.scan(onward, start, length=horizon)[1]
    return hidden[0], guesses.T * scaling[1] + scaling[0]
