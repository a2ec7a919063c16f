"""A method's settings as options, read off its signature and its docstring."""

import argparse
import difflib
import inspect
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, get_args

from jaxnre.base.errors import InputError
from jaxnre.base.settings import Number, Rule, Strings
from jaxnre.graph.compiled import Signature
from jaxnre.methods import ALL_METHODS, METHODS
from jaxnre.methods.granularity.harp import BY_LEVEL, takes
from jaxnre.proximity.motifs import Motif

_DIM = 128
# Their vectors are a map, or a part of a predictor.
_OWN_DIM = {"plane", "lshm", "deepcas", "netwalk"} | {
    name for name, entry in METHODS.items() if entry.family in ("sequences", "streams")
}
_BASES = [name for name, entry in METHODS.items() if takes(entry.function, "init")]
_OPTIMIZERS = ("sgd", "adam", "adagrad", "rmsprop")
# What users of PecanPy and OpenNE type.
_ALIASES = {
    "dim": ("--dimensions", "--representation-size"),
    "seed": ("--random-state", "--random_state"),
    "num_walks": ("--number-walks",),
    "window": ("--window-size",),
}
_WALK_OPTIONS = {"--p", "--q", "--walk-length", "--num-walks", "--number-walks", "--window-size"}
_TABLES = {
    "labels": "the labels to train with, by id",
    "validation": "other nodes' labels, which only decide when to stop",
    "roles": "features of roles, by id",
}


class Chosen(NamedTuple):
    """The method that a command line names and, for HARP, the one that it wraps."""

    name: str
    base: str | None


def default_dim(method: str) -> int:
    """The width without --dim."""
    own = Signature(METHODS[method].function).parameters.get("dim")
    return own.default if own and method in _OWN_DIM else _DIM


def chosen_method(arguments: Sequence[str]) -> Chosen:
    """What decides a command line's other options.

    Without a method it is `embed` or, if there are options for walks, node2vec.
    """
    walks = _WALK_OPTIONS & {argument.partition("=")[0] for argument in arguments}
    parser = argparse.ArgumentParser(prog="jaxnre", add_help=False, allow_abbrev=False)
    parser.add_argument("--method", type=str.lower, default="node2vec" if walks else "embed")
    parser.add_argument("--base", type=str.lower, default="deepwalk")
    name, base = vars(parser.parse_known_args(arguments)[0]).values()
    if name in ALL_METHODS and name not in METHODS:
        raise InputError(f"{name} takes several graphs. Call `jaxnre.{name}` in Python.")
    if name not in METHODS:
        close = difflib.get_close_matches(name, METHODS, 1)
        hint = f"Did you mean {close[0]}?" if close else f"Choose from {', '.join(METHODS)}."
        raise InputError(f"There is no method {name!r}. {hint}")
    wraps = takes(METHODS[name].function, "base")
    if wraps and base not in _BASES:
        raise InputError(f"--base must take a warm start. Choose from {', '.join(_BASES)}.")
    return Chosen(name, base if wraps else None)


def add_method_options(
    parser: argparse.ArgumentParser, method: Chosen, labels: bool = True
) -> None:
    """Add the choice of method, and every setting of the chosen one; its `labels` if asked."""
    parser.add_argument(
        "--method",
        type=str.lower,
        default=method.name,
        help="see `jaxnre methods` (default: embed, or node2vec with options for walks)",
    )
    parser.add_argument(
        *_flags("dim"), type=int, help=f"width of the vectors (default: {default_dim(method.name)})"
    )
    parser.add_argument(
        *_flags("seed"), type=int, default=0, help="decides all randomness (default: 0)"
    )
    parser.add_argument(
        "--motif", choices=get_args(Motif), help="first weight each edge by its motifs, plus 1"
    )
    if method.base:
        text = "the method to train at each level (default: deepwalk)"
        parser.add_argument_group(f"settings of {method.name}").add_argument(
            "--base", type=str.lower, choices=_BASES, default=method.base, help=text
        )
        _add_settings(parser, method.base, BY_LEVEL | {"label_boost"})
    else:
        _add_settings(parser, method.name, {"dim"} if labels else {"dim", "labels", "validation"})


def add_unused_labels(parser: argparse.ArgumentParser, method: Chosen) -> None:
    """Take --labels for a method that has none, so that one command line serves every method."""
    if not takes(METHODS[method.name].function, "labels"):
        parser.add_argument("--labels", type=Path, dest="unused_labels", help=argparse.SUPPRESS)


def _add_settings(parser: argparse.ArgumentParser, method: str, omitted: set[str]) -> None:
    function = METHODS[method].function
    signature, described = Signature(function), _described(function)
    offered = {name: p for name, p in signature.parameters.items() if name not in omitted}
    group = parser.add_argument_group(f"settings of {method}", argument_default=argparse.SUPPRESS)
    for name, parameter in offered.items():
        text, default = _TABLES.get(name, described.get(name, "")), parameter.default
        if name in signature.embeddings or name in _TABLES:
            form: dict[str, Any] = {"type": Path, "metavar": "FILE"}
        elif name in signature.rules:
            form = _form(name, signature.rules[name])
            if default is not None:
                text += f" (default: {getattr(default, '__name__', default)})"
        else:
            continue
        group.add_argument(*_flags(name), help=text.replace("%", "%%"), **form)


def _flags(name: str) -> list[str]:
    return ["--" + name.replace("_", "-"), *_ALIASES.get(name, ())]


def _form(name: str, rule: Rule) -> dict[str, Any]:
    """How argparse reads a setting."""

    def number(text: str) -> Any:
        assert isinstance(rule, Number)
        if rule.per_node and os.path.isfile(text):  # a table with a value for each node
            return Path(text)
        return None if text.lower() == "none" else int(text) if rule.integer else float(text)

    if isinstance(rule, Number):
        shown = "N|FILE" if rule.per_node else "N"
        return {"type": number, "nargs": "+" if rule.vector else None, "metavar": shown}
    if isinstance(rule, Strings):
        return {"nargs": "+", "metavar": "NAME"}
    if rule.choices == (False, True):
        return {"action": argparse.BooleanOptionalAction}
    choices = _OPTIMIZERS if name == "optimizer" else rule.choices
    return {"choices": choices, "type": type(choices[0])}


def _described(function: Callable[..., Any]) -> dict[str, str]:
    """Each setting's text, which may be that of a method that the docstring refers to."""
    doc = inspect.getdoc(function) or ""
    entries = re.findall(r"^ {4}(\w+): (.*(?:\n {8}.*)*)", doc, re.M)
    own = {name: re.sub(r" ?Traced[^.]*\.", "", " ".join(text.split())) for name, text in entries}
    other = re.search(r"ettings[^.]*\sare\s+(?:those\s+of\s+|as\s+in\s+)?`(\w+)`", doc)
    return (_described(METHODS[other[1]].function) if other and other[1] in METHODS else {}) | own
