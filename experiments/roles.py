"""SPaE and CL-Walk. Their authors' scores were not available, so none stands beside ours."""

from functools import partial
from typing import Any

import jax
import numpy as np
import scipy.linalg
from matplotlib import pyplot
from sklearn.linear_model import LogisticRegression

import jaxnre as nre
from experiments.report import KEY, KEYS, header, row, spread
from experiments.selection import chosen_accuracy, validated_accuracies
from jaxnre import evaluate, plot, proximity


def _clusters_by_balance(
    method: Any, graph: nre.Graph, balances: list[float], count: int, positions: np.ndarray
) -> tuple[Any, list[np.ndarray], list[np.ndarray]]:
    """A figure with a column for each balance, and each one's vectors and clusters."""
    size = len(balances)
    figure, axes = pyplot.subplots(2, size, figsize=(3.3 * size, 6), layout="constrained")
    vectors = list(jax.vmap(lambda b: method(KEY, graph, balance=b))(np.array(balances)).vectors)
    clusterings = []
    for (top, bottom), balance, points in zip(axes.T, balances, vectors, strict=True):
        clusters = np.asarray(evaluate.kmeans(KEY, points, count))
        first_rows = np.unique(clusters, return_index=True)[1]  # so that colours stay put
        clusterings.append(clusters := first_rows[clusters])
        plot.graph(graph, clusters, positions=positions, ax=top).get_legend().remove()
        plot.embedding(points, clusters, ax=bottom).get_legend().remove()
        top.set_title(f"balance {balance:g}" + {0: ": communities", 1: ": roles"}.get(balance, ""))
    figure.supxlabel(f"Colours are {count}-means clusters. Below: the vectors.", fontsize="medium")
    return figure, vectors, clusterings


def spae_karate() -> Any:
    """Zachary's karate club under SPaE, from communities to roles."""
    graph, clubs = nre.karate_club()
    balances, positions = [0, 0.2, 0.6, 1], plot.layout(graph)
    figure, _, clusterings = _clusters_by_balance(nre.spae, graph, balances, 2, positions)
    header("Balance", "Members outside their club's cluster", "The leaders share a cluster")
    for balance, clusters in zip(balances, clusterings, strict=True):
        errors = np.sum((clusters > 0) != clubs)
        row(balance, min(errors, 34 - errors), "yes" if clusters[0] == clusters[33] else "no")
    for ax in figure.axes[: len(balances)]:
        ax.scatter(*positions[[0, 33]].T, s=220, facecolors="none", edgecolors="black")
    figure.supxlabel(f"{figure.get_supxlabel()} Rings mark the two leaders.", fontsize="medium")
    return figure


def cl_walk_karate() -> Any:
    """Two karate clubs, joined at their instructors, under CL-Walk."""
    club = nre.karate_club().graph
    adjacency = scipy.linalg.block_diag(*[club.to_scipy().toarray()] * 2)
    adjacency[0, 34] = adjacency[34, 0] = 1
    graph, half = nre.from_scipy(adjacency), plot.layout(club) * [1, 0.6]
    half -= [0, half[:, 1].min() - 0.1]
    balances, positions = [0, 0.2, 0.6, 1], np.vstack([half, half * [1, -1]])
    figure, vectors, _ = _clusters_by_balance(nre.cl_walk, graph, balances, 4, positions)
    counts = nre.graphlet_degrees(graph)
    header("Balance", "Nodes whose nearest other has the same orbit counts")
    for balance, points in zip(balances, vectors, strict=True):
        embedding = nre.Embedding(points, graph.ids)
        nearest = [embedding.nearest(node, 1, "euclidean")[0][0] for node in graph.ids]
        row(balance, f"{np.mean(np.all(counts[nearest] == counts, axis=1)):.0%}")
    return figure


def _airport_scores(graph: nre.Graph, labels: np.ndarray) -> list[Any]:
    counts = nre.graphlet_degrees(graph)
    plain, whitened = (proximity.role_features(counts, whitening) for whitening in (0, 0.5))

    def fits(method: Any, roles: np.ndarray, dims: Any) -> list[Any]:
        settings = [{"dim": dim, "balance": b} for dim in dims for b in (0.2, 0.6, 0.9, 1)]
        return [method(KEY, graph, roles=roles, **x).vectors for x in settings]

    splits = map(np.asarray, evaluate.split_nodes(KEY, labels, train_ratio=0.8, num_splits=100))
    multinomial = [
        LogisticRegression(max_iter=1000).fit(plain[a], labels[a]).score(plain[b], labels[b])
        for a, b in zip(*splits, strict=True)
    ]
    score = partial(validated_accuracies, labels=labels, ratio=0.8, splits=100)
    orbits = score([plain]), score([whitened])
    spae = [score(fits(nre.spae, roles, (32, 64, 192))) for roles in (plain, whitened)]
    walks = score(fits(nre.cl_walk, plain, (8, 32)))
    choices = [score([plain[:, :1]])], orbits[:1], orbits, spae[:1], spae, [walks]
    scores = [chosen_accuracy(np.concatenate(x, axis=1)) for x in choices]
    return [*scores[:2], multinomial, *scores[2:]]


def airports() -> None:
    """Accuracy on the airports' activity, with 80% of the labels over 100 splits."""
    orbits = "Orbits", "multinomial", "or whitened"
    header("Graph", "Log degree", *orbits, "SPaE", "or whitened", "CL-Walk")
    for place in "brazil", "europe", "usa":
        row(place, *map(spread, _airport_scores(*nre.datasets.load(f"airports_{place}"))))
    print(
        "\nOrbits are the 73 standardised log counts, which both methods get too. For each split, "
        "5-fold cross-validation on its training labels chooses the balance and the width and, in "
        "the columns that say so, between a `whitening` of 0 and of 0.5."
    )


def guidance() -> None:
    """CL-Walk with and without its training labels, scored on the other nodes."""
    header("Graph", "Labels", "Accuracy without", "with", "NMI without", "with", "`spread_labels`")
    for name in "cora", "email_eu_core":
        graph, labels = nre.datasets.load(name)
        roles = proximity.role_features(nre.graphlet_degrees(graph, size=4))
        keys = jax.random.split(KEYS[1], 5)
        plain = [nre.cl_walk(key, graph, roles=roles) for key in keys]
        for ratio in 0.1, 0.5:
            splits = evaluate.split_nodes(KEY, labels, train_ratio=ratio, num_splits=len(keys))
            runs = []
            for key, unguided, train, test in zip(
                keys, plain, *map(np.asarray, splits), strict=True
            ):
                both = unguided, nre.cl_walk(key, graph, roles=roles, labels=labels, train=train)
                tested = np.where(np.isin(np.arange(len(labels)), test), labels, -1)
                clustering = {"num_clusters": int(labels.max()) + 1, "num_runs": 1}
                raced = np.argmax(nre.spread_labels(key, graph, labels, train=train), axis=1)
                runs.append(
                    [
                        *(
                            evaluate.node_classification(
                                key, x, labels, splits=(train, test)
                            ).micro_f1
                            for x in both
                        ),
                        *(evaluate.node_clustering(key, x, tested, **clustering).nmi for x in both),
                        np.mean(raced[test] == labels[test]),
                    ]
                )
            row(name, f"{ratio:.0%}", *map(spread, np.transpose(runs)))
    print("\nEach of 5 splits has a fit of its own.")
