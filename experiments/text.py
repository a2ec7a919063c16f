"""Texts on nodes, and topic models."""

import dataclasses
import functools
from typing import Any

import jax
import numpy as np

import jaxnre as nre
from experiments.report import KEY, KEYS, header, one_split, row, source, spread
from jaxnre import evaluate


def held_out_arcs(graph: nre.Graph, share: float = 0.55) -> tuple[nre.Graph, Any]:
    """CANE's split: a share of the arcs as they are listed, loops and mutual citations included."""
    arcs = np.random.default_rng(0).permutation(np.column_stack(graph.to_edges()[:2]))
    train, test = np.split(arcs, [int(share * len(arcs))])
    part = nre.from_edges(train, num_nodes=graph.num_nodes, directed=True)
    return dataclasses.replace(part, texts=graph.texts), test


def paired_aucs(vectors: Any, train: nre.Graph, test: np.ndarray) -> list[float]:
    """How often an arc's target beats another node by dot product: among seen nodes, then all.

    The paper draws one other node per arc. This is the mean over all of them.
    """
    vectors, aucs = np.asarray(vectors), []
    for known in np.asarray(train.total_degrees) > 0, np.ones(train.num_nodes, bool):
        (u, v), nodes = test[known[test].all(axis=1)].T, np.arange(train.num_nodes)
        scores, others = (
            vectors[u] @ vectors.T,
            known & (nodes != u[:, None]) & (nodes != v[:, None]),
        )
        wins = np.sign(scores[np.arange(len(u)), v, None] - scores) / 2 + 0.5
        aucs.append(np.mean(np.sum(wins * others, axis=1) / others.sum(axis=1)))
    return aucs


def tf_idf(graph: nre.Graph) -> np.ndarray:
    """The texts alone, as rows of length 1."""
    counts = graph.texts.counts.to_scipy()
    weights = counts.toarray() * np.log(len(graph.texts.counts) / (counts > 0).sum(axis=0))
    return np.asarray(nre.linalg.normalize(weights.astype(np.float32)))


def text_links() -> None:
    """Link AUC with 55% of the arcs for training, on one split, over 3 seeds (1 for the GRUs)."""
    graphs = [nre.datasets.load(x, directed=True).graph for x in ("cora_text", "hepth_text")]
    header("Method", "cora_text", "with unseen nodes", "hepth_text", "with unseen nodes")
    for title, method, published in [
        ("CANE", nre.cane, (94.6, 94.2)),
        ("CENE, mean", nre.cene, (89.4, 92.3)),
        ("CENE, GRU", functools.partial(nre.cene, encoder="gru"), None),
        ("CENE, two-way GRU", functools.partial(nre.cene, encoder="bigru"), None),
        (
            "DeepWalk",
            lambda k, g: nre.deepwalk(k, nre.graph.as_undirected(g), dim=200),
            (80.1, 81.3),
        ),
        ("Cosine of tf-idf", lambda _, graph: tf_idf(graph), None),
    ]:
        cells = []
        for k, graph in enumerate(graphs):
            (train, test), runs = held_out_arcs(graph), []
            for key in KEYS[: 1 if "GRU" in title else 3]:
                fitted = method(key, train)
                runs.append(paired_aucs(getattr(fitted, "vectors", fitted), train, test))
            seen, everyone = np.transpose(runs)
            cells += [spread(seen) + (f" ({published[k]})" if published else ""), spread(everyone)]
        row(title, *cells)
    source("the CANE paper's Tables 2 and 3.")


def lda(key: jax.Array, graph: nre.Graph, **settings: Any) -> jax.Array:
    """The RTM of the texts alone, which is LDA."""
    return nre.rtm(
        key, graph.with_weights(np.zeros(graph.capacity)).anonymous(), **settings
    ).vectors


def m10() -> None:
    """Macro-F1 of a linear SVM on 300 columns, on one split, over 3 seeds."""
    graph, labels = nre.datasets.load("m10")
    splits = [one_split(labels, ratio) for ratio in (0.3, 0.5)]
    header("Method", "30% of labels", "50%")
    for title, method, published in [
        ("TriDNR", nre.tridnr, (71.5, 75.3)),
        ("TriDNR without labels", nre.tridnr, (None, None)),
        ("DeepWalk", functools.partial(nre.deepwalk, walk_length=40), (41.1, 42.5)),
        ("RTM", nre.rtm, (None, 62.9)),
        ("LDA from the RTM's start", functools.partial(nre.rtm, link_weight=0), (None, None)),
        ("LDA", lda, (None, 58.1)),
    ]:
        fits, cells = [], []
        for split, figure in zip(splits, published, strict=True):
            taught = {"labels": labels, "train": split[0]} if title == "TriDNR" else {}
            if taught or not fits:
                fits = [method(key, graph, dim=300, **taught) for key in KEYS]
            protocol = {"splits": split, "classifier": "svm"}
            runs = [evaluate.node_classification(KEY, x, labels, **protocol) for x in fits]
            cells.append(spread([x.macro_f1 for x in runs]) + f" ({figure})" * bool(figure))
        row(title, *cells)
    source("the TriDNR paper's Table 1.")


def topics() -> Any:
    """Topic models of cora_text with 20 topics: classes, held-out links and words, over 3 seeds."""
    graph, labels = nre.datasets.load("cora_text")
    chosen_on, test = one_split(labels, 0.3)  # the defaults were, so these rows are not tested
    rows, tested = (one_split(labels, 0.1)[0], test), labels.copy()
    tested[chosen_on], split = -1, evaluate.split_edges(jax.random.split(KEY, (3, 3))[0, 0], graph)
    header("Method", "Micro-F1, 10% of labels", "Accuracy of 5 nearest", "Link AUC")
    for title, method, similarity in [
        ("RTM", functools.partial(nre.rtm, dim=20), "fitted"),
        ("Link-PLSA-LDA", functools.partial(nre.link_plsa_lda, dim=20), "fitted"),
        ("LDA", functools.partial(lda, dim=20), "dot"),
        ("PLANE, 2 columns", nre.plane, "distance"),
        ("LDA, then PCA to 2", lambda k, g: nre.plot.project(lda(k, g, dim=20)), "distance"),
    ]:
        fits = [method(key, graph) for key in KEYS]
        classes = [evaluate.node_classification(KEY, x, labels, c=10, splits=rows) for x in fits]
        near = [nearest_accuracy(getattr(x, "vectors", x), tested) for x in fits]
        links = [
            evaluate.score_links(k, method(k, split.train), split, operator=similarity)
            for k in KEYS
        ]
        row(
            title,
            spread([x.micro_f1 for x in classes]),
            spread(near),
            spread([x.auc for x in links]),
        )
    header("Topic of the RTM, of 7", "Words")
    for number, words in enumerate(nre.top_words(nre.rtm(KEY, graph, dim=7), 6)):
        row(number, ", ".join(words))
    return nre.plot.topic_map(nre.plane(KEY, graph), labels).figure


def nearest_accuracy(vectors: Any, labels: np.ndarray) -> float:
    """How often the 5 nearest other labelled nodes vote for a node's class."""
    from sklearn.neighbors import KNeighborsClassifier

    points, truth = np.asarray(vectors)[labels >= 0], labels[labels >= 0]
    return float(np.mean(KNeighborsClassifier(5).fit(points, truth).predict(None) == truth))


def sentences() -> None:
    """Accuracy on the 3,554 test sentences of MR, which are not seen in fitting, over 3 seeds."""
    (train, known), (test, truth) = nre.datasets.load_sentences("mr")
    labels = np.append(known, truth)
    rows = np.arange(train.num_nodes), train.num_nodes + np.arange(test.num_nodes)
    header("Method", "Accuracy")
    for title, taught in ("PTE", known), ("PTE without labels", None):
        runs = []
        for key in KEYS:
            fitted = nre.pte(key, train, labels=taught, dim=100)
            vectors = np.vstack([fitted.vectors, nre.infer(test, fitted).vectors])
            runs.append(evaluate.node_classification(key, vectors, labels, splits=rows).micro_f1)
        row(title, spread(runs))
