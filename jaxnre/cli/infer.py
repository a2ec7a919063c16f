"""`jaxnre infer`."""

import argparse
from pathlib import Path

from jaxnre.cli.reading import add_feature_options, add_reader_options, protect_inputs, read
from jaxnre.cli.running import matched
from jaxnre.cli.saving import add_outputs, check_outputs, save_outputs
from jaxnre.cli.terminal import interruptible, say
from jaxnre.io import load
from jaxnre.methods.networks.inference import infer


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.set_defaults(run=_run)
    parser.add_argument("edges", type=Path, help="any graph with the same kind of features")
    parser.add_argument("fitted", type=Path, help="the .npz that `jaxnre embed` made of a network")
    add_outputs(parser, predictions=True)
    add_feature_options(parser)
    add_reader_options(parser)


def _run(options: argparse.Namespace) -> None:
    check_outputs(options)
    protect_inputs(options)
    fitted = load(options.fitted)
    options.feature_columns = options.feature_columns or fitted.settings.get("feature_columns")
    options.feature_width = len(fitted.parameters.get("scaling/scale", ()))
    graph = read(options.edges, options)
    check_outputs(options, graph.ids)
    with interruptible():
        found = infer(graph, matched(fitted, graph.ids))
    save_outputs(found, options)
    say(f"{options.output}: {len(found.ids):,} vectors of width {found.dim}, by {found.method}")
