"""Methods with features or labels, beside the same methods without what is special to them."""

import functools
from typing import Any

import numpy as np
from matplotlib import pyplot
from sklearn.linear_model import LogisticRegression

import jaxnre as nre
from experiments.report import KEY, KEYS, beside, header, micro_f1, row, source
from jaxnre import evaluate, linalg, proximity
from jaxnre.proximity.attributes import unit_rows

SETS = "cora", "citeseer", "blogcatalog_attr"

load = functools.cache(nre.datasets.load)


def by_set(title: str, score: Any, names: tuple[str, ...] = SETS) -> None:
    """A row of `score(graph, labels)`, which gives one number or several."""
    row(title, *(f"{x:.1f}" for name in names for x in np.ravel(score(*load(name)))))


def over_keys(method: Any, graph: nre.Graph, labels: np.ndarray, **settings: Any) -> float:
    """The mean Micro-F1 of three fits."""
    return float(np.mean([micro_f1(method(key, graph, **settings), labels) for key in KEYS]))


def raw_features(graph: nre.Graph, labels: np.ndarray) -> float:
    """Logistic regression on all the features, as they are."""
    rows, splits = graph.features.to_scipy(), map(np.asarray, evaluate.split_nodes(KEY, labels))
    return 100 * np.mean([
        LogisticRegression(max_iter=1000).fit(rows[a], labels[a]).score(rows[b], labels[b])
        for a, b in zip(*splits, strict=True)
    ])  # fmt: skip


def topics(graph: nre.Graph) -> Any:
    """The features alone at their best: 128 singular vectors of tf-idf, with rows of length 2."""
    found = linalg.subspace_svd(KEY, unit_rows(proximity.feature_matrix(graph, idf=True)), 128)
    return 2 * linalg.normalize(found.left * found.values)


def fsada() -> None:
    """Our reconstruction of FSADA beside SDNE and the features alone, with 10% of the labels."""
    names = (*SETS, "flickr_attr")
    header("Method", *names)
    by_set("FSADA, 3 keys", functools.partial(over_keys, nre.fsada), names)
    by_set("SDNE", lambda graph, labels: micro_f1(nre.sdne(KEY, graph), labels), names)
    by_set("Features as they are", raw_features, names)
    by_set("Features, tf-idf and SVD", lambda graph, labels: micro_f1(topics(graph), labels), names)


def both_scores(graph: nre.Graph, labels: np.ndarray, **settings: Any) -> tuple[float, float]:
    """FSADA's Micro-F1, and the MAP with which its distances rank each node's edges."""
    fitted = nre.fsada(KEY, graph, **settings)
    ranked = evaluate.reconstruction(KEY, fitted, graph, similarity="distance", num_sources=1000)
    return micro_f1(fitted, labels), 100 * float(ranked.map)


def fsada_modules() -> None:
    """What each of FSADA's modules adds to classification and to reconstruction."""
    header("FSADA", *(f"{name} {x}" for name in SETS for x in ("F1", "MAP")))
    for title, settings in {
        "All three modules": {},
        "Pre-processing by a learned layer": {"preprocessing": "learned"},
        "No pre-processing": {"preprocessing": "none"},
        "An autoencoder for each view": {"joint": False},
        "No constraints": {"smoothness": 0.0},
        "None of the three": {"preprocessing": "none", "joint": False, "smoothness": 0.0},
        "Structure alone": {"views": "structure"},
        "Attributes alone": {"views": "attributes"},
        "Rebuilding the features": {"attribute_target": "features"},
    }.items():
        by_set(title, functools.partial(both_scores, **settings))


def fsada_settings() -> Any:
    """How FSADA's scores on Cora respond to one setting at a time."""
    grid = {
        "smoothness": [0.3, 1.0, 3.0, 10.0, 30.0],
        "structure_share": [0.0, 0.25, 0.5, 0.75, 1.0],
        "attribute_weight": [0.1, 0.3, 1.0, 3.0, 10.0],
        "emphasis": [2.0, 5.0, 10.0, 20.0, 50.0],
        "window": [1, 3, 10, 20, 40],
        "num_neighbours": [5, 10, 30, 60, 100],
        "num_epochs": [2, 5, 10, 30, 100],
        "dim": [16, 32, 64, 128, 256],
    }
    header("Setting", "Values", "Micro-F1", "MAP")
    figure, axes = pyplot.subplots(2, 4, figsize=(12, 5), sharey=True, layout="constrained")
    for axis, (name, values) in zip(axes.flat, grid.items(), strict=True):
        scores = np.array([both_scores(*load("cora"), **{name: x}) for x in values])
        columns = (" ".join(f"{x:.1f}" for x in column) for column in scores.T)
        row(f"`{name}`", " ".join(f"{x:g}" for x in values), *columns)
        axis.plot([f"{x:g}" for x in values], scores, "o-", label=["Micro-F1", "MAP"])
        axis.set_xlabel(name)
    axes[0, 0].legend()
    return figure


def attributes() -> None:
    """TADW, LANE and attribute-aware walks, with 10% and with 50% of the labels."""
    ratios = 0.1, 0.5
    header("Method", *(f"{name} {100 * x:g}%" for name in SETS for x in ratios))

    def scores(method: Any, taught: bool = False) -> list[Any]:
        return [
            evaluate.supervised_classification(KEY, method, *load(x), train_ratio=ratios).micro_f1
            if taught
            else evaluate.node_classification(
                KEY, method(KEY, load(x).graph), load(x).labels, train_ratio=ratios
            ).micro_f1
            for x in SETS
        ]

    row("TADW", *beside(scores(nre.tadw), [81.5, 85.8, 69.4, 72.2, None, None]))
    row("LANE", *beside(scores(nre.lane, True), [67.2, 73.4, 53.8, 61.7, None, None]))
    for title, method in {
        "LANE, no labels": nre.lane,
        "AGC": nre.agc,
        "DeepWalk": nre.deepwalk,
    }.items():
        row(title, *beside(scores(method), [None] * 6))
    source("Yang et al., ICDM 2018, Table II: a third party's runs, at width 100 with an SVM.")


def labels() -> None:
    """MMDW and DDRW with and without their labels' guidance. Each of 10 splits of 10% has a fit."""
    names = "cora", "citeseer", "wiki"
    header("Method", *names)

    def score(method: Any, graph: nre.Graph, labels: np.ndarray) -> float:
        return 100 * float(evaluate.supervised_classification(KEY, method, graph, labels).micro_f1)

    for method in nre.mmdw, nre.ddrw:
        for title, settings in {"": {}, ", unguided": {"guidance": 0.0}}.items():
            fit = functools.partial(method, **settings)
            by_set(method.__name__.upper() + title, functools.partial(score, fit), names)
    by_set(
        "SVD of A, rows of length 2",
        lambda g, y: micro_f1(2 * linalg.normalize(nre.adjacency_svd(KEY, g).vectors), y),
        names,
    )
