"""Reading timed edge lists."""

import dataclasses
from typing import Any

import numpy as np
lazy import polars as pl

from jaxnre.graph import Events, Ids
from jaxnre.graph.events import from_timed_rows
from jaxnre.graph.ids import SIDES
from jaxnre.io.files import PathLike
from jaxnre.io.options import SIDES_NOTE
lazy from jaxnre.io.edge_list import declared_direction, declared_sides, refuse_split_nodes
lazy from jaxnre.io.event_columns import USUAL, event_columns, shown
lazy from jaxnre.io.header import name_two_kinds, plain
lazy from jaxnre.io.records import Records, as_records, read_source
lazy from jaxnre.io.times import read_times, with_clock_times


def read_events(
    path: PathLike | Any,
    directed: bool | None = None,
    *,
    source: str | int | None = None,
    target: str | int | None = None,
    time: str | int | None = None,
    weight: bool | str | int | None = None,
    kind: str | int | None = None,
    bipartite: bool | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    comments: str = "#%",
    encoding: str = "utf-8-sig",
    member: str | None = None,
) -> Events:
    """Read a timed edge list, in any order. See `from_events`; `notes` says what was assumed.

    Args:
        path: Delimited text, a workbook, Parquet or a frame, with an event a row. Without a header
            its columns are the source, the target, perhaps a weight, and the time.
        directed: By default as the file declares, else undirected.
        source: The name of that column or, without a header, its number from 1.
        target: Likewise.
        time: Likewise. Times are numbers, or dates such as 2024-01-31 13:05 or 20240131.
        weight: Likewise, or false to read none. Weights can have signs.
        kind: Likewise: the type of each event.
        bipartite: As in `read_graph`, like the settings below. The sides become node types.
        header: Whether the first row names the columns.
        delimiter: One character.
        comments: The characters that start a comment.
        encoding: The encoding of the text.
        member: The file to read in a zip or tar archive.
    """
    records = as_records(read_source(path, encoding, member), USUAL, header, delimiter, comments, 3)
    records = with_clock_times(records)
    chosen = {"source": source, "target": target, "time": time, "weight": weight, "kind": kind}
    table, columns = records.table, event_columns(records, chosen)
    used = {role: shown(records, k) for role, k in columns._asdict().items() if k is not None}
    notes = [table.layout, ", ".join(f"{role} from {name}" for role, name in used.items())]
    if ignored := [shown(records, k) for k in range(table.cells.width) if k not in columns]:
        notes.append(f"not used: {', '.join(ignored)}")
    if directed is None:
        named = dict(zip(map(plain, records.names), table.cells.columns, strict=False))
        directed = declared_direction(table, named)
    two_kinds = bipartite is None and name_two_kinds(used["source"], used["target"])
    if bipartite is None:
        pairs = table.cells[:, list(columns[:2])]
        bipartite = declared_sides(table, pairs, two_kinds)
    ids, ends = _ends(records, columns[:2], bipartite)
    weights = kinds = None
    if columns.weight is not None:
        name = table.cells.columns[columns.weight]
        weights = table.numbers(name, "the weight", "set `weight` to false")
        table.refuse(~weights.is_finite(), "the weight is not finite. Correct it")
    if columns.kind is not None:
        names, (codes,) = records.numbered("the kind", columns.kind)
        kinds = names[codes]
    events = from_timed_rows(ends, read_times(records, columns.time), weights, kinds, ids, directed)
    if events.weights is not None and events.weights.min() < 0:
        signs = (
            "-1 removes an edge" if events.removals else "signed, so snapshots add their magnitudes"
        )
        notes.append(f"weights: {signs}")
    if bipartite or two_kinds:
        on_right = np.isin(np.arange(events.num_nodes), events.targets)
        events = events.with_types(np.where(on_right, "right", "left").tolist())
    return dataclasses.replace(events, notes=(*notes, *[SIDES_NOTE] * bipartite))


def _ends(records: Records, columns: Any, bipartite: bool) -> tuple[Ids, np.ndarray]:
    table, pairs = records.table, records.table.cells[:, list(columns)]
    if bipartite or not records.values:
        refuse_split_nodes(table, pairs)
    if bipartite:
        sided = [side + pl.nth(k) for k, side in zip(columns, SIDES, strict=True)]
        cells = table.cells.with_columns(x.name.keep() for x in sided)
        records = Records(table._replace(cells=cells), records.names)
    ids, rows = records.numbered("an id", *columns)
    return ids, rows.T
