"""Applying a fitted model to another graph."""

import dataclasses

from jaxnre.graph import Embedding, Graph, Snapshots
from jaxnre.graph.compiled import Signature
from jaxnre.methods.fitted import result_of
from jaxnre.methods.table import METHODS


def infer(graph: Graph | Snapshots, fitted: Embedding) -> Embedding:
    """The vectors, and any classes, that a fitted model gives any graph's nodes, with no training.

    Args:
        graph: For a neural network, its features must be the same columns in the same order. For
            the others it has texts, of which the words that were not seen in fitting are left out.
            dyngraph2vec takes snapshots.
        fitted: A result of `gcn`, `gat`, `mixhop`, `graphsage`, `cane`, `pte`, `rtm`, `plane`,
            `link_plsa_lda` or `dyngraph2vec`, which may come from an `.npz`.
    """
    able = {name: entry.applied for name, entry in METHODS.items() if entry.applied}
    fitted = result_of(fitted, *able)
    entry = METHODS[fitted.method]
    Signature(entry.function).clean(entry.takes, graph)
    if isinstance(graph, Snapshots):
        return able[fitted.method](graph, fitted)
    return dataclasses.replace(
        able[fitted.method](graph, fitted),
        ids=graph.ids,
        fingerprint=graph.fingerprint * (graph.fingerprint == fitted.fingerprint),
        labels_seen=fitted.labels_seen_among(graph.ids),
    )
