"""What the columns of an edge list mean."""

import dataclasses
import re

import polars as pl

from jaxnre.base.errors import InputError
from jaxnre.graph import Graph, Ids
from jaxnre.graph.edges import BadWeightError, Merge, from_rows
from jaxnre.io.table import Table

_SOURCE = re.compile(r"(source|src|from|start|origin|sender|head|citing)(node|vertex)?(id|name)?s?")
_TARGET = re.compile(
    r"(target|tgt|dst|dest|destination|to|end|receiver|recipient|tail|cited)"
    r"(node|vertex)?(id|name)?s?"
)
_WEIGHT = re.compile(r"(edge|link)?(weights?|w|wt|value|strength|count|freq(uency)?|\w*score)")
_TIMES = (3e8, 4e9), (3e11, 4e12)  # Unix seconds and milliseconds, from 1980 to 2096


def graph_from_table(
    table: Table,
    *,
    directed: bool | None,
    header: bool | None,
    weight: bool | str | None,
    merge: Merge | None,
) -> Graph:
    """The graph that a table of edges describes. The settings are those of `read_graph`."""
    notes = [table.layout]
    table, names = _take_header(table, header)
    notes.append(f"header: {', '.join(names)}" if names else "no header")
    columns = dict(zip(map(_plain, names), table.cells.columns, strict=False))
    source, target = _end_columns(table, columns)
    weight_column = _weight_column(table, columns, weight, (source, target))
    shown = dict(zip(table.cells.columns, names or table.cells.columns, strict=True))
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
    ends = table.cells.select(source, target)
    missing = ends[source].is_null() | ends[target].is_null()
    table.refuse(missing & ~lone, "an id is missing. Fill it in, or delete the line")
    if not names and table.cells.width > 2 and weight is not False:
        table.refuse(
            ~lone & (filled != filled.filter(~lone)[0]),
            "the number of columns changes here. Give every edge the same columns, and quote ids "
            "that hold the delimiter; adjacency lists are not read",
        )
    if lone.any():
        notes.append(f"lines with one id, read as a node without an edge: {lone.sum()}")

    listed = ends.select(pl.concat_list(pl.all())).to_series().explode().drop_nulls()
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


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _is_number(cells: pl.Series) -> pl.Series:
    return cells.str.replace(",", ".").cast(pl.Float64, strict=False).is_not_null()


def _take_header(table: Table, header: bool | None) -> tuple[Table, list[str]]:
    """The rows under the header, and its names. Titles above a header go with it."""
    if header is False:
        return table, []
    filled = [sum(cell is not None for cell in row) for row in table.cells.head(10).iter_rows()]
    at = next((row for row, count in enumerate(filled) if count > 1), 0)
    below = table._replace(cells=table.cells[at + 1 :], lines=table.lines[at + 1 :])
    first = table.cells.row(at)
    if not header and not _looks_like_header(first, below.cells):
        return table, []
    if below.cells.is_empty():
        raise InputError(f"{table.name} holds a header and no edges. Add one edge a line.")
    repeats = below.cells.select(
        pl.all_horizontal(pl.nth(k).eq_missing(name) for k, name in enumerate(first))
    )
    if first[-1] is None:
        table.refuse(
            table.cells[:, -1].is_not_null(),
            "there are more columns than the header names. Name them all, and quote ids that hold "
            "the delimiter",
        )
    names = [name or column for name, column in zip(first, table.cells.columns, strict=True)]
    return below.rows(~repeats.to_series()), names


def _looks_like_header(first: tuple[str | None, ...], below: pl.DataFrame) -> bool:
    names = [_plain(name or "") for name in first]
    if any(map(_SOURCE.fullmatch, names)) and any(map(_TARGET.fullmatch, names)):
        return True
    sample = below.head(1000)
    if sample.is_empty() or any(below[:, k].is_in(first[:2]).any() for k in range(2)):
        return False
    if len(first) > 2 and _WEIGHT.fullmatch(names[2]):
        return True
    words = ~_is_number(pl.Series(first, dtype=pl.String))
    if words.all() and any(_is_number(column.drop_nulls()).all() for column in sample):
        return True
    # "gene1, gene2" names two columns, unless other ids are "gene3" and the like.
    stem = names[0][:-1]
    paired = len(stem) > 1 and names[1] == stem + {"1": "2", "a": "b"}.get(names[0][-1], "?")
    return paired and not any(_plain(cell or "").startswith(stem) for cell in sample[:, 0])


def _end_columns(table: Table, columns: dict[str, str]) -> tuple[str, str]:
    source, target = (
        next((column for name, column in columns.items() if role.fullmatch(name)), None)
        for role in (_SOURCE, _TARGET)
    )
    if source and target:
        return source, target
    # An unnamed first column is a data frame's index, and "id" numbers the edges.
    rest = [c for name, c in columns.items() if name not in ("column1", "id", "edgeid", "index")]
    rest = [column for column in rest if column not in _named_weights(columns)]
    first, second, *_ = rest if len(rest) > 1 else table.cells.columns
    return first, second


def _named_weights(columns: dict[str, str]) -> list[str]:
    exact = [columns["weight"]] if "weight" in columns else []
    return exact or [column for name, column in columns.items() if _WEIGHT.fullmatch(name)]


def _weight_column(
    table: Table, columns: dict[str, str], weight: bool | str | None, ends: tuple[str, str]
) -> str | None:
    spare = [column for column in table.cells.columns if column not in ends]
    if isinstance(weight, str):
        if columns.get(_plain(weight)) not in spare:
            raise InputError(
                f"{table.name} has no column of weights named {weight!r}. Check its header."
            )
        return columns[_plain(weight)]
    if weight is False:
        return None
    named = [column for column in _named_weights(columns) if column in spare]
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
