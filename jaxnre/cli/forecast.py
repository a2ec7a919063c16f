"""`jaxnre forecast`."""

import argparse
import functools
from pathlib import Path
from typing import Any, get_args

from jaxnre.base.errors import InputError
from jaxnre.cli.inputs import add_type_options
from jaxnre.cli.reading import add_feature_options, add_label_options, add_reader_options, labels_at
from jaxnre.cli.running import key_of, prepare
from jaxnre.cli.settings import Chosen, add_method_options
from jaxnre.cli.streams import add_stream_options, cut_settings, read_stream
from jaxnre.evaluate import edge_bank, future_links, snapshot_classification
from jaxnre.evaluate.forecasts import Negatives, usual_batch_size
from jaxnre.graph.compiled import Signature
from jaxnre.methods import METHODS

_SETTINGS: dict[str, dict[str, Any]] = {
    "test_ratio": {"type": float, "help": "the share of the events to test on (0.15)"},
    "negatives": {"choices": get_args(Negatives)},
}


def configure(parser: argparse.ArgumentParser, method: Chosen) -> None:
    """Declare the command's options."""
    parser.set_defaults(run=_run)
    parser.add_argument("edges", type=Path, help="a timed edge list")
    text = "classify the nodes of each snapshot instead"
    parser.add_argument("--labels", type=Path, dest="classes", metavar="FILE", help=text)
    group = parser.add_argument_group("settings of the task", argument_default=argparse.SUPPRESS)
    for name, form in _SETTINGS.items():
        group.add_argument("--" + name.replace("_", "-"), **form)
    add_method_options(parser, method, labels=False)
    add_stream_options(parser, cuts=True)
    add_type_options(parser)
    add_feature_options(parser)
    add_reader_options(parser)
    add_label_options(parser)


def _run(options: argparse.Namespace) -> None:
    entry, key = METHODS[options.method], key_of(options)
    given = {name: value for name, value in vars(options).items() if name in _SETTINGS}
    if entry.takes in ("cascades", "graph and embedding") or options.motif:
        raise InputError("This needs a method that takes a graph or timed edges alone.")
    if options.classes and given:
        raise InputError(f"--{min(given).replace('_', '-')} is no setting of classification.")
    for name, value in given.items():
        Signature(future_links).clean(name, value)
    bound = prepare(options, _bound)
    cutting = bool(options.classes or cut_settings(options) or entry.family == "sequences")
    stream = read_stream(options.edges, options, options.method, cutting)
    method = bound(stream)
    if options.classes:
        labels = labels_at(options.classes, stream[-1], options)
        scores = snapshot_classification(key, method, stream, labels)
        for step, value in enumerate(scores.runs("micro_f1").tolist()):
            print(f"snapshot {step}: Micro-F1 {100 * value:.2f}")
        print(f"({scores.protocol})")
        return
    if not cutting:  # the same batches for both
        tested = round(given.get("test_ratio", 0.15) * stream.num_events)
        given["batch_size"] = usual_batch_size(method, tested)
    print(f"{options.method}: {future_links(key, method, stream, **given)}")
    print(f"EdgeBank: {future_links(key, edge_bank, stream, **given)}")


def _bound(method: Any, **arguments: Any) -> Any:
    return functools.partial(method, **dict(list(arguments.items())[2:]))
