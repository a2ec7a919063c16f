"""DDRW."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import Array

from jaxnre import sampling, training
from jaxnre.base.settings import Length, NotNegative, Positive, Size
from jaxnre.base.tracing import add_at, pytree, take
from jaxnre.evaluate.linear import fit_linear, with_intercept
from jaxnre.graph import Embedding, Graph
from jaxnre.linalg import dot
from jaxnre.methods.decorator import method
from jaxnre.training import Folder, Optimizer, Progress


@method(staged=True, needs=("labels",), predicts=True)
def ddrw(
    key: Array,
    graph: Graph,
    *,
    labels: Any = None,
    train: Any = None,
    dim: Size = 128,
    guidance: NotNegative = 2.0,
    svm_c: Positive = 0.3,
    num_walks: Size = 10,
    walk_length: Length = 80,
    window: Size = 10,
    num_negatives: Positive = 5.0,
    learning_rate: Positive | None = None,
    optimizer: Optimizer = optax.sgd,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Train DeepWalk's vectors together with a one-vs-rest SVM on them.

    After each round of walks, the SVM is fitted and the labelled vectors take a step down its
    squared hinge loss. `memberships` holds the sigmoids of the last SVM's scores. The settings not
    listed here are those of `deepwalk`.

    Paper: Li, Zhu and Zhang, ACL 2016.
    Cost: As `deepwalk`.
    Departures: Our reconstruction, since the equations were not available: one step on the labels
        after each round of walks, with negative sampling.

    Args:
        labels: As in `Dataset.labels`, or by id. A node may have several.
        train: The rows whose labels may be used, or a mask of them. By default all.
        guidance: The rate of the labels' steps. With 0, this is DeepWalk. Traced.
        svm_c: The SVM's inverse penalty. Traced.
    """
    margins = Margins(labels, train, guidance, svm_c)
    fitted = training.fit_tables(
        key,
        sampling.walk_sampler(graph, num_walks=num_walks, walk_length=walk_length),
        training.skip_gram(window=window, num_negatives=num_negatives),
        dim=dim,
        learning_rate=learning_rate,
        optimizer=optimizer,
        guide=margins,
        progress=progress,
        checkpoint=checkpoint,
    )
    return margins.scored(fitted)


@pytree
class Margins:
    """A `training.Guide` that widens the margins of the training rows."""

    labels: Array
    train: Array
    rate: Any
    c: Any

    def classifier(self, vectors: Array) -> tuple[Array, Array]:
        """The SVM's weights and its status."""
        points, truth = take(vectors, self.train), take(self.labels, self.train)
        return fit_linear(points, truth, classifier="svm", c=self.c, known=truth.any(axis=1))

    def gradient(self, vectors: Array, weights: Array) -> Array:
        """Of the SVM's loss, for each training row."""
        truth = take(self.labels, self.train)
        signs = (2 * truth.astype(jnp.float32) - 1) * truth.any(axis=1, keepdims=True)
        margins = signs * dot(with_intercept(take(vectors, self.train)), weights)
        return -2 * self.c * dot(jnp.maximum(1 - margins, 0) * signs, weights[:-1].T)

    def moved(self, vectors: Array, decay: Array) -> Array:
        """The table after a step, which stops short of overshooting the margins."""
        weights, _ = self.classifier(vectors)
        rate = self.rate * decay
        rate /= 1 + rate * 2 * self.c * jnp.linalg.eigvalsh(dot(weights[:-1].T, weights[:-1]))[-1]
        return add_at(vectors, self.train, -rate * self.gradient(vectors, weights))

    @jax.jit
    def scored(self, fitted: Embedding) -> Embedding:
        """The embedding with the SVM's scores."""
        weights, status = self.classifier(fitted.vectors)
        scores = dot(with_intercept(fitted.vectors), weights)
        status = jnp.where(fitted.status == 0, status, fitted.status)
        return dataclasses.replace(fitted, memberships=jax.nn.sigmoid(scores), status=status)
