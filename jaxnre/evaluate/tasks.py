"""The evaluations by name, each as what to fit on and how to score the result."""

import dataclasses
import inspect
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from jax import Array

from jaxnre.base.errors import InputError
from jaxnre.base.settings import Static
from jaxnre.evaluate.classification import node_classification
from jaxnre.evaluate.clustering import node_clustering
from jaxnre.evaluate.links import held_out, score_links
from jaxnre.evaluate.ranking import rank_links, reconstruction
from jaxnre.evaluate.scores import Scores
from jaxnre.evaluate.splits import split_edges
from jaxnre.graph import Embedding, Graph

TaskName = Literal["classification", "clustering", "links", "link_ranking", "reconstruction"]

SCORERS: dict[str, Callable[..., Scores]] = {
    "classification": node_classification,
    "clustering": node_clustering,
    "links": score_links,
    "link_ranking": rank_links,
    "reconstruction": reconstruction,
}
SPLIT_SETTINGS = {"test_ratio": 0.3, "keep_connected": False}


class Trial(NamedTuple):
    """The graph to fit on, and `score(embedding, **settings)`."""

    graph: Graph
    score: Callable[..., Scores]


def scorer_settings(task: TaskName) -> list[str]:
    """The settings that change how a task scores an embedding."""
    Static(tuple(SCORERS)).clean("task", task)
    parameters = inspect.signature(SCORERS[task]).parameters.values()
    return [p.name for p in parameters if p.kind == p.KEYWORD_ONLY and p.name != "graph"]


def split_settings(task: TaskName) -> list[str]:
    """The settings that change the graph on which a task has a method fitted."""
    return list(SPLIT_SETTINGS) if task in ("links", "link_ranking") else []


def trial(key: Array, task: TaskName, graph: Graph, labels: Any, **splitting: Any) -> Trial:
    """Set a task up. `splitting` holds its `split_settings`."""
    train, words, splitting = graph, "", SPLIT_SETTINGS | splitting
    data: dict[str, Any] = {"graph": graph}
    if split_settings(task):
        data = {"split": split_edges(key, graph, **splitting)}
        train, words = data["split"].train, f"{held_out(**splitting).rstrip(',')}: "
    elif task == "clustering":
        data["labels"] = labels
    elif task == "classification":
        if labels is None:
            raise InputError("Classification needs labels. Give them, or choose another task.")
        data = {"labels": labels}

    def score(embedding: Embedding, **settings: Any) -> Scores:
        scores = SCORERS[task](key, embedding, **data, **settings)
        return dataclasses.replace(scores, protocol=words + scores.protocol)

    return Trial(train, score)
