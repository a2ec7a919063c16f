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
from jaxnre.evaluate.decoders import next_links
from jaxnre.evaluate.tracking import track
from jaxnre.graph import (
    CascadeGraphs,
    CascadeLog,
    Change,
    Dataset,
    Embedding,
    Events,
    Graph,
    Ids,
    Snapshots,
    SparseFeatures,
    block_model,
    from_arcs,
    from_cascade_graphs,
    from_cascades,
    from_edges,
    from_events,
    from_jraph,
    from_labelled_edges,
    from_networkx,
    from_relations,
    from_scipy,
    from_snapshots,
    from_texts,
    join_labels,
    karate_club,
    labelled_edges,
    observe_cascades,
    ring,
    star,
)
from jaxnre.io import (
    Checkpoint,
    load,
    read_cascades,
    read_events,
    read_features,
    read_graph,
    read_graph_set,
    read_labelled_edges,
    read_labels,
    read_texts,
    read_typed_graph,
    save,
)
from jaxnre.methods import DirectionDropped
from jaxnre.methods.anomalies.anomaly_embedding import anomaly_embedding, anomaly_scores
from jaxnre.methods.attributes.agc import agc
from jaxnre.methods.attributes.lane import lane
from jaxnre.methods.attributes.tadw import tadw
from jaxnre.methods.autoencoders.fsada import fsada
from jaxnre.methods.autoencoders.sdne import sdne
from jaxnre.methods.cascades.cdk import cdk, spread_scores
from jaxnre.methods.cascades.deepcas import deepcas, predict_growth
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
from jaxnre.methods.evolving.dyngem import dyngem
from jaxnre.methods.evolving.dyngraph2vec import dyngraph2vec
from jaxnre.methods.evolving.netwalk import edge_anomalies, netwalk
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
from jaxnre.methods.inference import infer
from jaxnre.methods.networks.gat import gat
from jaxnre.methods.networks.gcn import gcn
from jaxnre.methods.networks.graphsage import graphsage
from jaxnre.methods.networks.mixhop import mixhop
from jaxnre.methods.perturbation.dane import dane
from jaxnre.methods.perturbation.dhpe import dhpe
from jaxnre.methods.perturbation.dyhne import dyhne
from jaxnre.methods.perturbation.timers import timers
from jaxnre.methods.relations.transnet import edge_label_scores, transnet
from jaxnre.methods.roles.cl_walk import cl_walk
from jaxnre.methods.roles.spae import spae
from jaxnre.methods.sequences.addgraph import addgraph
from jaxnre.methods.sequences.burstgraph import burstgraph
from jaxnre.methods.sequences.dyhan import dyhan
from jaxnre.methods.sequences.dyhatr import dyhatr
from jaxnre.methods.sequences.dysat import dysat
from jaxnre.methods.sequences.evolvegcn import evolvegcn
from jaxnre.methods.sequences.stgcn import next_signals, stgcn
from jaxnre.methods.streams.dgnn import dgnn
from jaxnre.methods.streams.dyrep import dyrep
from jaxnre.methods.streams.jodie import jodie, vectors_at
from jaxnre.methods.streams.know_evolve import know_evolve
from jaxnre.methods.streams.thige import thige
from jaxnre.methods.temporal.ctdne import ctdne
from jaxnre.methods.temporal.dne import dne
from jaxnre.methods.temporal.dynamic_triad import dynamic_triad
from jaxnre.methods.temporal.dynnode2vec import dynnode2vec
from jaxnre.methods.temporal.htne import htne
from jaxnre.methods.text.cane import cane, context_vectors
from jaxnre.methods.text.cene import cene
from jaxnre.methods.text.tridnr import tridnr
from jaxnre.methods.topics.link_plsa_lda import link_plsa_lda
from jaxnre.methods.topics.model import top_words
from jaxnre.methods.topics.plane import plane
from jaxnre.methods.topics.rtm import rtm
from jaxnre.methods.typed.eoe import coupled_scores, eoe
from jaxnre.methods.typed.hine import hine
from jaxnre.methods.typed.lshm import lshm
from jaxnre.methods.typed.pte import EdgesDropped, pte
from jaxnre.methods.typed.rhine import rhine
from jaxnre.methods.walks.asymmetric_projections import asymmetric_projections
from jaxnre.methods.walks.deepwalk import deepwalk
from jaxnre.methods.walks.line import line
from jaxnre.methods.walks.node2vec import node2vec
from jaxnre.methods.walks.walklets import walklets
from jaxnre.proximity import graphlet_degrees

__all__ = [
    "CascadeGraphs",
    "CascadeLog",
    "Change",
    "Checkpoint",
    "ComputationError",
    "Dataset",
    "DirectionDropped",
    "EdgesDropped",
    "Embedding",
    "Events",
    "Graph",
    "Ids",
    "InputError",
    "JaxnreError",
    "Snapshots",
    "SparseFeatures",
    "Status",
    "TableMismatch",
    "TooLargeError",
    "UnknownIdError",
    "addgraph",
    "adjacency_pca",
    "adjacency_svd",
    "agc",
    "align",
    "anomaly_embedding",
    "anomaly_scores",
    "arope",
    "asymmetric_projections",
    "block_model",
    "burstgraph",
    "cane",
    "cdk",
    "cene",
    "cl_walk",
    "context_vectors",
    "coupled_scores",
    "ctdne",
    "dane",
    "datasets",
    "ddrw",
    "deepcas",
    "deepwalk",
    "degree_correction",
    "dgnn",
    "dhpe",
    "dne",
    "dyhan",
    "dyhatr",
    "dyhne",
    "dynamic_triad",
    "dyngem",
    "dyngraph2vec",
    "dynnode2vec",
    "dyrep",
    "dysat",
    "edge_anomalies",
    "edge_label_scores",
    "embed",
    "eoe",
    "epidemic_communities",
    "epiem",
    "epirep",
    "estimate_seconds",
    "evaluate",
    "evolvegcn",
    "extend",
    "fmge",
    "from_arcs",
    "from_cascade_graphs",
    "from_cascades",
    "from_edges",
    "from_events",
    "from_jraph",
    "from_labelled_edges",
    "from_networkx",
    "from_relations",
    "from_scipy",
    "from_snapshots",
    "from_texts",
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
    "hine",
    "hope",
    "htne",
    "infer",
    "influence",
    "isomap",
    "jodie",
    "join_labels",
    "karate_club",
    "know_evolve",
    "labelled_edges",
    "lane",
    "laplacian_eigenmaps",
    "learn_arope",
    "learn_neu",
    "linalg",
    "line",
    "link_plsa_lda",
    "load",
    "lshm",
    "methods",
    "mixhop",
    "mmdw",
    "mnmf",
    "moana",
    "multislice",
    "nethiex",
    "netmf",
    "netwalk",
    "neu",
    "next_links",
    "next_signals",
    "nn",
    "node2vec",
    "observe_cascades",
    "plane",
    "plot",
    "predict_growth",
    "progressive",
    "proximity",
    "pte",
    "read_cascades",
    "read_events",
    "read_features",
    "read_graph",
    "read_graph_set",
    "read_labelled_edges",
    "read_labels",
    "read_texts",
    "read_typed_graph",
    "rhine",
    "ring",
    "rtm",
    "sampling",
    "save",
    "sdne",
    "sharded",
    "spae",
    "spread_labels",
    "spread_scores",
    "spreading_rate",
    "star",
    "stgcn",
    "tadw",
    "thige",
    "timers",
    "top_words",
    "track",
    "training",
    "transnet",
    "tridnr",
    "vectors_at",
    "vulnerability",
    "walklets",
]
