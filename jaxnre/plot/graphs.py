"""Drawings of a graph, with its nodes coloured."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from jax.typing import ArrayLike
lazy from matplotlib.axes import Axes
lazy from matplotlib.collections import LineCollection
lazy from matplotlib.colors import to_rgba

from jaxnre.base.errors import InputError
from jaxnre.evaluate.inputs import as_embedding, labels_for, single
from jaxnre.graph import Embedding, Graph
from jaxnre.linalg import normalize
from jaxnre.plot.canvas import GREY, colours, panel, panels
from jaxnre.plot.points import dots, scatter
from jaxnre.plot.positions import layout
from jaxnre.proximity import Hierarchy

_MAX_LEVELS, _LARGEST_DOT = 8, 600
_MAX_DRAWN_EDGES = 50_000


def _edges(ax: Axes, graph: Graph, positions: np.ndarray) -> None:
    ends = np.column_stack(graph.to_edges()[:2])
    ends = np.random.default_rng(0).permutation(ends)[:_MAX_DRAWN_EDGES]
    strength = float(np.clip(8 / max(len(ends), 1) ** 0.5, 0.03, 0.6))
    style: dict[str, Any] = {"colors": "grey", "alpha": strength, "linewidths": 0.3 + strength}
    ax.add_collection(
        LineCollection(positions[ends], rasterized=len(ends) > 2000, zorder=0, **style)
    )
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_axis_off()


def _positions(graph: Graph, given: ArrayLike | None) -> np.ndarray:
    if given is not None and np.shape(given) != (graph.num_nodes, 2):
        raise InputError(f"`positions` must have shape ({graph.num_nodes}, 2). See `layout`.")
    return layout(graph) if given is None else np.asarray(given)


def graph(
    graph: Graph,
    labels: Any = None,
    *,
    positions: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Nodes coloured by label, over at most 50,000 random edges. See `layout` for `positions`."""
    places, ax = _positions(graph, positions), panel(ax)
    _edges(ax, graph, places)
    scatter(ax, places, graph.ids, labels)
    return ax


def hierarchy(
    hierarchy: Hierarchy,
    labels: Any = None,
    *,
    levels: Sequence[int] | None = None,
    positions: ArrayLike | None = None,
    ax: Any = None,
) -> np.ndarray:
    """The levels of `proximity.coarsen`, each node at the centre of its members and as large.

    A merged node has the label of most of its members. By default up to 8 levels are shown, from
    the finest to the coarsest. `labels` and `positions` are for level 0, as in `graph`.
    """
    if not isinstance(hierarchy, Hierarchy):
        raise InputError("This draws the result of `proximity.coarsen(graph)`.")
    finest, last = hierarchy.graphs[0], len(hierarchy.parents)
    if levels is None:
        levels = np.linspace(0, last, min(last + 1, _MAX_LEVELS)).round().astype(int).tolist()
    members = [np.bincount(hierarchy.ancestors(level)) for level in levels]
    places, axes = _positions(finest, positions), panels(ax, len(levels))
    member = np.ones((len(places), 1)) if labels is None else labels_for(finest.ids, labels)
    palette = np.array([*colours(member.shape[1]), to_rgba(GREY)])
    for ax, level, sizes in zip(axes, levels, members, strict=True):
        centres, votes = (np.asarray(hierarchy.up(x, 0, level)) for x in (places, member))
        _edges(ax, hierarchy.graphs[level], centres)
        style = dots(len(places))
        style["s"] = np.minimum(style["s"] * sizes, _LARGEST_DOT)
        ax.scatter(*centres.T, c=palette[np.where(votes.any(1), votes.argmax(1), -1)], **style)
        ax.update_datalim(places)
        ax.set_title(f"level {level}: {len(sizes):,} nodes")
    return np.array(axes)


def _heat_maps(
    graph: Graph,
    maps: list[tuple[str, np.ndarray]],
    sources: Any,
    caption: str,
    positions: ArrayLike | None,
    ax: Any,
) -> np.ndarray:
    """A panel for each vector of values, all on one scale. NaN is grey, and sources are stars."""
    places, axes = _positions(graph, positions), panels(ax, len(maps))
    top = max(np.nanmax(values, initial=0) for _, values in maps) or 1
    for ax, (title, values) in zip(axes, maps, strict=True):
        _edges(ax, graph, places)
        order, style = np.argsort(-values)[: np.isfinite(values).sum()], dots(graph.num_nodes)
        ax.scatter(*places[np.isnan(values)].T, color=GREY, **style)
        shown = ax.scatter(
            *places[order].T, c=values[order], cmap="viridis_r", vmin=0, vmax=top, **style
        )
        ax.scatter(*places[sources].T, marker="*", s=220, color="red", edgecolors="white")
        ax.set_title(title)
    axes[-1].figure.colorbar(shown, ax=axes, label=caption, shrink=0.8)
    return np.array(axes)


def distances(
    graph: Graph,
    embedding: Embedding,
    node: Any,
    *,
    scales: Sequence[int] | None = None,
    positions: ArrayLike | None = None,
    ax: Any = None,
) -> np.ndarray:
    """The graph coloured by cosine distance from one id, at each of `scales` (by default, all)."""
    embedding, row = single(as_embedding(embedding, graph.ids)), graph.ids.index(node)
    maps = []
    for order in range(1, len(embedding.scales) + 1) if scales is None else scales:
        unit = np.asarray(normalize(embedding.scale(order).vectors))
        maps.append((f"scale {order}", np.maximum(1 - unit @ unit[row], 0)))
    return _heat_maps(graph, maps, [row], "cosine distance", positions, ax)


def cascade(
    graph: Graph,
    times: Any,
    *,
    moments: Sequence[float] | None = None,
    positions: ArrayLike | None = None,
    ax: Any = None,
) -> np.ndarray:
    """The nodes infected by each of several moments, coloured by when.

    Args:
        graph: The graph that the epidemic ran on.
        times: What `sampling.infection_times` or `sampling.cascades` gives for one source.
        moments: One for each panel. By default, when a tenth, a half and all are infected.
        positions: See `layout`.
        ax: One for each moment.
    """
    if hasattr(times, "nodes") and np.size(times.nodes) == np.shape(times.nodes)[-1]:
        nodes, listed = (np.ravel(x) for x in times)
        times = np.full(graph.num_nodes, np.inf)
        times[nodes[nodes >= 0]] = listed[nodes >= 0]
    if hasattr(times, "nodes") or np.size(times) != graph.num_nodes or np.isinf(times).all():
        raise InputError(f"Give one outbreak: a time for each of the {graph.num_nodes} nodes.")
    times = np.ravel(times)
    if moments is None:
        shares = [0.1, 0.5, 1] if ax is None else np.linspace(0, 1, np.size(ax) + 1)[1:]
        moments = np.quantile(times[np.isfinite(times)], shares, method="higher").tolist()
    maps = [
        (
            f"t = {moment:.3g}: {np.sum(times <= moment):,} infected",
            np.where(times <= moment, times, np.nan),
        )
        for moment in moments
    ]
    return _heat_maps(graph, maps, times == 0, "time of infection", positions, ax)
