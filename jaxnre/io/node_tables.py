"""Tables with a row for each node, matched to a graph's nodes by id."""

import itertools
import json
import re
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from jaxnre.base.errors import InputError, TableMismatch
from jaxnre.graph import Ids
from jaxnre.io import frames
from jaxnre.io.files import decode, format_of, parsing, read_bytes
from jaxnre.io.graphs import as_path
from jaxnre.io.header import plain
from jaxnre.io.options import format_in
from jaxnre.io.table import Table, as_text, parse_sheet, parse_table, table_of
lazy from jaxnre.io.attributed import parse

_ID = re.compile(r"(node|vertex|user)?ids?|nodes?|vertex")
_NUMBERS = re.compile(r"((\d+:)?[-+]?[\d.,]+(e[-+]?\d+)?( |\Z))+", re.I)  # or `column:value` items
_MAX_WIDTH = 20_000


class NodeTable(NamedTuple):
    """The ids as text, the other cells, and the names of their columns if there is a header."""

    ids: pl.Series
    table: Table
    names: list[str]

    def only(self, columns: Sequence[str]) -> NodeTable:
        """The columns with these names or, without a header, these numbers; the ids are 1."""
        names = self.names or [str(k + 2) for k in range(self.table.cells.width)]
        if unknown := [name for name in map(str, columns) if name not in names]:
            known = ", ".join(names[:20])
            raise InputError(
                f"{self.table.name} has no column {unknown[0]!r}. Choose from {known}."
            )
        cells = self.table.cells[:, [names.index(str(name)) for name in columns]]
        return NodeTable(self.ids, self.table._replace(cells=cells), list(map(str, columns)))

    def rows_in(self, ids: Ids, noun: str) -> np.ndarray:
        """Each line's row in the graph, or -1. Ids that the graph lacks are reported."""
        row_of = {str(node): row for row, node in enumerate(ids)}
        rows = np.array([row_of.get(node, -1) for node in self.ids], np.int64)
        if not np.any(rows >= 0):
            raise InputError(
                f"No id in {self.table.name} is a node's. Its ids look like "
                f"{self.ids.head(3).to_list()} and the nodes' like {ids!r}. Check its columns."
            )
        if len(extra := self.ids.filter(rows < 0).unique(maintain_order=True)):
            report(f"{self.table.name} has {noun} for ids that are no node", extra.to_list())
        return rows


def report(problem: str, ids: list[Any]) -> None:
    """Warn of the ids that a table and a graph do not share."""
    warnings.warn(f"{problem}: {some(ids)}.", TableMismatch, stacklevel=3)


def some(ids: list[Any]) -> str:
    """How many ids there are, and the first few."""
    return f"{len(ids):,} ({', '.join(map(repr, ids[:5]))}{', ...' * (len(ids) > 5)})"


def read_node_table(
    source: Any,
    ids: Ids,
    id_column: str | None,
    header: bool | None,
    delimiter: str | None,
    encoding: str,
) -> NodeTable:
    """From delimited text, a workbook, Parquet, a frame, JSON or a graph's attributes."""
    if frames.is_frame(source):
        return _from_frame("the data frame", frames.collected(source), id_column)
    path, data = read_bytes(as_path(source))
    name = str(path)
    if format_of(path) == ".json":
        with parsing(name, "a JSON object from ids to values"):
            values = json.loads(decode(name, data, encoding))
            rows = [[k, *(v if isinstance(v, list) else [v])] for k, v in values.items()]
        return from_rows(name, rows, [])
    kind = format_in(path, data)
    if kind in ("graphml", "gml", "gexf"):
        nodes = dict(parse(name, data, kind, encoding).nodes(data=True))
        names = list(dict.fromkeys(key for node in nodes.values() for key in node))
        names = [key for key in names if key != "label" or kind == "graphml"]  # a name, no class
        return from_rows(name, [[k, *map(v.get, names)] for k, v in nodes.items()], names)
    if kind == "parquet":
        return _from_frame(name, frames.read_parquet(name, data), id_column)
    if kind == "excel":
        return _split(parse_sheet(name, data), ids, id_column, header)
    text = decode(name, data, encoding)
    return _split(parse_table(name, text, delimiter, "#%", _MAX_WIDTH), ids, id_column, header)


def _split(table: Table, ids: Ids, id_column: str | None, header: bool | None) -> NodeTable:
    """Take off the header, with any titles above it, and the column of ids."""
    counts = table.cells.head(10).select(pl.sum_horizontal(pl.all().is_not_null())).to_series()
    if table.cells[:, 1].is_null().all():
        raise InputError(f"{table.name} has one column. Start each line with its node's id.")
    at = (counts > 1).arg_max() or 0
    at *= table.cells[0, 0] is not None  # pandas leaves the corner of a header empty
    first, known = table.cells.row(at), {str(node) for node in ids}
    if header is None:  # a row of data starts with a node, or has a value that a later row has
        cells = zip(first[1:20], table.cells[at + 1 :, 1:20], strict=True)
        recurs = any(cell is not None and _like(cell, column) for cell, column in cells)
        named = first[0] is None or _ID.fullmatch(plain(first[0]))
        header = first[0] not in known and (bool(named) or not recurs)
    names = [name or "" for name in first] if header else []
    table = table.rows(pl.int_range(table.cells.height, eager=True) > (at if header else -1))
    column = _id_column(table.name, names, id_column)
    if names[:1] in ([""], ["Unnamed: 0"]) and column:  # a frame's row numbers
        table, names, column = table._replace(cells=table.cells[:, 1:]), names[1:], column - 1
    table.refuse(
        table.cells[:, column].is_null(), "the id is missing. Fill it in, or delete the line"
    )
    rest = table._replace(cells=table.cells.drop(table.cells.columns[column]))
    return NodeTable(table.cells[:, column], rest, names[:column] + names[column + 1 :])


def _like(cell: str, column: pl.Series) -> bool:
    return bool((column == cell).any() or _NUMBERS.fullmatch(cell))


def _id_column(owner: str, names: list[str], wanted: str | None) -> int:
    if wanted is not None:
        if wanted not in names:
            raise InputError(
                f"{owner} has no column {wanted!r}. Choose from {', '.join(names[:20]) or 'none'}."
            )
        return names.index(wanted)
    return next((k for k, name in enumerate(names) if _ID.fullmatch(plain(name))), 0)


def _from_frame(name: str, frame: Any, id_column: str | None) -> NodeTable:
    columns = frames.texts_of(frame)
    index, names = getattr(frame, "index", None), list(columns)
    unnamed = id_column is None and not any(_ID.fullmatch(plain(key)) for key in names)
    asked = id_column == "index" and id_column not in names
    if index is not None and (asked or (unnamed and (index.name or index.dtype.kind not in "iu"))):
        ids = as_text(index)
    elif index is not None and unnamed and not all(isinstance(x, str) for x in frame.iloc[:, 0]):
        raise InputError(
            f"The ids of {name} could be its index or its column {names[0]!r}. Set `id_column` to "
            "'index' or to a name."
        )
    else:
        del columns[own := names[_id_column(name, names, id_column)]]
        ids = frames.texts_in(frame, own)
    return _from_columns(name, [ids, *columns.values()], list(columns))


def from_rows(name: str, rows: list[Any], names: list[str]) -> NodeTable:
    """From rows of an id and any values. They can differ in length."""
    return _from_columns(name, list(map(as_text, itertools.zip_longest(*rows))), names)


def _from_columns(name: str, columns: list[pl.Series], names: list[str]) -> NodeTable:
    if len(columns) < 2:
        raise InputError(f"{name} holds no values for nodes. Give each id at least one.")
    table = table_of(name, columns)
    return NodeTable(table.cells[:, 0], table._replace(cells=table.cells[:, 1:]), names)
