"""Choosing among embeddings on training labels alone."""

from typing import Any

import numpy as np

from experiments.report import KEY
from jaxnre import evaluate

_FOLDS = 5


def nested_accuracy(candidates: list[Any], labels: np.ndarray, ratio: float, splits: int) -> Any:
    """For each split, the test accuracy of the candidate that cross-validates best in training."""
    train, test = map(
        np.asarray, evaluate.split_nodes(KEY, labels, train_ratio=ratio, num_splits=splits)
    )

    def accuracies(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        scores = (
            evaluate.node_classification(KEY, x, labels, splits=(train, test)) for x in candidates
        )
        return np.array([x.runs("micro_f1") for x in scores])

    if len(candidates) == 1:
        return accuracies(train, test)[0]
    size = train.shape[1] // _FOLDS
    turned = np.vstack([np.roll(train, fold * size, axis=1) for fold in range(_FOLDS)])
    validated = accuracies(turned[:, size:], turned[:, :size]).reshape(-1, _FOLDS, splits)
    return accuracies(train, test)[validated.mean(axis=1).argmax(axis=0), np.arange(splits)]
