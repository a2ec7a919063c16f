"""Node classification, under the multi-label protocol of DeepWalk and NetMF."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from jaxnre.base.errors import InputError, raise_on_failure
from jaxnre.base.settings import Positive, Size, StaticFraction
from jaxnre.base.tracing import is_concrete, pytree, static
from jaxnre.evaluate.logistic import fit_logistic, with_intercept
from jaxnre.graph import Embedding, Ids, compiled, join_labels
from jaxnre.graph.compiled import checked
from jaxnre.graph.labels import membership
from jaxnre.linalg import dot


@pytree
class Scores:
    """F1 scores from 0 to 1, one per split on the last axis."""

    micro_per_split: Array
    macro_per_split: Array
    protocol: str = static(default="")

    @property
    def micro_f1(self) -> Array:
        """Micro-F1, the mean over the splits. With one label a node, it is the accuracy."""
        return self.micro_per_split.mean(axis=-1)

    @property
    def macro_f1(self) -> Array:
        """Macro-F1, the mean over the splits."""
        return self.macro_per_split.mean(axis=-1)

    def __str__(self) -> str:
        def percent(scores: Array) -> str:
            values = 100 * np.asarray(scores)
            return f"{values.mean():.2f} +- {values.std():.2f}"

        if not is_concrete(self) or self.micro_per_split.ndim > 1:
            return repr(self)
        micro, macro = percent(self.micro_per_split), percent(self.macro_per_split)
        return f"Micro-F1 {micro}, Macro-F1 {macro} ({self.protocol})"


@compiled
def top_k_labels(scores: Array, counts: Array) -> Array:
    """For each row, whether each class is among its `counts` best. Ties go to the first class."""

    def pick(turn: Array, chosen: Array) -> Array:
        best = jnp.where(chosen, -jnp.inf, jnp.nan_to_num(scores)).argmax(axis=1)
        return chosen | (turn < counts)[:, None] & (best[:, None] == jnp.arange(scores.shape[1]))

    return lax.fori_loop(0, counts.max(), pick, jnp.zeros(scores.shape, bool))


@compiled
def f1_scores(truth: Array, predicted: Array) -> tuple[Array, Array]:
    """Micro- and Macro-F1 of boolean matrices. A class that occurs in neither scores 0."""
    hits, total = 2 * jnp.sum(truth & predicted, 0), truth.sum(axis=0) + predicted.sum(axis=0)
    return hits.sum() / jnp.maximum(total.sum(), 1), jnp.mean(hits / jnp.maximum(total, 1))


@checked
def split_nodes(
    key: Array, labels: ArrayLike, *, train_ratio: StaticFraction = 0.1, num_splits: Size = 10
) -> tuple[Array, Array]:
    """Random training and test rows, one split a line. Nodes without a label are in neither."""
    labelled = np.flatnonzero(membership(labels).any(axis=1))
    num_train = int(train_ratio * len(labelled) + 1e-6)
    if not 0 < num_train < len(labelled):
        raise InputError(
            f"`train_ratio` {train_ratio:g} of {len(labelled)} labelled nodes leaves none to train "
            "or none to test on. Choose a ratio nearer 0.5."
        )
    return _split(key, jax.device_put(labelled.astype(np.int32)), num_train, num_splits)


@compiled
def _split(key: Array, rows: Array, num_train: Size, num_splits: Size) -> tuple[Array, Array]:
    orders = jax.vmap(jax.random.permutation, (0, None))(jax.random.split(key, num_splits), rows)
    return orders[:, :num_train], orders[:, num_train:]


def node_classification(
    key: Array,
    embedding: Embedding | ArrayLike,
    labels: Any,
    *,
    train_ratio: StaticFraction = 0.1,
    num_splits: Size = 10,
    c: Positive = 1.0,
) -> Scores:
    """Score an embedding by how well a linear classifier predicts labels from it.

    For each random split, one-vs-rest logistic regression is fitted on the training nodes, and each
    test node is given as many of its top classes as it truly has. The vectors are used as they are,
    so their scale matters. Under `jit` or `vmap`, a failed embedding scores NaN.

    Args:
        key: Decides the splits, which are those of `split_nodes`.
        embedding: An embedding, or its vectors. A sweep's leading axes are kept.
        labels: As in `Dataset.labels`, or by id as for `join_labels`. They decide the sizes of the
            splits, so close over them rather than trace them.
        train_ratio: The share of labelled nodes to train on.
        num_splits: The number of splits.
        c: The inverse strength of the classifier's penalty.
    """
    if not isinstance(embedding, Embedding):
        vectors = jnp.asarray(embedding)
        if vectors.ndim < 2:
            raise InputError(f"Vectors must have one row per node, got shape {vectors.shape}.")
        embedding = Embedding(vectors, Ids(range(vectors.shape[-2])))
    embedding.check()
    member = membership(join_labels(embedding.ids, labels) if hasattr(labels, "items") else labels)
    if len(member) != len(embedding.ids):
        raise InputError(
            f"There are {len(embedding.ids)} vectors but labels for {len(member)} nodes. Give one "
            "label per row, with -1 for none, or a mapping from ids to labels."
        )
    train, test = split_nodes(key, member, train_ratio=train_ratio, num_splits=num_splits)
    scores, status = _score(
        embedding.vectors, embedding.status, jax.device_put(member), train, test, c
    )
    raise_on_failure(status, "The classifier")
    protocol = f"{train_ratio * 100:g}% of labels, {num_splits} splits, top-k logistic regression"
    return dataclasses.replace(scores, protocol=protocol)


@compiled
def _score(
    vectors: Array, status: Array, member: Array, train: Array, test: Array, c: Positive
) -> tuple[Scores, Array]:
    def one_split(features: Array, train: Array, test: Array) -> tuple[Array, Array, Array]:
        weights, status = fit_logistic(features[train], member[train], c=c)
        scores = dot(with_intercept(features), weights)[test]
        # A class that every training node has, or that none has, is a constant.
        scores = jnp.where(member[train].any(axis=0), scores, -jnp.inf)
        scores = jnp.where(member[train].all(axis=0), jnp.inf, scores)
        return *f1_scores(member[test], top_k_labels(scores, member[test].sum(axis=1))), status

    def all_splits(features: Array) -> tuple[Array, Array, Array]:
        return lax.map(lambda split: one_split(features, *split), (train, test))

    # Members of a sweep run in turn: in step, each would wait for the slowest at every level.
    results = lax.map(all_splits, vectors.reshape(-1, *vectors.shape[-2:]))
    micro, macro, fitted = (x.reshape(*vectors.shape[:-2], len(train)) for x in results)
    failed = (status[..., None] != 0) | (fitted != 0)
    return Scores(jnp.where(failed, jnp.nan, micro), jnp.where(failed, jnp.nan, macro)), fitted
