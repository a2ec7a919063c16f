"""Every method that embeds the nodes of one graph, side by side."""

import functools
import time
from typing import Any

import jax
import numpy as np

import jaxnre as nre
from experiments.report import KEY, OWN_DATA, header, row
from jaxnre import evaluate
from jaxnre.methods import METHODS, Entry

_NUM_SPLITS = 3


def fitted(entry: Entry, key: jax.Array, graph: nre.Graph, **settings: Any) -> nre.Embedding:
    """At width 128. A method that improves an embedding starts from DeepWalk."""
    if entry.takes == "graph":
        return entry.function(key, graph, dim=128, **settings)
    return entry.function(graph, nre.deepwalk(key, graph))


def classified(entry: Entry, graph: nre.Graph, labels: np.ndarray) -> str:
    """Micro-F1 with 10% of the labels, which the methods that can learn from them get."""
    method = functools.partial(fitted, entry)
    if "labels" in entry.needs or entry.function in (nre.graphsage, nre.lane):
        scores = evaluate.supervised_classification(
            KEY, method, graph, labels, num_splits=_NUM_SPLITS
        )
    else:
        scores = evaluate.node_classification(
            KEY, method(KEY, graph), labels, num_splits=_NUM_SPLITS
        )
    return f"{100 * scores.micro_f1:.1f}"


def timed(entry: Entry, graph: nre.Graph, labels: np.ndarray) -> tuple[nre.Embedding, str]:
    """A fit and its seconds. A method that needs labels gets those of every tenth node."""
    given = {"labels": labels, "train": np.arange(0, len(labels), 10)}
    began = time.perf_counter()
    found = fitted(entry, KEY, graph, **given if "labels" in entry.needs else {})
    return jax.block_until_ready(found), f"{time.perf_counter() - began:.1f}"


def comparison() -> None:
    """All static methods with their defaults: classes, links and time. Run it on its own."""
    cora, citeseer, blogs = map(nre.datasets.load, ("cora", "citeseer", "blogcatalog"))
    split = evaluate.split_edges(KEY, blogs.graph)
    header("Method", "Cora", "Citeseer", "Cold s", "Warm s", "Link AUC", "Cold s")
    for name, entry in METHODS.items():
        if entry.family in OWN_DATA:
            continue
        jax.clear_caches()
        times = [timed(entry, *cora)[1] for _ in range(2)]
        links: Any = "", ""
        if "features" not in entry.needs:  # BlogCatalog has none
            first_class = blogs.labels.argmax(axis=1)
            found, seconds = timed(entry, split.train, first_class)
            links = f"{100 * evaluate.score_links(KEY, found, split).auc:.1f}", seconds
        row(f"`{name}`", classified(entry, *cora), classified(entry, *citeseer), *times, *links)
    degrees = np.log1p(split.train.degrees)[:, None]
    row(
        "Log degree",
        "",
        "",
        "",
        "",
        f"{100 * evaluate.score_links(KEY, degrees, split).auc:.1f}",
        "",
    )
