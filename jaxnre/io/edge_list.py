"""What the columns of an edge list mean."""

import dataclasses
import re

import polars as pl

from jaxnre.base.errors import InputError
from jaxnre.graph import Graph, Ids
from jaxnre.graph.edges import BadWeightError, Merge, from_rows
from jaxnre.io.header import end_columns, plain, take_header, weight_columns
from jaxnre.io.table import Table

_TIMES = (3e8, 4e9), (3e11, 4e12)  # Unix seconds and milliseconds, from 1980 to 2096


def graph_from_table(
    table: Table,
    *,
    directed: bool | None,
    header: bool | None,
    ends: tuple[str | None, str | None],
    weight: bool | str | None,
    merge: Merge | None,
) -> Graph:
    """The graph that a table of edges describes. The settings are those of `read_graph`."""
    notes = [table.layout]
    table, names = take_header(table, header)
    columns = dict(zip(map(plain, names), table.cells.columns, strict=False))
    source, target = (table.cells.columns[k] for k in end_columns(table, names, *ends))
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
    table.refuse(
        (lone & table.cells[source].str.contains(r"[\s,;|]")) | (lone & lone.all()),
        f"expected a source and a target, in {table.layout}. Correct the line, start it with "
        "'# ', or set `delimiter`",
    )
    pairs = table.cells.select(source, target)
    _refuse_false_nodes(table, pairs)
    missing = pairs[source].is_null() | pairs[target].is_null()
    table.refuse(missing & ~lone, "an id is missing. Fill it in, or delete the line")
    if not names and table.cells.width > 2 and weight is not False:
        table.refuse(
            ~lone & (filled != filled.filter(~lone)[0]),
            "the number of columns changes here. Give every edge the same columns, and quote ids "
            "that hold the delimiter; adjacency lists are not read",
        )
    if lone.any():
        notes.append(f"lines with one id, read as a node without an edge: {lone.sum()}")

    listed = pairs.select(pl.concat_list(pl.all())).to_series().explode().drop_nulls()
    ids = listed.unique(maintain_order=True)
    table = table.rows(~lone)
    rows = table.cells.select(
        pl.col(source, target).cast(pl.Enum(ids)).to_physical().cast(pl.Int32)
    )
    weights = _numbers(table, weight_column).to_numpy() if weight_column else None
    sources, targets = rows.to_numpy().T
    try:
        graph = from_rows(
            sources, targets, weights, Ids(ids.to_list()), directed=directed, merge=merge
        )
    except BadWeightError as error:
        raise InputError(f"{table.name}, line {table.lines[error.position]}: {error}") from None
    return dataclasses.replace(graph, notes=tuple(notes))


def _refuse_false_nodes(table: Table, pairs: pl.DataFrame) -> None:
    """Stop where ids as written would merge two nodes or split one."""
    if any(re.match(r"\s*%\s*bip\b", line) for line in table.comments):
        raise InputError(
            f"{table.name} is bipartite, and numbers each side from 1. Give the sides distinct "
            "ids, such as u1 and v1, and delete the line that says so."
        )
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
    columns = dict(zip(map(plain, names), table.cells.columns, strict=False))
    if isinstance(weight, str):
        if columns.get(plain(weight)) not in spare:
            raise InputError(
                f"{table.name} has no column of weights named {weight!r}. Check its header."
            )
        return columns[plain(weight)]
    if weight is False:
        return None
    named = [column for k in weight_columns(names) if (column := table.cells.columns[k]) in spare]
    if len(named) > 1:
        raise InputError(
            f"{table.name} has several columns that could be weights. Name one as `weight`."
        )
    if weight and not spare:
        raise InputError(f"{table.name} has no column of weights. Leave `weight` out.")
    if named or weight:
        return (named or spare)[0]
    if columns or not spare or any("unweighted" in line.lower() for line in table.comments):
        return None
    if len(spare) > 2:
        raise InputError(
            f"{table.name} has {table.cells.width} columns and no header. Add one that names "
            "source, target and weight, or set `weight`. For an adjacency matrix, see `from_scipy`."
        )
    values = table.cells[spare[0]].cast(pl.Float64, strict=False).drop_nulls()
    if len(values) and any(values.is_between(*span).all() for span in _TIMES):
        raise InputError(
            f"The third column of {table.name} looks like Unix times. Set `weight` to false to "
            "ignore it, or to true to use it."
        )
    return spare[0]


def _numbers(table: Table, column: str) -> pl.Series:
    cells = table.cells[column]
    table.refuse(cells.is_null(), "the weight is missing. Fill it in, or set `weight` to false")
    with_comma = cells.str.contains(",", literal=True)
    grouped = cells.str.contains(r"^[1-9]\d{0,2},\d{3}$")
    if with_comma.any() and (grouped.sum() == with_comma.sum() or cells.str.contains(r"\.").any()):
        table.refuse(
            with_comma, "the comma could mark decimals or thousands. Write weights like 1234.5"
        )
    numbers = cells.str.replace(",", ".").cast(pl.Float64, strict=False)
    table.refuse(
        numbers.is_null(),
        "the weight is not a number. Correct it, quote ids that hold the delimiter, or set "
        "`weight` to false",
    )
    return numbers


def _declared_direction(table: Table, columns: dict[str, str]) -> bool:
    """Gephi declares direction in a column; KONECT and SNAP in a comment."""
    if "type" in columns:
        kinds = table.cells[columns["type"]].str.to_lowercase()
        if (kinds == "directed").any():
            table.refuse(kinds == "undirected", "the file mixes both kinds of edge. Set `directed`")
            return True
    return any(re.match(r"\s*(%\s*asym\b|#\s*Directed\b)", line) for line in table.comments)
