"""`jaxnre evaluate`."""

import argparse
import dataclasses
from pathlib import Path
from typing import Any, get_args

import jax
import jax.numpy as jnp

from jaxnre.base.errors import InputError
from jaxnre.base.settings import whole_number
from jaxnre.cli.inputs import add_input_options, has_input, read_input
from jaxnre.cli.reading import (
    add_feature_options,
    add_label_options,
    add_reader_options,
    labels_at,
)
from jaxnre.cli.running import key_of, matched, prepare
from jaxnre.cli.settings import Chosen, add_method_options
from jaxnre.cli.streams import TIMED
from jaxnre.cli.terminal import scoring
from jaxnre.evaluate import (
    Scores,
    degree_groups,
    node_classification,
    node_clustering,
    supervised_classification,
    tasks,
)
from jaxnre.evaluate.classification import Decision
from jaxnre.evaluate.linear import Classifier
from jaxnre.evaluate.links import PairScore, Similarity
from jaxnre.graph import Embedding, Graph
from jaxnre.graph.compiled import Signature
from jaxnre.io import load
from jaxnre.methods import METHODS
from jaxnre.methods.granularity.harp import takes

_SETTINGS: dict[str, dict[str, Any]] = {
    "train_ratio": {"type": float, "nargs": "+", "help": "shares of labels to train on (0.1)"},
    "num_splits": {"type": int, "help": "of the labels (10)"},
    "classifier": {"choices": get_args(Classifier)},
    "c": {"type": float, "help": "the inverse strength of the classifier's penalty (1)"},
    "decision": {"choices": get_args(Decision)},
    "num_clusters": {"type": int, "help": "by default, the number of classes"},
    "test_ratio": {"type": float, "help": "the share of edges to hold out (0.3)"},
    "keep_connected": {"action": "store_true", "help": "hold out no edge that the graph needs"},
    "operator": {"choices": get_args(PairScore)},
    "k": {"type": int, "nargs": "+", "help": "the depths of precision@k"},
    "similarity": {"choices": get_args(Similarity)},
    "num_sources": {"type": int, "help": "rank only the pairs of this many nodes"},
}


def configure(parser: argparse.ArgumentParser, method: Chosen) -> None:
    """Declare the command's options."""
    parser.set_defaults(run=_run)
    parser.add_argument("vectors", type=Path, nargs="?", help="else --method is fitted on --graph")
    parser.add_argument("--graph", type=Path, dest="edges", metavar="FILE", help="the graph")
    parser.add_argument("--labels", type=Path, dest="classes", metavar="FILE", help="by id")
    parser.add_argument(
        "--task", choices=tasks.SCORERS, help="by default classification, or links without labels"
    )
    parser.add_argument("--repeats", type=int, default=1, help="fits, with seeds from --seed on")
    parser.add_argument(
        "--by-degree", action="store_true", help="also score each quartile by degree"
    )
    parser.add_argument(
        "--without-labels", action="store_true", help="fit once, though the method can take labels"
    )
    group = parser.add_argument_group("settings of the task", argument_default=argparse.SUPPRESS)
    for name, form in _SETTINGS.items():
        group.add_argument("--" + name.replace("_", "-"), **form)
    add_method_options(parser, method, labels=False)
    add_feature_options(parser)
    if METHODS[method.name].takes not in ("cascades", *TIMED):
        add_input_options(parser, method.name)
    add_reader_options(parser)
    add_label_options(parser)


def _run(options: argparse.Namespace) -> None:
    saved = options.vectors is not None
    task: Any = options.task or (
        "classification" if options.classes else "reconstruction" if saved else "links"
    )
    given = {name: value for name, value in vars(options).items() if name in _SETTINGS}
    splitting = {name: given.pop(name) for name in tasks.split_settings(task) if name in given}
    if stray := given.keys() - tasks.scorer_settings(task):
        raise InputError(f"--{min(stray).replace('_', '-')} is no setting of {task}. Leave it out.")
    for name, value in given.items():
        Signature(tasks.SCORERS[task]).clean(name, value)
    _check_inputs(options, task)

    fit = None if saved else prepare(options)
    embedding = load(options.vectors) if saved else None
    named = has_input(options.edges, options)
    graph = read_input(options.edges, options, options.method) if named else None
    if graph is not None and embedding is not None:
        embedding = matched(embedding, graph.ids).select(graph.ids)
    labels = None
    if options.classes:
        nodes: Any = embedding if graph is None else graph
        labels = labels_at(options.classes, nodes, options)

    def score(key: jax.Array) -> Scores:
        if graph is None:
            scorer: Any = node_classification if task == "classification" else node_clustering
            with scoring():
                return scorer(key, embedding, labels, **given)
        if fit is not None and task == "classification" and _learns(options):

            def method(key: jax.Array, graph: Graph, **known: Any) -> Embedding:
                return fit(graph, key, **known)

            groups = degree_groups(graph) if options.by_degree else None
            return supervised_classification(key, method, graph, labels, groups=groups, **given)
        trial = tasks.trial(key, task, graph, labels, **splitting)
        fitted: Embedding | None = embedding if fit is None else fit(trial.graph, key)
        with scoring():
            groups = degree_groups(trial.graph) if options.by_degree else None
            return trial.score(fitted, groups=groups, **given)

    key_of(options)
    repeats = whole_number(1, static=True).clean("repeats", options.repeats)
    runs = [score(jax.random.key(options.seed + k)) for k in range(repeats)]
    if len({run.names for run in runs}) > 1:  # each split of the edges has its own quartiles
        print(*runs, sep="\n")
        return
    scores = dataclasses.replace(
        runs[0],
        values=jnp.concatenate([run.values for run in runs], axis=-1),
        protocol=runs[0].protocol + f"; and so with the next {repeats - 1} seeds" * (repeats > 1),
    )
    print(scores)


def _learns(options: argparse.Namespace) -> bool:
    return takes(METHODS[options.method].function, "labels") and not options.without_labels


def _check_inputs(options: argparse.Namespace, task: tasks.TaskName) -> None:
    if METHODS[options.method].takes == "cascades":
        raise InputError("Cascades are scored in Python: see `evaluate.cascade_ranking`.")
    if METHODS[options.method].takes in TIMED:
        raise InputError(f"{options.method} is scored on a timed edge list, by `jaxnre forecast`.")
    if options.vectors is None and not has_input(options.edges, options):
        raise InputError("Name saved vectors to score, or a --graph to fit --method on.")
    if task == "classification" and options.classes is None:
        raise InputError("Classification needs --labels.")
    if options.by_degree and options.edges is None:
        raise InputError("--by-degree needs --graph, for the degrees.")
    if options.vectors is None:
        taught = task == "classification" and _learns(options)
        if "labels" in METHODS[options.method].needs and not taught:
            raise InputError(
                f"{options.method} needs labels, so it is scored by classifying --labels."
            )
        return
    if tasks.split_settings(task):
        raise InputError(
            "Saved vectors have seen the edges that link prediction would hold out. Leave them "
            "out, and name a --method to fit on the rest of --graph."
        )
    if options.edges is None and (options.classes is None or task == "reconstruction"):
        raise InputError("Name the --labels or the --graph that the vectors are to be scored by.")
    own = Signature(METHODS[options.method].function).parameters.keys() - {"dim"}
    changed = options.method != "embed" or options.dim is not None or options.motif
    if changed or own & vars(options).keys():
        raise InputError("Saved vectors are scored as they are. Leave them or the method out.")
