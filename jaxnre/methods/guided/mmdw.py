"""MMDW."""

from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import Array, lax

from jaxnre import linalg, proximity
from jaxnre.base.errors import InputError
from jaxnre.base.settings import Count, NotNegative, Positive, Size
from jaxnre.base.tracing import add_at, is_concrete, safe_power, take
from jaxnre.graph import Embedding, Graph
from jaxnre.linalg import dot, normalize, ridge
from jaxnre.methods.decorator import method
from jaxnre.methods.scales import USUAL_LENGTH

_SVM_STEPS = 200


def _one_class_each(arguments: dict[str, Any]) -> dict[str, Any]:
    if is_concrete(arguments["labels"]) and arguments["labels"].sum(axis=1).max() > 1:
        raise InputError("mmdw takes one class a node, and some have several. Use ddrw.")
    return {}


@method(undirected=True, needs=("labels",), prepare=_one_class_each, predicts=True)
def mmdw(
    key: Array,
    graph: Graph,
    *,
    labels: Any = None,
    train: Any = None,
    dim: Size = 200,
    guidance: NotNegative = 0.3,
    svm_c: Positive = 1.0,
    weight_decay: Positive = 0.3,
    num_rounds: Count = 10,
) -> Embedding:
    """Factorize two-step proximity, and push labelled nodes off the margin.

    Each round fits a Crammer-Singer SVM, moves its support vectors towards their own side, and then
    minimises `|M - X Y^T|^2 + lambda / 2 (|X|^2 + |Y|^2)` for Y and for X, where
    `M = (P + P^2) / 2`. `memberships` holds the sigmoids of the SVM's scores.

    Paper: Tu et al., IJCAI 2016.
    Cost: m d + n d² a round.
    Departures: The factors start from an SVD and their steps are exact, a move is measured against
        the typical row, and rows have length 1 for the SVM and 2 in the result.

    Args:
        key: Starts the solver.
        graph: Undirected, or taken as A + A^T.
        labels: One class a node at most, as in `Dataset.labels` or by id.
        train: The rows whose labels may be used, or a mask of them. By default all.
        dim: The width of the vectors.
        guidance: The length of a move. With 0, the labels do not change the vectors. Traced.
        svm_c: The SVM's inverse penalty. Traced.
        weight_decay: lambda. Traced.
        num_rounds: The number of moves. Traced.
    """
    matrix = proximity.mean_power(proximity.undirected_step(graph), 2)
    found, truth = linalg.subspace_svd(key, matrix, dim), take(labels, train)
    start = found.left * safe_power(found.values - weight_decay / 2, 0.5)
    start *= (graph.total_degrees > 0)[:, None]

    def best_partner(matrix: linalg.Operator, factor: Array) -> Array:
        return ridge(dot(factor.T, factor), matrix @ factor, weight_decay / 2)

    def guide(_: Array, vectors: Array) -> Array:
        duals, weights = crammer_singer(normalize(take(vectors, train)), truth, svm_c)
        length = guidance * jnp.sqrt(jnp.sum(vectors**2) / len(vectors))
        moved = add_at(vectors, train, length * normalize(dot(duals, weights.T), cutoff=1e-4))
        return best_partner(matrix, best_partner(matrix.T, moved))

    vectors = normalize(lax.fori_loop(0, num_rounds, guide, start), cutoff=1e-5)
    scores = dot(vectors, crammer_singer(take(vectors, train), truth, svm_c)[1])
    return Embedding(
        USUAL_LENGTH * vectors, graph.ids, status=found.status, memberships=jax.nn.sigmoid(scores)
    )


@jax.jit
def crammer_singer(points: Array, truth: Array, c: Any) -> tuple[Array, Array]:
    """The duals and the weights, a column per class, by accelerated projected gradient descent.

    Rows without a class are left out.
    """
    known, ceiling = truth.any(axis=1, keepdims=True), c * truth.astype(jnp.float32)
    rate = safe_power(jnp.linalg.eigvalsh(dot(points.T, points * known))[-1], -1)
    project = jax.vmap(optax.projections.projection_simplex, (0, None))  # type: ignore[attr-defined]

    def step(turn: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        duals, before = state
        ahead = duals + (turn / (turn + 3)).astype(jnp.float32) * (duals - before)
        ahead -= rate * (dot(points, dot(points.T, ahead)) + ~truth)
        return known * (ceiling - project(ceiling - ahead, c)).astype(jnp.float32), duals

    duals, _ = lax.fori_loop(0, _SVM_STEPS, step, (jnp.zeros_like(ceiling),) * 2)
    return duals, dot(points.T, duals)
