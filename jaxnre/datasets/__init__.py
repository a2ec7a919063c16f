"""Labelled benchmark graphs, downloaded once from pinned addresses."""

from jaxnre.datasets.download import cache_folder
from jaxnre.datasets.published import catalog, load, names

__all__ = ["cache_folder", "catalog", "load", "names"]
