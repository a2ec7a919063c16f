"""A functional JAX toolkit for network representation learning."""

from jaxnre import datasets, evaluate, linalg, methods, plot, proximity, sampling, training
from jaxnre.base.errors import (
    ComputationError,
    InputError,
    JaxnreError,
    Status,
    TableMismatch,
    TooLargeError,
    UnknownIdError,
)
from jaxnre.base.mesh import gathered, sharded
from jaxnre.graph import (
    Dataset,
    Embedding,
    Graph,
    Ids,
    block_model,
    from_arcs,
    from_edges,
    from_jraph,
    from_networkx,
    from_scipy,
    join_labels,
    karate_club,
    ring,
    star,
)
from jaxnre.io import Checkpoint, load, read_features, read_graph, read_labels, save
from jaxnre.methods import DirectionDropped
from jaxnre.methods.epidemics.epiem import epiem
from jaxnre.methods.epidemics.epirep import epirep
from jaxnre.methods.epidemics.spreading import (
    epidemic_communities,
    influence,
    spread_labels,
    spreading_rate,
    vulnerability,
)
from jaxnre.methods.factorization.adjacency_svd import adjacency_pca, adjacency_svd
from jaxnre.methods.factorization.arope import arope
from jaxnre.methods.factorization.embed import embed
from jaxnre.methods.factorization.grarep import grarep
from jaxnre.methods.factorization.hope import hope
from jaxnre.methods.factorization.laplacian_eigenmaps import laplacian_eigenmaps
from jaxnre.methods.factorization.netmf import netmf
from jaxnre.methods.factorization.neu import neu
from jaxnre.methods.granularity.estimate import estimate_seconds
from jaxnre.methods.granularity.harp import harp, harp_levels
from jaxnre.methods.granularity.learned import learn_arope, learn_neu
from jaxnre.methods.granularity.progressive import progressive
from jaxnre.methods.growth.alignment import align
from jaxnre.methods.growth.degree_correction import degree_correction
from jaxnre.methods.growth.extension import extend
from jaxnre.methods.roles.cl_walk import cl_walk
from jaxnre.methods.roles.spae import spae
from jaxnre.methods.walks.deepwalk import deepwalk
from jaxnre.methods.walks.line import line
from jaxnre.methods.walks.node2vec import node2vec
from jaxnre.methods.walks.walklets import walklets
from jaxnre.proximity import graphlet_degrees

__all__ = [
    "Checkpoint",
    "ComputationError",
    "Dataset",
    "DirectionDropped",
    "Embedding",
    "Graph",
    "Ids",
    "InputError",
    "JaxnreError",
    "Status",
    "TableMismatch",
    "TooLargeError",
    "UnknownIdError",
    "adjacency_pca",
    "adjacency_svd",
    "align",
    "arope",
    "block_model",
    "cl_walk",
    "datasets",
    "deepwalk",
    "degree_correction",
    "embed",
    "epidemic_communities",
    "epiem",
    "epirep",
    "estimate_seconds",
    "evaluate",
    "extend",
    "from_arcs",
    "from_edges",
    "from_jraph",
    "from_networkx",
    "from_scipy",
    "gathered",
    "graphlet_degrees",
    "grarep",
    "harp",
    "harp_levels",
    "hope",
    "influence",
    "join_labels",
    "karate_club",
    "laplacian_eigenmaps",
    "learn_arope",
    "learn_neu",
    "linalg",
    "line",
    "load",
    "methods",
    "netmf",
    "neu",
    "node2vec",
    "plot",
    "progressive",
    "proximity",
    "read_features",
    "read_graph",
    "read_labels",
    "ring",
    "sampling",
    "save",
    "sharded",
    "spae",
    "spread_labels",
    "spreading_rate",
    "star",
    "training",
    "vulnerability",
    "walklets",
]
