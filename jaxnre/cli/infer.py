"""`jaxnre infer`."""

import argparse
from pathlib import Path

from jaxnre.base.errors import InputError
from jaxnre.cli.inputs import add_input_options, has_input, read_input
from jaxnre.cli.predictions import PREDICTIONS
from jaxnre.cli.reading import add_feature_options, add_reader_options, protect_inputs, read
from jaxnre.cli.running import matched
from jaxnre.cli.saving import add_outputs, check_outputs, save_outputs
from jaxnre.cli.streams import TIMED, read_as_fitted
from jaxnre.cli.terminal import interruptible, say
from jaxnre.io import load
from jaxnre.methods import METHODS
from jaxnre.methods.fitted import result_of
from jaxnre.methods.inference import infer

_OF_PAIRS = {name for name, entry in METHODS.items() if "edge_labels" in entry.needs}
_ONLY_PREDICT = _OF_PAIRS | {name for name, entry in METHODS.items() if entry.takes == "cascades"}


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.set_defaults(run=_run)
    parser.add_argument("edges", type=Path, nargs="?", help="a graph, timed edges or cascades")
    parser.add_argument("fitted", type=Path, help="the .npz that `jaxnre embed` made")
    add_outputs(parser, predictions=True, required=False)
    add_feature_options(parser)
    add_input_options(parser, None)
    add_reader_options(parser)


def _run(options: argparse.Namespace) -> None:
    check_outputs(options)
    protect_inputs(options)
    fitted = load(options.fitted)
    if (name := fitted.method) not in _ONLY_PREDICT:
        result_of(fitted, *(x for x, entry in METHODS.items() if entry.applied))
    elif options.output:
        raise InputError(f"{name} gives new data no vectors. Ask for --predictions alone.")
    named = options.edges if name in _ONLY_PREDICT else has_input(options.edges, options)
    if not named or not (options.output or options.predictions):
        raise InputError("Name the new data, and an --output or a file for --predictions.")
    unlabelled = METHODS[name].predicts and fitted.memberships is None
    if options.predictions and (name not in PREDICTIONS or unlabelled):
        raise InputError(f"This result of {name} predicts nothing. Leave --predictions out.")
    options.feature_columns = options.feature_columns or fitted.settings.get("feature_columns")
    options.feature_width = len(fitted.parameters.get("scaling/scale", ()))
    if name in _OF_PAIRS:
        options.directed = True  # each pair is scored as it is written
    if METHODS[name].takes in TIMED:
        read_as_fitted(options, fitted)
    options.horizon = float(fitted.parameters.get("horizon", 0))
    data = (
        read(options.edges, options)
        if name in _OF_PAIRS
        else read_input(options.edges, options, name)
    )
    check_outputs(options, data.ids)
    with interruptible():
        found = matched(fitted, data.ids)
        found = found if name in _ONLY_PREDICT else infer(data, found)
        save_outputs(found, data, options)
    if options.output:
        say(f"{options.output}: {len(found.ids):,} vectors of width {found.dim}, by {name}")
