"""Scoring embeddings."""

from jaxnre.evaluate.classification import f1_scores, node_classification, top_k_labels
from jaxnre.evaluate.clustering import ari, kmeans, modularity, nmi, node_clustering
from jaxnre.evaluate.decoders import link_scores
from jaxnre.evaluate.forecasts import edge_bank, future_links, split_events
from jaxnre.evaluate.groups import degree_groups
from jaxnre.evaluate.linear import fit_linear
from jaxnre.evaluate.links import (
    auc,
    average_precision,
    edge_features,
    link_prediction,
    score_links,
)
from jaxnre.evaluate.losses import auc_loss, label_loss
from jaxnre.evaluate.protocols import ctdne_links, dysat_links, evolvegcn_links, inject_anomalies
from jaxnre.evaluate.ranking import rank_links, reconstruction
from jaxnre.evaluate.retrieval import cascade_ranking, label_hits, split_cascades
from jaxnre.evaluate.scales import Granularity, granularity
from jaxnre.evaluate.scores import Scores
from jaxnre.evaluate.slices import multislice_modularity
from jaxnre.evaluate.splits import EdgeSplit, split_edges, split_nodes
from jaxnre.evaluate.supervised import supervised_classification
from jaxnre.evaluate.sweeps import summarize, sweep
from jaxnre.evaluate.tracking import snapshot_classification, snapshot_scales

__all__ = [
    "EdgeSplit",
    "Granularity",
    "Scores",
    "ari",
    "auc",
    "auc_loss",
    "average_precision",
    "cascade_ranking",
    "ctdne_links",
    "degree_groups",
    "dysat_links",
    "edge_bank",
    "edge_features",
    "evolvegcn_links",
    "f1_scores",
    "fit_linear",
    "future_links",
    "granularity",
    "inject_anomalies",
    "kmeans",
    "label_hits",
    "label_loss",
    "link_prediction",
    "link_scores",
    "modularity",
    "multislice_modularity",
    "nmi",
    "node_classification",
    "node_clustering",
    "rank_links",
    "reconstruction",
    "score_links",
    "snapshot_classification",
    "snapshot_scales",
    "split_cascades",
    "split_edges",
    "split_events",
    "split_nodes",
    "summarize",
    "supervised_classification",
    "sweep",
    "top_k_labels",
]
