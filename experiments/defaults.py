"""The methods with their defaults, on graphs that those were not chosen on.

Scores are means over 3 keys and 10 splits with 10% of the labels, unless a row says otherwise.
"""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from scipy.stats import rankdata

import jaxnre as nre
from experiments.contest import Contender, contend
from experiments.report import HELD_OUT, KEY, KEYS, OWN_DATA, header, micro_f1, row
from jaxnre.methods import METHODS

_IN_COMPARISON = (
    "sdne",
    "graph_factorization",
    "isomap",
    "asymmetric_projections",
    "mnmf",
    "nethiex",
)
PLAIN = [
    name
    for name, entry in METHODS.items()
    if entry.takes == "graph" and not entry.needs
    if name not in _IN_COMPARISON and entry.family not in OWN_DATA
]


def score(vectors: Any, labels: np.ndarray, **protocol: Any) -> str:
    """Micro- and Macro-F1. The splits are the same for everyone."""
    scores = nre.evaluate.node_classification(KEY, np.asarray(vectors), labels, **protocol)
    return f"{100 * scores.micro_f1.mean():.2f} / {100 * scores.macro_f1.mean():.2f}"


def fitted(method: Callable[..., nre.Embedding], graph: nre.Graph, **settings: Any) -> list[Any]:
    """The vectors for each key."""
    return [method(key, graph, **settings).vectors for key in KEYS]


def gensim() -> None:
    """DeepWalk beside PecanPy and gensim (one seed), both with their defaults."""
    header("Graph", "jaxnre", "PecanPy + gensim")
    for name in "cora", "wiki", "ppi", "github":
        graph, labels = nre.datasets.load(name)
        theirs = contend(Contender("", "peers", "pecanpy", {}, 1), graph).results
        row(name, score(fitted(nre.deepwalk, graph), labels), score(theirs, labels))


def methods() -> None:
    """The factorizations and samplers with their defaults and one key, beside the degree."""
    sets = {name: nre.datasets.load(name) for name in ("cora", "wiki", "ppi", "airports_europe")}
    header("Method", *sets)
    row("log degree", *(score(np.log1p(g.degrees)[:, None], y) for g, y in sets.values()))
    for name, entry in METHODS.items():
        if name in PLAIN and name != "harp":  # which is in `ranks`
            row(name, *(score(entry.function(KEY, g).vectors, y) for g, y in sets.values()))
    rescaled(sets)


def rescaled(sets: dict[str, nre.Dataset]) -> None:
    """The methods whose vectors, as their papers define them, are too short for C = 1."""
    for method in nre.hope, nre.laplacian_eigenmaps:
        unit = [(nre.linalg.normalize(method(KEY, g).vectors), y) for g, y in sets.values()]
        row(f"{method.__name__}, rows of length 1", *(score(*pair) for pair in unit))


def ranks() -> None:
    """`embed` among the structure-only methods, at width 128 and with one key, on unseen graphs."""
    by_set = [rivals_on(*nre.datasets.load(name)) for name in HELD_OUT]
    scores = np.array([list(each.values()) for each in by_set])  # sets, methods, lengths
    for title, table in {"As they come": scores[..., 0], "At their best": scores.max(-1)}.items():
        table[:, 0] = scores[:, 0, 0]  # `embed` gets no second try
        header(title, *HELD_OUT, "Mean rank")
        places = rankdata(-table, axis=1).mean(axis=0)
        for k in np.argsort(places):
            row(list(by_set[0])[k], *(f"{x:.2f}" for x in table[:, k]), f"{places[k]:.1f}")


def rivals_on(graph: nre.Graph, labels: np.ndarray) -> dict[str, tuple[float, float]]:
    """Micro-F1 as the vectors come, and with rows of length 2. node2vec's defaults are DeepWalk."""
    scores = {}
    for name, entry in METHODS.items():
        if name in PLAIN and name != "node2vec":
            fits = {name: entry.function(KEY, graph, dim=128).vectors}
            if name == "deepwalk":
                fits["deepwalk, then neu"] = nre.neu(graph, fits[name]).vectors
            for label, x in fits.items():
                scores[label] = micro_f1(x, labels), micro_f1(2 * nre.linalg.normalize(x), labels)
            jax.clear_caches()
    return scores
