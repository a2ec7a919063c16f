"""AROPE and NEU, with the weights of their orders fitted by gradient descent."""

import dataclasses
import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, lax

from jaxnre import evaluate, proximity, training
from jaxnre.base.errors import InputError
from jaxnre.base.memory import require_room
from jaxnre.base.settings import Size
from jaxnre.base.tracing import safe_power
from jaxnre.evaluate import EdgeSplit
from jaxnre.evaluate.links import fitted_on_train
from jaxnre.evaluate.splits import host_rng
from jaxnre.graph import Embedding, Graph, compiled
from jaxnre.graph.labels import training_labels
from jaxnre.linalg import Eigenpairs, dot
from jaxnre.methods.decorator import method
from jaxnre.methods.factorization.arope import adjacency_spectrum, kept_values, polynomial_svd
from jaxnre.methods.factorization.neu import neu
from jaxnre.methods.scales import from_svd

_VALIDATION_RATIO = 0.15
_MOST_PAIRS = 2**12
# NEU's loss is steep at the start and then flat, where the usual Adam would stall.
_FORGETFUL_ADAM = functools.partial(optax.adam, b1=0.6, b2=0.6)


class _Task(NamedTuple):
    """Training rows with their labels or else, with no labels, validation edges and other pairs."""

    rows: Any  # (nodes,) or (2, pairs, 2)
    member: Any


def _prepare(arguments: dict[str, Any]) -> dict[str, Any]:
    if arguments["labels"] is None:
        if arguments["train"] is not None:
            raise InputError("`train` chooses among `labels`. Give those too, or leave it out.")
        if arguments["links"] is not None:
            bare = np.zeros((arguments["graph"].num_nodes, 1))
            fitted_on_train(arguments.get("embedding") or bare, arguments["links"])
        return {}
    if arguments["links"] is not None:
        raise InputError("Learn from `labels` or from `links`, not both.")
    member = training_labels(arguments["graph"].ids, arguments["labels"], arguments["train"])
    return {"labels": member, "train": None}


def _task(key: Array, graph: Graph, links: EdgeSplit | None, labels: Any) -> _Task:
    rng = host_rng(key, graph, links, labels)
    if links is None:
        member = np.asarray(labels)
        rows = np.flatnonzero(member.any(axis=1)).astype(np.int32)
        if np.all(member[rows] == member[rows[:1]]):
            raise InputError("The training nodes all have one label, or none. Give more of them.")
        return jax.device_put(_Task(rows, member[rows]))
    if links.train.fingerprint != graph.fingerprint:
        raise InputError("The graph must be `links.train`, which lacks the links to learn from.")
    count = min(len(links.positives), len(links.negatives), _MOST_PAIRS)
    pairs = [rng.choice(np.asarray(x, np.int32), count, replace=False) for x in links[1:]]
    return jax.device_put(_Task(np.stack(pairs), None))


@method(staged=True, undirected=True, prepare=_prepare)
def learn_arope(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 128,
    order: Size = 3,
    links: EdgeSplit | None = None,
    labels: Any = None,
    train: Any = None,
    num_steps: Size = 30,
) -> Embedding:
    """AROPE with the weights that best predict validation links or training labels.

    The weights are never negative, and are in the result's `settings`. With neither `links` nor
    `labels`, 15% of the edges are held out to learn from, and the result is then fitted on the
    whole graph. The task is set up on the host, so call this outside `jit`.

    Args:
        key: Starts the solver, and samples at most 4,096 of the links.
        graph: Undirected, or taken as A + A^T.
        dim: The width of the vectors.
        order: The number of weights.
        links: A split whose `train` is `graph`. The loss is `evaluate.auc_loss`.
        labels: As in `Dataset.labels`, or by id. The loss is `evaluate.label_loss`.
        train: The rows whose labels may be used, or a mask of them. By default all.
        num_steps: Of Adam, from each of `order` starts.
    """
    seen = graph
    if links is None and labels is None:
        try:
            links = evaluate.split_edges(key, graph, _VALIDATION_RATIO)
        except InputError as cause:
            raise InputError(
                "This graph is traced, weighted by motifs, or too small or dense to hold links "
                "out of. Give `links` or `labels`, or use `arope`."
            ) from cause
        seen = links.train
    task, spectrum = _task(key, seen, links, labels), adjacency_spectrum(key, seen, dim)
    weights, losses = _arope_weights(spectrum, task, dim, order, num_steps)
    if seen is not graph:
        spectrum = adjacency_spectrum(key, graph, dim)
    fitted = _factors(graph, spectrum, weights, dim)
    return dataclasses.replace(fitted, losses=losses, traced_settings={"weights": weights})


@compiled
def _factors(graph: Graph, spectrum: Eigenpairs, weights: Array, dim: Size) -> Embedding:
    return from_svd(graph, polynomial_svd(spectrum, weights, dim=dim))


@compiled
def _arope_weights(
    spectrum: Eigenpairs, task: _Task, dim: Size, order: Size, num_steps: Size
) -> tuple[Array, Array]:
    # A point's coordinates are the logs of what each order gives the largest eigenvalue.
    units = safe_power(jnp.abs(spectrum.values).max(), -jnp.arange(1.0, order + 1, dtype="f4"))
    rows = spectrum.vectors[task.rows]
    products = rows.prod(axis=-2) if task.member is None else None

    def loss(point: Array) -> Array:
        chosen, values = kept_values(spectrum.values, jnp.exp(point) * units, dim)
        if products is None:
            roots = safe_power(jnp.abs(values), 0.5)
            return evaluate.label_loss(rows.at[:, chosen].get(mode="clip") * roots, task.member)
        by_vector = jnp.zeros_like(spectrum.values).at[chosen].add(values, mode="drop")
        return evaluate.auc_loss(*dot(products, by_vector))

    starts = np.log(len(spectrum.vectors)) + 3 * np.eye(order) - 2
    point, losses = training.minimize(loss, starts, num_steps=num_steps, learning_rate=0.7)
    return jnp.exp(point) * units, losses


@method(staged=True, prepare=_prepare)
def learn_neu(
    key: Array,
    graph: Graph,
    embedding: Embedding,
    *,
    order: Size = 3,
    links: EdgeSplit | None = None,
    labels: Any = None,
    train: Any = None,
    num_steps: Size = 30,
) -> Embedding:
    """NEU with the `one_step` and `two_step` that best predict validation links or training labels.

    They are in the result's `settings`, can be negative, and start from the paper's. `order` is
    NEU's. The other settings are those of `learn_arope`, except that one of `links` and `labels` is
    needed. With `links`, the embedding must be of `links.train`, and a pair's score is its inner
    product.
    """
    if links is None and labels is None:
        raise InputError("Give `labels`, or a split as `links` with an embedding of its `train`.")
    task = _task(key, graph, links, labels)
    (one, two), losses = _neu_coefficients(graph, embedding.vectors, task, order, num_steps)
    fitted = neu(graph, embedding, order=order, one_step=one, two_step=two)
    learned = {"one_step": one, "two_step": two}
    return dataclasses.replace(fitted, losses=losses, traced_settings=learned)


@compiled
def _neu_coefficients(
    graph: Graph, vectors: Array, task: _Task, order: Size, num_steps: Size
) -> tuple[Array, Array]:
    """NEU is a polynomial of P, so every step can work on a few rows of the powers' images."""
    (n, dim), count = vectors.shape, 2 * order + 1
    require_room(lambda d: (count + 3) * n * d, "the width", dim, "Learning NEU")
    transition, vectors = proximity.transition(graph), vectors.astype(jnp.float32)
    images = lax.scan(lambda x, _: (transition @ x, x), vectors, length=count)[1]
    grams = lax.map(lambda x: lax.map(lambda y: jnp.sum(x * y, axis=0), images), images)
    rows, mean_square = images[:, task.rows].reshape(count, -1), grams[0, 0].mean()

    def loss(point: Array) -> Array:
        def repeated(_: Array, weights: Array) -> Array:
            return weights + point[0] * jnp.roll(weights, 1) + point[1] * jnp.roll(weights, 2)

        weights = lax.fori_loop(0, order, repeated, np.eye(count, dtype=np.float32)[0])
        squares = jnp.sum(weights[:, None, None] * weights[:, None] * grams, axis=(0, 1))
        scales = safe_power(squares * safe_power(mean_square, -1), -0.5)
        enhanced = dot(weights, rows).reshape(*task.rows.shape, dim) * scales
        if task.member is None:
            return evaluate.auc_loss(*jnp.sum(enhanced[:, :, 0] * enhanced[:, :, 1], axis=-1))
        return evaluate.label_loss(enhanced, task.member)

    start = np.array([[0.5, 0.25]])
    return training.minimize(loss, start, num_steps=num_steps, optimizer=_FORGETFUL_ADAM)
