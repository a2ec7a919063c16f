"""Reading what the chosen method takes: a graph with its texts, types or labels, or cascades."""

import argparse
from pathlib import Path
from typing import Any

from jaxnre import io
from jaxnre.base.errors import InputError
from jaxnre.cli.reading import read, read_with_options
from jaxnre.cli.streams import TIMED, add_stream_options, read_stream
from jaxnre.cli.terminal import say
from jaxnre.graph import Graph, from_texts, observe_cascades
from jaxnre.graph.texts import stop_list
from jaxnre.methods import METHODS

_TYPED = "typed"


def add_input_options(parser: argparse.ArgumentParser, method: str | None) -> None:
    """Add the options of the files that a method can use or, without one, that `infer` can."""
    entry = METHODS.get(method or "")
    group = parser.add_argument_group("reading texts, types, edge labels and cascades")
    if entry is None or "texts" in entry.needs or method == "pte":
        group.add_argument("--texts", type=Path, metavar="FILE", help="a text for each node, by id")
        group.add_argument("--text-columns", nargs="+", metavar="COLUMN", help="those to join")
        group.add_argument("--numbered", action="store_true", help="line k has the text of id k")
        text = "whether the first row of --texts names its columns"
        group.add_argument("--text-header", action=argparse.BooleanOptionalAction, help=text)
        group.add_argument("--stop-words", nargs="+", metavar="WORD", help="or 'english'")
        group.add_argument("--min-count", type=int, default=1, help="leave out rarer words")
    if entry is not None and entry.family == _TYPED:
        add_type_options(group)
        group.add_argument(
            "--typed", action="store_true", help="EDGES has source_type, target_type"
        )
        text = "the edges between two types, in place of EDGES; repeat it for each relation"
        group.add_argument(
            "--relation", nargs=3, action="append", metavar=("TYPE", "TYPE", "FILE"), help=text
        )
    if entry is not None and "edge_labels" in entry.needs:
        group.add_argument("--edge-label-column", metavar="COLUMN", help="the column of labels")
    if entry is None or entry.takes == "cascades":
        for role in "cascade", "user", "time":
            group.add_argument(f"--{role}-column", metavar="COLUMN", help="of the log of cascades")
    if entry is None or entry.takes in TIMED:
        add_stream_options(parser, cuts=entry is None or entry.takes == "snapshots")
    if method == "dyhne":
        add_type_options(group)
    if method in (None, "deepcas"):
        group.add_argument(
            "--graph", type=Path, dest="network", metavar="FILE", help="of the users"
        )
    if method == "deepcas":
        group.add_argument("--horizon", type=float, help="the time for which a cascade is watched")


def add_type_options(group: Any) -> None:
    """Add a table of the nodes' types."""
    group.add_argument("--types", type=Path, metavar="FILE", help="a type for each node, by id")
    group.add_argument("--type-column", metavar="COLUMN", help="the column that holds them")


def has_input(path: Path | None, options: argparse.Namespace) -> bool:
    """Whether any file of nodes was named."""
    return bool(path or getattr(options, "texts", None) or getattr(options, "relation", None))


def read_input(path: Path | None, options: argparse.Namespace, method: str) -> Any:
    """The graph, the cascades or the stream, as the options say."""
    entry, given = METHODS[method], vars(options)
    if entry.takes == "cascades":
        return _cascades(path, options, method)
    if entry.takes in TIMED:
        return read_stream(path, options, method, entry.takes == "snapshots")
    if given.get("relation") and (path or given["types"]):
        raise InputError("--relation gives the edges and the types. Leave the other files out.")
    source: Any = {(a, b): Path(file) for a, b, file in given.get("relation") or ()} or path
    if isinstance(source, dict) and len(source) < len(options.relation):
        raise InputError("Two --relation options have the same types. Join their files.")
    needs_table = "types" in entry.needs and not given.get("types")
    graph: Graph | None = None
    if source and (needs_table or given.get("typed") or given.get("relation")):
        graph = read_with_options(io.read_typed_graph, source, options)
    elif source and "edge_labels" in entry.needs:
        column = given.get("edge_label_column")
        graph = read_with_options(io.read_labelled_edges, source, options, column=column)
    elif source:
        graph = read(source, options, quietly=True)
    if graph is not None and given.get("types"):
        settings = {"column": options.type_column, "encoding": given.get("encoding", "utf-8-sig")}
        graph = graph.with_types(io.read_labels(options.types, graph, **settings))
    if given.get("texts"):
        graph = _with_texts(graph, options)
    say(f"{path or 'Read'}: {graph} ({'; '.join(graph.notes)})".removesuffix(" ()"))  # type: ignore[union-attr]
    return graph


def _with_texts(graph: Graph | None, options: argparse.Namespace) -> Graph:
    given = vars(options)
    texts = io.read_texts(
        options.texts,
        graph,
        columns=options.text_columns,
        id_column=given.get("id_column"),
        numbered=options.numbered,
        header=options.text_header,
        encoding=given.get("encoding", "utf-8-sig"),
    )
    stop_words = [
        x
        for word in options.stop_words or ()
        for x in (stop_list(word) if word == "english" else [word])
    ]
    attach: Any = from_texts if graph is None else graph.with_texts
    return attach(texts, stop_words=stop_words, min_count=options.min_count)


def _cascades(path: Path | None, options: argparse.Namespace, method: str) -> Any:
    if method == "deepcas" and (options.network is None or options.horizon is None):
        raise InputError("deepcas needs the users' --graph, and a --horizon up to which to watch.")
    if path is None:
        raise InputError(f"{method} takes a log of cascades. Name one.")
    columns = {role: vars(options)[f"{role}_column"] for role in ("cascade", "user", "time")}
    shared = {
        k: v
        for k, v in vars(options).items()
        if k in ("header", "delimiter", "comments", "encoding")
    }
    log = io.read_cascades(path, **columns, **shared)
    say(f"{path}: {log}")
    if method != "deepcas":
        return log
    return observe_cascades(log, read(options.network, options), options.horizon)
