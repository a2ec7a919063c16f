"""Building a graph from lists of edges."""

import dataclasses
from collections.abc import Iterable
from typing import Any, Literal, get_args

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from jaxnre.base.errors import InputError, TooLargeError
from jaxnre.base.settings import Static
from jaxnre.base.tracing import add_at, is_concrete, safe_power, sum_by
from jaxnre.graph import compress
from jaxnre.graph.features import checked_features
from jaxnre.graph.graph import Graph
from jaxnre.graph.ids import Ids, numbered

Merge = Literal["sum", "mean", "max", "min", "error"]
MAX_ARCS = 2**31 - 2**10


class BadWeightError(InputError):
    """An edge has a weight that cannot be used."""

    position = 0  # of the edge in its list


def from_edges(
    sources: Any,
    targets: Any = None,
    weights: Any = None,
    *,
    ids: Iterable[Any] | None = None,
    num_nodes: int | None = None,
    directed: bool = False,
    features: Any = None,
    merge: Merge | None = None,
) -> Graph:
    """Build a graph from the ids at the two ends of each edge.

    Args:
        sources: One id per edge or, with no `targets`, one `(source, target)` or
            `(source, target, weight)` per edge.
        targets: One id per edge.
        weights: Finite and not negative. An edge of weight 0 is left out and its nodes are kept.
        ids: Every node, in the order wanted for the rows. By default, integer ids are sorted and
            others come in order of first appearance.
        num_nodes: Short for `ids=range(num_nodes)`.
        directed: Whether an edge runs only from its source to its target.
        features: One row per node, in the order of `ids`.
        merge: How the weights of a repeated edge combine. By default weights add, and an edge with
            no weight counts once. If every undirected edge that is listed both ways has one weight
            both ways, the second listing is taken as a mirror image, not a repeat.

    Example:
        >>> graph = from_edges([("a", "b", 1), ("a", "b", 2), ("a", "c", 1)])
        >>> graph.degrees.tolist(), graph.num_merged
        ([4.0, 3.0, 1.0], 1)
    """
    if targets is None:
        sources, targets, *listed = edge_columns(sources)
        weights = listed[0] if listed else weights
    if len(sources) != len(targets):
        raise InputError(f"There are {len(sources)} sources and {len(targets)} targets.")
    seen, ends = number_ends(sources, targets)
    if ids is None and num_nodes is not None:
        ids = range(num_nodes)
    if ids is None and features is not None and seen != range(len(seen)):
        raise InputError("Give `ids` too, to say which node each row of `features` belongs to.")
    known = seen if ids is None else Ids(ids)
    if known != seen:
        ends = known.rows(seen)[ends]
    sources, targets = ends.T
    return from_rows(
        sources, targets, weights, known, directed=directed, features=features, merge=merge
    )


def edge_columns(edges: Any) -> list[Any]:
    """The sources, the targets and any weights of a list, an array or a frame of edges."""
    columns: list[Any]
    if hasattr(edges, "columns"):  # a data frame, whose columns each keep their type
        columns = [np.asarray(edges[name]) for name in edges.columns]
    elif hasattr(edges, "shape"):
        columns = list(np.asarray(edges).T) if len(edges.shape) == 2 else []
        if (
            len(columns) == 3
            and columns[0].dtype.kind == "f"
            and not np.any(np.mod(columns[:2], 1))
        ):
            columns[:2] = [column.astype(np.int64) for column in columns[:2]]
    else:
        edges = list(edges)
        alike = all(isinstance(e, tuple | list) and len(e) == len(edges[0]) for e in edges)
        columns = (list(zip(*edges, strict=True)) or [(), ()]) if alike else []
    if len(columns) not in (2, 3):
        raise InputError(
            "Give one (source, target) or (source, target, weight) per edge, or give the sources "
            "and the targets as two arguments."
        )
    return columns


def number_ends(sources: Any, targets: Any) -> tuple[Ids, np.ndarray]:
    """The distinct ids, and the rows at the two ends of each edge."""
    if all(getattr(getattr(x, "dtype", None), "kind", "") == "i" for x in (sources, targets)):
        values, rows = np.unique(np.column_stack([sources, targets]), return_inverse=True)
        return Ids(values), rows.reshape(-1, 2)
    columns = (x.tolist() if hasattr(x, "tolist") else x for x in (sources, targets))
    ids, rows = numbered([end for edge in zip(*columns, strict=True) for end in edge], sort=True)
    return ids, rows.reshape(-1, 2)


def from_rows(
    sources: np.ndarray,
    targets: np.ndarray,
    weights: Any,
    ids: Ids,
    *,
    directed: bool,
    features: Any = None,
    merge: Merge | None = None,
) -> Graph:
    """`from_edges` for ends that are already row numbers. Every constructor ends here."""
    Static((None, *get_args(Merge))).clean("merge", merge)
    n = len(ids)
    if n == 0:
        raise InputError("The graph has no nodes. Give at least one edge or one id.")
    if len(sources) * (2 - directed) > MAX_ARCS:
        raise TooLargeError(f"A graph holds at most {MAX_ARCS:,} arcs. Take a subgraph.")
    if weights is not None:
        weights = _checked_weights(weights, sources, targets, ids)
        if not (kept := weights > 0).all():
            sources, targets, weights = sources[kept], targets[kept], weights[kept]
    elif merge is not None:
        weights = np.ones(len(sources))
    if weights is None or len(weights) == 0:
        rows = compress.unweighted(sources, targets, n, directed)
    else:
        edges = compress.merged(sources, targets, weights, ids, directed, merge or "sum")
        _checked_weights(edges[2], edges[0], edges[1], ids)
        rows = compress.weighted(*edges, n, directed)
    spare = (0, int(len(rows.targets) == 0))  # XLA cannot gather from an empty array
    arc_targets = np.pad(rows.targets, spare)
    offsets, arc_targets, arc_weights, by_target, features = jax.device_put((
        rows.offsets,
        arc_targets,
        None if rows.weights is None or np.all(rows.weights == 1) else rows.weights,
        compress.stable_order(arc_targets).astype(np.int32) if directed else None,
        None if features is None else checked_features(features, ids),
    ))  # fmt: skip
    num_merged = len(sources) - rows.num_edges
    return Graph(offsets, arc_targets, arc_weights, by_target, features, ids, num_merged)


def _checked_weights(weights: Any, sources: Any, targets: Any, ids: Ids) -> np.ndarray:
    try:
        if np.iscomplexobj(weights):
            raise TypeError("these are complex")
        weights = np.asarray(weights, np.float64)
    except (TypeError, ValueError) as cause:
        raise InputError(f"Weights must be real numbers: {cause}.") from None
    if weights.shape != sources.shape:
        raise InputError(f"Give one weight per edge, {len(sources)}, got shape {weights.shape}.")
    limits = np.finfo(np.float32)
    bad = (weights != 0) & ~((weights >= limits.tiny) & (weights <= limits.max))
    if bad.any():
        at = int(bad.argmax())
        remedy = (
            "Rescale the weights to fit float32"
            if 0 < weights[at] < np.inf
            else "Weights must be finite and not negative: correct it, or leave the weights out"
        )
        edge = compress.edge_name(sources[at], targets[at], ids)
        error = BadWeightError(f"The edge {edge} has weight {weights[at]:g}. {remedy}.")
        error.position = at
        raise error
    return np.asarray(weights)


def from_arcs(sources: ArrayLike, targets: ArrayLike, weights: ArrayLike, num_nodes: int) -> Graph:
    """Build a directed graph under `jit` or `vmap`, from row numbers.

    The capacity is the length of the arrays. An arc with weight 0 or an end of -1 is padding, and
    the weights of a repeated arc add.
    """
    sources, targets = jnp.asarray(sources, jnp.int32), jnp.asarray(targets, jnp.int32)
    weights = jnp.asarray(weights, jnp.float32)
    valid = (jnp.maximum(sources, targets) < num_nodes) & (weights >= 0) & (weights < jnp.inf)
    if is_concrete(valid) and not valid.all():
        raise InputError(
            f"Arc {valid.argmin()} needs ends below {num_nodes} and a finite weight of 0 or more."
        )
    live = (jnp.minimum(sources, targets) >= 0) & (weights != 0)
    sources = jnp.where(live, sources, num_nodes)
    order = jnp.lexsort((targets, sources))
    sources, targets, weights, live = sources[order], targets[order], weights[order], live[order]
    first = live & ((jnp.diff(sources, prepend=-1) | jnp.diff(targets, prepend=-1)) != 0)
    slot = jnp.where(live, jnp.cumsum(first) - 1, -1)
    counts = sum_by(sources + 1, first.astype(jnp.int32), num_nodes + 1)
    targets = add_at(jnp.zeros_like(targets), slot, jnp.where(first, targets, 0))
    by_target = jnp.argsort(jnp.where(jnp.arange(len(slot)) < first.sum(), targets, num_nodes))
    weights = add_at(jnp.zeros_like(weights), slot, jnp.where(valid[order], weights, jnp.nan))
    return Graph(jnp.cumsum(counts), targets, weights, by_target, None, Ids(range(num_nodes)))


def as_undirected(graph: Graph) -> Graph:
    """A directed graph as A + A^T, under `jit` too. An undirected one stays as it is.

    The labels of directed edges are dropped.
    """
    if not graph.directed:
        return graph
    ends = jnp.stack([graph.sources, graph.targets])
    both = from_arcs(ends.ravel(), ends[::-1].ravel(), jnp.tile(graph.weights, 2), graph.num_nodes)
    return dataclasses.replace(both, by_target=None, ids=graph.ids, **graph.node_data)


def at_mean_weight_one(graph: Graph) -> Graph:
    """The graph with its weights rescaled, for formulas that set them against a constant."""
    if not graph.weighted:
        return graph
    return dataclasses.replace(
        graph, stored_weights=graph.weights * safe_power(mean_weight(graph), -1)
    )


def mean_weight(graph: Graph) -> jax.Array:
    """Of the arcs, or 0 if there are none."""
    return graph.weights.sum() / jnp.maximum(jnp.sum(graph.weights > 0, dtype=jnp.float32), 1)
