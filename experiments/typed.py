"""Typed graphs, labelled edges and anomalies."""

import dataclasses
import functools
from typing import Any

import jax
import numpy as np

import jaxnre as nre
from experiments.report import KEY, KEYS, header, one_split, row, source, spread
from jaxnre import evaluate

SETS = "acm_hin", "aminer_hin"


def erased(graph: nre.Graph) -> nre.Graph:
    """The same edges without types."""
    return dataclasses.replace(graph, types=None)


def by_degree(graph: nre.Graph, pairs: np.ndarray) -> np.ndarray:
    """The product of each pair's degrees."""
    return np.asarray(graph.degrees)[pairs].prod(axis=1)


def typed() -> None:
    """Micro-F1 with 20% of the labels, on one split, and the NMI of k-means, over 3 seeds."""
    header("Method", *(f"{name}, {x}" for name in SETS for x in ("Micro-F1", "NMI")))
    for title, method in {
        "RHINE": nre.rhine,
        "HINE": nre.hine,
        "PTE": nre.pte,
        "EOE": nre.eoe,
        "LSHM, its own classifier": nre.lshm,
        "DeepWalk, types erased": lambda key, graph: nre.deepwalk(key, erased(graph)),
        "The largest class": None,
    }.items():
        cells = []
        for graph, labels in map(nre.datasets.load, SETS):
            train, test = split = one_split(labels, 0.2)
            if method is None:
                cells += [spread(np.mean(labels[test] == np.bincount(labels[train]).argmax())), ""]
            elif method is nre.lshm:
                fits = [method(key, graph, labels=labels, train=train) for key in KEYS]
                hits = [np.argmax(x.memberships, axis=1)[test] == labels[test] for x in fits]
                cells += [spread(np.mean(hits, axis=1)), ""]
            else:
                fits = [method(key, graph) for key in KEYS]
                scores = [evaluate.node_classification(KEY, x, labels, splits=split) for x in fits]
                own = [x.vectors[labels >= 0] for x in fits]
                clusters = [evaluate.node_clustering(KEY, x, labels[labels >= 0]).nmi for x in own]
                cells += [spread([x.micro_f1 for x in scores]), spread(clusters)]
        row(title, *cells)


def same_kind(graph: nre.Graph, pairs: np.ndarray) -> np.ndarray:
    """For each edge, a pair that is none, of its paper and a random node of the other's type."""
    kinds, rng, matrix = np.asarray(graph.types.codes), np.random.default_rng(0), graph.to_scipy()
    pairs = np.where(kinds[pairs[:, :1]] == graph.types.code("paper"), pairs, pairs[:, ::-1])
    while (linked := np.flatnonzero(matrix[pairs[:, 0], pairs[:, 1]])).size:
        for place in linked:
            pairs[place, 1] = rng.choice(np.flatnonzero(kinds == kinds[pairs[place, 1]]))
    return pairs


def coupled_links() -> None:
    """AUC of a fifth of the edges against pairs of the same types, over 3 seeds."""
    cells: dict[str, list[str]] = {"EOE": [], "Product of degrees": []}
    for graph, _ in map(nre.datasets.load, SETS):
        split = evaluate.split_edges(KEY, graph, 0.2, keep_connected=True)
        both = split.positives, same_kind(graph, split.positives)
        fits = [
            functools.partial(nre.coupled_scores, graph, nre.eoe(key, split.train)) for key in KEYS
        ]
        for own, scorers in zip(
            cells.values(), (fits, [functools.partial(by_degree, split.train)]), strict=True
        ):
            own.append(spread([evaluate.auc(*map(score, both)) for score in scorers]))
    header("Method", *SETS)
    for title, own in cells.items():
        row(title, *own)


def arcs_and_labels(graph: nre.Graph) -> tuple[np.ndarray, np.ndarray]:
    """Both directions of every edge, and a boolean matrix of their labels."""
    return np.column_stack([graph.sources, graph.targets]), np.asarray(graph.edge_labels.dense())


def edge_labels() -> None:
    """Hits among the labels of aminer_small's test edges, in percent, over 3 seeds."""
    train, _, test = nre.datasets.load_labelled_edges("aminer_small")
    (pairs, truth), (known_pairs, known) = map(arcs_and_labels, (test, train))
    at_node = np.zeros((train.num_nodes, known.shape[1]))
    np.add.at(at_node, known_pairs[:, 0], known)
    header("Method", "Hits@1", "Hits@5", "Hits@10")
    for title, runs, published in [
        (
            "TransNet",
            [nre.edge_label_scores(nre.transnet(k, train), pairs) for k in KEYS],
            (19.4, 63.0, 85.0),
        ),
        ("Product of the ends' label counts", [(at_node[pairs] + 0.1).prod(axis=1)], ()),
        ("Popularity", [known.sum(axis=0)], ()),
    ]:
        hits = np.hstack([evaluate.label_hits(scores, truth).values for scores in runs])
        row(
            title,
            *(
                spread(x) + "".join(f" ({y})" for y in published[k : k + 1])
                for k, x in enumerate(hits)
            ),
        )
    source("the authors' notebook on the same files.")


def planted(seed: int, mixing: float, n: int = 20_000, blocks: int = 40) -> tuple[nre.Graph, Any]:
    """A block model in which 1% of the nodes keep their degree and link to 8 random blocks."""
    graph, block = nre.block_model(jax.random.key(seed), n, num_blocks=blocks, mixing=mixing)
    rng, (sources, targets, _) = np.random.default_rng(seed), graph.to_edges()
    odd, degrees = rng.random(n) < 0.01, np.asarray(graph.degrees).astype(int)
    edges = [np.column_stack([sources, targets])[~odd[sources] & ~odd[targets]]]
    for node in np.flatnonzero(odd):
        others = np.flatnonzero(np.isin(block, rng.choice(blocks, 8, replace=False)) & ~odd)
        edges.append(np.column_stack([[node] * degrees[node], rng.choice(others, degrees[node])]))
    return nre.from_edges(np.vstack(edges), num_nodes=n), odd


def anomalies() -> None:
    """AUC and average precision in finding planted nodes among 20,000, over 3 graphs."""
    header("Mixing", "Score", "AUC", "AP")
    for mixing in 0.1, 0.4:
        runs: dict[str, list[Any]] = {}
        for seed, key in enumerate(KEYS):
            graph, odd = planted(seed, mixing)
            matrix, degrees = graph.to_scipy(), np.asarray(graph.degrees)
            closed = (matrix @ matrix * matrix).sum(axis=1) / np.maximum(degrees * (degrees - 1), 1)
            found = np.asarray(nre.anomaly_scores(graph, nre.anomaly_embedding(key, graph)))
            for title, x in {"AScore": found, "Degree": degrees, "Low clustering": -closed}.items():
                metrics = evaluate.auc, evaluate.average_precision
                runs.setdefault(title, []).append([score(x[odd], x[~odd]) for score in metrics])
        for title, own in runs.items():
            row(mixing, title, *map(spread, np.transpose(own)))
