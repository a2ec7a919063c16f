"""Data frames, from pandas or Polars."""

import dataclasses
import re
from typing import Any

import jax
import numpy as np
import polars as pl

from jaxnre.base.errors import InputError
from jaxnre.graph import Embedding, Graph, Ids, from_edges, from_scipy
from jaxnre.graph.ids import SIDES
from jaxnre.io.files import parsing
from jaxnre.io.header import check_unnamed_weights, end_columns, name_two_kinds, named_weight, plain
from jaxnre.io.options import SIDES_NOTE, Options
from jaxnre.io.table import as_text


def is_frame(value: Any) -> bool:
    """Whether a value is a data frame."""
    return hasattr(value, "collect_schema") or hasattr(value, "columns")


def collected(frame: Any) -> Any:
    """A frame, computed if it is lazy."""
    return frame.collect() if type(frame).__name__ == "LazyFrame" else frame


def read_parquet(name: str, data: bytes) -> Any:
    """A Parquet file as a frame."""
    with parsing(name, "Parquet"):
        return pl.read_parquet(data)


def columns_of(frame: Any) -> dict[str, np.ndarray]:
    """A frame's columns by name."""
    if len({*map(str, frame.columns)}) < len(frame.columns):
        raise InputError("Two columns of the data frame have one name. Rename one.")
    return {str(name): frame[name].to_numpy() for name in frame.columns}


def texts_of(frame: Any) -> dict[str, pl.Series]:
    """A frame's columns as cells."""
    return {
        name: pl.Series(values).cast(pl.String)
        if values.dtype.kind in "iuf" and values.ndim == 1 and np.all(values == values)
        else texts_in(frame, name)
        for name, values in columns_of(frame).items()
    }


def texts_in(frame: Any, name: str) -> pl.Series:
    """A column's values as Python prints them. NumPy would make integers with gaps floats."""
    values = zip(_column(frame, name).to_list(), missing_in(frame, name).tolist(), strict=True)
    return as_text(None if missing else value for value, missing in values)


def graph_from_frame(frame: Any, options: Options) -> Graph:
    """The graph of a frame with one edge a row, or of an adjacency matrix. Ids keep types."""
    frame = collected(frame)
    index = list(getattr(frame, "index", ())) if len(frame) == len(frame.columns) else None
    if (
        index is not None
        and index == list(frame.columns)
        and (len(index) > 3 or index != list(range(len(index))))
    ):
        matrix = frame.to_numpy() != 0 if options.weight is False else frame.to_numpy()
        graph = from_scipy(matrix, ids=index, directed=options.directed, merge=options.merge)
        return dataclasses.replace(graph, notes=("an adjacency matrix",))
    owner, columns = "the data frame", columns_of(frame)
    names = list(columns)
    if len(names) < 2:
        raise InputError("The data frame needs a column for each end of an edge. Add the other.")
    source, target = (names[k] for k in end_columns(owner, names, options.source, options.target))
    spare = [name for name in names if name not in (source, target)]
    found = named_weight(owner, spare, options.weight)
    unnamed = list(frame.columns) == list(range(len(names))) or all(
        re.fullmatch(r"column_\d+", name) for name in names
    )
    if not unnamed and source.isdigit() and target.isdigit() and not options.source:
        raise InputError(
            f"The data frame's columns are named {source} and {target}, like an edge. Read it with "
            "`header=None`, or name them as `source` and `target`."
        )
    if unnamed and spare and options.weight is None:
        check_unnamed_weights(owner, len(spare), columns[spare[0]])
        found = 0
    if found is None and options.weight:
        if not spare:
            raise InputError("The data frame has no column of weights. Leave `weight` out.")
        found = 0
    ends = [_filled(frame, name, columns[name]) for name in (source, target)]
    bipartite = options.bipartite
    if bipartite is None and name_two_kinds(source, target):
        bipartite = not set(ends[0].tolist()).isdisjoint(ends[1].tolist())
    if {end.dtype.kind in "iuf" for end in ends} == {True, False} and not bipartite:
        raise InputError(
            f"Of the columns {source} and {target}, only one holds numbers, so 1 and '1' would be "
            "two nodes. Give both one type, or set `bipartite`."
        )
    notes = [f"edges from {source} to {target}"]
    notes.append("no weights" if found is None else f"weights from {spare[found]}")
    if unused := [name for k, name in enumerate(spare) if k != found]:
        notes.append(f"not used: {', '.join(unused)}")
    if bipartite:
        ends = [np.char.add(side, end.astype(str)) for side, end in zip(SIDES, ends, strict=True)]
        notes.append(SIDES_NOTE)
    directed = options.directed
    if directed is None:  # Gephi declares direction in a column
        kinds = {str(x).lower() for name in spare if plain(name) == "type" for x in columns[name]}
        if kinds >= {"directed", "undirected"}:
            raise InputError("The data frame mixes both kinds of edge. Set `directed`.")
        directed = "directed" in kinds
    weights = None if found is None else columns[spare[found]]
    graph = from_edges(ends[0], ends[1], weights, directed=directed, merge=options.merge)
    return dataclasses.replace(graph, notes=tuple(notes))


def missing_in(frame: Any, name: str) -> np.ndarray:
    """Which cells of a column are empty."""
    column = _column(frame, name)
    return np.asarray(column.isna() if hasattr(column, "isna") else column.is_null())


def _column(frame: Any, name: str) -> Any:
    return frame[next(x for x in frame.columns if str(x) == name)]


def _filled(frame: Any, name: str, values: np.ndarray) -> np.ndarray:
    if (missing := missing_in(frame, name)).any():
        raise InputError(
            f"Row {missing.argmax()} of the data frame has no id in {name}. Fill it in or drop it. "
            "pandas takes the id NA for missing unless it reads with `keep_default_na=False`."
        )
    return values


def embedding_from_frame(frame: Any) -> Embedding:
    """The inverse of `Embedding.to_pandas` and `Embedding.to_polars`."""
    columns = columns_of(frame)
    ids = columns.pop("id") if "id" in columns else getattr(frame, "index", None)
    if ids is None or not columns or any(x.dtype.kind not in "iuf" for x in columns.values()):
        raise InputError(
            "Vectors need an index or a column `id`, and numbers in all other columns."
        )
    vectors = np.column_stack(list(columns.values())).astype(np.float32)
    return Embedding(jax.device_put(vectors), Ids(ids))
