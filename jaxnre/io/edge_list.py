"""What the columns of an edge list mean."""

import dataclasses
import re

import numpy as np
import polars as pl

from jaxnre.base.errors import InputError
from jaxnre.graph import Graph, Ids
from jaxnre.graph.edges import BadWeightError, from_rows
from jaxnre.io.header import end_columns, named_weight, plain, take_header
from jaxnre.io.options import SIDES, SIDES_NOTE, Options
from jaxnre.io.table import Table

_TIMES = (3e8, 4e9), (3e11, 4e12)  # Unix seconds and milliseconds, from 1980 to 2096


def graph_from_table(table: Table, options: Options) -> Graph:
    """The graph that a table of edges describes."""
    directed, weight, bipartite = options.directed, options.weight, options.bipartite
    notes = [table.layout]
    table, names = take_header(table, options.header)
    columns = dict(zip(map(plain, names), table.cells.columns, strict=False))
    ends = end_columns(table.name, names, options.source, options.target)
    source, target = (table.cells.columns[k] for k in ends)
    weight_column = _weight_column(table, names, weight, (source, target))
    shown = dict(zip(table.cells.columns, names or table.cells.columns, strict=True))
    first_row = " ".join(cell or "" for cell in table.cells.row(0)[:2])[:40]
    notes.append(
        f"edges from {shown[source]} to {shown[target]}"
        if names
        else f"no header, so {first_row!r} is data"
    )
    notes.append(f"weights from {shown[weight_column]}" if weight_column else "no weights")
    if ignored := [shown[c] for c in shown if c not in (source, target, weight_column)]:
        notes.append(f"not used: {', '.join(ignored)}")
    directed = _declared_direction(table, columns) if directed is None else directed

    filled = table.cells.select(pl.sum_horizontal(pl.all().is_not_null())).to_series()
    lone = (filled == 1) & table.cells[source].is_not_null()
    table.rows(lone).refuse(
        table.cells[source].filter(lone).str.contains(r"[\s,;|]") | lone.all(),
        f"expected a source and a target, in {table.layout}. Correct the line, start it with "
        "'# ', or set `delimiter`",
    )
    pairs = table.cells.select(source, target)
    _refuse_split_nodes(table, pairs)
    missing = pairs[source].is_null() | pairs[target].is_null()
    table.refuse(missing & ~lone, "an id is missing. Fill it in, or delete the line")
    if not names and table.cells.width > 2 and weight is not False:
        table.refuse(
            ~lone & (filled != filled.filter(~lone)[0]),
            "the number of columns changes here. Give every edge the same columns, and quote ids "
            "that hold the delimiter. For an adjacency list, set `format` to adjacency_list",
        )
    if lone.any():
        notes.append(f"lines with one id, read as a node without an edge: {lone.sum()}")

    if bipartite or (bipartite is None and _declares(table, r"%\s*bip\b")):
        pairs = pairs.select((side + pl.nth(k)).alias(side) for k, side in enumerate(SIDES))
        notes.append(SIDES_NOTE)
    ids, rows = number_ids(pairs)
    table, rows = table.rows(~lone), rows[:, ~lone.to_numpy()] if lone.any() else rows
    weights = None
    if weight_column:
        weights = table.numbers(weight_column, "the weight", "set `weight` to false").to_numpy()
    try:
        graph = from_rows(rows[0], rows[1], weights, ids, directed=directed, merge=options.merge)
    except BadWeightError as error:
        raise InputError(f"{table.name}, line {table.lines[error.position]}: {error}") from None
    return dataclasses.replace(graph, notes=tuple(notes))


def number_ids(pairs: pl.DataFrame) -> tuple[Ids, np.ndarray]:
    """The ids in two columns of text, by first appearance, and both columns as rows."""
    codes = _whole_numbers(pairs)
    if codes is None:
        categories = pl.Categorical(pl.Categories.random())
        codes = pairs.select(pl.all().cast(categories).to_physical().cast(pl.Int64).fill_null(-1))
    ends = codes.to_numpy(order="c").ravel()
    first = np.full(ends.max() + 2, len(ends))
    first[ends[::-1]] = np.arange(len(ends) - 1, -1, -1)  # the last write stands
    first = np.sort(first[:-1][first[:-1] < len(ends)])
    row_of = np.full(ends.max() + 2, -1, np.int32)
    row_of[ends[first]] = np.arange(len(first))
    names = pl.concat(pairs.get_columns()).gather(first % 2 * pairs.height + first // 2)
    return Ids(names.to_list()), row_of[ends].reshape(-1, 2).T


def _whole_numbers(pairs: pl.DataFrame) -> pl.DataFrame | None:
    """The ids as numbers, which spares hashing them, if each is a small number's only spelling."""
    if pairs.head(100).cast(pl.UInt32, strict=False).null_count().sum_horizontal().item():
        return None
    numbers = pairs.select(pl.all().cast(pl.Int64, strict=False))
    padded = pl.all().str.starts_with("0") & (pl.all().str.len_bytes() > 1)
    signed = pl.all().str.starts_with("+") | pl.all().str.starts_with("-")
    if any(x.has_nulls() or x.max() > 8 * pairs.height for x in numbers):  # type: ignore[operator]
        return None
    return None if any(pairs.select((padded | signed).any()).row(0)) else numbers


def _declares(table: Table, pattern: str) -> bool:
    return any(re.match(rf"\s*({pattern})", line) for line in table.comments)


def _refuse_split_nodes(table: Table, pairs: pl.DataFrame) -> None:
    floats, whole = (
        [column.head(1000).str.contains(pattern).all() for column in pairs]
        for pattern in (r"^\d+\.0$", r"^\d+$")
    )
    if any(floats) and any(whole) and not pairs.null_count().sum_horizontal().item():
        raise InputError(
            f"{table.name} writes ids like 1 in one column and like 1.0 in the other, which would "
            "be two nodes. Save both columns as whole numbers."
        )


def _weight_column(
    table: Table, names: list[str], weight: bool | str | None, ends: tuple[str, str]
) -> str | None:
    spare = [column for column in table.cells.columns if column not in ends]
    named = [name for name, x in zip(names, table.cells.columns, strict=False) if x in spare]
    if (found := named_weight(table.name, named, weight)) is not None:
        return spare[found]
    if weight and not spare:
        raise InputError(f"{table.name} has no column of weights. Leave `weight` out.")
    if weight:
        return spare[0]
    unweighted = weight is False or any("unweighted" in line.lower() for line in table.comments)
    if names or not spare or unweighted:
        return None
    if len(spare) > 2:
        raise InputError(
            f"{table.name} has {table.cells.width} columns and no header. Add one that names "
            "source, target and weight, or set `weight`. For an adjacency matrix, see `from_scipy`."
        )
    values = table.cells[spare[0]].gather_every(table.cells.height // 10_000 + 1)
    values = values.cast(pl.Float64, strict=False).drop_nulls()
    if len(values) and any(values.is_between(*span).all() for span in _TIMES):
        raise InputError(
            f"The third column of {table.name} looks like Unix times. Set `weight` to false to "
            "ignore it, or to true to use it."
        )
    return spare[0]


def _declared_direction(table: Table, columns: dict[str, str]) -> bool:
    """Gephi declares direction in a column; KONECT and SNAP in a comment."""
    if "type" in columns:
        kinds = table.cells[columns["type"]].str.to_lowercase()
        if (kinds == "directed").any():
            table.refuse(kinds == "undirected", "the file mixes both kinds of edge. Set `directed`")
            return True
    return _declares(table, r"%\s*asym\b|#\s*Directed\b")
