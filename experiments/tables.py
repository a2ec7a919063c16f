"""The papers' classification tables. Each cell is one fit, scored over 10 splits."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np

import jaxnre as nre
from experiments.report import KEY, beside, header, row, source
from jaxnre.evaluate import node_classification

RATIOS = [0.1, 0.5, 0.9]
THREE_GRAPHS = {"BlogCatalog": "blogcatalog", "PPI": "ppi", "Wikipedia": "wikipedia_pos"}
LONG_DEEPWALK = partial(nre.deepwalk, num_walks=80, walk_length=40)


def spectral(key: Any, graph: nre.Graph) -> Any:
    """Laplacian Eigenmaps with rows of length 1, as spectral clustering uses them."""
    return nre.linalg.normalize(nre.laplacian_eigenmaps(key, graph).vectors)


def _by_ratio(rows: dict[str, tuple[Callable[..., Any], list[Any]]]) -> None:
    graph, labels = nre.datasets.load("blogcatalog")
    header("Method", *(f"{name}-F1 {r:.0%}" for name in ("Micro", "Macro") for r in RATIOS))
    for name, (method, published) in rows.items():
        scores = node_classification(KEY, method(KEY, graph), labels, train_ratio=RATIOS)
        row(name, *beside([scores.micro_f1, scores.macro_f1], published))


def deepwalk() -> None:
    """DeepWalk's table on BlogCatalog, by the share of labels for training."""
    _by_ratio({
        "DeepWalk, 80 walks of 40": (LONG_DEEPWALK, [36.0, 41.0, 42.0, 21.3, 27.3, 28.9]),
        "No features": (lambda key, graph: np.zeros((graph.num_nodes, 1)), [None] * 6),
    })  # fmt: skip
    source("Perozzi, Al-Rfou and Skiena, KDD 2014, Table 2.")


def grarep() -> None:
    """GraRep's table on BlogCatalog, by the share of labels for training."""
    line = partial(nre.line, dim=256, samples_per_node=4000)
    _by_ratio({
        "GraRep, 6 x 128": (nre.grarep, [38.24, 42.6, 44.24, 23.2, 28.35, 30.93]),
        "LINE, 2 x 128": (line, [37.19, 42.19, 43.88, 19.63, 26.65, 29.38]),
        "DeepWalk": (LONG_DEEPWALK, [35.93, 40.79, 42.17, 21.02, 26.85, 28.41]),
        "Spectral clustering": (spectral, [37.16, 41.27, 42.12, None, None, None]),
    })  # fmt: skip
    source("Cao, Lu and Xu, CIKM 2015, Table 4.")


def node2vec() -> None:
    """node2vec's table: Macro-F1 on three graphs, with 50% of the labels."""
    biases = {"blogcatalog": (0.25, 0.25), "ppi": (4, 1), "wikipedia_pos": (4, 0.5)}
    sets = {name: nre.datasets.load(name) for name in biases}
    header("Method", *THREE_GRAPHS)
    for title, method, published in [
        ("node2vec, the paper's p and q", nre.node2vec, [25.81, 17.91, 15.52]),
        ("The same with 20 walks", partial(nre.node2vec, num_walks=20), [None] * 3),
        ("DeepWalk", nre.deepwalk, [21.1, 17.68, 12.74]),
        ("LINE", nre.line, [7.84, 14.47, 11.64]),
        ("Spectral clustering", nre.laplacian_eigenmaps, [4.05, 6.81, 3.95]),
    ]:
        scores = []
        for name, (graph, labels) in sets.items():
            biased = getattr(method, "func", method) is nre.node2vec
            bias = dict(zip("pq", biases[name], strict=True)) if biased else {}
            embedding = method(KEY, graph, **bias)
            scores.append(node_classification(KEY, embedding, labels, train_ratio=0.5).macro_f1)
        row(title, *beside(scores, published))
    source("Grover and Leskovec, KDD 2016, Table 2.")


def netmf() -> None:
    """NetMF's table: three graphs, with 10% of the labels."""
    sets = list(map(nre.datasets.load, THREE_GRAPHS.values()))
    header("Method", *(f"{name} {kind}" for name in THREE_GRAPHS for kind in ("Micro", "Macro")))
    for title, method, published in [
        ("NetMF, window 10", nre.netmf, [38.36, 22.9, 18.16, 14.32, 46.21, 8.38]),
        ("DeepWalk", nre.deepwalk, [29.32, 18.38, 12.05, 10.29, 36.08, 8.38]),
        ("NetMF, window 1", partial(nre.netmf, window=1), [None] * 6),
        ("LINE, second order", partial(nre.line, proximity="second"), [None] * 6),
    ]:
        scores = [node_classification(KEY, method(KEY, graph), labels) for graph, labels in sets]
        row(title, *beside([x.values.mean(axis=-1) for x in scores], published))
    source(
        "Qiu et al., WSDM 2018, Table 3, as quoted in a third party's notes. We have no source for "
        "its last two rows."
    )


def neu() -> None:
    """NEU's table: accuracy on Cora before and after, by a linear SVM with C = 5."""

    def transition_svd(key: Any, graph: nre.Graph) -> Any:
        return nre.linalg.svd(key, nre.proximity.transition(graph), 128).factors()[0]

    line = partial(nre.line, samples_per_node=10_000)
    rows = {
        "SVD of P": (transition_svd, [50.8, 68.0, 61.8, 77.0, 64.8, 77.2]),
        "Spectral clustering": (nre.laplacian_eigenmaps, [55.9, 68.7, 70.8, 79.2, 72.7, 80.0]),
        "DeepWalk, 10 walks of 40, window 5": (
            partial(nre.deepwalk, walk_length=40, window=5),
            [71.3, 76.2, 76.9, 81.6, 78.7, 81.9],
        ),
        "DeepWalk, 10 of 80": (nre.deepwalk, [68.9, 76.7, 76.3, 82.0, 78.8, 84.3]),
        "DeepWalk, 80 of 40": (LONG_DEEPWALK, [68.4, 76.1, 74.7, 80.5, 75.4, 81.6]),
        "LINE, first": (partial(line, proximity="first"), [64.8, 70.1, 76.1, 80.9, 78.9, 82.2]),
        "LINE, second": (partial(line, proximity="second"), [63.3, 73.3, 73.4, 80.1, 75.6, 80.3]),
        "node2vec, p = q = 1": (nre.node2vec, [76.9, 77.5, 81.0, 81.6, 81.4, 81.9]),
        "GraRep, 5 x 128": (
            partial(nre.grarep, dim=640, order=5),
            [70.8, 76.9, 78.9, 82.8, 81.8, 84.0],
        ),
    }
    graph, labels = nre.datasets.load("cora")
    header("Method", *(f"{ratio:.0%}{after}" for ratio in RATIOS for after in ("", " + NEU")))
    for title, (method, published) in rows.items():
        fitted = method(KEY, graph)
        before = nre.linalg.normalize(getattr(fitted, "vectors", fitted), axis=0)
        both = jnp.stack([before, nre.neu(graph, before).vectors])
        scores = node_classification(KEY, both, labels, train_ratio=RATIOS, classifier="svm", c=5)
        row(title, *beside(scores.micro_f1.T, published))
    source("Yang, Sun, Liu and Tu, IJCAI 2017, Table 2. Columns have length 1, as in their code.")
