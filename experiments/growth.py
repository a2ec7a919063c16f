"""Nodes of low degree, and nodes that arrive after the fit."""

import jax
import numpy as np

import jaxnre as nre
from experiments.report import KEY, header, micro_f1, row
from jaxnre import evaluate

METHODS = nre.deepwalk, nre.netmf, nre.embed


def degrees() -> None:
    """Micro-F1 of the lowest quartile by degree and of all nodes, and what the correction adds."""
    header("Graph", "Method", "Highest quartile", "Lowest", "Gain", "All", "Gain")
    for name in "blogcatalog", "email_eu_core", "cora", "wiki", "ppi", "github":
        graph, labels = nre.datasets.load(name)
        groups = evaluate.degree_groups(graph)
        lowest, *_, highest = (f"micro_f1[{group}]" for group in groups)
        for method in METHODS:
            plain = method(KEY, graph)
            before, after = (
                evaluate.node_classification(KEY, x, labels, groups=groups)
                for x in (plain, nre.degree_correction(graph, plain))
            )
            cells = [f"{100 * before.mean(highest):.1f}"]
            for metric in lowest, "micro_f1":
                gain = after.mean(metric) - before.mean(metric)
                cells += [f"{100 * before.mean(metric):.1f}", f"{100 * gain:+.1f}"]
            row(name, method.__name__, *cells)
        jax.clear_caches()


def new_nodes() -> None:
    """Micro-F1 on a new tenth of the nodes, with labels on old ones: 3 draws of 10 splits."""
    header("Graph", "Method", "Refitted", "`extend`", "Neighbours' mean", "Warm start")
    for name in "cora", "wiki", "ppi", "blogcatalog":
        graph, labels = nre.datasets.load(name)
        draws = [_arrival(seed, graph) for seed in range(3)]
        for method in METHODS:
            refitted, scores = method(KEY, graph), []
            for before, splits in draws:
                old = method(KEY, before)
                fits = [refitted, nre.extend(graph, old), _neighbours_mean(graph, old)]
                fits += [method(KEY, graph, init=old)] if method is nre.deepwalk else []
                scores.append([micro_f1(fit, labels, splits=splits) for fit in fits])
            cells = [f"{x:.1f}" for x in np.mean(scores, axis=0)]
            row(name, method.__name__, *[*cells, ""][:4])
        jax.clear_caches()


def _arrival(seed: int, graph: nre.Graph) -> tuple[nre.Graph, tuple[np.ndarray, np.ndarray]]:
    """The graph before a random tenth of its nodes came, and rows to train and to test on."""
    rng, tenth = np.random.default_rng(seed), graph.num_nodes // 10
    new, old = map(np.sort, np.split(rng.permutation(graph.num_nodes), [tenth]))
    before = nre.from_scipy(graph.to_scipy()[old][:, old], ids=graph.ids[old])
    train = np.stack([rng.choice(old, tenth, replace=False) for _ in range(10)])
    return before.pad(graph.capacity), (train, np.tile(new, (10, 1)))


def _neighbours_mean(graph: nre.Graph, old: nre.Embedding) -> np.ndarray:
    rows = graph.ids.rows(old.ids)
    ties = graph.to_scipy()[:, rows]
    vectors = ties @ np.asarray(old.vectors) / np.maximum(ties.sum(axis=1), 1e-9)[:, None]
    vectors[rows] = old.vectors
    return vectors
