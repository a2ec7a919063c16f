"""AROPE's curves. Its paper has plots only, so its values are read off those, to about 1 point."""

import dataclasses
from typing import Any

import jax
import numpy as np
from matplotlib import pyplot

import jaxnre as nre
from experiments.report import KEY, beside, header, row, source
from experiments.selection import chosen_accuracy, validated_accuracies
from jaxnre import evaluate

PAPER = "Zhang et al., KDD 2018, Figures 3 and 4, read off the plots to about 1 point."
RATIOS = np.arange(1, 10) / 10
DEPTHS = np.array([100, 300, 1000, 3000, 10_000, 30_000, 100_000])
AIRPORTS = {
    "Brazil": {"AROPE": [51, 60, 63], "node2vec": [38, 55, 57], "DeepWalk": [31, 38, 40]},
    "Europe": {"AROPE": [48, 53, 56], "node2vec": [45, 49, 50], "DeepWalk": [34, 38, 41]},
}
LINKS = {"AROPE": [97, 80, 62, 32], "DeepWalk": [56, 45, 27, 12]}


def _orders(graph: nre.Graph, dim: int) -> nre.Embedding:
    """Orders 1 to 4, each alone and with the lower ones."""
    weights = np.vstack([np.eye(4), (np.tri(4) * 0.1 ** np.arange(4))[1:]])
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
        biases = [(p, q) for p in (0.25, 4) for q in (0.25, 4)]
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
        barely = [nre.deepwalk(KEY, graph, dim=16, learning_rate=5e-4).vectors]
        ours = [validated_accuracies(barely, labels, ratio, 20)[1].mean() for ratio in RATIOS[::4]]
        row(place, "DeepWalk, barely trained", *beside(ours, [None] * 3))
        ax.set(title=place, xlabel="labels for training, %")
    axes[0].set_ylabel("accuracy, %")
    axes[1].legend(title="lines: ours; circles: published", frameon=False)
    source(f"{PAPER} AROPE's weights and node2vec's p and q are chosen on the training labels.")
    return figure


def _precisions(embedding: nre.Embedding, split: evaluate.EdgeSplit) -> np.ndarray:
    """At each depth with a pair counted once, and then with it counted in both directions."""
    depths = np.stack([DEPTHS, DEPTHS // 2])
    scores = evaluate.rank_links(KEY, embedding, split, k=depths.ravel().tolist())
    return np.array([[scores.mean(f"precision_at_{k}") for k in line] for line in depths])


def _with_popularity(embedding: nre.Embedding, graph: nre.Graph) -> nre.Embedding:
    """Skip-gram fits a PMI. Adding back the logs of the two frequencies gives the co-occurrence."""
    logs = np.log(np.maximum(np.asarray(graph.degrees), 1))[:, None]
    vectors = np.hstack([embedding.vectors, logs, np.ones_like(logs)])
    context = np.hstack([embedding.context, np.ones_like(logs), 0.75 * logs])
    return dataclasses.replace(embedding, vectors=vectors, context=context)


def arope_links() -> Any:
    """AROPE's curves of precision on BlogCatalog, with 30% of the edges held out."""
    split = evaluate.split_edges(KEY, nre.datasets.load("blogcatalog").graph)
    grid = np.array([[1, a, b] for a in (0, 0.01, 0.1) for b in (1e-4, 1e-2)])
    choice = evaluate.sweep(
        nre.arope, split.train, {"weights": grid}, task="link_ranking", test_ratio=0.15, k=10_000
    )
    weights = grid[choice["precision_at_10000"].arg_max()]
    walks = nre.deepwalk(KEY, split.train)
    fits = {
        "AROPE": nre.arope(KEY, split.train, weights=weights),
        "DeepWalk": walks,
        "DeepWalk, with the degrees": _with_popularity(walks, split.train),
    }
    figure, ax = pyplot.subplots(figsize=(8, 3.8), layout="constrained")
    header("Method", "A pair counts", *(f"top {depth:,}" for depth in DEPTHS[::2]))
    for name, embedding in fits.items():
        once, twice = _precisions(embedding, split)
        row(name, "once", *beside(once[::2], [None] * 4))
        row(name, "twice", *beside(twice[::2], LINKS.get(name, [None] * 4)))
        _draw(ax, DEPTHS, twice, DEPTHS[::2], LINKS.get(name, [np.nan] * 4), name)
    ax.set(xscale="log", xlabel="ordered pairs, from the best down", ylabel="held-out edges, %")
    ax.legend(title="lines: ours; circles: published", frameon=False, loc=(1.02, 0.3))
    source(
        f"{PAPER} One split; AROPE's weights are chosen on edges held out of its training graph."
    )
    return figure
