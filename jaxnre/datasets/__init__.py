"""Labelled benchmark graphs, downloaded once from pinned addresses."""

from jaxnre.datasets.download import cache_folder
from jaxnre.datasets.published import catalog, load, load_graph_set, names, standard_split

__all__ = ["cache_folder", "catalog", "load", "load_graph_set", "names", "standard_split"]
