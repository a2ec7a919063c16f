"""Node labels, and graphs that come with them."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np

from jaxnre.base.errors import InputError
from jaxnre.base.tracing import is_concrete, set_at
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
    nodes, names = _listed(labels)
    distinct, classes = np.unique(np.array(names), return_inverse=True)
    member = np.zeros((len(ids), len(distinct)), bool)
    member[ids.rows(nodes), classes] = True
    if member.sum(axis=1).max() > 1:
        return member
    return np.where(member.any(axis=1), member.argmax(axis=1), -1).astype(np.int32)


def _is_label(value: Any) -> bool:
    """Whether a value is other than `None`, NaN and the NA of pandas."""
    return value is not None and type(value).__name__ != "NAType" and value == value


def _listed(labels: Any) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    if hasattr(labels, "columns"):
        raise InputError("These labels are a data frame. Join it by id, with `read_labels`.")
    pairs = [
        (node, label)
        for node, given in (labels.items() if hasattr(labels, "items") else labels)
        for label in (given if isinstance(given, list | set | frozenset | tuple) else [given])
        if _is_label(label)
    ]
    if not pairs:
        raise InputError("There are no labels. Give at least one.")
    nodes, names = zip(*pairs, strict=True)
    return nodes, names


def class_names(labels: Any) -> list[Any]:
    """What the columns of `membership` stand for, for labels by row or by id."""
    if hasattr(labels, "items"):
        return list(np.unique(np.array(_listed(labels)[1])).tolist())
    member = membership(labels)
    if np.ndim(labels) == 2 and np.shape(labels)[1] > 1:
        return list(range(member.shape[1]))
    return list(np.ravel(labels)[member.argmax(axis=0)].tolist())


def membership(labels: Any) -> np.ndarray:
    """Labels as a boolean matrix of nodes by classes."""
    if not is_concrete(labels):
        raise InputError("Labels decide the sizes of arrays. Close over them; do not trace them.")
    labels = np.asarray(labels.toarray() if hasattr(labels, "toarray") else labels)
    if labels.ndim == 2 and labels.shape[1] > 1 and np.isin(labels, (0, 1)).all():
        return np.asarray(labels != 0)
    if labels.ndim == 0 or labels.size != len(labels):
        raise InputError(
            f"Labels must be one class per node or a matrix of 0 and 1, got shape {labels.shape}."
        )
    labels = labels.ravel()
    if labels.dtype == object:
        given = np.array(list(map(_is_label, labels)), bool)
        known = membership(np.array(labels[given].tolist()))
        return np.vstack([known, np.zeros_like(known[:1])])[np.where(given, given.cumsum() - 1, -1)]
    known = labels >= 0 if labels.dtype.kind in "if" else np.ones(len(labels), bool)
    return np.asarray(labels[:, None] == np.unique(labels[known]))


def training_labels(ids: Ids, labels: Any, train: Any = None) -> Any:
    """A boolean matrix of nodes by classes, in which only the training nodes have labels.

    Args:
        ids: The graph's ids.
        labels: As in `Dataset.labels`, or by id. Only a boolean matrix can be traced.
        train: Rows or a mask, traced or not. By default every labelled node is for training.
    """
    labels = join_labels(ids, labels) if hasattr(labels, "items") else labels
    is_matrix = getattr(labels, "ndim", 0) == 2 and (
        labels.dtype == bool or not is_concrete(labels)
    )
    member = labels if is_matrix and not hasattr(labels, "toarray") else membership(labels)
    if len(member) != len(ids):
        raise InputError(
            f"There are {len(ids)} nodes but labels for {len(member)}. Give one label per row, "
            "with -1 for none, or a mapping from ids to labels."
        )
    if member.shape[1] == 0:
        raise InputError("There are no labels. Give at least one.")
    return (member != 0) & row_mask(len(ids), train, "train")[:, None]


def row_mask(num_nodes: int, rows: Any, name: str) -> Any:
    """Rows or a mask, traced or not, as a mask. `None` stands for all rows."""
    if rows is None:
        return np.ones(num_nodes, bool)
    chosen = np.asarray(rows) if is_concrete(rows) else rows
    if chosen.dtype == bool and chosen.shape == (num_nodes,):
        return chosen
    is_rows = chosen.dtype.kind in "iu" and chosen.ndim == 1
    if not is_rows or (is_concrete(chosen) and np.any(chosen // num_nodes)):
        raise InputError(
            f"`{name}` must be rows, or a mask of them. For ids, use `graph.ids.rows`."
        )
    if is_concrete(chosen):
        return np.isin(np.arange(num_nodes), chosen)
    return set_at(jnp.zeros(num_nodes, bool), chosen, True)
