"""`jaxnre extend`."""

import argparse
from pathlib import Path

from jaxnre.cli.reading import add_reader_options, protect_inputs, read
from jaxnre.cli.running import matched
from jaxnre.cli.saving import add_outputs
from jaxnre.cli.terminal import interruptible, say
from jaxnre.io import load
from jaxnre.io.embeddings import check_destination
from jaxnre.methods.growth.extension import extend


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.set_defaults(run=_run)
    parser.add_argument("edges", type=Path, help="the whole graph as it is now")
    parser.add_argument("vectors", type=Path, help="saved vectors of some of its nodes")
    add_outputs(parser, predictions=False)
    add_reader_options(parser)


def _run(options: argparse.Namespace) -> None:
    check_destination(options.output)
    protect_inputs(options)
    saved, graph = load(options.vectors), read(options.edges, options)
    check_destination(options.output, graph.ids)
    saved = matched(saved, graph.ids)
    with interruptible():
        extended = extend(graph, saved)
    extended.save(options.output)
    kept = sum(node in graph.ids for node in saved.ids)
    say(
        f"{options.output}: {kept:,} vectors kept, {graph.num_nodes - kept:,} added, "
        f"{len(saved.ids) - kept:,} dropped with their nodes"
    )
