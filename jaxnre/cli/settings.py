"""A method's settings as options, read off its signature and its docstring."""

import argparse
import dataclasses
import difflib
import inspect
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import jax
import optax

from jaxnre.base.errors import InputError
from jaxnre.base.settings import Number, Rule, whole_number
from jaxnre.cli.terminal import say, working
from jaxnre.graph import Embedding, Graph, Ids
from jaxnre.graph.compiled import Signature
from jaxnre.io import load
from jaxnre.methods import METHODS

_DEFAULT_METHOD = "embed"
_DEFAULT_DIM = 128
_ENHANCED_BY_DEFAULT = "deepwalk"
_OPTIMIZERS = ("sgd", "adam", "adagrad", "rmsprop")


def chosen_method(arguments: Sequence[str]) -> str:
    """The method that a command line names, which decides what its other options are."""
    parser = argparse.ArgumentParser(prog="jaxnre", add_help=False, allow_abbrev=False)
    parser.add_argument("--method", default=_DEFAULT_METHOD)
    name = parser.parse_known_args(arguments)[0].method
    if name not in METHODS:
        close = difflib.get_close_matches(name.lower(), METHODS, 1)
        hint = f"Did you mean {close[0]}?" if close else f"Choose from {', '.join(METHODS)}."
        raise InputError(f"There is no method {name!r}. {hint}")
    return name


def add_method_options(parser: argparse.ArgumentParser, method: str) -> None:
    """Add the choice of method, and every setting of the chosen one."""
    function = METHODS[method].function
    signature, described = Signature(function), _described(function)
    parser.add_argument("--method", default=method, help="see `jaxnre methods` (default: embed)")
    parser.add_argument("--dim", type=int, help=f"width of the vectors (default: {_DEFAULT_DIM})")
    parser.add_argument("--seed", type=int, default=0, help="decides all randomness (default: 0)")
    group = parser.add_argument_group(f"settings of {method}")
    for name, parameter in signature.parameters.items():
        text, default = described.get(name, ""), parameter.default
        if name in signature.embeddings:
            form: dict[str, Any] = {"type": Path, "metavar": "FILE"}
        elif name in signature.rules and name != "dim":
            form = _form(name, signature.rules[name])
            if default is not None:
                text += f" (default: {getattr(default, '__name__', default)})"
        else:
            continue
        flag = "--" + name.replace("_", "-")
        group.add_argument(flag, default=argparse.SUPPRESS, help=text.replace("%", "%%"), **form)


def _form(name: str, rule: Rule) -> dict[str, Any]:
    """How argparse reads a setting."""
    if isinstance(rule, Number):
        kind = int if rule.integer else float
        return {"type": kind, "nargs": "+" if rule.vector else None, "metavar": "N"}
    if rule.choices == (False, True):
        return {"action": argparse.BooleanOptionalAction}
    choices = _OPTIMIZERS if name == "optimizer" else rule.choices
    return {"choices": choices, "type": type(choices[0])}


def _described(function: Callable[..., Any]) -> dict[str, str]:
    entries = re.findall(r"^ {4}(\w+): (.*(?:\n {8}.*)*)", inspect.getdoc(function) or "", re.M)
    return {name: re.sub(r" ?Traced[^.]*\.", "", " ".join(text.split())) for name, text in entries}


def prepare(options: argparse.Namespace) -> Callable[[Graph], Embedding]:
    """Check the settings now, and return the function that embeds a graph with them."""
    entry = METHODS[options.method]
    signature = Signature(entry.function)
    key = jax.random.key(whole_number(0, static=True).clean("seed", options.seed))
    dim = _DEFAULT_DIM if options.dim is None else options.dim
    given: dict[str, Any] = vars(options) | {
        "key": key,
        "dim": whole_number(1, static=True).clean("dim", dim),
    }
    if "optimizer" in options:
        given["optimizer"] = getattr(optax, options.optimizer)
    given |= {name: load(given[name]) for name in signature.embeddings if name in options}
    if "embedding" in options and options.dim not in (None, given["embedding"].dim):
        raise InputError(f"{options.method} keeps the width of --embedding. Leave --dim out.")
    for name in signature.rules.keys() & given.keys():
        signature.rules[name].clean(name, given[name])

    def run(method: str, graph: Graph) -> Embedding:
        function = METHODS[method].function
        wanted = Signature(function).parameters
        with working(method) as progress:
            known = given | {"graph": graph, "progress": progress}
            return function(**{name: known[name] for name in wanted if name in known})

    def embed(graph: Graph) -> Embedding:
        for name in given.keys() & set(signature.embeddings):  # a text file's ids are all strings
            by_text = {str(node): node for node in graph.ids}
            ids = Ids(by_text.get(str(node), node) for node in given[name].ids)
            given[name] = dataclasses.replace(given[name], ids=ids)
        if entry.takes == "graph and embedding" and "embedding" not in given:
            say(
                f"No --embedding was given, so {options.method} starts from {_ENHANCED_BY_DEFAULT}."
            )
            given["embedding"] = run(_ENHANCED_BY_DEFAULT, graph)
        return run(options.method, graph)

    return embed
