"""Graph Factorization."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import Array, lax

from jaxnre import training
from jaxnre.base.bits import Stream
from jaxnre.base.memory import require_room
from jaxnre.base.settings import NotNegative, Positive, Size
from jaxnre.base.tracing import safe_power
from jaxnre.graph import Embedding, Graph, Ids, as_undirected
from jaxnre.graph.edges import at_mean_weight_one, mean_weight
from jaxnre.linalg import Sparse, pair_dots
from jaxnre.methods.decorator import method
from jaxnre.methods.scales import at_usual_length
from jaxnre.training import Folder, Optimizer, Progress

_SPREAD = 0.05


@method(staged=True, undirected=True)
def graph_factorization(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 128,
    weight_decay: NotNegative | None = None,
    num_epochs: Size = 120,
    learning_rate: Positive = 0.002,
    optimizer: Optimizer = optax.adam,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Fit each edge's weight by the inner product of its ends.

    Minimises `1/2 sum_edges (A_ij - z_i . z_j)^2 + lambda / 2 sum |z_i|^2`. Non-edges do not enter,
    so on an unweighted graph the optimum gives all nodes one direction: the vectors are useful
    because training stops early.

    Paper: Ahmed et al., WWW 2013.
    Cost: m d an epoch.
    Departures: Each step takes all edges, with Adam. `vectors` is Z scaled to rows about 2 long,
        and `context` is Z scaled the other way, so `vectors @ context.T` is the fit.

    Args:
        key: Decides the start.
        graph: Undirected, or taken as A + A^T. Isolated nodes get zeros.
        dim: The width of the vectors.
        weight_decay: lambda. By default the mean weight. Traced.
        num_epochs: Steps.
        learning_rate: Constant. Traced.
        optimizer: A function from the learning rate to an optax optimizer.
        progress: Called with the epochs done and the epochs in all, in place of the bar.
        checkpoint: A folder to resume from and to save into, or a `Checkpoint`.
    """
    require_room(lambda d: d * (9 * graph.num_nodes + graph.capacity / 8), "`dim`", dim, "Training")
    data, start, unit = _started(key, graph, weight_decay, dim)
    fit = training.fit_model(
        key,
        _loss,
        data,
        start,
        num_epochs=num_epochs,
        learning_rate=learning_rate,
        optimizer=optimizer,
        progress=progress,
        checkpoint=checkpoint,
    )
    return _finished(fit, unit)


@jax.jit
def _finished(fit: training.Fit, unit: Array) -> Embedding:
    vectors = at_usual_length(fit.parameters)
    context = vectors * unit * jnp.sum(fit.parameters**2) * safe_power(jnp.sum(vectors**2), -1)
    return Embedding(vectors, Ids(range(len(vectors))), context, fit.status, fit.losses)


@functools.partial(jax.jit, static_argnames="dim")
def _started(key: Array, graph: Graph, weight_decay: Any, dim: int) -> tuple[Any, Array, Array]:
    """The problem in units of the mean weight, so that one rate suits all graphs."""
    graph = as_undirected(graph)
    unit = mean_weight(graph)
    penalty = 1.0 if weight_decay is None else weight_decay * safe_power(unit, -1)
    start = _SPREAD * Stream.of(key).noise((graph.num_nodes, dim))
    return (
        (Sparse.of(at_mean_weight_one(graph)), penalty),
        start * (graph.degrees > 0)[:, None],
        unit,
    )


def _loss(data: tuple[Sparse, Any], vectors: Array, key: Array, rows: Array) -> Array:
    """Per node. The edges' gradient is one sparse product, so it is put in by hand."""
    (matrix, weight_decay), fixed = data, lax.stop_gradient(vectors)
    sources, targets, weights = matrix.tiles
    dots = pair_dots(fixed, fixed, sources.repeat(targets.shape[1]), targets.ravel())
    errors = jnp.where(weights > 0, dots.reshape(weights.shape) - weights, 0)
    slopes = Sparse(matrix.tiles._replace(weights=errors), None, matrix.shape) @ fixed
    edges = jnp.sum(errors**2) / 4 + jnp.sum((vectors - fixed) * slopes)
    return (edges + weight_decay / 2 * jnp.sum(vectors**2)) / len(vectors)
