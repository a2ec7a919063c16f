"""Nodes that move through snapshots."""

from collections.abc import Iterable
from typing import Any

import numpy as np
lazy from matplotlib.axes import Axes

from jaxnre.base.errors import InputError
from jaxnre.evaluate.inputs import as_embedding, single
from jaxnre.graph import Embedding
from jaxnre.plot.canvas import literal, panel
from jaxnre.plot.points import principal_axes, scatter

_MOVERS = 5


def trajectories(
    embeddings: Iterable[Embedding],
    nodes: Iterable[Any] | None = None,
    labels: Any = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """The last snapshot's points, and the paths by which some nodes got there.

    Args:
        embeddings: In one space and in order of time, as `track` gives them. All are projected onto
            the last one's principal axes. A vector of zeros is an absent node, and is left out.
        nodes: Ids. By default the 5 that end furthest from where they began.
        labels: Colour the points: see `scatter`.
        ax: Where to draw.
    """
    steps = [single(as_embedding(x)) for x in embeddings]
    if not steps or len({x.dim for x in steps}) > 1:
        raise InputError("Give one or more embeddings of one width, such as those of `track`.")
    ids, last = steps[-1].ids, np.asarray(steps[-1].vectors)
    centre, axes = last.mean(axis=0), principal_axes(last)
    paths = np.full((len(ids), len(steps), 2), np.nan)
    for step, found in enumerate(steps):
        rows, vectors = ids.find(found.ids), np.asarray(found.vectors)
        kept = (rows >= 0) & vectors.any(axis=1)
        paths[rows[kept], step] = (vectors[kept] - centre) @ axes
    seen = ~np.isnan(paths[..., 0])
    travel = np.linalg.norm(paths[:, -1] - paths[np.arange(len(ids)), seen.argmax(axis=1)], axis=1)
    chosen = np.argsort(-np.nan_to_num(travel))[:_MOVERS] if nodes is None else ids.rows(nodes)
    ax = panel(ax)
    scatter(ax, paths[:, -1], ids, labels)
    ax.collections[-1].set_alpha(0.35)
    for row in chosen[seen[chosen].any(axis=1)]:
        path = paths[row, seen[row]]
        ax.plot(*path.T, ".-", color="#333333", linewidth=1, markersize=4, zorder=3)
        ax.annotate(
            "", path[-1], path[-2:][0], arrowprops={"arrowstyle": "-|>", "color": "#333333"}
        )
        ax.annotate(
            literal(ids[row]), path[-1], (4, 4), textcoords="offset points", fontsize="small"
        )
    ax.set(xlabel="PC 1", ylabel="PC 2", xticks=[], yticks=[])
    return ax
