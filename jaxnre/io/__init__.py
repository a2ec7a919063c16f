"""Reading graphs, labels and features, and saving and loading embeddings; checkpoints."""

from jaxnre.io.checkpoints import Checkpoint
from jaxnre.io.embeddings import load, save
from jaxnre.io.graph_sets import read_graph_set
from jaxnre.io.graphs import read_graph
from jaxnre.io.node_data import read_features, read_labels

__all__ = [
    "Checkpoint",
    "load",
    "read_features",
    "read_graph",
    "read_graph_set",
    "read_labels",
    "save",
]
