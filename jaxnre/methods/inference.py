"""Applying a fitted model to another graph."""

import dataclasses

from jaxnre.graph import Embedding, Events, Graph, Snapshots
from jaxnre.graph.compiled import Signature
from jaxnre.methods import timed
from jaxnre.methods.entries import METHODS
from jaxnre.methods.fitted import result_of


def infer(graph: Graph | Snapshots | Events, fitted: Embedding) -> Embedding:
    """The vectors, and any classes, that a fitted model gives other data, with no training.

    Args:
        graph: Of the kind that the model was fitted on. Features must be the same columns in the
            same order, and words that were not seen are left out. Events are the new ones alone.
        fitted: A result of a neural network, a model of texts or a model of node memory, which may
            come from an `.npz`.
    """
    able = {name: entry.applied for name, entry in METHODS.items() if entry.applied}
    fitted = result_of(fitted, *able)
    entry = METHODS[fitted.method]
    Signature(entry.function).clean(entry.takes, graph)
    if not isinstance(graph, Graph):
        return timed.applied(able[fitted.method], graph, fitted)
    return dataclasses.replace(
        able[fitted.method](graph, fitted),
        ids=graph.ids,
        fingerprint=graph.fingerprint * (graph.fingerprint == fitted.fingerprint),
        labels_seen=fitted.labels_seen_among(graph.ids),
    )
