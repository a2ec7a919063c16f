"""The files of the sets that have texts, types, labelled edges or cascades."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

import numpy as np

from jaxnre.graph import (
    CascadeGraphs,
    Dataset,
    Graph,
    from_cascade_graphs,
    from_edges,
    from_labelled_edges,
    from_relations,
    from_texts,
    join_labels,
)
from jaxnre.graph.events import Events, from_timed_rows
from jaxnre.io.files import read_text


def _lines(path: Path, encoding: str = "utf-8") -> list[str]:
    return read_text(path, encoding).removesuffix("\n").split("\n")


def _numbers(path: Path) -> list[list[int]]:
    return [list(map(int, line.split())) for line in _lines(path)]


def _text_by_line(edges: Path, texts: Path, *classes: Path, directed: bool) -> Dataset:
    lines = _lines(texts)
    graph = from_edges(np.loadtxt(edges, np.int64), num_nodes=len(lines), directed=directed)
    labels = [int(x or -1) for path in classes for x in _lines(path)]
    return Dataset(graph.with_texts(lines), np.int32(labels + [-1] * (len(lines) - len(labels))))  # type: ignore[arg-type]


def _titles(edges: Path, texts: Path, classes: Path, *, directed: bool) -> Dataset:
    titles = {int(x.partition(" ")[0]): x.partition(" ")[2] for x in _lines(texts)}
    arcs = np.array([(line[0], other) for line in _numbers(edges) for other in line[1:]])
    graph = from_edges(arcs, ids=np.union1d(arcs, list(titles)), directed=directed)
    return Dataset(graph.with_texts(titles), join_labels(graph.ids, _numbers(classes)))  # type: ignore[arg-type]


def sentences(texts: Path, classes: Path, first_id: int) -> Dataset:
    """One sentence a line, and one of two classes."""
    graph = from_texts(dict(enumerate(_lines(texts, "latin-1"), first_id)))
    return Dataset(graph, (np.loadtxt(classes) > 0).astype(np.int32))


def _papers(hub: str, authors: Path, hubs: Path) -> Graph:
    ends = {"author": authors, hub: hubs}
    return from_relations({("paper", kind): np.loadtxt(x, np.int64) for kind, x in ends.items()})


def _acm(authors: Path, subjects: Path, classes: Path, *, directed: bool) -> Dataset:
    graph = _papers("subject", authors, subjects)
    labels = {f"paper:{k}": int(x) for k, x in enumerate(np.load(classes, allow_pickle=False))}
    return Dataset(graph, join_labels(graph.ids, labels))


def _aminer(authors: Path, venues: Path, classes: Path, *, directed: bool) -> Dataset:
    graph = _papers("venue", authors, venues)
    return Dataset(graph, join_labels(graph.ids, {f"author:{k}": x for k, x in _numbers(classes)}))


LABELLED: dict[str, Callable[..., Dataset]] = {
    "lines": _text_by_line,
    "titles": _titles,
    "acm": _acm,
    "aminer": _aminer,
}


def dated(graph: Graph, years: Path) -> Events:
    """The edges of papers, each at its paper's year."""
    papers, numbers = zip(*_numbers(years), strict=True)
    times = np.zeros(graph.num_nodes, np.int64)
    times[graph.ids.rows(f"paper:{k}" for k in papers)] = numbers
    ends = np.column_stack(graph.to_edges()[:2])
    events = from_timed_rows(ends, times[ends].max(axis=1), None, None, graph.ids, False, False)
    return dataclasses.replace(events, types=graph.types)


def labelled_edges(tags: Path, *parts: Path) -> tuple[Graph, ...]:
    """TransNet's files, which each start with a line of counts."""
    names = {int(line.split()[1]): line.split()[2] for line in _lines(tags)[1:]}
    lines = [[(u, v, [names[x] for x in own]) for u, v, *own in _numbers(x)[1:]] for x in parts]
    whole = from_labelled_edges([edge for part in lines for edge in part])
    graphs = [from_edges([edge[:2] for edge in part], ids=whole.ids) for part in lines]
    labels = whole.require("edge_labels", "This set")
    return tuple(dataclasses.replace(x, edge_labels=labels.moved(whole, x)) for x in graphs)


def cascade_graphs(path: Path) -> CascadeGraphs:
    """DeepCas's lines. The growth is that of the first period."""
    graphs, growth = {}, []
    for name, starters, _, _, edges, later in (line.split("\t") for line in _lines(path)):
        arcs = [tuple(map(int, edge.split(":"))) for edge in edges.split()]
        users = dict.fromkeys([*map(int, starters.split()), *(x for arc in arcs for x in arc[:2])])
        graphs[int(name)] = from_edges(arcs, ids=users, directed=True)
        growth.append(int(later.split()[0]))
    return from_cascade_graphs(graphs, growth)
