"""The method table. A line here makes a method public, with a command line and contract tests."""

from jaxnre.methods.anomalies.anomaly_embedding import anomaly_embedding as anomaly_embedding
from jaxnre.methods.attributes.agc import agc as agc
from jaxnre.methods.attributes.lane import lane as lane
from jaxnre.methods.attributes.tadw import tadw as tadw
from jaxnre.methods.autoencoders.fsada import fsada as fsada
from jaxnre.methods.autoencoders.sdne import sdne as sdne
from jaxnre.methods.cascades.cdk import cdk as cdk
from jaxnre.methods.cascades.deepcas import deepcas as deepcas
from jaxnre.methods.collections.fmge import fmge as fmge
from jaxnre.methods.collections.moana import moana as moana
from jaxnre.methods.communities.mnmf import mnmf as mnmf
from jaxnre.methods.communities.multislice import multislice as multislice
from jaxnre.methods.communities.nethiex import nethiex as nethiex
from jaxnre.methods.epidemics.epiem import epiem as epiem
from jaxnre.methods.epidemics.epirep import epirep as epirep
from jaxnre.methods.evolving.dyngem import dyngem as dyngem
from jaxnre.methods.evolving.dyngraph2vec import dyngraph2vec as dyngraph2vec
from jaxnre.methods.evolving.netwalk import netwalk as netwalk
from jaxnre.methods.factorization.adjacency_svd import (
    adjacency_pca as adjacency_pca,
    adjacency_svd as adjacency_svd,
)
from jaxnre.methods.factorization.arope import arope as arope
from jaxnre.methods.factorization.embed import embed as embed
from jaxnre.methods.factorization.graph_factorization import (
    graph_factorization as graph_factorization,
)
from jaxnre.methods.factorization.grarep import grarep as grarep
from jaxnre.methods.factorization.hope import hope as hope
from jaxnre.methods.factorization.isomap import isomap as isomap
from jaxnre.methods.factorization.laplacian_eigenmaps import (
    laplacian_eigenmaps as laplacian_eigenmaps,
)
from jaxnre.methods.factorization.netmf import netmf as netmf
from jaxnre.methods.factorization.neu import neu as neu
from jaxnre.methods.granularity.harp import harp as harp
from jaxnre.methods.growth.degree_correction import degree_correction as degree_correction
from jaxnre.methods.guided.ddrw import ddrw as ddrw
from jaxnre.methods.guided.mmdw import mmdw as mmdw
from jaxnre.methods.networks.gat import gat as gat
from jaxnre.methods.networks.gcn import gcn as gcn
from jaxnre.methods.networks.graphsage import graphsage as graphsage
from jaxnre.methods.networks.mixhop import mixhop as mixhop
from jaxnre.methods.perturbation.dane import dane as dane
from jaxnre.methods.perturbation.dhpe import dhpe as dhpe
from jaxnre.methods.perturbation.dyhne import dyhne as dyhne
from jaxnre.methods.perturbation.timers import timers as timers
from jaxnre.methods.relations.transnet import transnet as transnet
from jaxnre.methods.roles.cl_walk import cl_walk as cl_walk
from jaxnre.methods.roles.spae import spae as spae
from jaxnre.methods.sequences.addgraph import addgraph as addgraph
from jaxnre.methods.sequences.burstgraph import burstgraph as burstgraph
from jaxnre.methods.sequences.dyhan import dyhan as dyhan
from jaxnre.methods.sequences.dyhatr import dyhatr as dyhatr
from jaxnre.methods.sequences.dysat import dysat as dysat
from jaxnre.methods.sequences.evolvegcn import evolvegcn as evolvegcn
from jaxnre.methods.sequences.stgcn import stgcn as stgcn
from jaxnre.methods.streams.dgnn import dgnn as dgnn
from jaxnre.methods.streams.dyrep import dyrep as dyrep
from jaxnre.methods.streams.jodie import jodie as jodie
from jaxnre.methods.streams.know_evolve import know_evolve as know_evolve
from jaxnre.methods.streams.thige import thige as thige
from jaxnre.methods.temporal.ctdne import ctdne as ctdne
from jaxnre.methods.temporal.dne import dne as dne
from jaxnre.methods.temporal.dynamic_triad import dynamic_triad as dynamic_triad
from jaxnre.methods.temporal.dynnode2vec import dynnode2vec as dynnode2vec
from jaxnre.methods.temporal.htne import htne as htne
from jaxnre.methods.text.cane import cane as cane
from jaxnre.methods.text.cene import cene as cene
from jaxnre.methods.text.tridnr import tridnr as tridnr
from jaxnre.methods.topics.link_plsa_lda import link_plsa_lda as link_plsa_lda
from jaxnre.methods.topics.plane import plane as plane
from jaxnre.methods.topics.rtm import rtm as rtm
from jaxnre.methods.typed.eoe import eoe as eoe
from jaxnre.methods.typed.hine import hine as hine
from jaxnre.methods.typed.lshm import lshm as lshm
from jaxnre.methods.typed.pte import pte as pte
from jaxnre.methods.typed.rhine import rhine as rhine
from jaxnre.methods.walks.asymmetric_projections import (
    asymmetric_projections as asymmetric_projections,
)
from jaxnre.methods.walks.deepwalk import deepwalk as deepwalk
from jaxnre.methods.walks.line import line as line
from jaxnre.methods.walks.node2vec import node2vec as node2vec
from jaxnre.methods.walks.walklets import walklets as walklets
