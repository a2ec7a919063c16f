"""`jaxnre embed`."""

import argparse
import contextlib
import inspect
from pathlib import Path

from jaxnre.base.errors import InputError
from jaxnre.base.mesh import sharded
from jaxnre.cli.reading import add_reader_options, protect_inputs, read
from jaxnre.cli.running import prepare
from jaxnre.cli.settings import add_method_options
from jaxnre.cli.terminal import say
from jaxnre.io import Checkpoint
from jaxnre.io.embeddings import check_destination
from jaxnre.methods import METHODS


def configure(parser: argparse.ArgumentParser, method: str) -> None:
    """Declare the command's options."""
    parser.set_defaults(run=_run)
    parser.add_argument("edges", type=Path, nargs="?", help="the graph, in any format that is read")
    parser.add_argument("--input", type=Path, metavar="EDGES", help="the same, as an option")
    parser.add_argument("-o", "--output", type=Path, required=True, help=".npz, .csv or .emb")
    add_method_options(parser, method)
    add_reader_options(parser)
    parser.add_argument("--sharded", action="store_true", help="share the work among all devices")
    if "checkpoint" in inspect.signature(METHODS[method].function).parameters:
        parser.add_argument(
            "--checkpoint",
            metavar="FOLDER",
            help="keep the state of training here; the same command resumes from it",
        )
        parser.add_argument(
            "--checkpoint-every",
            type=float,
            metavar="SECONDS",
            help=f"the time between saves (default: {Checkpoint.every:g})",
        )


def _run(options: argparse.Namespace) -> None:
    if (options.edges is None) == (options.input is None):
        raise InputError("Name one graph: `jaxnre embed EDGES --output OUT`.")
    output = options.output
    check_destination(output)
    protect_inputs(options, but=("embedding", "init"))  # those can be improved in place
    if getattr(options, "checkpoint_every", None) is not None:
        if options.checkpoint is None:
            raise InputError("--checkpoint-every needs --checkpoint, the folder to save into.")
        options.checkpoint = Checkpoint(options.checkpoint, options.checkpoint_every)
    embed = prepare(options)
    graph = read(options.edges or options.input, options)
    check_destination(output, graph.ids)
    with sharded() if options.sharded else contextlib.nullcontext():
        embedding = embed(graph)
    embedding.save(output)
    route = "".join(f" ({value})" for name, value in embedding.static_settings if name == "route")
    say(
        f"{output}: {len(embedding.ids):,} vectors of width {embedding.dim}, "
        f"by {embedding.method}{route}"
    )
