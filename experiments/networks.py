"""Graph neural networks on the citation graphs."""

from typing import Any

import jax
import numpy as np

import jaxnre as nre
from experiments.report import KEYS, header, row, source, spread

SETS = "cora", "citeseer"


def accuracies(method: Any, name: str, edges: bool = True, taught: bool = True) -> list[float]:
    """On the standard split's test nodes, for 10 seeds."""
    (graph, labels), (train, validation, test) = (
        nre.datasets.load(name),
        nre.datasets.standard_split(name),
    )
    graph = graph if edges else graph.with_weights(np.zeros(graph.capacity))

    def accuracy(key: jax.Array) -> float:
        if not taught:
            fitted = method(key, graph)
            return nre.evaluate.node_classification(
                key, fitted, labels, splits=(train, test)
            ).micro_f1
        fitted = method(key, graph, labels=labels, train=train, validation=validation)
        return np.mean(np.argmax(np.asarray(fitted.memberships), axis=1)[test] == labels[test])

    return [float(accuracy(jax.random.key(seed))) for seed in range(10)]


def networks() -> None:
    """Accuracy on the standard split, over 10 seeds, with one set of defaults for both graphs."""
    header("Method", *SETS)
    for title, method, settings, published in [
        ("GCN", nre.gcn, {}, (81.5, 70.3)),
        ("GAT", nre.gat, {}, (83.0, 72.5)),
        ("MixHop", nre.mixhop, {}, (81.8, 71.4)),
        ("GraphSAGE", nre.graphsage, {}, (80.1, 66.2)),
        ("GraphSAGE without labels", nre.graphsage, {"taught": False}, (78.2, 65.8)),
        ("GCN without edges: an MLP", nre.gcn, {"edges": False}, (55.1, 46.5)),
    ]:
        runs = (accuracies(method, name, **settings) for name in SETS)
        row(title, *(f"{spread(x)} ({y})" for x, y in zip(runs, published, strict=True)))
    source("each paper's own; CogDL's runs for GraphSAGE; the GAT paper's for the MLP.")


def unseen() -> None:
    """Accuracy on test nodes that were not in the graph during training, over 3 seeds."""
    header("Method", *SETS)
    for method in nre.graphsage, nre.gcn:
        cells = []
        for name in SETS:
            graph, labels = nre.datasets.load(name)
            train, validation, test = nre.datasets.standard_split(name)
            old = np.setdiff1d(np.arange(graph.num_nodes), test)
            part = nre.from_scipy(graph.to_scipy()[old][:, old], graph.features[old], ids=old)
            rows = {"train": part.ids.rows(train), "validation": part.ids.rows(validation)}
            fits = (nre.infer(graph, method(k, part, labels=labels[old], **rows)) for k in KEYS)
            hits = [np.asarray(x.memberships).argmax(axis=1)[test] == labels[test] for x in fits]
            cells.append(spread(np.mean(hits, axis=1)))
        row(method.__name__, *cells)
