"""Reading labels and features, joined to a graph's nodes by id."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from jaxnre.base.errors import InputError
from jaxnre.base.memory import require_floats
from jaxnre.base.settings import Static
from jaxnre.graph import Embedding, Graph, Ids
from jaxnre.io.files import PathLike, format_of, read_bytes
from jaxnre.io.graphs import as_path

if TYPE_CHECKING:
    from jaxnre.io.node_tables import NodeTable

_CLASS = re.compile(r"\w*(class(es)?|category|group|community|cluster|target)|y")
_MATRIX_NAMES = "group", "gnd", "Label", "labels", "y"


def read_labels(
    path: PathLike | Any,
    nodes: Graph | Embedding | Ids,
    *,
    column: str | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    encoding: str = "utf-8-sig",
) -> dict[Any, Any]:
    """A mapping from ids to labels, which every function that takes `labels` accepts.

    Ids are matched as text. Nodes without a label, and labels for ids that are no node, are left
    out and reported with a `TableMismatch` warning. A node with several labels, on one line of a
    file without a header or on several lines, gets a list.

    Args:
        path: Delimited text, a workbook, Parquet or a data frame, with the ids in a column named
            like `id` or else the first; JSON from ids to labels; GraphML, GML or GEXF; or a `.mat`
            or `.npz` file with labels by row number.
        nodes: The graph, the embedding or the ids to match.
        column: The name of the column, attribute or variable. By default the only one, or the one
            named like a class.
        header: Whether the first row names the columns.
        delimiter: As in `read_graph`, like `encoding`.
    """
    from jaxnre.io import frames, node_tables

    ids = nodes if isinstance(nodes, Ids) else nodes.ids
    if not frames.is_frame(path) and format_of(as_path(path)) in (".mat", ".npz"):
        found = node_tables.from_rows(str(path), _stored_labels(as_path(path), column), [])
    else:
        found = node_tables.read_node_table(path, ids, header, delimiter, encoding)
        found = _only(found, [column or _label_column(found)]) if found.names or column else found
    labels: dict[Any, dict[str, None]] = {}
    for row, cells in zip(found.rows_in(ids, "labels"), found.table.cells.iter_rows(), strict=True):
        if row >= 0 and (given := [cell for cell in cells if cell is not None]):
            labels.setdefault(ids[row], {}).update(dict.fromkeys(given))
    if lacking := [node for node in ids if node not in labels]:
        node_tables.report(f"Nodes without a label in {found.table.name}", lacking)
    return {node: list(x) if len(x) > 1 else next(iter(x)) for node, x in labels.items()}


def _label_column(found: "NodeTable") -> str:
    from jaxnre.io.header import plain

    classes = [name for name in found.names if _CLASS.fullmatch(plain(name))]
    labels = [name for name in found.names if plain(name).endswith(("label", "labels"))]
    if len(fitting := classes or labels or found.names) > 1:
        raise InputError(
            f"Name the labels of {found.table.name} as `column`: {', '.join(found.names[:20])}."
        )
    return fitting[0]


def _stored_labels(path: Any, variable: str | None) -> list[list[int]]:
    from jaxnre.io.matrices import read_mat, read_numpy

    arrays = (read_mat if format_of(path) == ".mat" else read_numpy)(str(path), read_bytes(path)[1])
    names = [name for name in ([variable] if variable else _MATRIX_NAMES) if name in arrays]
    if not names:
        raise InputError(f"Name the labels of {path} as `column`: {', '.join(arrays)}.")
    labels = arrays[names[0]]
    if labels.ndim == 1 or 1 in labels.shape:
        return [[row, label] for row, label in enumerate(np.ravel(labels).tolist())]
    return np.transpose(labels.nonzero()).tolist()


def _only(found: "NodeTable", columns: Sequence[str]) -> "NodeTable":
    if unknown := [name for name in columns if name not in found.names]:
        known = ", ".join(found.names[:20]) or "none, as it has no header"
        raise InputError(f"{found.table.name} has no column {unknown[0]!r}. Choose from {known}.")
    cells = found.table.cells[:, [found.names.index(name) for name in columns]]
    return found._replace(table=found.table._replace(cells=cells), names=list(columns))


def read_features(
    path: PathLike | Any,
    nodes: Graph | Embedding | Ids,
    *,
    columns: Sequence[str] | None = None,
    missing: Literal["error", "zeros"] = "error",
    header: bool | None = None,
    delimiter: str | None = None,
    encoding: str = "utf-8-sig",
) -> np.ndarray:
    """A matrix with one row for each node, in the nodes' order. See `Graph.with_features`.

    Ids are matched as text. Rows for ids that are no node are left out and reported with a
    `TableMismatch` warning. The settings not listed here are those of `read_labels`.

    Args:
        path: A table as for `read_labels`, with numbers in the columns other than the ids'.
        columns: The names of the columns to read. By default all.
        missing: What becomes of a node without a row: an error, or zeros and a warning.
    """
    from jaxnre.io.node_tables import read_node_table, report, some

    Static(("error", "zeros")).clean("missing", missing)
    ids = nodes if isinstance(nodes, Ids) else nodes.ids
    found = read_node_table(path, ids, header, delimiter, encoding)
    found = found if columns is None else _only(found, columns)
    table, rows = found.table, found.rows_in(ids, "features")
    table.refuse(~found.ids.is_first_distinct(), "this id has a row already. Keep one of the two")
    if lacking := ids[np.setdiff1d(np.arange(len(ids)), rows)]:
        if missing == "error":
            raise InputError(
                f"Nodes without a row in {table.name}: {some(lacking)}. Add them, or set `missing` "
                "to zeros."
            )
        report(f"Nodes without a row in {table.name}, which get zeros", lacking)
    require_floats(
        2 * len(ids) * table.cells.width, "Holding these features", "Use fewer `columns`"
    )
    matrix = np.zeros((len(ids), table.cells.width), np.float32)
    for k, column in enumerate(table.cells.columns):
        noun = f"the value of {found.names[k] if found.names else column}"
        values = table.numbers(column, noun, "choose the `columns`")
        table.refuse(~(values.abs() < 3e38), f"{noun} is not finite. Replace it")
        matrix[rows[rows >= 0], k] = values.to_numpy()[rows >= 0]
    return matrix
