"""Reading a timed edge list, and cutting it into snapshots."""

import argparse
import inspect
from pathlib import Path
from typing import Any, get_args

from jaxnre import io
from jaxnre.base.errors import InputError
from jaxnre.cli.reading import features_at, read_with_options
from jaxnre.cli.terminal import say
from jaxnre.graph import Embedding, Events
from jaxnre.graph.cuts import USUAL_COUNT
from jaxnre.graph.events import Weighing
from jaxnre.methods import METHODS
from jaxnre.methods.timed import has_side_ids

TIMED = "snapshots", "events"

_CUTS = inspect.signature(Events.snapshots).parameters.keys() - {"self"}
_LENGTHS = {"span", "count", "num_snapshots"}


def add_stream_options(parser: argparse.ArgumentParser, *, cuts: bool) -> None:
    """Add the columns of a timed edge list and, if asked, the settings of `Events.snapshots`."""
    group = parser.add_argument_group("timed edges", argument_default=argparse.SUPPRESS)
    group.add_argument("--time", metavar="COLUMN", help="the column of times")
    group.add_argument("--kind", metavar="COLUMN", help="the column of the events' types")
    if not cuts:
        return
    group.add_argument("--span", type=_span, help="the time that a snapshot adds, such as 7d")
    group.add_argument("--count", type=int, help="or else, the events that it adds")
    group.add_argument("--num-snapshots", type=int, help="or else, how many to cut (default: 10)")
    group.add_argument("--first-share", type=float, help="of the events, for the first snapshot")
    text = "snapshots that an event lasts (default: all, or 1 for DySAT and its kin)"
    group.add_argument("--memory", type=int, help=text)
    group.add_argument("--weigh", choices=get_args(Weighing), help="how events weigh an edge")


def _span(text: str) -> Any:
    try:
        return float(text)
    except ValueError:
        return text


def cut_settings(options: argparse.Namespace) -> dict[str, Any]:
    """Those among the options."""
    return {name: value for name, value in vars(options).items() if name in _CUTS}


def read_as_fitted(options: argparse.Namespace, fitted: Embedding) -> None:
    """Fill in the options that a model's own stream was read and cut with."""
    given, kept = vars(options), fitted.settings
    own_length = _LENGTHS if given.keys() & _LENGTHS else set()
    for name in kept.keys() & {"directed", *_CUTS} - own_length:
        given.setdefault(name, kept[name])
    if has_side_ids(fitted.ids):
        given.setdefault("bipartite", True)
    if METHODS[fitted.method].takes == "snapshots" and not given.keys() & _LENGTHS:
        raise InputError("Say how the model's snapshots were cut, by --span or --count.")


def read_stream(path: Path | None, options: argparse.Namespace, method: str, cut: bool) -> Any:
    """The events or, with `cut`, their snapshots, with any features and types."""
    if path is None:
        raise InputError("This takes a timed edge list. Name one.")
    given, events = vars(options), read_with_options(io.read_events, path, options)
    say(f"{path}: {events} ({'; '.join(events.notes)})")
    if given.get("features"):
        events = events.with_features(features_at(events.to_graph(), options))
    if given.get("types"):
        settings = {"column": options.type_column, "encoding": given.get("encoding", "utf-8-sig")}
        events = events.with_types(io.read_labels(options.types, events.to_graph(), **settings))
    if not cut:
        return events
    if not given.keys() & _LENGTHS:
        options.num_snapshots = USUAL_COUNT
    if METHODS[method].family == "sequences" and not events.removals:
        given.setdefault("memory", 1)
    say(str(snapshots := events.snapshots(**cut_settings(options))))
    return snapshots
