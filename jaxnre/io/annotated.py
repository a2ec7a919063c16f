"""Reading tables of edges that have types at their ends, or labels."""

import dataclasses
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
lazy import polars as pl

from jaxnre.base.errors import InputError
from jaxnre.graph import Graph, from_relations
from jaxnre.graph.annotated import from_labelled_rows, from_typed_rows
from jaxnre.io.files import PathLike
from jaxnre.io.graphs import read_graph
lazy from jaxnre.io.header import end_columns
lazy from jaxnre.io.records import Records, as_records, read_source
lazy from jaxnre.io.table import LIST_MARK

_FROM, _TO = (
    "(source|src|from|head|start|node1|u|subject)",
    "(target|tgt|dst|to|tail|end|node2|v|object)",
)
_TYPE, _END = "(node)?(type|kind|class)", "(node)?(id|name)?"
_LABELS = r"(edge)?(label|tag|relation(ship)?|predicate|kind)s?"
_USUAL = f"({_FROM}|{_TO})({_TYPE}|{_END})|{_LABELS}|weight"


def read_typed_graph(
    path: PathLike | Mapping[tuple[str, str], Any] | Any,
    directed: bool = False,
    *,
    header: bool | None = None,
    delimiter: str | None = None,
    comments: str = "#%",
    encoding: str = "utf-8-sig",
) -> Graph:
    """Read a graph whose nodes have types. For its ids, see `from_relations`.

    For a plain edge list and a table of types, use `graph.with_types(read_labels(path, graph))`.

    Args:
        path: A table with the columns `source`, `source_type`, `target`, `target_type` and perhaps
            `weight`; or a mapping from two types to an edge list, as `read_graph` takes it.
        directed: As in `read_graph`, like the settings below.
        header: Whether the first row names the columns.
        delimiter: One character.
        comments: The characters that start a comment.
        encoding: The encoding of the text.
    """
    settings: Any = {
        "header": header,
        "delimiter": delimiter,
        "comments": comments,
        "encoding": encoding,
    }
    if isinstance(path, Mapping):
        listed = {kinds: _relation(kinds, x, settings) for kinds, x in path.items()}
        return from_relations(listed, directed=directed)
    records = as_records(read_source(path, encoding), _USUAL, header, delimiter, comments)
    columns: Any = [records.find(side + part) for part in (_TYPE, _END) for side in (_FROM, _TO)]
    if None in columns:
        raise InputError(
            f"{records.table.name} needs a header with source, source_type, target and "
            "target_type. Add it, or give the types in a table of their own, as for --types."
        )
    kinds, ends = (records.numbered("an id or a type", *x) for x in (columns[:2], columns[2:]))
    return _noting(from_typed_rows(*kinds, *ends, _weights(records), directed), records, columns)


def _relation(kinds: Any, source: Any, settings: dict[str, Any]) -> list[Any]:
    """The edges of one file. A header may name the two types, in either order."""
    usual = "|".join(f"{re.escape(str(kind).lower())}s?(id)?" for kind in kinds)
    found = read_source(source, settings["encoding"])
    records = as_records(
        found, usual, settings["header"], settings["delimiter"], settings["comments"], 1
    )
    named = list(map(records.find, usual.split("|"))) if len(set(kinds)) == 2 else [0, 1]
    if records.names and named != [None, None]:
        spare = (k for k in range(len(records.names)) if k not in named)
        first, second = (records.names[next(spare) if k is None else k] for k in named)
        settings = settings | {"header": True}
        settings |= {"source": first, "target": second} if len(set(kinds)) == 2 else {}
    graph = read_graph(source, True, bipartite=False, **settings)
    sources, targets, weights = graph.to_edges()
    columns = [graph.ids[sources], graph.ids[targets], *([weights] * graph.weighted)]
    return list(zip(*columns, strict=True))


def _weights(records: Records) -> Any:
    if (found := records.find("(edge)?weight")) is None:
        return None
    return records.table.numbers(
        records.table.cells.columns[found], "the weight", "rename it"
    ).to_numpy()


def _noting(graph: Graph, records: Records, used: list[Any]) -> Graph:
    used = [*used, records.find("(edge)?weight")]
    unused = [name for k, name in enumerate(records.names) if k not in used]
    notes = [records.table.layout] * (records.values is None) + [
        f"not used: {', '.join(unused)}"
    ] * bool(unused)
    return dataclasses.replace(graph, notes=(*notes, *graph.notes))


def read_labelled_edges(
    path: PathLike | Any,
    directed: bool = False,
    *,
    column: str | None = None,
    separator: str | None = None,
    source: str | None = None,
    target: str | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    comments: str = "#%",
    encoding: str = "utf-8-sig",
) -> Graph:
    """Read a graph whose edges have labels. The settings not listed here are `read_graph`'s.

    Args:
        path: A table of edges. An edge can have several labels on several lines, in one cell or,
            without a header, in all the columns after its two ends.
        column: The name of the column of labels. By default the only other, or one named like that.
        separator: What separates several labels within a cell.
    """
    records = as_records(read_source(path, encoding), _USUAL, header, delimiter, comments)
    table, names, named = records.table, records.names, records.find(_LABELS, column)
    others = [
        x for k, x in enumerate(names or map(str, range(1, table.cells.width + 1))) if k != named
    ]
    chosen = (
        [others[k] for k in end_columns(table.name, others, source, target)] if others[1:] else []
    )
    ends: Any = [records.find("", name) for name in chosen]
    spare = [k for k in range(table.cells.width) if k not in (*ends, records.find("(edge)?weight"))]
    columns = spare if named is None else [named]
    if not ends or not columns or (names and len(columns) > 1):
        raise InputError(
            f"{table.name} needs two ends and a column of labels, and has "
            f"{', '.join(names) or 'two columns'}. Add one, or name it as `column`."
        )
    cells = table.cells[:, columns]
    if not names and named is None:
        _refuse_other_orders(table)
    if separator is None:
        table.refuse(
            cells[:, 0].str.contains("[,;|]").fill_null(False),
            "this could be one label or several. Set `separator`, if need be to an unused mark",
        )
    joined = cells.select(pl.concat_str(pl.all(), separator=LIST_MARK, ignore_nulls=True))[:, 0]
    lists = joined.str.replace_all(separator or LIST_MARK, LIST_MARK, literal=True).str.split(
        LIST_MARK
    )
    places = np.repeat(np.arange(len(lists)), lists.list.len())
    labels = lists.explode().str.strip_chars()
    listed = places[(labels != "").to_numpy()], labels.filter(labels != "").to_list()
    ids, rows = records.numbered("an id", *ends)
    graph = from_labelled_rows(ids, rows, *listed, _weights(records), directed)
    return _noting(graph, records, [*ends, *columns])


def _refuse_other_orders(table: Any) -> None:
    """Stop where columns without names may well not be two ends and then labels."""
    first, second, third = (set(table.cells[:, k]) for k in range(3))
    if table.cells.width == 3 and first & third and not second & (first | third):
        raise InputError(
            f"The second column of {table.name} looks like relations between the other two. Set "
            "`column` to the number of the labels' column."
        )
    table.refuse(
        table.cells[:, -1].str.contains(r"^\d*\.\d+$").fill_null(False),
        "the last cell could be a label or a weight. Add a header: source,target,label,weight",
    )
