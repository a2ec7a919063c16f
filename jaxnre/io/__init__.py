"""Reading graphs, labels and features, and saving and loading embeddings; checkpoints."""

from jaxnre.io.annotated import read_labelled_edges, read_typed_graph
from jaxnre.io.cascade_logs import read_cascades
from jaxnre.io.checkpoints import Checkpoint
from jaxnre.io.embeddings import load, save
from jaxnre.io.events import read_events
from jaxnre.io.graph_sets import read_graph_set
from jaxnre.io.graphs import read_graph
from jaxnre.io.node_data import read_features, read_labels
from jaxnre.io.texts import read_texts

__all__ = [
    "Checkpoint",
    "load",
    "read_cascades",
    "read_events",
    "read_features",
    "read_graph",
    "read_graph_set",
    "read_labelled_edges",
    "read_labels",
    "read_texts",
    "read_typed_graph",
    "save",
]
