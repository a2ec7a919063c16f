"""Plots, with Matplotlib. Each takes axes as `ax`, or makes its own, and returns them."""

from jaxnre.plot.graphs import cascade, distances, graph, hierarchy
from jaxnre.plot.lines import curves, heatmap, loss, outbreaks
from jaxnre.plot.points import embedding, project
from jaxnre.plot.positions import layout
from jaxnre.plot.topics import topic_map
from jaxnre.plot.trajectories import trajectories

__all__ = [
    "cascade",
    "curves",
    "distances",
    "embedding",
    "graph",
    "heatmap",
    "hierarchy",
    "layout",
    "loss",
    "outbreaks",
    "project",
    "topic_map",
    "trajectories",
]
