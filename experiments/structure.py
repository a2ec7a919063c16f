"""The further methods for structure alone, and those for several graphs."""

from typing import Any

import networkx as nx
import numpy as np

import jaxnre as nre
from experiments.report import KEY, KEYS, beside, header, micro_f1, row, source
from jaxnre import evaluate, linalg


def wiki() -> None:
    """Micro-F1 on Wiki with 50% of the labels, the mean of 3 keys."""
    graph, labels = nre.datasets.load("wiki")
    header("Method", "As they come", "Rows of length 2")
    published = {"sdne": 64.3, "graph_factorization": 63.7}
    for name in *published, "isomap", "mnmf", "nethiex", "adjacency_svd":
        fits = np.stack([getattr(nre, name)(key, graph, dim=128).vectors for key in KEYS])
        scores = evaluate.node_classification(
            KEY, np.stack([fits, 2 * linalg.normalize(fits)]), labels, train_ratio=0.5
        )
        row(name, *beside(scores.micro_f1.mean(axis=1), [published.get(name), None]))
    source("OpenNE's runs, whose share of labels is not stated; its default is 50%.")


def clusters() -> None:
    """NMI of k-means with the classes, over 3 keys, with and without each method's own part."""
    sets = {name: nre.datasets.load(name) for name in ("cora", "wiki", "email_eu_core")}
    header("Method", *sets)
    for title, fit in {
        "M-NMF": lambda k, g, count: nre.mnmf(k, g, num_communities=count),
        "M-NMF without communities": lambda k, g, _: nre.mnmf(k, g, consensus=0.0),
        "NetHiex": lambda k, g, _: nre.nethiex(k, g),
        "NetHiex without its tree": lambda k, g, _: nre.nethiex(k, g, spread=100.0),
        "SVD of A": lambda k, g, _: 2 * linalg.normalize(nre.adjacency_svd(k, g).vectors),
    }.items():
        scores = (
            [evaluate.node_clustering(k, fit(k, g, int(y.max()) + 1), y).nmi for k in KEYS]
            for g, y in sets.values()
        )
        row(title, *(f"{100 * np.mean(x):.1f}" for x in scores))


def directions() -> None:
    """AUC on half the arcs, against non-edges and against the reverses of one-way arcs."""
    names = "wiki", "email_eu_core"
    header("Method", *(f"{name}, {x}" for name in names for x in ("non-edges", "reverses")))
    for title, fit in {
        "Asymmetric projections": lambda g: nre.asymmetric_projections(KEY, g),
        "The same, symmetric": lambda g: nre.asymmetric_projections(KEY, g, symmetric=True),
        "HOPE": lambda g: nre.hope(KEY, g, dim=64),
    }.items():
        cells = []
        for name in names:
            graph = nre.datasets.load(name, directed=True).graph
            split = evaluate.split_edges(KEY, graph, 0.5)
            one_way = split.positives[graph.to_scipy()[*split.positives.T[::-1]] == 0]
            fitted = fit(split.train)
            for test in split, split._replace(positives=one_way, negatives=one_way[:, ::-1]):
                cells.append(evaluate.score_links(KEY, fitted, test, operator="fitted").auc)
        row(title, *(f"{100 * x:.1f}" for x in cells))


def slices() -> None:
    """Departments from 6 random slices of the e-mail graph, by the coupling between the slices."""
    graph, labels = nre.datasets.load("email_eu_core")
    sources, targets, _ = graph.to_edges()
    part = np.random.default_rng(0).integers(6, size=len(sources))
    parts = [
        nre.from_edges(sources[part == k], targets[part == k], ids=graph.ids) for k in range(6)
    ]
    header("Method", "NMI, mean of the slices", "Modularity at coupling 1")

    def report(title: str, found: Any) -> None:
        nmi = np.mean([evaluate.nmi(own, labels) for own in found])
        quality = evaluate.multislice_modularity(parts, found, resolution=2.0, ordered=False)
        row(title, f"{100 * nmi:.1f}", f"{quality:.3f}")

    for coupling in 0.0, 0.1, 1.0:
        found = nre.multislice(KEY, parts, resolution=2.0, coupling=coupling, ordered=False)
        report(f"`multislice`, coupling {coupling:g}", np.asarray(found.labels))
    theirs = np.zeros((6, graph.num_nodes), int)
    for k, own in enumerate(parts):
        for members in nx.community.louvain_communities(own.to_networkx(), resolution=2, seed=0):
            theirs[k, list(members)] = theirs.max() + 1
    report("NetworkX's Louvain on each slice", theirs)


def whole_graphs() -> None:
    """Accuracy over 10 splits with 90% of the graphs, on which the bins are learnt too."""
    names = "mutag", "letter_med", "aids"
    scores = np.zeros((3, len(names), 10))
    for column, name in enumerate(names):
        graphs, labels = nre.datasets.load_graph_set(name)
        splits = map(np.asarray, evaluate.split_nodes(KEY, labels, train_ratio=0.9))
        for k, split in enumerate(zip(*splits, strict=True)):
            full, plain = (nre.fmge(graphs, train=split[0], resemblances=x) for x in (True, False))
            fits = full, plain, full.scale(1)
            scores[:, column, k] = [micro_f1(x, labels, splits=split) for x in fits]
    header("Vectors", *names)
    for title, each in zip(("FMGE", "Without resemblances", "Sizes alone"), scores, strict=True):
        row(title, *(f"{x.mean():.1f} ± {x.std():.1f}" for x in each))


def matching() -> None:
    """Nodes of Cora that are matched to their copies, which lack 10% of edges and 80% of words."""
    graph, rng = nre.datasets.load("cora").graph, np.random.default_rng(0)
    order, words = rng.permutation(graph.num_nodes), np.asarray(graph.features)
    edges = evaluate.split_edges(KEY, graph, 0.1).train.to_scipy()[order][:, order]
    copy = nre.from_scipy(edges, (words * (rng.random(words.shape) < 0.2))[order], ids=order)
    known = {node: node for node in order[: graph.num_nodes // 5].tolist()}
    header("Method", "Prior from the words", "20% of the matches known, on the others")
    for title, (pair, levels) in {
        "MOANA, by default exact at this size": ((graph, copy), None),
        "MOANA, 2 levels": ((graph, copy), 2),
        "MOANA, 5 levels": ((graph, copy), 5),
        "The prior alone": ([x.with_weights(0 * x.weights) for x in (graph, copy)], 5),
    }.items():
        by_words, by_known = (
            nre.moana(KEY, *pair, prior=x, num_levels=levels) for x in (None, known)
        )
        hits = (
            [a == b for a, b in found.pairs().items() if a not in given]
            for found, given in ((by_words, ()), (by_known, known))
        )
        row(title, *(f"{100 * np.mean(x):.1f}" for x in hits))
