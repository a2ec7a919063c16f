"""Labelled benchmark graphs, downloaded once from pinned addresses."""

from jaxnre.datasets.download import cache_folder
from jaxnre.datasets.published import (
    catalog,
    load,
    load_cascade_graphs,
    load_cascades,
    load_events,
    load_graph_set,
    load_labelled_edges,
    load_sentences,
    load_signals,
    names,
    standard_split,
)

__all__ = [
    "cache_folder",
    "catalog",
    "load",
    "load_cascade_graphs",
    "load_cascades",
    "load_events",
    "load_graph_set",
    "load_labelled_edges",
    "load_sentences",
    "load_signals",
    "names",
    "standard_split",
]
