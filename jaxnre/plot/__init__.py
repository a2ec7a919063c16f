"""Plots, with Matplotlib. Each takes axes as `ax`, or makes its own, and returns them."""

from jaxnre.plot.graphs import cascade, distances, graph, hierarchy, layout
from jaxnre.plot.lines import curves, heatmap, loss, outbreaks
from jaxnre.plot.points import embedding, project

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
]
