"""Scoring embeddings."""

from jaxnre.evaluate.classification import f1_scores, node_classification, top_k_labels
from jaxnre.evaluate.clustering import ari, kmeans, modularity, nmi, node_clustering
from jaxnre.evaluate.groups import degree_groups
from jaxnre.evaluate.linear import fit_linear
from jaxnre.evaluate.links import (
    auc,
    average_precision,
    edge_features,
    link_prediction,
    score_links,
)
from jaxnre.evaluate.losses import label_loss, link_loss
from jaxnre.evaluate.ranking import rank_links, reconstruction
from jaxnre.evaluate.retrieval import cascade_ranking, label_hits, split_cascades
from jaxnre.evaluate.scales import Granularity, granularity
from jaxnre.evaluate.scores import Scores
from jaxnre.evaluate.slices import multislice_modularity
from jaxnre.evaluate.splits import EdgeSplit, split_edges, split_nodes
from jaxnre.evaluate.supervised import supervised_classification
from jaxnre.evaluate.sweeps import summarize, sweep

__all__ = [
    "EdgeSplit",
    "Granularity",
    "Scores",
    "ari",
    "auc",
    "average_precision",
    "cascade_ranking",
    "degree_groups",
    "edge_features",
    "f1_scores",
    "fit_linear",
    "granularity",
    "kmeans",
    "label_hits",
    "label_loss",
    "link_loss",
    "link_prediction",
    "modularity",
    "multislice_modularity",
    "nmi",
    "node_classification",
    "node_clustering",
    "rank_links",
    "reconstruction",
    "score_links",
    "split_cascades",
    "split_edges",
    "split_nodes",
    "summarize",
    "supervised_classification",
    "sweep",
    "top_k_labels",
]
