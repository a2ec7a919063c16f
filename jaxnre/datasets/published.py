"""Public benchmark sets."""

import functools
import importlib.resources
import json
import tomllib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxnre.base.errors import InputError
from jaxnre.base.settings import Static
from jaxnre.datasets import layouts
from jaxnre.datasets.download import fetch
from jaxnre.graph import (
    CascadeGraphs,
    CascadeLog,
    Dataset,
    Events,
    Graph,
    Ids,
    from_edges,
    from_events,
    from_scipy,
    join_labels,
    karate_club,
)
from jaxnre.graph.batches import GraphSet
from jaxnre.io import read_cascades, read_events
from jaxnre.io.files import read_bytes, read_text
from jaxnre.io.graph_sets import read_graph_set
from jaxnre.io.graphs import read_graph
from jaxnre.io.options import Options
lazy from jaxnre.io.matrices import graph_from_arrays, read_mat

_OTHERS = "graphs", "edges", "cascades", "growth", "sentences", "events", "facts", "signals"


@functools.cache
def catalog() -> dict[str, Any]:
    """For each set that needs a download, its files and whom to credit."""
    return tomllib.loads(
        importlib.resources.files(__package__).joinpath("catalog.toml").read_text()
    )


def names() -> list[str]:
    """The names that `load` takes."""
    return [
        "karate",
        *(name for name, entry in catalog().items() if entry["labels"] not in _OTHERS),
    ]


def load_graph_set(name: str) -> GraphSet:
    """A labelled set of small graphs, fetched as by `load`."""
    return read_graph_set(_files(name, "graphs")[0].parent)


def load_sentences(name: str) -> tuple[Dataset, Dataset]:
    """Labelled texts without links, for training and for testing."""
    paths = _files(name, "sentences")
    train = layouts.sentences(paths[0], paths[2], 0)
    return train, layouts.sentences(paths[1], paths[3], train.graph.num_nodes)


def load_labelled_edges(name: str) -> tuple[Graph, ...]:
    """The graphs for training, validation and testing, on the same rows and the same labels."""
    return layouts.labelled_edges(*_files(name, "edges"))


def load_cascades(name: str) -> tuple[CascadeLog, Graph]:
    """A log of cascades, and the directed graph of its users."""
    log, edges = _files(name, "cascades")
    return read_cascades(log), read_graph(edges, directed=True)


def load_cascade_graphs(name: str) -> tuple[CascadeGraphs, ...]:
    """The cascades for training, validation and testing, each with its growth."""
    return tuple(map(layouts.cascade_graphs, _files(name, "growth")))


class TimedDataset(NamedTuple):
    """Events, and the classes of their nodes as in `Dataset`, if they have any."""

    events: Events
    labels: np.ndarray | None


def load_events(name: str) -> TimedDataset:
    """Timed edges, with their published direction. In aminer_hin, each has its paper's year."""
    entry = catalog().get(name, {})
    if "years" in entry:
        graph, labels = load(name)
        return TimedDataset(layouts.dated(graph, fetch(name, **entry["years"])), labels)
    if entry.get("labels") == "facts":
        facts = np.vstack([np.loadtxt(x, np.int64) for x in _files(name, "facts")]).T
        return TimedDataset(from_events(*facts[[0, 2, 3]], kinds=facts[1], directed=True), None)
    (path,) = _files(name, "events")
    events = read_events(path, **entry["reading"])
    if "classes" not in entry:
        return TimedDataset(events, None)
    classes = _columns(read_bytes(path, entry["classes"])[1].decode())
    return TimedDataset(events, join_labels(events.ids, {str(k): x for k, x in classes}))


def load_signals(name: str) -> Graph:
    """A graph of sensors, whose features are their readings, a column for each step."""
    weights, readings = _files(name, "signals")
    matrix = np.loadtxt(weights, delimiter=",")
    signal = np.loadtxt(readings, delimiter=",", skiprows=1).T
    return from_scipy(matrix - np.diag(np.diag(matrix)), features=signal)


def _files(name: str, kind: str) -> list[Path]:
    Static(tuple(x for x, entry in catalog().items() if entry["labels"] == kind)).clean(
        "name", name
    )
    return [fetch(name, **file) for file in catalog()[name]["files"]]


def standard_split(name: str) -> tuple[np.ndarray, ...]:
    """The rows for training, validation and testing of Yang, Cohen and Salakhutdinov (2016)."""
    known = [name for name, entry in catalog().items() if "split" in entry]
    Static(tuple(known)).clean("name", name)
    texts = (read_text(fetch(name, **file)) for file in catalog()[name]["split"])
    return tuple(np.array(text.split(), np.int32) for text in texts)


def load(name: str, *, directed: bool = False) -> Dataset:
    """A labelled benchmark graph, with integer ids in ascending order.

    Files are downloaded once into `$JAXNRE_DATA/<name>/`, and checked against their sha256.
    `directed` keeps the direction of links and citations; the other sets have none. In the typed
    sets, ids are strings like "paper:12".
    """
    if name == "karate":
        return karate_club()
    if name not in names():
        raise InputError(f"There is no data set {name!r}. Choose from {', '.join(names())}.")
    entry = catalog()[name]
    if directed and not entry.get("directed"):
        raise InputError(f"The edges of {name} have no direction. Leave `directed` out.")
    paths = [fetch(name, **file) for file in entry["files"]]
    if entry["labels"] in layouts.LABELLED:
        return layouts.LABELLED[entry["labels"]](*paths, directed=directed)
    if entry["labels"] == "matlab":
        return _from_matlab(*paths)
    labels = list(_LABEL_READERS[entry["labels"]](read_text(paths[1])))
    listed = read_graph(paths[0], directed=directed, weight=False)
    nodes, (sources, targets, _) = np.array(listed.ids).astype(np.int64), listed.to_edges()
    ids = Ids(np.union1d(nodes, [node for node, _ in labels]))
    graph = from_edges(nodes[sources], nodes[targets], ids=ids, directed=directed)
    return Dataset(graph, join_labels(ids, labels))


def _from_matlab(path: Path) -> Dataset:
    matrices = read_mat(str(path), read_bytes(path)[1])
    graph = graph_from_arrays(str(path), matrices, Options(directed=False))
    if "group" in matrices:
        return Dataset(graph, matrices["group"].toarray() > 0)
    labels = matrices.get("gnd", matrices.get("Label")).ravel().astype(np.int32) - 1  # type: ignore[union-attr]
    if "gnd" in matrices:  # Citeseer's 15 nodes without features have only a filler for a class
        labels[~np.any(matrices["fea"], axis=1)] = -1
    return Dataset(graph, labels)


def _columns(text: str) -> Iterable[tuple[int, Any]]:
    rows = (line.replace(",", " ").split() for line in text.splitlines())
    return ((int(row[0]), int(row[-1])) for row in rows if row[0].isdigit())


_LABEL_READERS: dict[str, Callable[[str], Iterable[tuple[int, Any]]]] = {
    "columns": _columns,
    "class_per_line": lambda text: enumerate(map(int, text.split())),
    "members_per_line": lambda text: (
        (int(node), label) for label, line in enumerate(text.splitlines()) for node in line.split()
    ),
    "json": lambda text: ((int(node), genres) for node, genres in json.loads(text).items()),
}
