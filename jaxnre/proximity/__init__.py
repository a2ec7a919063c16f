"""Proximity matrices, as lazy operators. `.dense()` writes one out."""

from jaxnre.proximity.cells import cell_vectors, cell_visits, cells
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
from jaxnre.proximity.nearest import nearest
from jaxnre.proximity.pmi import PositiveLog, log_pmi
from jaxnre.proximity.roles import guided, role_features, role_layer, role_similarity
from jaxnre.proximity.series import katz, mean_power, path_growth, polynomial, rooted_pagerank

__all__ = [
    "PositiveLog",
    "adamic_adar",
    "adjacency",
    "cell_vectors",
    "cell_visits",
    "cells",
    "common_neighbours",
    "graphlet_degrees",
    "guided",
    "katz",
    "log_pmi",
    "mean_power",
    "nearest",
    "normalized_adjacency",
    "path_growth",
    "polynomial",
    "role_features",
    "role_layer",
    "role_similarity",
    "rooted_pagerank",
    "row_sums",
    "transition",
    "transition_power",
]
