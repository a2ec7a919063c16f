"""Files of features as a matrix with a row for each line, beside those lines' ids."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import scipy.sparse

from jaxnre.base.errors import InputError
from jaxnre.base.memory import require_floats
from jaxnre.io.files import format_of, read_bytes
from jaxnre.io.matrices import FEATURE_NAMES, read_mat, read_numpy
from jaxnre.io.node_tables import NodeTable, from_rows

MATRIX_FORMATS = ".mat", ".npz", ".npy"

_ITEM = r"^(\d{1,9}):([^:]+)$"
_LARGEST = 3e38


def stored_features(path: Path) -> tuple[NodeTable, Any]:
    """The features in a `.mat`, `.npz` or `.npy` file. Their ids are the row numbers."""
    arrays = (read_mat if format_of(path) == ".mat" else read_numpy)(str(path), read_bytes(path)[1])
    names = [name for name in (*FEATURE_NAMES, "vectors") if name in arrays] or list(arrays)
    if len(names) != 1 or np.ndim(arrays[names[0]]) != 2:
        raise InputError(f"{path} must hold one matrix, or one that is named `features`.")
    matrix = arrays[names[0]]
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"{path} must hold real numbers, not {matrix.dtype}. Encode them.")
    if names == ["vectors"]:
        raise InputError(f"{path} holds vectors by id. Save them as .csv to use them as features.")
    numbers = from_rows(str(path), [[row, 0] for row in range(matrix.shape[0])], [])
    return numbers, scipy.sparse.csr_array(matrix) if scipy.sparse.issparse(matrix) else matrix


def lists_items(found: NodeTable) -> bool:
    """Whether the cells are items `column:value`, as in LIBSVM's files."""
    first = found.table.cells[:, 0].drop_nulls().head(1).to_list() or [""]
    return not found.names and all(re.match(_ITEM, x) for x in first[0].split() or [""])


def listed_features(found: NodeTable) -> scipy.sparse.csr_array:
    """A sparse matrix of such items. Columns count from 0."""
    table = found.table
    lines = table.cells.select(item=pl.concat_str(pl.all(), separator=" ", ignore_nulls=True))
    items = lines.select(pl.col("item").str.extract_all(r"\S+")).to_series()
    rows = np.repeat(np.arange(len(items)), items.list.len().to_numpy())
    flat = items.filter(items.list.len() > 0).explode()
    columns = flat.str.extract(_ITEM, 1).cast(pl.Int64)
    values = flat.str.extract(_ITEM, 2).cast(pl.Float64, strict=False).to_numpy()
    broken = np.isin(np.arange(len(items)), rows[~(np.abs(values) < _LARGEST)])
    table.refuse(pl.Series(broken), "an item is not `column:value` with a finite value. Correct it")
    shape = len(items), int(columns.to_numpy().max()) + 1
    require_floats(8 * shape[1], f"{table.name}, of {shape[1]:,} columns,", "Number them from 0")
    return scipy.sparse.csr_array((values.astype(np.float32), (rows, columns.to_numpy())), shape)


def tabled_features(found: NodeTable) -> np.ndarray:
    """A dense matrix of cells that are all numbers."""
    table = found.table
    require_floats(
        3 * table.cells.height * table.cells.width, "Holding these features", "Use fewer `columns`"
    )
    matrix = np.array(table.cells.cast(pl.Float64, strict=False).to_numpy(), order="C")
    for k in np.flatnonzero(~np.all(np.abs(matrix) < _LARGEST, axis=0)):
        column = table.cells.columns[k]
        noun = f"the value of {found.names[k] if found.names else column}"
        values = table.numbers(column, noun, "choose the `columns`")
        table.refuse(~(values.abs() < _LARGEST), f"{noun} is not finite. Replace it")
        matrix[:, k] = values.to_numpy()
    return matrix.astype(np.float32)
