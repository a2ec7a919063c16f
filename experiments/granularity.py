"""HARP's table, the measure of granularity, and motif weights."""

from functools import partial
from typing import Any, get_args

import jax
import numpy as np

import jaxnre as nre
from experiments.report import HELD_OUT, KEY, KEYS, TUNING, beside, header, micro_f1, row, source
from jaxnre import evaluate, proximity

# Each set's share of labels, and the paper's Macro-F1 without and with HARP.
HARP = {
    "citeseer": (
        0.05,
        {"DeepWalk": (42.72, 44.78), "LINE": (37.11, 42.95), "node2vec": (44.84, 46.08)},
    ),
    "blogcatalog": (
        0.5,
        {"DeepWalk": (24.88, 25.90), "LINE": (22.43, 23.47), "node2vec": (23.55, 24.66)},
    ),
    "cora": (0.05, {}),
}


def _base(name: str, graph: nre.Graph, budget: float) -> tuple[Any, int]:
    """The paper's method with a multiple of its samples, and its width."""
    if name == "LINE":
        samples = round(50 * budget * graph.num_edges / graph.num_nodes)
        return partial(nre.line, proximity="first", samples_per_node=samples), 64
    walks = nre.deepwalk if name == "DeepWalk" else partial(nre.node2vec, p=0.5, q=2.0)
    return partial(walks, num_walks=round(40 * budget), walk_length=10), 128


def harp() -> Any:
    """HARP's Table 2: each method alone gets as many samples as all of the levels together."""
    header("Graph", "Labels", "Method", "Alone", "With HARP", "Gain, by key")
    for name, (ratio, published) in HARP.items():
        graph, labels = nre.datasets.load(name)
        hierarchy = proximity.coarsen(graph)
        for method in "DeepWalk", "LINE", "node2vec":
            alone, dim = _base(method, graph, sum(hierarchy.sizes) / graph.num_nodes)
            wrapped = partial(nre.harp, base=_base(method, graph, 1)[0], hierarchy=hierarchy)
            fits = np.array(
                [[f(k, graph, dim=dim).vectors for k in KEYS[:2]] for f in (alone, wrapped)]
            )
            scores = evaluate.node_classification(KEY, fits, labels, train_ratio=ratio).macro_f1
            gains = ", ".join(f"{100 * gain:+.1f}" for gain in scores[1] - scores[0])
            cells = beside(scores.mean(axis=1), published.get(method, (None, None)))
            row(name, f"{ratio:.0%}", method, *cells, gains)
            jax.clear_caches()
    source("Chen et al., AAAI 2018, Table 2. Macro-F1 over 2 keys and 10 splits.")
    graph, labels = nre.datasets.load("cora")
    return nre.plot.hierarchy(proximity.coarsen(graph), labels)[0].figure


def scales() -> None:
    """The scale of GraRep that `granularity` picks, beside each scale's Micro-F1."""
    header("Graph", *(f"Scale {k}" for k in range(1, 7)), "Pick", "Short of the best by")
    shortfalls = []
    for name in *TUNING, *HELD_OUT:
        graph, labels = nre.datasets.load(name)
        embedding = nre.grarep(KEY, graph)
        pick = evaluate.granularity(graph, embedding).best
        scores = np.array([micro_f1(scale, labels) for scale in embedding.scales])
        shortfalls.append(scores.max() - np.append(scores, scores[pick - 1]))
        row(name, *(f"{x:.1f}" for x in scores), pick, f"{shortfalls[-1][-1]:.1f}")
        jax.clear_caches()
    for title, cells in {
        "Sets within 1 point": np.sum(np.array(shortfalls) <= 1, axis=0),
        "Mean shortfall": np.mean(shortfalls, axis=0).round(2),
    }.items():
        row(title, *cells[:-1], "", cells[-1])


def motifs() -> None:
    """Micro-F1 on the graph, and on its motif weights with a floor of 1 (and of 0)."""
    names = get_args(proximity.motifs.Motif)
    header("Graph", "Method", "Edges", *names)
    for name in "cora", "ppi", "email_eu_core":
        graph, labels = nre.datasets.load(name)
        weighted = [[proximity.motif_graph(graph, m, floor=f) for f in (1, 0)] for m in names]
        for method in nre.embed, nre.deepwalk:
            cells = (
                "{:.1f} ({:.1f})".format(*(micro_f1(method(KEY, g), labels) for g in pair))
                for pair in weighted
            )
            row(name, method.__name__, f"{micro_f1(method(KEY, graph), labels):.1f}", *cells)
        jax.clear_caches()
