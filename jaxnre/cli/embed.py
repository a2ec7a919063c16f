"""`jaxnre embed`."""

import argparse
import inspect
import os
from pathlib import Path
from typing import get_args

from jaxnre.base.errors import InputError
from jaxnre.cli.settings import add_method_options, prepare
from jaxnre.cli.terminal import say
from jaxnre.graph.edges import Merge
from jaxnre.io import read_graph
from jaxnre.io.embeddings import check_destination


def configure(parser: argparse.ArgumentParser, method: str) -> None:
    """Declare the command's options."""
    parser.set_defaults(run=_run)
    parser.add_argument("edges", type=Path, help="an edge list or a .mat file, compressed or not")
    parser.add_argument("-o", "--output", type=Path, required=True, help=".npz, .csv or .emb")
    add_method_options(parser, method)
    reading = parser.add_argument_group(
        "reading the graph", "Each overrides one guess.", argument_default=argparse.SUPPRESS
    )
    switch = argparse.BooleanOptionalAction
    reading.add_argument("--directed", action=switch, help="whether edges have a direction")
    reading.add_argument("--header", action=switch, help="whether the first row names the columns")
    reading.add_argument("--source", metavar="COLUMN", help="the column in which edges start")
    reading.add_argument("--target", metavar="COLUMN", help="the column in which edges end")
    reading.add_argument("--weighted", action=switch, dest="weight", help="whether to read weights")
    reading.add_argument("--weight", metavar="COLUMN", help="the name of the column of weights")
    reading.add_argument("--delimiter", type=_delimiter, help="one character, or 'tab'")
    reading.add_argument("--comments", metavar="CHARACTERS", help="those that start a comment")
    reading.add_argument("--encoding", help="of the text (default: UTF-8)")
    reading.add_argument("--merge", choices=get_args(Merge), help="the rule for repeated edges")
    reading.add_argument("--variable", help="the name of the matrix in a .mat file")


def _delimiter(text: str) -> str:
    return "\t" if text in ("tab", "\\t") else text


def _run(options: argparse.Namespace) -> None:
    edges, output = options.edges, options.output
    check_destination(output)
    if all(map(os.path.exists, (output, edges))) and output.samefile(edges):
        raise InputError(
            f"The vectors would overwrite the graph, {edges}. Choose another --output."
        )
    embed = prepare(options)
    reader_settings = inspect.signature(read_graph).parameters
    graph = read_graph(edges, **{k: v for k, v in vars(options).items() if k in reader_settings})
    merged = [f"repeated edges merged: {graph.num_merged:,}"] * bool(graph.num_merged)
    say(f"{edges}: {graph} ({'; '.join([*graph.notes, *merged])})")
    check_destination(output, graph.ids)
    embedding = embed(graph)
    embedding.save(output)
    say(f"{output}: {len(embedding.ids):,} vectors of width {embedding.dim}, by {embedding.method}")
