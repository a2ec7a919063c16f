"""Building graphs that have texts, types or labels on their edges."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from jaxnre.base.errors import InputError
from jaxnre.graph.edge_labels import EdgeLabels
from jaxnre.graph.edges import edge_columns, from_edges
from jaxnre.graph.graph import Graph
from jaxnre.graph.ids import Ids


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
    ends: tuple[list[Any], list[Any]] = [], []
    weights: list[Any] = []
    weighted = False
    for kinds, edges in relations.items():
        columns = [x.tolist() if hasattr(x, "tolist") else x for x in edge_columns(edges)]
        for side, kind, column in zip(ends, kinds, columns, strict=False):
            side.extend((str(kind), node) for node in column)
        weights.extend(columns[2] if columns[2:] else [1] * len(columns[0]))
        weighted |= len(columns) > 2
    nodes = sorted(dict.fromkeys(ends[0] + ends[1]), key=lambda node: node[0])
    graph = from_edges(*ends, weights if weighted else None, ids=nodes, directed=directed)
    if len({(kind, str(node)) for kind, node in nodes}) < len(nodes):
        raise InputError("One type has ids like 1 and like '1'. Give its ids one type everywhere.")
    shared = len({str(node) for _, node in nodes}) < len(nodes)
    ids = Ids(f"{kind}:{node}" if shared else node for kind, node in nodes)
    notes = ("types share ids, so each id starts with its type",) * shared
    return dataclasses.replace(graph, ids=ids, notes=notes).with_types([x for x, _ in nodes])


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
    merge: Any = None if weights is None else "max"
    graph = from_edges(sources, targets, weights, ids=ids, directed=directed, merge=merge)
    sets = [x if isinstance(x, list | tuple | set | frozenset | np.ndarray) else [x] for x in given]
    listed = [(k, x) for k, own in enumerate(sets) for x in own if x is not None and x == x]
    if not listed:
        raise InputError("No edge has a label. Give at least one, or use `from_edges`.")
    places, labels = zip(*listed, strict=True)
    names, codes = np.unique(np.array(labels), return_inverse=True)
    rows = [graph.ids.rows(x)[np.array(places)] for x in (sources, targets)]
    labels_of_arcs = EdgeLabels.of(graph, rows[0], rows[1], codes, Ids(names))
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
