"""Scoring embeddings."""

from jaxnre.evaluate.classification import f1_scores, node_classification, top_k_labels
from jaxnre.evaluate.clustering import ari, kmeans, modularity, nmi, node_clustering
from jaxnre.evaluate.linear import fit_linear
from jaxnre.evaluate.links import (
    auc,
    average_precision,
    edge_features,
    link_prediction,
    score_links,
)
from jaxnre.evaluate.ranking import rank_links, reconstruction
from jaxnre.evaluate.scores import Scores
from jaxnre.evaluate.splits import EdgeSplit, split_edges, split_nodes
from jaxnre.evaluate.sweeps import summarize, sweep

__all__ = [
    "EdgeSplit",
    "Scores",
    "ari",
    "auc",
    "average_precision",
    "edge_features",
    "f1_scores",
    "fit_linear",
    "kmeans",
    "link_prediction",
    "modularity",
    "nmi",
    "node_classification",
    "node_clustering",
    "rank_links",
    "reconstruction",
    "score_links",
    "split_edges",
    "split_nodes",
    "summarize",
    "sweep",
    "top_k_labels",
]
