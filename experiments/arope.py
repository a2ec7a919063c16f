"""AROPE's curves. Its paper has plots only, so its values are read off those, to about 1 point."""

from typing import Any

import jax
import numpy as np
from matplotlib import pyplot

import jaxnre as nre
from experiments.report import KEY, KEYS, beside, header, row, source
from experiments.selection import chosen_accuracy, validated_accuracies
from jaxnre import evaluate

PAPER = "Zhang et al., KDD 2018, Figures 3 and 4, read off the plots to about 1 point."
RATIOS = np.arange(1, 10) / 10
DEPTHS = [100, 300, 1000, 3000, 10_000, 30_000, 100_000]
AIRPORTS = {
    "Brazil": {"AROPE": [51, 60, 63], "node2vec": [38, 55, 57], "DeepWalk": [31, 38, 40]},
    "Europe": {"AROPE": [48, 53, 56], "node2vec": [45, 49, 50], "DeepWalk": [34, 38, 41]},
}
LINKS = {"AROPE": [97, 80, 62, 32], "DeepWalk": [56, 45, 27, 12]}


def _orders(graph: nre.Graph, dim: int) -> nre.Embedding:
    """Orders 1 to 4, each alone and with the lower ones, at the scale of the first."""
    scales = float(nre.proximity.path_growth(graph)) ** -np.arange(4.0)
    weights = np.vstack([np.diag(scales), (np.tri(4) * 0.1 ** np.arange(4))[1:]])
    return jax.vmap(lambda w: nre.arope(KEY, graph, dim=dim, weights=w))(weights).check()


def _draw(ax: Any, at: Any, ours: Any, read_at: Any, published: Any, name: str) -> None:
    (line,) = ax.plot(at, 100 * np.asarray(ours), label=name)
    ax.plot(read_at, published, "o", color=line.get_color(), markerfacecolor="none")
    ax.grid(alpha=0.25)


def arope_airports() -> Any:
    """AROPE's curves of accuracy on two airport graphs, with 16 dimensions and 20 splits."""
    figure, axes = pyplot.subplots(1, 2, figsize=(9, 3.6), layout="constrained", sharey=True)
    header("Graph", "Method", "10%", "50%", "90%")
    for ax, (place, published) in zip(axes, AIRPORTS.items(), strict=True):
        graph, labels = nre.datasets.load(f"airports_{place.lower()}")
        biases = [(p, q) for p in (0.25, 1, 4) for q in (0.25, 1, 4)]
        candidates = {
            "AROPE": list(_orders(graph, 16).vectors),
            "node2vec": [nre.node2vec(KEY, graph, dim=16, p=p, q=q).vectors for p, q in biases],
            "DeepWalk": [nre.deepwalk(KEY, graph, dim=16).vectors],
        }
        for name, vectors in candidates.items():
            by_ratio = (validated_accuracies(vectors, labels, ratio, 20) for ratio in RATIOS)
            ours = [chosen_accuracy(accuracies).mean() for accuracies in by_ratio]
            row(place, name, *beside(ours[::4], published[name]))
            _draw(ax, 100 * RATIOS, ours, [10, 50, 90], published[name], name)
        ax.set(title=place, xlabel="labels for training, %")
    axes[0].set_ylabel("accuracy, %")
    axes[1].legend(title="lines: ours; circles: published", frameon=False)
    source(f"{PAPER} AROPE's weights and node2vec's p and q are chosen on the training labels.")
    return figure


def arope_links() -> Any:
    """AROPE's curves of precision on BlogCatalog, with 30% of the edges held out."""
    graph = nre.datasets.load("blogcatalog").graph
    names = [f"precision_at_{depth}" for depth in DEPTHS]

    def precisions(embedding: nre.Embedding, split: evaluate.EdgeSplit, how: str) -> list[float]:
        scores = evaluate.rank_links(KEY, embedding, split, k=DEPTHS, similarity=how)
        return [float(scores.mean(name)) for name in names]

    def by_weights(graph: nre.Graph, weights: np.ndarray) -> nre.Embedding:
        return jax.vmap(lambda w: nre.arope(KEY, graph, weights=w))(weights)

    # The weights of the three orders are chosen on edges held out of the training graph.
    grid = np.array([[1, a, b] for a in (0, 0.01, 0.1) for b in (1e-5, 1e-4, 1e-3, 1e-2)])
    splits = [evaluate.split_edges(key, graph) for key in KEYS]
    runs: dict[str, list[Any]] = {"AROPE": [], "DeepWalk": []}
    for key, split in zip(KEYS, splits, strict=True):
        inner = evaluate.split_edges(key, split.train, 0.15)
        members = by_weights(inner.train, grid)
        validated = [
            np.mean(precisions(jax.tree.map(lambda x, k=k: x[k], members), inner, "fitted"))
            for k in range(len(grid))
        ]
        chosen = nre.arope(KEY, split.train, weights=grid[np.argmax(validated)])
        runs["AROPE"].append(precisions(chosen, split, "fitted"))
        runs["DeepWalk"].append(precisions(nre.deepwalk(key, split.train), split, "dot"))

    figure, ax = pyplot.subplots(figsize=(5.5, 3.6), layout="constrained")
    header("Method", *(f"top {depth:,}" for depth in DEPTHS[::2]))
    for name, published in LINKS.items():
        ours = np.mean(runs[name], axis=0)
        row(name, *beside(ours[::2], published))
        _draw(ax, DEPTHS, ours, DEPTHS[::2], published, name)
    ax.set(xscale="log", xlabel="pairs, from the highest score down", ylabel="held-out edges, %")
    ax.legend(title="lines: ours; circles: published", frameon=False)
    source(f"{PAPER} Ours are means over 3 splits.")
    return figure
