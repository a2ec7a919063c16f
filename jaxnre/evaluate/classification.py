"""Node classification, under the multi-label protocol of DeepWalk and NetMF."""

from collections.abc import Sequence
from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from jaxnre.base.errors import InputError, raise_on_failure
from jaxnre.base.settings import Positive, Size
from jaxnre.evaluate.groups import Groups, node_masks
from jaxnre.evaluate.inputs import as_embedding, scorable_labels, usable
from jaxnre.evaluate.linear import Classifier, fit_linear, with_intercept
from jaxnre.evaluate.scores import Scores, in_group, penalty_of, seed_of
from jaxnre.evaluate.splits import split_nodes
from jaxnre.graph import Embedding, compiled
from jaxnre.linalg import dot

Decision = Literal["top_k", "threshold"]

_METRICS = "micro_f1", "macro_f1"
_WORDS = {
    "logistic": "logistic regression",
    "svm": "linear SVM",
    "top_k": "top-k with the true label counts",
    "threshold": "threshold 0.5",
}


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


def _f1_within(truth: Array, predicted: Array) -> list[Array]:
    """`f1_scores` over the classes that occur, or NaN if none does."""
    (micro, macro), share = f1_scores(truth, predicted), (truth | predicted).any(axis=0).mean()
    return [jnp.where(share > 0, micro, jnp.nan), macro / share]


def node_classification(
    key: Array,
    embedding: Embedding | ArrayLike,
    labels: Any,
    *,
    train_ratio: float | Sequence[float] = 0.1,
    num_splits: Size = 10,
    classifier: Classifier = "logistic",
    c: Positive = 1.0,
    decision: Decision = "top_k",
    splits: tuple[ArrayLike, ArrayLike] | None = None,
    groups: Groups | None = None,
) -> Scores:
    """Score an embedding by how well a linear classifier predicts labels from it.

    For each random split, a one-vs-rest classifier is fitted on the training nodes. The vectors are
    used as they are, so their scale matters. An embedding that was fitted with a test node's label
    is refused. Under `jit` or `vmap`, that or a failed one scores NaN.

    Args:
        key: Decides the splits, which are those of `split_nodes`.
        embedding: An embedding, or its vectors. A sweep's leading axes are kept.
        labels: As in `Dataset.labels`, or by id as for `join_labels`. They decide the sizes of the
            splits, so close over them rather than trace them.
        train_ratio: The share of labelled nodes to train on. Several give one more leading axis.
        num_splits: The number of splits.
        classifier: Logistic regression, or a linear SVM with the squared hinge.
        c: The inverse strength of the classifier's penalty.
        decision: A test node gets as many of its top classes as it truly has or, with "threshold",
            every class whose probability is above 0.5.
        splits: The training and the test rows, in place of random ones: one split, or one a line.
        groups: Names and masks or lists of ids, such as `degree_groups`. Each group's test nodes
            are also scored alone, with Macro-F1 over the classes that they have or are given.

    Returns:
        `micro_f1`, which is the accuracy if each node has one label, and `macro_f1`.
    """
    named, embedding = isinstance(embedding, Embedding), as_embedding(embedding)
    member = scorable_labels(embedding.ids, labels)
    masks = node_masks(groups, embedding.ids, named)
    truth, within = jax.device_put((member, list(masks.values())))
    if splits is None:
        ratios = np.ravel(train_ratio).tolist() or [train_ratio]
        all_splits = [
            split_nodes(key, member, train_ratio=r, num_splits=num_splits) for r in ratios
        ]
        shares = ", ".join(f"{100 * ratio:g}%" for ratio in ratios)
        split_words = f"{shares} of labels, {num_splits} splits from {seed_of(key)}"
    else:
        all_splits = [_checked_splits(*splits, member)]
        split_words = f"given splits, {all_splits[0][0].shape[1]} labels"

    def score(train: Array, test: Array) -> Array:
        seen = embedding.labels_seen
        sound = usable(
            embedding,
            np.False_ if seen is None else seen[..., test].any(axis=(-2, -1)),
            "This embedding was fitted with the labels of test nodes. Fit it with `train=rows`, "
            "and score it with `splits=(rows, other_rows)`.",
        )
        values, status = _score(
            embedding.vectors, sound, truth, within, train, test, classifier, c, decision
        )
        raise_on_failure(status, "The classifier", "Lower `c`, or rescale the vectors")
        return values

    values = [score(*split) for split in all_splits]
    return Scores(
        jnp.stack(values, axis=-3) if splits is None and np.ndim(train_ratio) else values[0],
        (*_METRICS, *(in_group(metric, group) for group in masks for metric in _METRICS)),
        f"{split_words}; {_WORDS[classifier]}, {penalty_of(c)}; {_WORDS[decision]}",
    )


def _checked_splits(train: Any, test: Any, member: np.ndarray) -> tuple[Any, Any]:
    train, test = (np.atleast_2d(np.asarray(rows)) for rows in (train, test))
    labelled = np.flatnonzero(member.any(axis=1))
    if len(train) != len(test) or not all(
        rows.dtype.kind in "iu" and rows.size and np.isin(rows, labelled).all()
        for rows in (train, test)
    ):
        raise InputError(
            "`splits` must be the training and the test rows, all with labels. For ids use "
            "`graph.ids.rows`, and for a mask `np.flatnonzero`."
        )
    if any(np.isin(*pair).any() for pair in zip(train, test, strict=True)):
        raise InputError("A row of `splits` is for both training and testing. Keep it in one.")
    return jax.device_put((train.astype(np.int32), test.astype(np.int32)))


@compiled
def _score(
    vectors: Array,
    sound: Array,
    member: Array,
    masks: list[Array],
    train: Array,
    test: Array,
    classifier: Classifier,
    c: Positive,
    decision: Decision,
) -> tuple[Array, Array]:
    def one_split(features: Array, train: Array, test: Array) -> tuple[Array, Array]:
        weights, status = fit_linear(features[train], member[train], classifier=classifier, c=c)
        scores = dot(with_intercept(features), weights)[test]
        # A class that every training node has, or that none has, is a constant.
        scores = jnp.where(member[train].any(axis=0), scores, -jnp.inf)
        scores = jnp.where(member[train].all(axis=0), jnp.inf, scores)
        truth = member[test]
        chosen = top_k_labels(scores, truth.sum(axis=1)) if decision == "top_k" else scores > 0
        values = [*f1_scores(truth, chosen)]
        for mask in masks:
            values += _f1_within(truth & mask[test, None], chosen & mask[test, None])
        return jnp.where(status == 0, jnp.stack(values), jnp.nan), status

    def all_splits(features: Array) -> tuple[Array, Array]:
        values, status = lax.map(lambda split: one_split(features, *split), (train, test))
        return values.T, status

    # Members of a sweep run in turn: in step, each would wait for the slowest at every level.
    values, status = lax.map(all_splits, vectors.reshape(-1, *vectors.shape[-2:]))
    values = values.reshape(*vectors.shape[:-2], -1, len(train))
    return jnp.where(sound[..., None, None], values, jnp.nan), status
