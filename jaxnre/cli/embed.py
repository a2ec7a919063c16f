"""`jaxnre embed`."""

import argparse
import contextlib
import functools
from operator import call
from pathlib import Path
from typing import Any

from jaxnre.base.errors import InputError
from jaxnre.base.mesh import sharded
from jaxnre.cli.inputs import add_input_options, has_input, read_input
from jaxnre.cli.predictions import PREDICTIONS
from jaxnre.cli.reading import (
    add_feature_options,
    add_label_options,
    add_reader_options,
    protect_inputs,
)
from jaxnre.cli.running import matched, prepare
from jaxnre.cli.saving import add_outputs, check_outputs, save_outputs
from jaxnre.cli.settings import Chosen, add_method_options, add_unused_labels, default_dim
from jaxnre.cli.streams import TIMED
from jaxnre.cli.terminal import say
from jaxnre.graph import Embedding
from jaxnre.graph.compiled import Signature
from jaxnre.io import Checkpoint, load
from jaxnre.methods import METHODS
from jaxnre.methods.granularity.estimate import estimate_seconds
from jaxnre.methods.granularity.harp import takes
from jaxnre.methods.granularity.progressive import progressive
from jaxnre.methods.growth.alignment import align, shared_ids


def configure(parser: argparse.ArgumentParser, method: Chosen) -> None:
    """Declare the command's options."""
    parser.set_defaults(run=_run)
    parser.add_argument("edges", type=Path, nargs="?", help="a graph, timed edges or cascades")
    parser.add_argument("--input", type=Path, metavar="EDGES", help="the same, as an option")
    add_outputs(parser, predictions=method.name in PREDICTIONS)
    add_method_options(parser, method)
    add_unused_labels(parser, method)
    add_label_options(parser)
    add_feature_options(parser)
    add_input_options(parser, method.name)
    add_reader_options(parser)
    parser.add_argument("--sharded", action="store_true", help="share the work among all devices")
    parser.add_argument(
        "--align", type=Path, metavar="FILE", help="rotate onto these saved vectors"
    )
    if method.name == "embed":
        parser.add_argument("--seconds", type=float, help="save the finest stage that fits in this")
    timed = METHODS[method.name].takes in TIMED
    if method.name == "embed" or (takes(METHODS[method.name].function, "progress") and not timed):
        parser.add_argument(
            "--estimate", action="store_true", help="only print about how long it would take"
        )
    if takes(METHODS[method.name].function, "checkpoint"):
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
    if (options.edges and options.input) or not has_input(options.edges or options.input, options):
        raise InputError("Name one graph: `jaxnre embed EDGES --output OUT`.")
    output = options.output
    check_outputs(options)
    entry, predicting = METHODS[options.method], getattr(options, "predictions", None)
    if (
        predicting
        and entry.predicts
        and takes(entry.function, "labels")
        and "labels" not in options
    ):
        raise InputError(f"{options.method} predicts classes only with --labels to learn from.")
    if predicting and options.align and not entry.predicts:
        raise InputError("These predictions need the vectors as they are. Leave --align out.")
    protect_inputs(options, but=("embedding", "init"))  # those can be improved in place
    if getattr(options, "checkpoint_every", None) is not None:
        if options.checkpoint is None:
            raise InputError("--checkpoint-every needs --checkpoint, the folder to save into.")
        options.checkpoint = Checkpoint(options.checkpoint, options.checkpoint_every)
    estimating, seconds = getattr(options, "estimate", False), getattr(options, "seconds", None)
    run = functools.partial(_last_stage, Signature(progressive).clean("seconds", seconds))
    embed = prepare(options, estimate_seconds if estimating else call if seconds is None else run)
    reference = None if options.align is None else load(options.align)
    graph = read_input(options.edges or options.input, options, options.method)
    check_outputs(options, graph.ids)
    if reference is not None:  # a wrong one is refused before the run
        reference = matched(reference, graph.ids)
        width = (
            load(options.embedding).dim
            if "embedding" in options
            else options.dim or default_dim(options.method)
        )
        shared_ids(graph.ids, width, reference)
    with sharded() if options.sharded else contextlib.nullcontext():
        embedding = embed(graph)
    if estimating:
        print(embedding)
        return
    save_outputs(embedding if reference is None else align(embedding, reference), graph, options)
    shown = {"route": " ({})", "stage": " (stage {} of 3)"}
    route = "".join(shown.get(name, "").format(value) for name, value in embedding.static_settings)
    say(
        f"{output}: {len(embedding.ids):,} vectors of width {embedding.dim}, "
        f"by {embedding.method}{route}"
    )


def _last_stage(seconds: float, _: Any, **arguments: Any) -> Embedding:
    if arguments.pop("route", None):
        raise InputError("--seconds chooses the route itself. Leave one of the two out.")
    return functools.reduce(lambda _, finer: finer, progressive(seconds=seconds, **arguments))
