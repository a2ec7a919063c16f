"""The list of methods, from which the command line and the contract tests work."""

import inspect
from collections.abc import Callable
from typing import Literal, NamedTuple

from jaxnre.graph import Embedding
from jaxnre.methods.epidemics.epiem import epiem
from jaxnre.methods.epidemics.epirep import epirep
from jaxnre.methods.factorization.adjacency_svd import adjacency_pca, adjacency_svd
from jaxnre.methods.factorization.arope import arope
from jaxnre.methods.factorization.embed import embed
from jaxnre.methods.factorization.grarep import grarep
from jaxnre.methods.factorization.hope import hope
from jaxnre.methods.factorization.laplacian_eigenmaps import laplacian_eigenmaps
from jaxnre.methods.factorization.netmf import netmf
from jaxnre.methods.factorization.neu import neu
from jaxnre.methods.granularity.harp import harp
from jaxnre.methods.growth.degree_correction import degree_correction
from jaxnre.methods.roles.cl_walk import cl_walk
from jaxnre.methods.roles.spae import spae
from jaxnre.methods.walks.deepwalk import deepwalk
from jaxnre.methods.walks.line import line
from jaxnre.methods.walks.node2vec import node2vec
from jaxnre.methods.walks.walklets import walklets


class Entry(NamedTuple):
    """A method, with the kinds of its input and its output."""

    function: Callable[..., Embedding]
    family: str
    takes: Literal["graph", "graph and embedding"] = "graph"
    gives: Literal["node vectors"] = "node vectors"

    @property
    def summary(self) -> str:
        """The first line of the method's docstring."""
        return (inspect.getdoc(self.function) or "").partition("\n")[0].replace("`", "")


METHODS = {
    entry.function.__name__: entry
    for entry in [
        Entry(embed, "factorization"),
        Entry(grarep, "factorization"),
        Entry(arope, "factorization"),
        Entry(neu, "factorization", takes="graph and embedding"),
        Entry(netmf, "factorization"),
        Entry(hope, "factorization"),
        Entry(laplacian_eigenmaps, "factorization"),
        Entry(adjacency_svd, "factorization"),
        Entry(adjacency_pca, "factorization"),
        Entry(deepwalk, "walks"),
        Entry(node2vec, "walks"),
        Entry(line, "walks"),
        Entry(walklets, "walks"),
        Entry(harp, "granularity"),
        Entry(degree_correction, "growth", takes="graph and embedding"),
        Entry(epirep, "epidemics"),
        Entry(epiem, "epidemics"),
        Entry(spae, "roles"),
        Entry(cl_walk, "roles"),
    ]
}
