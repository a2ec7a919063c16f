"""`jaxnre embed`."""

import argparse
from pathlib import Path

from jaxnre.base.errors import InputError
from jaxnre.cli.reading import add_reader_options, protect_inputs, read
from jaxnre.cli.running import prepare
from jaxnre.cli.settings import add_method_options
from jaxnre.cli.terminal import say
from jaxnre.io.embeddings import check_destination


def configure(parser: argparse.ArgumentParser, method: str) -> None:
    """Declare the command's options."""
    parser.set_defaults(run=_run)
    parser.add_argument("edges", type=Path, nargs="?", help="the graph, in any format that is read")
    parser.add_argument("--input", type=Path, metavar="EDGES", help="the same, as an option")
    parser.add_argument("-o", "--output", type=Path, required=True, help=".npz, .csv or .emb")
    add_method_options(parser, method)
    add_reader_options(parser)


def _run(options: argparse.Namespace) -> None:
    if (options.edges is None) == (options.input is None):
        raise InputError("Name one graph: `jaxnre embed EDGES --output OUT`.")
    output = options.output
    check_destination(output)
    protect_inputs(options, but=("embedding", "init"))  # those can be improved in place
    embed = prepare(options)
    graph = read(options.edges or options.input, options)
    check_destination(output, graph.ids)
    embedding = embed(graph)
    embedding.save(output)
    say(f"{output}: {len(embedding.ids):,} vectors of width {embedding.dim}, by {embedding.method}")
