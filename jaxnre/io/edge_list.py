"""What the columns of an edge list mean."""

import dataclasses
import re
from typing import Any

import polars as pl

from jaxnre.base.errors import InputError
from jaxnre.graph import Graph
from jaxnre.graph.edges import BadWeightError, from_rows
from jaxnre.graph.ids import SIDES
from jaxnre.io.header import (
    check_unnamed_weights,
    end_columns,
    name_two_kinds,
    named_weight,
    plain,
    take_header,
)
from jaxnre.io.numbering import number_ids
from jaxnre.io.options import SIDES_NOTE, Options
from jaxnre.io.table import Table

_NO_WEIGHT = "set `weight` to false, and `source` and `target` if it is an id"


def graph_from_table(table: Table, options: Options) -> Graph:
    """The graph that a table of edges describes."""
    directed, weight, bipartite = options.directed, options.weight, options.bipartite
    notes = [table.layout]
    table, names = take_header(table, options.header)
    filled = table.cells.select(pl.sum_horizontal(pl.all().is_not_null())).to_series()
    _refuse_other_layouts(table, filled, bool(names), weight)
    columns = dict(zip(map(plain, names), table.cells.columns, strict=False))
    numbers = [str(k + 1) for k in range(table.cells.width)] if options.source else []
    ends = end_columns(table.name, names or numbers, options.source, options.target)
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
    directed = declared_direction(table, columns) if directed is None else directed

    lone = (filled == 1) & table.cells[source].is_not_null()
    table.rows(lone).refuse(
        table.cells[source].filter(lone).str.contains(r"[\s,;|]") | lone.all(),
        f"expected a source and a target, in {table.layout}. Correct the line, start it with "
        "'# ', or set `delimiter`",
    )
    pairs = table.cells.select(source, target)
    refuse_split_nodes(table, pairs)
    missing = pairs[source].is_null() | pairs[target].is_null()
    table.refuse(missing & ~lone, "an id is missing. Fill it in, or delete the line")
    if lone.any():
        notes.append(f"lines with one id, read as a node without an edge: {lone.sum()}")

    if bipartite is None:
        bipartite = declared_sides(table, pairs, name_two_kinds(shown[source], shown[target]))
    if bipartite:
        pairs = pairs.select((side + pl.nth(k)).alias(side) for k, side in enumerate(SIDES))
        notes.append(SIDES_NOTE)
    ids, rows = number_ids(pairs)
    table, rows = table.rows(~lone), rows[:, ~lone.to_numpy()] if lone.any() else rows
    weights = None
    if weight_column:
        weights = table.numbers(weight_column, "the weight", _NO_WEIGHT).to_numpy()
    try:
        graph = from_rows(rows[0], rows[1], weights, ids, directed=directed, merge=options.merge)
    except BadWeightError as error:
        raise InputError(f"{table.name}, line {table.lines[error.position]}: {error}") from None
    return dataclasses.replace(graph, notes=tuple(notes))


def _refuse_other_layouts(table: Table, filled: pl.Series, named: bool, weight: Any) -> None:
    """Stop at an adjacency list or a matrix, whose first two columns would pass for edges."""
    height, width = table.cells.shape
    if (
        width > 4
        and width - height in (0, 1)
        and not table.cells[:, 1:]
        .cast(pl.Float64, strict=False)
        .null_count()
        .sum_horizontal()
        .item()
    ):
        raise InputError(
            f"{table.name} is square, like an adjacency matrix. If it is one, set `format` to "
            "matrix; else keep only the columns of the edges."
        )
    if not named and width > (4 if weight is False else 2):
        table.refuse(
            (filled > 1) & (filled != filled.filter(filled > 1)[0]),
            "the number of columns changes here. Give every edge the same columns, and quote ids "
            "that hold the delimiter. For an adjacency list, set `format` to adjacency_list",
        )


def _declares(table: Table, pattern: str) -> bool:
    return any(re.match(rf"\s*({pattern})", line) for line in table.comments)


def declared_sides(table: Table, pairs: pl.DataFrame, two_kinds: bool) -> bool:
    """Whether the ends are numbered apart: KONECT says so, or users and items share ids."""
    shared = two_kinds and pairs[:, 0].is_in(pairs[:, 1].implode()).any()
    return bool(shared) or _declares(table, r"%\s*bip\b")


def refuse_split_nodes(table: Table, pairs: pl.DataFrame) -> None:
    """Stop if one column of ids was saved as floats."""
    floats, whole = (
        [column.head(1000).str.contains(pattern).mean() == 1 for column in pairs]
        for pattern in (r"^\d+\.0$", r"^\d+$")
    )
    if any(floats) and any(whole):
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
    values = table.cells[spare[0]].gather_every(table.cells.height // 10_000 + 1)
    numbers = values.cast(pl.Float64, strict=False).drop_nulls().to_numpy()
    check_unnamed_weights(table.name, len(spare), numbers)
    return spare[0]


def declared_direction(table: Table, columns: dict[str, str]) -> bool:
    """Gephi declares direction in a column; KONECT and SNAP in a comment."""
    if "type" in columns:
        kinds = table.cells[columns["type"]].str.to_lowercase()
        if (kinds == "directed").any():
            table.refuse(kinds == "undirected", "the file mixes both kinds of edge. Set `directed`")
            return True
    return _declares(table, r"%\s*asym\b|#\s*Directed\b")
