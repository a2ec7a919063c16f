"""A functional JAX toolkit for network representation learning."""

from jaxnre import datasets, evaluate, linalg, methods, nn, plot, proximity, sampling, training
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
    SparseFeatures,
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
from jaxnre.io import Checkpoint, load, read_features, read_graph, read_graph_set, read_labels, save
from jaxnre.methods import DirectionDropped
from jaxnre.methods.attributes.agc import agc
from jaxnre.methods.attributes.lane import lane
from jaxnre.methods.attributes.tadw import tadw
from jaxnre.methods.autoencoders.fsada import fsada
from jaxnre.methods.autoencoders.sdne import sdne
from jaxnre.methods.collections.fmge import fmge
from jaxnre.methods.collections.moana import moana
from jaxnre.methods.communities.mnmf import mnmf
from jaxnre.methods.communities.multislice import multislice
from jaxnre.methods.communities.nethiex import nethiex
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
from jaxnre.methods.factorization.graph_factorization import graph_factorization
from jaxnre.methods.factorization.grarep import grarep
from jaxnre.methods.factorization.hope import hope
from jaxnre.methods.factorization.isomap import isomap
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
from jaxnre.methods.guided.ddrw import ddrw
from jaxnre.methods.guided.mmdw import mmdw
from jaxnre.methods.networks.gat import gat
from jaxnre.methods.networks.gcn import gcn
from jaxnre.methods.networks.graphsage import graphsage
from jaxnre.methods.networks.inference import infer
from jaxnre.methods.networks.mixhop import mixhop
from jaxnre.methods.roles.cl_walk import cl_walk
from jaxnre.methods.roles.spae import spae
from jaxnre.methods.walks.asymmetric_projections import asymmetric_projections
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
    "SparseFeatures",
    "Status",
    "TableMismatch",
    "TooLargeError",
    "UnknownIdError",
    "adjacency_pca",
    "adjacency_svd",
    "agc",
    "align",
    "arope",
    "asymmetric_projections",
    "block_model",
    "cl_walk",
    "datasets",
    "ddrw",
    "deepwalk",
    "degree_correction",
    "embed",
    "epidemic_communities",
    "epiem",
    "epirep",
    "estimate_seconds",
    "evaluate",
    "extend",
    "fmge",
    "from_arcs",
    "from_edges",
    "from_jraph",
    "from_networkx",
    "from_scipy",
    "fsada",
    "gat",
    "gathered",
    "gcn",
    "graph_factorization",
    "graphlet_degrees",
    "graphsage",
    "grarep",
    "harp",
    "harp_levels",
    "hope",
    "infer",
    "influence",
    "isomap",
    "join_labels",
    "karate_club",
    "lane",
    "laplacian_eigenmaps",
    "learn_arope",
    "learn_neu",
    "linalg",
    "line",
    "load",
    "methods",
    "mixhop",
    "mmdw",
    "mnmf",
    "moana",
    "multislice",
    "nethiex",
    "netmf",
    "neu",
    "nn",
    "node2vec",
    "plot",
    "progressive",
    "proximity",
    "read_features",
    "read_graph",
    "read_graph_set",
    "read_labels",
    "ring",
    "sampling",
    "save",
    "sdne",
    "sharded",
    "spae",
    "spread_labels",
    "spreading_rate",
    "star",
    "tadw",
    "training",
    "vulnerability",
    "walklets",
]
