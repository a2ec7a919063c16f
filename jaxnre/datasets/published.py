"""Public benchmark sets."""

import functools
import importlib.resources
import json
import tomllib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from jaxnre.base.errors import InputError
from jaxnre.base.settings import Static
from jaxnre.datasets.download import fetch
from jaxnre.graph import Dataset, Ids, from_edges, join_labels, karate_club
from jaxnre.graph.batches import GraphSet
from jaxnre.io.files import read_bytes, read_text
from jaxnre.io.graph_sets import read_graph_set
from jaxnre.io.graphs import read_graph
from jaxnre.io.options import Options


@functools.cache
def catalog() -> dict[str, Any]:
    """For each set that needs a download, its files and whom to credit."""
    return tomllib.loads(
        importlib.resources.files(__package__).joinpath("catalog.toml").read_text()
    )


def names() -> list[str]:
    """The names that `load` takes."""
    return ["karate", *(name for name, entry in catalog().items() if entry["labels"] != "graphs")]


def load_graph_set(name: str) -> GraphSet:
    """A labelled set of small graphs, fetched as by `load`."""
    Static(tuple(x for x in catalog() if x not in names())).clean("name", name)
    paths = [fetch(name, **file) for file in catalog()[name]["files"]]
    return read_graph_set(paths[0].parent)


def standard_split(name: str) -> tuple[np.ndarray, ...]:
    """The rows for training, validation and testing of Yang, Cohen and Salakhutdinov (2016)."""
    known = [name for name, entry in catalog().items() if "split" in entry]
    Static(tuple(known)).clean("name", name)
    texts = (read_text(fetch(name, **file)) for file in catalog()[name]["split"])
    return tuple(np.array(text.split(), np.int32) for text in texts)


def load(name: str, *, directed: bool = False) -> Dataset:
    """A labelled benchmark graph, with integer ids in ascending order.

    Files are downloaded once into `$JAXNRE_DATA/<name>/`, and checked against their sha256.
    `directed` keeps the direction of `wiki` and `email_eu_core`; the other sets have none.
    """
    if name == "karate":
        return karate_club()
    if name not in names():
        raise InputError(f"There is no data set {name!r}. Choose from {', '.join(names())}.")
    entry = catalog()[name]
    if directed and not entry.get("directed"):
        raise InputError(f"The edges of {name} have no direction. Leave `directed` out.")
    paths = [fetch(name, **file) for file in entry["files"]]
    if entry["labels"] == "matlab":
        return _from_matlab(*paths)
    labels = list(_LABEL_READERS[entry["labels"]](read_text(paths[1])))
    listed = read_graph(paths[0], directed=directed, weight=False)
    nodes, (sources, targets, _) = np.array(listed.ids).astype(np.int64), listed.to_edges()
    ids = Ids(np.union1d(nodes, [node for node, _ in labels]))
    graph = from_edges(nodes[sources], nodes[targets], ids=ids, directed=directed)
    return Dataset(graph, join_labels(ids, labels))


def _from_matlab(path: Path) -> Dataset:
    from jaxnre.io.matrices import graph_from_arrays, read_mat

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
