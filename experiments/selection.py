"""Choosing among embeddings on training labels alone."""

from typing import Any

import numpy as np

from experiments.report import KEY
from jaxnre import evaluate

_FOLDS = 5


def validated_accuracies(candidates: list[Any], labels: Any, ratio: float, splits: int) -> Any:
    """By candidate and split: the cross-validated accuracy in training, and that in the test."""
    train, test = map(
        np.asarray, evaluate.split_nodes(KEY, labels, train_ratio=ratio, num_splits=splits)
    )

    def accuracies(*rows: np.ndarray) -> np.ndarray:
        scores = (evaluate.node_classification(KEY, x, labels, splits=rows) for x in candidates)
        return np.array([x.runs("micro_f1") for x in scores])

    size = train.shape[1] // _FOLDS
    turned = np.vstack([np.roll(train, fold * size, axis=1) for fold in range(_FOLDS)])
    validated = accuracies(turned[:, size:], turned[:, :size]).reshape(-1, _FOLDS, splits)
    return np.stack([validated.mean(axis=1), accuracies(train, test)])


def chosen_accuracy(accuracies: np.ndarray) -> np.ndarray:
    """For each split, the test accuracy of the candidate that validates best."""
    validated, tested = accuracies
    return np.take_along_axis(tested, validated.argmax(axis=0)[None], axis=0)[0]
