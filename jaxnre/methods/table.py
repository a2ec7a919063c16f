"""The list of methods, from which the command line and the contract tests work."""

import inspect
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from jaxnre.methods.anomalies.anomaly_embedding import anomaly_embedding
from jaxnre.methods.attributes.agc import agc
from jaxnre.methods.attributes.lane import lane
from jaxnre.methods.attributes.tadw import tadw
from jaxnre.methods.autoencoders.fsada import fsada
from jaxnre.methods.autoencoders.sdne import sdne
from jaxnre.methods.cascades.cdk import cdk
from jaxnre.methods.cascades.deepcas import deepcas
from jaxnre.methods.collections.fmge import fmge
from jaxnre.methods.collections.moana import moana
from jaxnre.methods.communities.mnmf import mnmf
from jaxnre.methods.communities.multislice import multislice
from jaxnre.methods.communities.nethiex import nethiex
from jaxnre.methods.epidemics.epiem import epiem
from jaxnre.methods.epidemics.epirep import epirep
from jaxnre.methods.evolving.dyngem import dyngem
from jaxnre.methods.evolving.dyngraph2vec import dyngraph2vec
from jaxnre.methods.evolving.netwalk import netwalk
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
from jaxnre.methods.granularity.harp import harp
from jaxnre.methods.growth.degree_correction import degree_correction
from jaxnre.methods.guided.ddrw import ddrw
from jaxnre.methods.guided.mmdw import mmdw
from jaxnre.methods.networks.gat import gat
from jaxnre.methods.networks.gcn import gcn
from jaxnre.methods.networks.graphsage import graphsage
from jaxnre.methods.networks.mixhop import mixhop
from jaxnre.methods.perturbation.dane import dane
from jaxnre.methods.perturbation.dhpe import dhpe
from jaxnre.methods.perturbation.dyhne import dyhne
from jaxnre.methods.perturbation.timers import timers
from jaxnre.methods.relations.transnet import transnet
from jaxnre.methods.roles.cl_walk import cl_walk
from jaxnre.methods.roles.spae import spae
from jaxnre.methods.sequences.addgraph import addgraph
from jaxnre.methods.sequences.burstgraph import burstgraph
from jaxnre.methods.sequences.dyhan import dyhan
from jaxnre.methods.sequences.dyhatr import dyhatr
from jaxnre.methods.sequences.dysat import dysat
from jaxnre.methods.sequences.evolvegcn import evolvegcn
from jaxnre.methods.sequences.stgcn import stgcn
from jaxnre.methods.streams.dgnn import dgnn
from jaxnre.methods.streams.dyrep import dyrep
from jaxnre.methods.streams.jodie import jodie
from jaxnre.methods.streams.know_evolve import know_evolve
from jaxnre.methods.streams.thige import thige
from jaxnre.methods.temporal.ctdne import ctdne
from jaxnre.methods.temporal.dne import dne
from jaxnre.methods.temporal.dynamic_triad import dynamic_triad
from jaxnre.methods.temporal.dynnode2vec import dynnode2vec
from jaxnre.methods.temporal.htne import htne
from jaxnre.methods.text.cane import cane
from jaxnre.methods.text.cene import cene
from jaxnre.methods.text.tridnr import tridnr
from jaxnre.methods.topics.link_plsa_lda import link_plsa_lda
from jaxnre.methods.topics.plane import plane
from jaxnre.methods.topics.rtm import rtm
from jaxnre.methods.typed.eoe import eoe
from jaxnre.methods.typed.hine import hine
from jaxnre.methods.typed.lshm import lshm
from jaxnre.methods.typed.pte import pte
from jaxnre.methods.typed.rhine import rhine
from jaxnre.methods.walks.asymmetric_projections import asymmetric_projections
from jaxnre.methods.walks.deepwalk import deepwalk
from jaxnre.methods.walks.line import line
from jaxnre.methods.walks.node2vec import node2vec
from jaxnre.methods.walks.walklets import walklets


class Entry(NamedTuple):
    """A method, with the kinds of its input and its output."""

    function: Callable[..., Any]
    family: str
    takes: Literal["graph", "graph and embedding", "graphs", "cascades", "snapshots", "events"] = (
        "graph"
    )
    gives: Literal["node vectors", "graph vectors", "communities", "matches"] = "node vectors"
    predicts: bool = False  # whether the result has `memberships`

    @property
    def applied(self) -> Callable[..., Any] | None:
        """What `infer` calls: see `applies`."""
        return getattr(self.function, "applied", None)

    @property
    def needs(self) -> tuple[str, ...]:
        """What it cannot do without, such as "features" or "labels"."""
        return getattr(self.function, "needs", ())

    @property
    def summary(self) -> str:
        """The first line of the method's docstring."""
        return (inspect.getdoc(self.function) or "").partition("\n")[0].replace("`", "")


ALL_METHODS = {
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
        Entry(graph_factorization, "factorization"),
        Entry(isomap, "factorization"),
        Entry(deepwalk, "walks"),
        Entry(node2vec, "walks"),
        Entry(line, "walks"),
        Entry(walklets, "walks"),
        Entry(asymmetric_projections, "walks"),
        Entry(harp, "granularity"),
        Entry(degree_correction, "growth", takes="graph and embedding"),
        Entry(epirep, "epidemics"),
        Entry(epiem, "epidemics"),
        Entry(spae, "roles"),
        Entry(cl_walk, "roles"),
        Entry(fsada, "autoencoders"),
        Entry(sdne, "autoencoders"),
        Entry(tadw, "attributes"),
        Entry(lane, "attributes"),
        Entry(agc, "attributes"),
        Entry(mmdw, "guided", predicts=True),
        Entry(ddrw, "guided", predicts=True),
        Entry(gcn, "networks", predicts=True),
        Entry(gat, "networks", predicts=True),
        Entry(mixhop, "networks", predicts=True),
        Entry(graphsage, "networks", predicts=True),
        Entry(mnmf, "communities", predicts=True),
        Entry(nethiex, "communities", predicts=True),
        Entry(tridnr, "text"),
        Entry(cane, "text"),
        Entry(cene, "text"),
        Entry(rtm, "topics"),
        Entry(plane, "topics"),
        Entry(link_plsa_lda, "topics"),
        Entry(transnet, "relations"),
        Entry(pte, "typed"),
        Entry(hine, "typed"),
        Entry(rhine, "typed"),
        Entry(eoe, "typed"),
        Entry(lshm, "typed", predicts=True),
        Entry(cdk, "cascades", takes="cascades"),
        Entry(deepcas, "cascades", takes="cascades"),
        Entry(anomaly_embedding, "anomalies"),
        Entry(dane, "perturbation", takes="snapshots"),
        Entry(dhpe, "perturbation", takes="snapshots"),
        Entry(dyhne, "perturbation", takes="snapshots"),
        Entry(timers, "perturbation", takes="snapshots"),
        Entry(dne, "temporal", takes="snapshots"),
        Entry(dynnode2vec, "temporal", takes="snapshots"),
        Entry(ctdne, "temporal", takes="events"),
        Entry(htne, "temporal", takes="events"),
        Entry(dynamic_triad, "temporal", takes="snapshots"),
        Entry(dyngem, "evolving", takes="snapshots"),
        Entry(dyngraph2vec, "evolving", takes="snapshots"),
        Entry(netwalk, "evolving", takes="snapshots"),
        Entry(dysat, "sequences", takes="snapshots"),
        Entry(dyhan, "sequences", takes="snapshots"),
        Entry(dyhatr, "sequences", takes="snapshots"),
        Entry(evolvegcn, "sequences", takes="snapshots"),
        Entry(burstgraph, "sequences", takes="snapshots"),
        Entry(addgraph, "sequences", takes="snapshots"),
        Entry(stgcn, "sequences"),
        Entry(jodie, "streams", takes="events"),
        Entry(dyrep, "streams", takes="events"),
        Entry(dgnn, "streams", takes="events"),
        Entry(know_evolve, "streams", takes="events"),
        Entry(thige, "streams", takes="events"),
        Entry(multislice, "communities", "graphs", "communities"),
        Entry(fmge, "collections", "graphs", "graph vectors"),
        Entry(moana, "collections", "graphs", "matches"),
    ]
}
METHODS = {name: entry for name, entry in ALL_METHODS.items() if entry.gives == "node vectors"}
