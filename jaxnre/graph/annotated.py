"""Building graphs that have texts, types or labels on their edges."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from jaxnre.base.errors import InputError
from jaxnre.graph.compress import first_places, stable_order
from jaxnre.graph.edge_labels import EdgeLabels
from jaxnre.graph.edges import edge_columns, from_edges, from_rows, number_ends
from jaxnre.graph.graph import Graph
from jaxnre.graph.ids import Ids, numbered

_COLLECTIONS = list, tuple, set, frozenset, np.ndarray


def from_texts(texts: Any, **settings: Any) -> Graph:
    """Documents without links, from a list or a mapping by id. See `Graph.with_texts`."""
    texts = texts if hasattr(texts, "__len__") else list(texts)
    if not len(texts):
        raise InputError("There are no texts. Give at least one.")
    ids = list(texts.keys()) if hasattr(texts, "items") else range(len(texts))
    return from_edges([], [], ids=ids).with_texts(texts, **settings)


def from_relations(relations: Mapping[tuple[str, str], Any], *, directed: bool = False) -> Graph:
    """A typed graph from a list of edges for each pair of types.

    Ids stay as they are if no two types share one. Otherwise all become strings like "paper:12".
    Rows are grouped by type.

    Args:
        relations: From the types of the sources and the targets to what `from_edges` takes as its
            one argument.
        directed: As in `from_edges`.

    Example:
        >>> graph = from_relations({("author", "paper"): [(0, 0), (1, 0)]})
        >>> graph.ids, graph.ids_of("paper")
        (['author:0', 'author:1', 'paper:0'], ['paper:0'])
    """
    pairs = hasattr(relations, "items") and all(np.shape(x) == (2,) for x in relations)
    if not pairs or not relations:
        raise InputError("Give a mapping such as {('author', 'paper'): edges}.")
    lists = [
        [x.tolist() if hasattr(x, "tolist") else x for x in edge_columns(edges)]
        for edges in relations.values()
    ]
    names, ends = numbered([node for side in (0, 1) for x in lists for node in x[side]])
    types, kinds = numbered([str(pair[side]) for side in (0, 1) for pair in relations])
    kinds = np.repeat(kinds.reshape(2, -1), [len(x[0]) for x in lists], axis=1)
    weights = None
    if any(x[2:] for x in lists):
        weights = [weight for x in lists for weight in (x[2] if x[2:] else [1] * len(x[0]))]
    return from_typed_rows(types, kinds, names, ends.reshape(2, -1), weights, directed)


def from_typed_rows(
    types: Ids, kinds: np.ndarray, names: Ids, ends: np.ndarray, weights: Any, directed: bool
) -> Graph:
    """`from_relations` for sources and targets that are rows among `types` and `names`."""
    words, ranks = np.unique(list(map(str, types)), return_inverse=True)
    keys = (ranks[kinds] * len(names) + ends).ravel()
    known = keys[first_places(keys)]
    known = known[stable_order(known // len(names))]
    own_types, own_names = words[known // len(names)].tolist(), names[known % len(names)]
    shared = len(set(map(str, own_names))) < len(known)
    if shared:
        own_names = list(map("{}:{}".format, own_types, own_names, strict=True))
    if len(set(own_names)) < len(known):
        raise InputError(
            "One type has ids like 1 and like '1', or a colon in a type makes two ids alike. Give "
            "a type's ids one form everywhere, and name types without a colon."
        )
    sources, targets = np.argsort(known)[np.unique(keys, return_inverse=True)[1]].reshape(2, -1)
    graph = from_rows(sources, targets, weights, Ids(own_names), directed=directed)
    notes = ("types share ids, so each id starts with its type",) * shared
    return dataclasses.replace(graph, notes=notes).with_types(own_types)


def from_labelled_edges(
    edges: Iterable[tuple[Any, Any, Any]],
    *,
    weights: Any = None,
    ids: Iterable[Any] | None = None,
    directed: bool = False,
) -> Graph:
    """A graph from `(source, target, labels)`. A repeated edge has the labels of all its lines.

    Args:
        edges: `labels` is one label, a list or a set of them, or `None`.
        weights: As in `from_edges`, like the settings below. A repeated edge has its largest.
        ids: Every node.
        directed: Whether labels belong to one direction.

    Example:
        >>> labelled_edges(from_labelled_edges([("a", "b", "kin"), ("b", "a", ["ally"])]))
        [('a', 'b', ['ally', 'kin'])]
    """
    lines = [] if hasattr(edges, "columns") else list(edges)
    if not lines or any(len(line) != 3 for line in lines):
        raise InputError(
            "Give one (source, target, labels) per edge. For a table, use `read_labelled_edges`."
        )
    sources, targets, given = zip(*lines, strict=True)
    seen, ends = number_ends(sources, targets)
    known = seen if ids is None else Ids(ids)
    sets = [x if isinstance(x, _COLLECTIONS) else [x] for x in given]
    listed = [(k, x) for k, own in enumerate(sets) for x in own if x is not None and x == x]
    places, labels = [k for k, _ in listed], [x for _, x in listed]
    return from_labelled_rows(known, known.rows(seen)[ends.T], places, labels, weights, directed)


def from_labelled_rows(
    ids: Ids, ends: np.ndarray, places: Any, labels: list[Any], weights: Any, directed: bool
) -> Graph:
    """`from_labelled_edges` for ends that are rows. `places` has the edge of each label."""
    merge: Any = None if weights is None else "max"
    graph = from_rows(ends[0], ends[1], weights, ids, directed=directed, merge=merge)
    if not labels:
        raise InputError("No edge has a label. Give at least one, or use `from_edges`.")
    distinct, rows = numbered(labels)
    names, codes = np.unique(np.array(distinct.tolist()), return_inverse=True)
    sources, targets = ends[:, places]
    labels_of_arcs = EdgeLabels.of(graph, sources, targets, codes[rows], Ids(names))
    return dataclasses.replace(graph, edge_labels=labels_of_arcs)


def labelled_edges(graph: Graph) -> list[tuple[Any, Any, list[Any]]]:
    """Each edge that has labels, as its two ids and those."""
    labels = graph.require("edge_labels", "labelled_edges")
    lines = zip(
        *(np.asarray(x).tolist() for x in (graph.sources, graph.targets, labels.codes)), strict=True
    )
    return [
        (graph.ids[u], graph.ids[v], [labels.names[x] for x in codes if x >= 0])
        for u, v, codes in lines
        if codes[0] >= 0 and (graph.directed or u <= v)
    ]
