"""Proximity matrices, as lazy operators. `.dense()` writes one out."""

from jaxnre.proximity.attributes import attribute_weights, cosine, feature_matrix, strongest
from jaxnre.proximity.cells import cells
from jaxnre.proximity.coarsening import Hierarchy, coarsen
from jaxnre.proximity.graphlets import graphlet_degrees
from jaxnre.proximity.matrices import (
    adamic_adar,
    adjacency,
    common_neighbours,
    normalized_adjacency,
    row_sums,
    transition,
    transition_power,
)
from jaxnre.proximity.meta_paths import meta_path, relation_transition
from jaxnre.proximity.motifs import motif_counts, motif_graph
from jaxnre.proximity.nearest import nearest
from jaxnre.proximity.pmi import PositiveLog, log_pmi
from jaxnre.proximity.roles import guided, role_features, role_layer, role_similarity
from jaxnre.proximity.series import katz, mean_power, path_growth, polynomial, rooted_pagerank
from jaxnre.proximity.smoothing import smooth, undirected_step
from jaxnre.proximity.visits import cell_factors, cell_visits

__all__ = [
    "Hierarchy",
    "PositiveLog",
    "adamic_adar",
    "adjacency",
    "attribute_weights",
    "cell_factors",
    "cell_visits",
    "cells",
    "coarsen",
    "common_neighbours",
    "cosine",
    "feature_matrix",
    "graphlet_degrees",
    "guided",
    "katz",
    "log_pmi",
    "mean_power",
    "meta_path",
    "motif_counts",
    "motif_graph",
    "nearest",
    "normalized_adjacency",
    "path_growth",
    "polynomial",
    "relation_transition",
    "role_features",
    "role_layer",
    "role_similarity",
    "rooted_pagerank",
    "row_sums",
    "smooth",
    "strongest",
    "transition",
    "transition_power",
    "undirected_step",
]
