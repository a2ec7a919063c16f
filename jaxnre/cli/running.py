"""Running the method that a command line describes."""

import argparse
import dataclasses
import functools
import operator
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import optax

from jaxnre.base.errors import InputError
from jaxnre.base.settings import whole_number
from jaxnre.cli.reading import labels_at
from jaxnre.cli.settings import default_dim
from jaxnre.cli.terminal import interruptible, say
from jaxnre.graph import Embedding, Graph, Ids
from jaxnre.graph.compiled import Signature
from jaxnre.io import load, read_features
from jaxnre.methods import METHODS
from jaxnre.methods.decorator import DATA
from jaxnre.methods.granularity.harp import BY_LEVEL
from jaxnre.proximity import motif_graph

Runner = Callable[..., Any]

_ENHANCED = "deepwalk"  # by default


def key_of(options: argparse.Namespace) -> jax.Array:
    """The key of `--seed`."""
    return jax.random.key(whole_number(0, static=True).clean("seed", options.seed))


def matched(embedding: Embedding, ids: Ids) -> Embedding:
    """An embedding whose ids have the types of these. A text file's are all strings."""
    by_text = {str(node): node for node in ids}
    return dataclasses.replace(embedding, ids=Ids(by_text.get(str(x), x) for x in embedding.ids))


def prepare(options: argparse.Namespace, run: Runner = operator.call) -> Callable[..., Any]:
    """Check the settings now, and return `embed(graph, key=that of the seed, **labels)`.

    That gives `run(method, **arguments)`, which by default calls the method.
    """
    entry, default_key = METHODS[options.method], key_of(options)
    given = _settings(options.method, options)
    base = _settings(options.base, options) if "base" in given else {}

    if getattr(options, "features", None) and "features" not in entry.needs:
        say(f"warning: {options.method} uses no features, so --features changes nothing.")
    if getattr(options, "unused_labels", None):
        say(f"warning: {options.method} uses no labels, so --labels changes nothing.")

    def embed(graph: Graph, key: jax.Array = default_key, **labels: Any) -> Any:
        known = {name: _for_graph(name, value, graph, options) for name, value in given.items()}
        known |= labels | _held_out(known, graph)
        if "base" in known:
            if any(isinstance(value, Path) for value in base.values()):
                raise InputError("A value for each node fits one level only. Give one number.")
            bound = {name: value for name, value in base.items() if name not in BY_LEVEL}
            known["base"] = functools.partial(METHODS[options.base].function, **bound)
        with interruptible():
            if options.motif and not isinstance(graph, Graph):
                raise InputError(f"{entry.takes.capitalize()} have no motifs. Leave --motif out.")
            known |= dict.fromkeys(DATA, graph)
            known["graph"] = motif_graph(graph, options.motif) if options.motif else graph
            known["key"] = key
            if entry.takes == "graph and embedding" and "embedding" not in known:
                say(f"No --embedding was given, so {options.method} starts from {_ENHANCED}.")
                known["embedding"] = _run(operator.call, _ENHANCED, known)
            return _run(run, options.method, known)

    return embed


def _settings(method: str, options: argparse.Namespace) -> dict[str, Any]:
    """A method's settings among the options, checked, with any saved vectors loaded."""
    signature = Signature(METHODS[method].function)
    given: dict[str, Any] = {k: v for k, v in vars(options).items() if k in signature.parameters}
    given["dim"] = default_dim(method) if options.dim is None else options.dim
    whole_number(1, static=True).clean("dim", given["dim"])
    if "optimizer" in given:
        given["optimizer"] = getattr(optax, given["optimizer"])
    given |= {name: load(given[name]) for name in signature.embeddings if name in given}
    if "embedding" in given and options.dim not in (None, given["embedding"].dim):
        raise InputError(f"{method} keeps the width of --embedding. Leave --dim out.")
    for name, value in given.items():
        if name in signature.parameters and not isinstance(value, Path):
            signature.clean(name, value)
    return given


def _for_graph(name: str, value: Any, graph: Graph, options: argparse.Namespace) -> Any:
    """A setting, with any file that it names joined to the graph's nodes."""
    if isinstance(value, Embedding):
        return matched(value, graph.ids)
    if not isinstance(value, Path):
        return value
    if name in ("labels", "validation"):
        return labels_at(value, graph, options)
    features = read_features(value, graph)
    features = features.toarray() if hasattr(features, "toarray") else features
    return features if name == "roles" else features.squeeze()


def _held_out(known: dict[str, Any], graph: Graph) -> dict[str, Any]:
    """The two files of labels as one mapping, and the rows of the second."""
    if "validation" not in known or "labels" not in known:
        return {}
    if both := known["labels"].keys() & known["validation"].keys():
        raise InputError(f"{both.pop()!r} is in both --labels and --validation. Keep it in one.")
    rows = graph.ids.rows(known["validation"])
    return {"labels": known["labels"] | known["validation"], "validation": rows}


def _run(run: Runner, method: str, known: dict[str, Any]) -> Any:
    function = METHODS[method].function
    return run(function, **{x: known[x] for x in Signature(function).parameters if x in known})
