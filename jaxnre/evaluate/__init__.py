"""Scoring embeddings."""

from jaxnre.evaluate.classification import (
    Scores,
    f1_scores,
    node_classification,
    split_nodes,
    top_k_labels,
)
from jaxnre.evaluate.clustering import kmeans, nmi
from jaxnre.evaluate.logistic import fit_logistic

__all__ = [
    "Scores",
    "f1_scores",
    "fit_logistic",
    "kmeans",
    "nmi",
    "node_classification",
    "split_nodes",
    "top_k_labels",
]
