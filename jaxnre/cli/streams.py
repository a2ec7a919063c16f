"""Reading a timed edge list, and cutting it into snapshots."""

import argparse
import inspect
from pathlib import Path
from typing import Any, get_args

from jaxnre import io
from jaxnre.base.errors import InputError
from jaxnre.cli.reading import features_at, read_with_options
from jaxnre.cli.terminal import say
from jaxnre.graph import Events
from jaxnre.graph.events import Weighing

TIMED = "snapshots", "events"

_CUTS = inspect.signature(Events.snapshots).parameters.keys() - {"self"}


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
    group.add_argument("--memory", type=int, help="snapshots that an event lasts (default: all)")
    group.add_argument("--weigh", choices=get_args(Weighing), help="how events weigh an edge")


def _span(text: str) -> Any:
    try:
        return float(text)
    except ValueError:
        return text


def cut_settings(options: argparse.Namespace) -> dict[str, Any]:
    """Those among the options."""
    return {name: value for name, value in vars(options).items() if name in _CUTS}


def read_stream(path: Path | None, options: argparse.Namespace, takes: str) -> Any:
    """The events or their snapshots, with any features and types."""
    if path is None:
        raise InputError("This takes a timed edge list. Name one.")
    given, events = vars(options), read_with_options(io.read_events, path, options)
    say(f"{path}: {events} ({'; '.join(events.notes)})")
    if given.get("features"):
        events = events.with_features(features_at(events.to_graph(), options))
    if given.get("types"):
        settings = {"column": options.type_column, "encoding": given.get("encoding", "utf-8-sig")}
        events = events.with_types(io.read_labels(options.types, events.to_graph(), **settings))
    if takes == "events":
        return events
    say(str(snapshots := events.snapshots(**cut_settings(options))))
    return snapshots
