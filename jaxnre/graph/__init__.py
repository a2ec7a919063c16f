"""Graphs and embeddings as pytrees, their ids, conversions and generators."""

from jaxnre.graph.compiled import compiled
from jaxnre.graph.components import components
from jaxnre.graph.convert import from_jraph, from_networkx, from_scipy
from jaxnre.graph.edges import as_undirected, from_arcs, from_edges
from jaxnre.graph.embedding import Embedding
from jaxnre.graph.features import SparseFeatures
from jaxnre.graph.generators import block_model, karate_club, ring, star
from jaxnre.graph.graph import Graph
from jaxnre.graph.ids import Ids
from jaxnre.graph.labels import Dataset, join_labels

__all__ = [
    "Dataset",
    "Embedding",
    "Graph",
    "Ids",
    "SparseFeatures",
    "as_undirected",
    "block_model",
    "compiled",
    "components",
    "from_arcs",
    "from_edges",
    "from_jraph",
    "from_networkx",
    "from_scipy",
    "join_labels",
    "karate_club",
    "ring",
    "star",
]
