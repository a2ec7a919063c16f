"""The options that say how to read a graph and the tables beside it."""

import argparse
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

from jaxnre.base.errors import InputError
from jaxnre.cli.terminal import say
from jaxnre.graph import Embedding, Graph, Ids
from jaxnre.graph.edges import Merge
from jaxnre.graph.labels import class_names
from jaxnre.io import read_graph, read_labels
from jaxnre.io.files import format_of
from jaxnre.io.node_data import named_features
from jaxnre.io.options import Format
lazy from jaxnre.io.feature_tables import MATRIX_FORMATS

_OUTPUTS = {"output", "predictions"}
_OPENNE_FORMATS = {"edgelist": "edge_list", "adjlist": "adjacency_list"}


def add_reader_options(parser: argparse.ArgumentParser) -> None:
    """Add every setting of `read_graph`."""
    group = parser.add_argument_group(
        "reading the graph", "Each overrides one guess.", argument_default=argparse.SUPPRESS
    )
    switch = argparse.BooleanOptionalAction
    group.add_argument(
        "--format",
        "--graph-format",
        type=lambda name: _OPENNE_FORMATS.get(name, name),
        choices=get_args(Format),
        metavar="NAME",
        help=", ".join(get_args(Format)),
    )
    group.add_argument("--directed", action=switch, help="whether edges have a direction")
    group.add_argument("--header", action=switch, help="whether the first row names the columns")
    group.add_argument("--source", metavar="COLUMN", help="the column in which edges start")
    group.add_argument("--target", metavar="COLUMN", help="the column in which edges end")
    group.add_argument("--weighted", action=switch, dest="weight", help="whether to read weights")
    group.add_argument("--weight", metavar="COLUMN", help="the name of the column of weights")
    group.add_argument("--bipartite", action=switch, help="whether each side has its own ids")
    group.add_argument("--delimiter", type=_delimiter, help="one character, or 'tab'")
    group.add_argument("--comments", metavar="CHARACTERS", help="those that start a comment")
    group.add_argument("--encoding", help="of the text (default: UTF-8)")
    group.add_argument("--merge", choices=get_args(Merge), help="the rule for repeated edges")
    group.add_argument("--variable", help="the name of the matrix in a .mat or .npz file")
    group.add_argument("--member", help="the name of the file in a zip or tar archive")


def _delimiter(text: str) -> str:
    return "\t" if text in ("tab", "\\t") else text


def read(path: Path, options: argparse.Namespace, *, quietly: bool = False) -> Graph:
    """Read a graph as the options say, and tell what was assumed."""
    settings = inspect.signature(read_graph).parameters.keys() - {"path"}
    graph = read_graph(path, **{k: v for k, v in vars(options).items() if k in settings})
    if getattr(options, "features", None):
        graph = graph.with_features(features_at(graph, options))
    if not quietly:
        say(f"{path}: {graph} ({'; '.join(graph.notes)})")
    return graph


def read_with_options(reader: Callable[..., Any], source: Any, options: Any, **more: Any) -> Any:
    """Call another reader with its options, and refuse those of `read_graph` alone."""
    taken = inspect.signature(reader).parameters
    given = {name: value for name, value in vars(options).items() if value is not None}
    if stray := given.keys() & set(inspect.signature(read_graph).parameters) - set(taken):
        raise InputError(f"--{min(stray)} is no option for this kind of file. Leave it out.")
    return reader(source, **{k: v for k, v in given.items() if k in taken} | more)


def features_at(graph: Graph, options: argparse.Namespace) -> Any:
    """Those of `--features`. The names of their columns go to `options.feature_names`."""
    path, given = options.features, vars(options)
    columns, encoding = options.feature_columns, given.get("encoding", "utf-8-sig")
    settings = columns, options.missing_features, given.get("id_column"), None, None, encoding
    matrix, options.feature_names = named_features(path, graph, *settings)
    is_table = format_of(path) not in MATRIX_FORMATS
    label_files = filter(None, map(given.get, ("labels", "validation", "classes")))
    shared = is_table and not columns and any(x.exists() and path.samefile(x) for x in label_files)
    if shared or given.get("label_column") in options.feature_names:
        raise InputError(
            f"{path} holds the labels too, and they would leak into the features. List the other "
            "columns as --feature-columns."
        )
    if is_table and hasattr(matrix, "nnz"):  # items, among which the last columns may not occur
        matrix.resize((graph.num_nodes, max(matrix.shape[1], given.get("feature_width", 0))))
    return matrix


def add_feature_options(parser: argparse.ArgumentParser) -> None:
    """Add a file of features, and the settings of `read_features`."""
    group = parser.add_argument_group("reading the features")
    group.add_argument("--features", type=Path, metavar="FILE", help="numbers for each node, by id")
    group.add_argument("--feature-columns", nargs="+", metavar="COLUMN", help="by default all")
    group.add_argument(
        "--missing-features",
        choices=("error", "zeros"),
        default="error",
        help="what becomes of a node without a row (default: error)",
    )


def add_label_options(parser: argparse.ArgumentParser) -> None:
    """Add the settings of `read_labels`."""
    group = parser.add_argument_group("reading the labels")
    group.add_argument("--label-column", metavar="COLUMN", help="the column that holds them")
    group.add_argument("--id-column", metavar="COLUMN", help="the column that holds the ids")
    group.add_argument("--separator", help="between several labels in one cell")


def labels_at(path: Path, nodes: Graph | Embedding, options: argparse.Namespace) -> dict[Any, Any]:
    """Read labels as the options say, and tell what was found."""
    labels = read_labels(
        path,
        nodes,
        column=options.label_column,
        id_column=options.id_column,
        separator=options.separator,
        encoding=getattr(options, "encoding", "utf-8-sig"),
    )
    names = class_names(labels)
    several = sum(isinstance(label, list) for label in labels.values())
    say(
        f"{path}: {len(names):,} classes {Ids(names)!r} on {len(labels):,} nodes, "
        f"{several:,} with several"
    )
    return labels


def protect_inputs(options: argparse.Namespace, *, but: tuple[str, ...] = ()) -> None:
    """Refuse an output that is one of the files to be read."""
    paths = {k: v for k, v in vars(options).items() if isinstance(v, Path) and os.path.exists(v)}
    relations = (file for *_, file in getattr(options, "relation", None) or ())
    paths |= {f"relation {file}": Path(file) for file in relations if os.path.exists(file)}
    for kind in paths.keys() & _OUTPUTS:
        for name in paths.keys() - _OUTPUTS - set(but if kind == "output" else ()):
            if paths[kind].samefile(paths[name]):
                raise InputError(
                    f"The output would overwrite {paths[name]}. Choose another --{kind}."
                )
