"""Weighting edges by the small subgraphs that they are in. This runs on the host."""

import dataclasses
from typing import Literal

import numpy as np

from jaxnre.base.errors import InputError
from jaxnre.base.settings import NotNegative
from jaxnre.base.tracing import is_concrete
from jaxnre.graph import Graph
from jaxnre.graph.compiled import Signature
lazy from jaxnre.proximity.graphlets.skeleton import Skeleton, tally

Motif = Literal["triangle", "wedge", "4-clique"]
MOTIF_NOTE = "weighted by motifs"


def motif_counts(graph: Graph, motif: Motif = "triangle") -> np.ndarray:
    """For each entry of the graph's arc arrays, how many copies of a motif hold that edge.

    A wedge is a path of two edges whose ends are not linked. The counts are exact, and ignore
    direction and weights. Loops and padding count 0.

    Example:
        >>> motif_counts(nre.star(3), "wedge").tolist()
        [2, 2, 2, 2, 2, 2]
    """
    Signature(motif_counts).bind(graph, motif)
    if not is_concrete(graph):
        raise InputError("Motifs are counted on the host. Count them before `jit` or `vmap`.")
    simple = Skeleton(graph.to_scipy())
    counts = _cliques_on_arcs(simple, 4 if motif == "4-clique" else 3)
    if motif == "wedge":
        counts = simple.degrees[simple.sources] + simple.degrees[simple.targets] - 2 - 2 * counts
    places, sources = np.argsort(simple.order), np.asarray(graph.sources)
    sources, targets = places[sources], places[np.asarray(graph.targets)]
    arcs = np.searchsorted(simple.keys, sources * simple.num_nodes + targets)
    real = (np.asarray(graph.weights) > 0) & (sources != targets)
    return np.asarray(np.append(counts, 0)[np.where(real, arcs, -1)])


def _cliques_on_arcs(graph: Skeleton, size: int) -> np.ndarray:
    """Each clique is found among the higher neighbours of its lowest node."""
    counts = np.zeros(len(graph.targets), np.int64)
    for _, spokes, _, linked, rims in graph.neighbourhoods(graph.upward):
        on_rims = linked.astype(np.float32)
        if size == 4:
            on_rims *= on_rims @ on_rims
        tally(counts, spokes, on_rims.sum(axis=2, dtype=np.float64) / (size - 2))
        tally(counts, rims[rims >= 0], on_rims[rims >= 0])
    return np.asarray(counts + counts[graph.reverse])


def motif_graph(graph: Graph, motif: Motif = "triangle", *, floor: NotNegative = 1.0) -> Graph:
    """The graph with each weight multiplied by `floor` plus its edge's `motif_counts`.

    Any method or proximity takes the result in place of the graph. On an unweighted graph, a floor
    of 0 gives the motif adjacency of Benson et al. (2016) on the edges, and so cuts off the nodes
    that are in no motif. These weights know of every edge, so `split_edges` refuses them.
    """
    floor = Signature(motif_graph).bind(graph, motif, floor=floor)["floor"]
    counts = motif_counts(graph, motif).astype(np.float32)
    weighted = graph.with_weights(graph.weights * (floor + counts))
    return dataclasses.replace(weighted, notes=(*graph.notes, MOTIF_NOTE))
