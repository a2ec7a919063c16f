"""Graphs and embeddings as pytrees, their ids, conversions and generators."""

from jaxnre.graph.annotated import from_labelled_edges, from_relations, from_texts, labelled_edges
from jaxnre.graph.cascade_graphs import CascadeGraphs, from_cascade_graphs, observe_cascades
from jaxnre.graph.cascade_logs import CascadeLog, from_cascades
from jaxnre.graph.compiled import compiled
from jaxnre.graph.components import components
from jaxnre.graph.convert import from_jraph, from_networkx, from_scipy
from jaxnre.graph.edge_labels import EdgeLabels
from jaxnre.graph.edges import as_undirected, from_arcs, from_edges
from jaxnre.graph.embedding import Embedding
from jaxnre.graph.events import Events, from_events
from jaxnre.graph.features import SparseFeatures
from jaxnre.graph.generators import block_model, karate_club, ring, star
from jaxnre.graph.graph import Graph
from jaxnre.graph.ids import Ids
from jaxnre.graph.labels import Dataset, join_labels
from jaxnre.graph.node_types import NodeTypes
from jaxnre.graph.snapshots import Change, Snapshots, from_snapshots
from jaxnre.graph.texts import Texts

__all__ = [
    "CascadeGraphs",
    "CascadeLog",
    "Change",
    "Dataset",
    "EdgeLabels",
    "Embedding",
    "Events",
    "Graph",
    "Ids",
    "NodeTypes",
    "Snapshots",
    "SparseFeatures",
    "Texts",
    "as_undirected",
    "block_model",
    "compiled",
    "components",
    "from_arcs",
    "from_cascade_graphs",
    "from_cascades",
    "from_edges",
    "from_events",
    "from_jraph",
    "from_labelled_edges",
    "from_networkx",
    "from_relations",
    "from_scipy",
    "from_snapshots",
    "from_texts",
    "join_labels",
    "karate_club",
    "labelled_edges",
    "observe_cascades",
    "ring",
    "star",
]
