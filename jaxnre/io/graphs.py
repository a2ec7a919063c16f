"""Reading graphs."""

import dataclasses
from pathlib import Path
from typing import Any

from jaxnre.base.errors import InputError
from jaxnre.graph import Graph
from jaxnre.graph.compiled import Signature
from jaxnre.graph.edges import Merge
from jaxnre.io.files import PathLike, decode, read_bytes
from jaxnre.io.options import Format, Options, format_in
lazy from jaxnre.io import attributed, edge_list, frames, lists, matrices, table
lazy from jaxnre.io.frames import graph_from_frame, is_frame
lazy from jaxnre.io.matrices import read_dense


def read_graph(
    path: PathLike | Any,
    directed: bool | None = None,
    *,
    format: Format | None = None,
    header: bool | None = None,
    source: str | int | None = None,
    target: str | int | None = None,
    weight: bool | str | None = None,
    bipartite: bool | None = None,
    delimiter: str | None = None,
    comments: str = "#%",
    encoding: str = "utf-8-sig",
    merge: Merge | None = None,
    variable: str | None = None,
    member: str | None = None,
) -> Graph:
    """Read a graph from a file, compressed or not, or from a data frame of edges.

    The formats are edge lists (text, workbooks, Parquet), adjacency lists, Matrix Market, MATLAB,
    NumPy, GraphML, GML, GEXF and Pajek. The ids of a text format are strings, as written.
    `graph.notes` lists what was assumed, and each setting below overrides one guess.

    Args:
        path: The file, or a pandas or Polars frame.
        directed: By default as the file declares, else undirected. A matrix is directed unless it
            is symmetric.
        format: By default from the file's first bytes or its suffix, else an edge list.
        header: Whether the first row names the columns.
        source: The name of the column in which edges start or, without a header, its number from 1.
        target: The name of the column in which they end.
        weight: The name of the column or attribute of weights, true for the first spare column, or
            false for none.
        bipartite: Whether sources and targets are different nodes even where their ids agree. Ids
            then start with "left:" and "right:".
        delimiter: One character. A space stands for any run of spaces and tabs.
        comments: A line that starts with one of these characters is a comment.
        encoding: The encoding of the text.
        merge: How repeated edges combine: see `from_edges`.
        variable: The name of the adjacency matrix in a `.mat` or `.npz` file.
        member: The name of the file to read in a zip or tar archive.
    """
    source, target = (None if end is None else str(end) for end in (source, target))
    options = Options(directed, header, source, target, weight, bipartite, merge, variable)
    Signature(read_graph).bind(path, **options._asdict(), format=format)
    if is_frame(path):
        graph = graph_from_frame(path, options)
    else:
        name, data = read_bytes(as_path(path), member)
        kind = format or format_in(name, data)
        graph = _parse(str(name), data, kind, delimiter, comments, encoding, options)
    direction = "directed" if graph.directed else "undirected"
    notes = [*graph.notes, direction + ", as asked" * (directed is not None)]
    if graph.num_merged:
        rule = merge or ("sum" if graph.weighted else "keeping one")
        notes.append(f"repeated edges merged by {rule}: {graph.num_merged:,}")
    return dataclasses.replace(graph, notes=tuple(notes))


def as_path(path: Any) -> Path:
    """A path, or an error that says what else is taken."""
    try:
        return Path(path)
    except TypeError:
        raise InputError(f"Give a path or a data frame, not {type(path).__name__}.") from None


def _parse(
    name: str,
    data: bytes,
    kind: Format,
    delimiter: str | None,
    comments: str,
    encoding: str,
    options: Options,
) -> Graph:
    # Each parser's library is imported only when a file needs it.
    if kind in ("graphml", "gml", "gexf"):
        network = attributed.parse(name, data, kind, encoding)
        return attributed.graph_from_network(name, network, kind, options)
    if kind in ("matlab", "numpy", "matrix_market"):
        if kind == "matrix_market":
            return matrices.read_matrix_market(name, decode(name, data, encoding), options)
        arrays = (matrices.read_mat if kind == "matlab" else matrices.read_numpy)(name, data)
        return matrices.graph_from_arrays(name, arrays, options)

    if kind == "parquet":
        return frames.graph_from_frame(frames.read_parquet(name, data), options)
    if kind == "excel":
        return edge_list.graph_from_table(table.parse_sheet(name, data), options)
    text = decode(name, data, encoding)
    if kind == "pajek":
        return lists.read_pajek(name, text, options)
    if kind == "matrix":
        return read_dense(table.parse_table(name, text, delimiter, comments, 20_000), options)
    if kind == "adjacency_list":
        return lists.read_adjacency_list(name, text, delimiter, comments, options)
    return edge_list.graph_from_table(table.parse_table(name, text, delimiter, comments), options)
