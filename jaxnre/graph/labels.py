"""Node labels, and graphs that come with them."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from jaxnre.base.errors import InputError
from jaxnre.graph.graph import Graph
from jaxnre.graph.ids import Ids


class Dataset(NamedTuple):
    """A graph and the labels of its nodes.

    Attributes:
        graph: The graph.
        labels: Row i belongs to `graph.ids[i]`. Class numbers from 0, with -1 for none, or a
            boolean matrix of nodes by classes if a node can have several.
    """

    graph: Graph
    labels: np.ndarray


def join_labels(ids: Ids, labels: Mapping[Any, Any] | Iterable[tuple[Any, Any]]) -> np.ndarray:
    """Put labels that are given by id into the order of the rows, as in `Dataset.labels`.

    Classes are numbered in sorted order. An id with no label gets none; a label for an id that is
    not in `ids` is an error.

    Args:
        ids: The ids of a graph or an embedding.
        labels: A mapping or `(id, label)` pairs. A label is a class, or a list or set of classes.

    Example:
        >>> join_labels(Ids(["c", "a", "b"]), {"b": "red", "c": "blue"}).tolist()
        [0, -1, 1]
    """
    pairs = [
        (node, label)
        for node, given in (labels.items() if hasattr(labels, "items") else labels)
        for label in (given if isinstance(given, list | set | frozenset | tuple) else [given])
        if label is not None and label == label
    ]
    if not pairs:
        raise InputError("There are no labels. Give at least one.")
    nodes, names = zip(*pairs, strict=True)
    distinct, classes = np.unique(np.array(names), return_inverse=True)
    member = np.zeros((len(ids), len(distinct)), bool)
    member[ids.rows(nodes), classes] = True
    if member.sum(axis=1).max() > 1:
        return member
    return np.where(member.any(axis=1), member.argmax(axis=1), -1).astype(np.int32)
