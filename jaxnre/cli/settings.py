"""A method's settings as options, read off its signature and its docstring."""

import argparse
import difflib
import inspect
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from jaxnre.base.errors import InputError
from jaxnre.base.settings import Number, Rule
from jaxnre.cli.reading import add_label_options
from jaxnre.graph.compiled import Signature
from jaxnre.methods import METHODS

DEFAULT_DIM = 128

_OPTIMIZERS = ("sgd", "adam", "adagrad", "rmsprop")
# What users of PecanPy and OpenNE type.
_ALIASES = {
    "dim": ("--dimensions", "--representation-size"),
    "seed": ("--random-state", "--random_state"),
    "num_walks": ("--number-walks",),
    "window": ("--window-size",),
}
_WALK_OPTIONS = {"--p", "--q", "--walk-length", "--num-walks", "--number-walks", "--window-size"}
_TABLES = {"labels": "the labels to train with, by id", "roles": "features of roles, by id"}


def chosen_method(arguments: Sequence[str]) -> str:
    """The method that a command line names, which decides what its other options are.

    Without one it is `embed` or, if there are options for walks, node2vec.
    """
    walks = _WALK_OPTIONS & {argument.partition("=")[0] for argument in arguments}
    parser = argparse.ArgumentParser(prog="jaxnre", add_help=False, allow_abbrev=False)
    parser.add_argument("--method", type=str.lower, default="node2vec" if walks else "embed")
    name = parser.parse_known_args(arguments)[0].method
    if name not in METHODS:
        close = difflib.get_close_matches(name, METHODS, 1)
        hint = f"Did you mean {close[0]}?" if close else f"Choose from {', '.join(METHODS)}."
        raise InputError(f"There is no method {name!r}. {hint}")
    return name


def add_method_options(parser: argparse.ArgumentParser, method: str, labels: bool = True) -> None:
    """Add the choice of method, and every setting of the chosen one; its `labels` if asked."""
    function = METHODS[method].function
    signature, described = Signature(function), _described(function)
    parser.add_argument(
        "--method",
        type=str.lower,
        default=method,
        help="see `jaxnre methods` (default: embed, or node2vec with options for walks)",
    )
    parser.add_argument(
        *_flags("dim"), type=int, help=f"width of the vectors (default: {DEFAULT_DIM})"
    )
    parser.add_argument(
        *_flags("seed"), type=int, default=0, help="decides all randomness (default: 0)"
    )
    group = parser.add_argument_group(f"settings of {method}", argument_default=argparse.SUPPRESS)
    for name, parameter in signature.parameters.items():
        text, default = _TABLES.get(name, described.get(name, "")), parameter.default
        if name in signature.embeddings or (name in _TABLES and (labels or name != "labels")):
            form: dict[str, Any] = {"type": Path, "metavar": "FILE"}
        elif name in signature.rules and name != "dim" and (labels or name != "guidance"):
            form = _form(name, signature.rules[name])
            if default is not None:
                text += f" (default: {getattr(default, '__name__', default)})"
        else:
            continue
        group.add_argument(*_flags(name), help=text.replace("%", "%%"), **form)
    if labels and "labels" in signature.parameters:
        add_label_options(parser)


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
    if rule.choices == (False, True):
        return {"action": argparse.BooleanOptionalAction}
    choices = _OPTIMIZERS if name == "optimizer" else rule.choices
    return {"choices": choices, "type": type(choices[0])}


def _described(function: Callable[..., Any]) -> dict[str, str]:
    entries = re.findall(r"^ {4}(\w+): (.*(?:\n {8}.*)*)", inspect.getdoc(function) or "", re.M)
    return {name: re.sub(r" ?Traced[^.]*\.", "", " ".join(text.split())) for name, text in entries}
