"""Reading labels and features, joined to a graph's nodes by id."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from jaxnre.base.errors import InputError
from jaxnre.base.settings import Static
from jaxnre.graph import Embedding, Graph, Ids
from jaxnre.io.files import PathLike, format_of
from jaxnre.io.graphs import as_path
lazy from jaxnre.io import feature_tables as tables, frames, label_columns, node_tables
lazy from jaxnre.io.node_tables import read_node_table, report, some


def read_labels(
    path: PathLike | Any,
    nodes: Graph | Embedding | Ids,
    *,
    column: str | None = None,
    id_column: str | None = None,
    separator: str | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    encoding: str = "utf-8-sig",
) -> dict[Any, Any]:
    """A mapping from ids to labels, which every function that takes `labels` accepts.

    Ids are matched as text. Nodes without a label, and labels for ids that are no node, are left
    out and reported with a `TableMismatch` warning. A node with several labels gets a list. They
    can be on several lines, on one line without a header, or columns of 0 and 1.

    Args:
        path: Delimited text, a workbook, Parquet or a data frame, with the ids in a column named
            like `id` or else the first; JSON from ids to labels; GraphML, GML or GEXF; or a `.mat`
            or `.npz` file with labels by row number.
        nodes: The graph, the embedding or the ids to match.
        column: The name of the column, attribute or variable or, without a header, the column's
            number from 1. By default the only one, or the one named like a class.
        id_column: The name of the column of ids, or "index" for that of a pandas frame.
        separator: What separates several labels within a cell.
        header: Whether the first row names the columns.
        delimiter: As in `read_graph`, like `encoding`.
    """
    ids = nodes if isinstance(nodes, Ids) else nodes.ids
    if not frames.is_frame(path) and format_of(as_path(path)) in (".mat", ".npz"):
        found, column = label_columns.stored_labels(as_path(path), column), None
    else:
        found = node_tables.read_node_table(path, ids, id_column, header, delimiter, encoding)
    lines = label_columns.labels_in(found, column, separator)
    labels: dict[Any, dict[str, None]] = {}
    for row, given in zip(found.rows_in(ids, "labels"), lines, strict=True):
        if row >= 0 and given:
            labels.setdefault(ids[row], {}).update(dict.fromkeys(given))
    if lacking := [node for node in ids if node not in labels]:
        node_tables.report(f"Nodes without a label in {found.table.name}", lacking)
    return {node: list(x) if len(x) > 1 else next(iter(x)) for node, x in labels.items()}


def read_features(
    path: PathLike | Any,
    nodes: Graph | Embedding | Ids,
    *,
    columns: Sequence[str] | None = None,
    missing: Literal["error", "zeros"] = "error",
    id_column: str | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    encoding: str = "utf-8-sig",
) -> Any:
    """A matrix with one row for each node, in the nodes' order. See `Graph.with_features`.

    Ids are matched as text. Rows for ids that are no node are left out and reported with a
    `TableMismatch` warning. The settings not listed here are those of `read_labels`.

    Args:
        path: A table as for `read_labels`, with numbers in the columns other than the ids';
            lines of an id and items `column:value`, which give a SciPy matrix; or a matrix by row
            number in a `.npy`, `.npz` or `.mat` file.
        columns: The names of the columns to read. By default all.
        missing: What becomes of a node without a row: an error, or zeros and a warning.
    """
    return named_features(path, nodes, columns, missing, id_column, header, delimiter, encoding)[0]


def named_features(
    path: PathLike | Any,
    nodes: Graph | Embedding | Ids,
    columns: Sequence[str] | None,
    missing: str,
    id_column: str | None,
    header: bool | None,
    delimiter: str | None,
    encoding: str,
) -> tuple[Any, list[str]]:
    """`read_features`, and the names of the columns if the table has a header."""
    Static(("error", "zeros")).clean("missing", missing)
    ids = nodes if isinstance(nodes, Ids) else nodes.ids
    if not frames.is_frame(path) and format_of(as_path(path)) in tables.MATRIX_FORMATS:
        if columns is not None:
            raise InputError("A stored matrix is read whole. Leave `columns` out.")
        found, matrix = tables.stored_features(as_path(path))
    else:
        found = read_node_table(path, ids, id_column, header, delimiter, encoding)
        found = found if columns is None else found.only(columns)
        listed = tables.lists_items(found)
        matrix = tables.listed_features(found) if listed else tables.tabled_features(found)
    table, rows = found.table, found.rows_in(ids, "features")
    table.refuse(~found.ids.is_first_distinct(), "this id has a row already. Keep one of the two")
    if lacking := ids[np.setdiff1d(np.arange(len(ids)), rows)]:
        if missing == "error":
            raise InputError(
                f"Nodes without a row in {table.name}: {some(lacking)}. Add them, or set `missing` "
                "to zeros."
            )
        report(f"Nodes without a row in {table.name}, which get zeros", lacking)
    lines = np.full(len(ids), -1)
    lines[rows[rows >= 0]] = np.flatnonzero(rows >= 0)
    if isinstance(matrix, np.ndarray):
        return np.where(lines[:, None] >= 0, matrix[lines], 0), found.names
    return matrix[lines].multiply(lines[:, None] >= 0).tocsr(), found.names
