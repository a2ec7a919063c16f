"""Tables whose columns are known by their names or, without a header, by their order."""

import re
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from jaxnre.base.errors import InputError
from jaxnre.graph.edges import number_ends
from jaxnre.graph.ids import Ids, numbered
from jaxnre.io import frames
from jaxnre.io.files import decode, read_bytes
from jaxnre.io.graphs import as_path
from jaxnre.io.header import plain, take_header
from jaxnre.io.numbering import number_ids
from jaxnre.io.options import format_in
from jaxnre.io.table import Table, parse_sheet, parse_table, table_of


class Text(NamedTuple):
    """A file that is not cut into cells yet."""

    name: str
    text: str


class Records(NamedTuple):
    """Cells as text, the names of their columns if there is a header, and a frame's own values."""

    table: Table
    names: list[str]
    values: dict[str, Any] | None = None

    def find(self, pattern: str, chosen: str | None = None) -> int | None:
        """The column that was chosen by name or by number from 1, else the one named like this."""
        if chosen is not None:
            names = self.names or [str(k + 1) for k in range(self.table.cells.width)]
            if str(chosen) not in names:
                known = ", ".join(names[:20])
                raise InputError(
                    f"{self.table.name} has no column {chosen!r}. Choose from {known}."
                )
            return names.index(str(chosen))
        found = [k for k, name in enumerate(self.names) if re.fullmatch(pattern, plain(name))]
        if len(found) > 1:
            raise InputError(
                f"In {self.table.name}, {' and '.join(self.names[k] for k in found)} could be the "
                "same thing. Name the column to read, or rename the other."
            )
        return found[0] if found else None

    def numbered(self, noun: str, *columns: int) -> tuple[Ids, np.ndarray]:
        """The values in one or two full columns, and each column as rows among those.

        A frame's values keep their types, if ids can have those.
        """
        cells = self.table.cells[:, list(columns)]
        empty = cells.select(pl.any_horizontal(pl.all().is_null())).to_series()
        self.table.refuse(empty, f"{noun} is missing. Fill it in, or delete the line")
        own = [self.values[self.names[k]] for k in columns] if self.values else []
        if not own or not all(
            isinstance(x[:1].tolist()[0], str | int | float | tuple) for x in own
        ):
            return number_ids(cells)
        ids, rows = number_ends(*own) if own[1:] else numbered(*own)
        return ids, np.atleast_2d(rows.T)


def records_of_frame(name: str, frame: Any) -> Records:
    """Those of a pandas or Polars frame."""
    values = frames.columns_of(frame)
    return Records(table_of(name, frames.texts_of(frame).values()), list(values), values)


def read_source(source: Any, encoding: str, member: str | None = None) -> Records | Table | Text:
    """A frame or Parquet as records, a workbook as a table, or else text."""
    if frames.is_frame(source):
        return records_of_frame("the data frame", frames.collected(source))
    path, data = read_bytes(as_path(source), member)
    name, kind = (
        str(path),
        format_in(path.with_suffix("") if path.suffix == ".json" else path, data),
    )
    if kind == "parquet":
        return records_of_frame(name, frames.read_parquet(name, data))
    return parse_sheet(name, data) if kind == "excel" else Text(name, decode(name, data, encoding))


def as_records(
    found: Records | Table | Text,
    usual: str,
    header: bool | None,
    delimiter: str | None,
    comments: str,
    least: int = 2,
) -> Records:
    """Take off the header. A first row with at `least` so many names that fit `usual` is one."""
    if isinstance(found, Records):
        return found
    table = found if isinstance(found, Table) else parse_table(*found, delimiter, comments)
    rows = (row for row in table.cells.head(10).iter_rows() if len(set(row) - {None}) > 1)
    usual_names = [x for x in next(rows, ()) if x and re.fullmatch(usual, plain(x))]
    return Records(
        *take_header(table, True if header is None and len(usual_names) >= least else header)
    )
