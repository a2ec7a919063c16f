"""Reading graphs, and saving and loading embeddings."""

from jaxnre.io.embeddings import load, save
from jaxnre.io.graphs import read_graph

__all__ = ["load", "read_graph", "save"]
