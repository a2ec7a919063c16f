"""Applying a fitted model to another graph."""

import dataclasses

from jaxnre.graph import Embedding, Graph
from jaxnre.graph.compiled import Signature
from jaxnre.methods.fitted import result_of
from jaxnre.methods.table import METHODS


def infer(graph: Graph, fitted: Embedding) -> Embedding:
    """The vectors, and any classes, that a fitted model gives any graph's nodes, with no training.

    Args:
        graph: For a neural network, its features must be the same columns in the same order. For
            the others it has texts, of which the words that were not seen in fitting are left out.
        fitted: A result of `gcn`, `gat`, `mixhop`, `graphsage`, `cane`, `pte`, `rtm`, `plane` or
            `link_plsa_lda`, which may come from an `.npz`.
    """
    Signature(infer).bind(graph, fitted)
    able = {name: entry.applied for name, entry in METHODS.items() if entry.applied}
    fitted = result_of(fitted, *able)
    return dataclasses.replace(
        able[fitted.method](graph, fitted),
        ids=graph.ids,
        fingerprint=graph.fingerprint * (graph.fingerprint == fitted.fingerprint),
        labels_seen=fitted.labels_seen_among(graph.ids),
    )
