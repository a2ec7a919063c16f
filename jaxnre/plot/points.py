"""Embeddings as points in the plane."""

from typing import Any, Literal

import numpy as np
from jax.typing import ArrayLike
lazy from matplotlib.axes import Axes
lazy from matplotlib.colors import to_rgba
lazy from matplotlib.lines import Line2D
lazy from sklearn.manifold import TSNE

from jaxnre.base.errors import InputError, JaxnreError
from jaxnre.evaluate.inputs import as_embedding, labels_for
from jaxnre.graph import Embedding, Ids
from jaxnre.graph.compiled import Signature
from jaxnre.graph.labels import class_names
from jaxnre.plot.canvas import GREY, colours, legend, panel

Projection = Literal["pca", "tsne", "umap"]

_MAX_LEGEND = 18
_AXES = {"pca": "PC", "tsne": "t-SNE", "umap": "UMAP"}


def principal_axes(vectors: np.ndarray) -> np.ndarray:
    """The two directions of most variance, as columns."""
    centred = vectors - vectors.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    axes *= np.sign(np.take_along_axis(axes, np.abs(axes).argmax(axis=0)[None], axis=0))
    return np.pad(axes, ((0, 0), (0, 2 - axes.shape[1])))


def project(
    embedding: Embedding | ArrayLike, projection: Projection = "pca", *, seed: int = 0
) -> np.ndarray:
    """Two coordinates for each node. UMAP needs the package's `umap` extra."""
    Signature(project).clean("projection", projection)
    vectors = np.asarray(as_embedding(embedding).vectors)
    if vectors.ndim != 2:
        raise InputError("This is a sweep. Pick a member first, with `jax.tree.map`.")
    n, centred = len(vectors), vectors - vectors.mean(axis=0)
    principal = centred @ principal_axes(vectors)
    if projection == "pca" or n < 5 or not principal.any():
        return principal
    if projection == "tsne":
        start = 1e-4 * principal / principal[:, 0].std()
        solver = TSNE(perplexity=min(30, (n - 1) / 3), init=start, random_state=seed)
        return np.asarray(solver.fit_transform(centred / np.abs(centred).max()))
    try:
        from umap import UMAP
    except ImportError:
        raise JaxnreError("UMAP needs umap-learn. Run `pip install umap-learn`.") from None
    solver = UMAP(min(15, n - 1), random_state=seed, n_jobs=1, compatibility_layout=True)
    return np.asarray(solver.fit_transform(vectors))


def embedding(
    embedding: Embedding | ArrayLike,
    labels: Any = None,
    *,
    projection: Projection = "pca",
    seed: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """A point for each node, coloured by its label: see `scatter`."""
    embedding = as_embedding(embedding)
    points, ax = project(embedding, projection, seed=seed), panel(ax)
    scatter(ax, points, embedding.ids, labels)
    name = _AXES[projection]
    ax.set(xlabel=f"{name} 1", ylabel=f"{name} 2", xticks=[], yticks=[])
    return ax


def dots(count: int) -> dict[str, Any]:
    """The style of that many points."""
    return {"s": np.clip(12_000 / count, 1, 70), "linewidths": 0, "rasterized": count > 5000}


def scatter(ax: Axes, points: np.ndarray, ids: Ids, labels: Any) -> None:
    """Points coloured by class, grey without one. A node with several shows its rarest."""
    ax.set_aspect("equal", adjustable="datalim")
    if labels is None:
        ax.scatter(*points.T, color=colours(1)[0], zorder=2, **dots(len(ids)))
        return
    member, names = labels_for(ids, labels), class_names(labels)
    classes = np.where(member, member.sum(axis=0), np.inf).argmin(axis=1)
    classes, palette = np.where(member.any(axis=1), classes, -1), colours(len(names))
    # In random order, so that no class covers another, and the unlabelled nodes first.
    order = np.lexsort((np.random.default_rng(0).random(len(ids)), classes >= 0))
    shades = np.array([*palette, to_rgba(GREY)])[classes[order]]
    ax.scatter(points[order, 0], points[order, 1], c=shades, zorder=2, **dots(len(ids)))
    if len(names) <= _MAX_LEGEND:
        legend(ax, [Line2D([], [], marker="o", linestyle="", color=c) for c in palette], names)
