"""Every method, reader, evaluator and plot, as a job for the survey.

A job takes `Inputs`, prepares what is not timed, and gives the function that is. Files go into the
working folder.
"""

import inspect
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

import jaxnre as nre
from experiments.report import KEY
from experiments.shapes import Inputs
from jaxnre import evaluate, plot
from jaxnre.methods import ALL_METHODS


class Job(NamedTuple):
    """`size` is that of the small input, in nodes."""

    group: str
    size: int
    prepare: Callable[[Inputs], Callable[[], Any]]


def _method(name: str, x: Inputs) -> Callable[[], Any]:
    entry = ALL_METHODS[name]
    key = {"key": KEY} if "key" in inspect.signature(entry.function).parameters else {}
    return partial(entry.function, **key, **x.arguments(entry))


def _table(name: str, **columns: Any) -> str:
    pl.DataFrame(columns).write_csv(name)
    return name


def _edges(x: Inputs, **more: Any) -> str:
    return _table("edges.csv", source=x.pairs[:, 0], target=x.pairs[:, 1], **more)


def _named(x: Inputs) -> nre.Ids:
    return nre.Ids(x.nodes.astype(str).tolist())


def _features(x: Inputs) -> str:
    return _table("features.csv", id=x.nodes, **{f"f{k}": y for k, y in enumerate(x.features.T)})


def _graph_set(x: Inputs) -> Callable[[], Any]:
    Path("set").mkdir(exist_ok=True)
    pairs = x.pairs[x.pairs[:, 0] // 20 == x.pairs[:, 1] // 20]
    np.savetxt("set/set_A.txt", np.vstack([pairs, pairs[:, ::-1]]) + 1, "%d", ", ")
    np.savetxt("set/set_graph_indicator.txt", x.nodes // 20 + 1, "%d")
    np.savetxt("set/set_graph_labels.txt", x.nodes[::20] % 3, "%d")
    return partial(nre.read_graph_set, "set")


def _saved(x: Inputs, name: str) -> Callable[[], Any]:
    x.embedding.save(name)
    return partial(nre.load, name)


_FILES = {
    "read_graph": lambda x: partial(nre.read_graph, _edges(x)),
    "read_events": lambda x: partial(nre.read_events, _edges(x, time=np.arange(len(x.pairs)))),
    "read_labelled_edges": lambda x: partial(
        nre.read_labelled_edges, _edges(x, label=x.types[x.pairs.sum(axis=1) // 2])
    ),
    "read_typed_graph": lambda x: partial(
        nre.read_typed_graph,
        _edges(x, source_type=x.types[x.pairs[:, 0]], target_type=x.types[x.pairs[:, 1]]),
    ),
    "read_cascades": lambda x: partial(
        nre.read_cascades,
        _table("log.csv", cascade=x.pairs[:, 0], user=x.pairs[:, 1], time=np.arange(len(x.pairs))),
    ),
    "read_labels": lambda x: partial(
        nre.read_labels, _table("labels.csv", id=x.nodes, label=x.labels), _named(x)
    ),
    "read_features": lambda x: partial(nre.read_features, _features(x), _named(x)),
    "read_texts": lambda x: partial(
        nre.read_texts, _table("texts.csv", id=x.nodes, text=x.texts), _named(x)
    ),
    "read_graph_set": _graph_set,
    **{
        f"{verb}_{kind}": job
        for kind in ("npz", "csv", "emb")
        for verb, job in {
            "save": lambda x, kind=kind: partial(x.embedding.save, f"vectors.{kind}"),
            "load": lambda x, kind=kind: _saved(x, f"vectors.{kind}"),
        }.items()
    },
}


def _fixed(x: Inputs) -> Callable[..., nre.Embedding]:
    """A method that takes no time."""
    embedding = x.embedding
    return lambda key, graph: embedding


def _split(x: Inputs) -> Any:
    return evaluate.split_edges(KEY, x.graph)


def _steps(x: Inputs) -> nre.Snapshots:
    return x.events.snapshots(num_snapshots=5)


def _on(function: Any, *parts: Any, **settings: Any) -> Any:
    """The job of `function(KEY, *parts)`. A part is the name of an input, or a function of all."""
    key = [KEY] * ("key" in inspect.signature(function).parameters)
    return lambda x: partial(
        function, *key, *(p(x) if callable(p) else getattr(x, p) for p in parts), **settings
    )


def _spread(x: Inputs) -> Any:
    return x.rng.random((len(x.cascades.sources), len(x.nodes)), np.float32)


_SCORES = {
    function.__name__: _on(function, *parts, **dict(*settings))
    for function, parts, *settings in [
        (evaluate.node_classification, ("embedding", "labels")),
        (evaluate.node_clustering, ("embedding", "labels")),
        (evaluate.split_edges, ("graph",)),
        (evaluate.score_links, ("embedding", _split)),
        (evaluate.link_prediction, (_fixed, "graph")),
        (evaluate.rank_links, ("embedding", _split)),
        (evaluate.reconstruction, ("embedding", "graph")),
        (evaluate.modularity, ("graph", "labels")),
        (evaluate.future_links, (lambda x: evaluate.edge_bank, "events")),
        (evaluate.ctdne_links, (_fixed, "events")),
        (evaluate.dysat_links, (_fixed, _steps)),
        (evaluate.evolvegcn_links, (_fixed, _steps), {"start": 4}),
        (evaluate.snapshot_classification, (_fixed, _steps, "labels")),
        (evaluate.cascade_ranking, (_spread, "cascades", lambda x: x.graph.ids)),
    ]
}


def _outbreaks(x: Inputs) -> Any:
    return nre.sampling.infection_times(KEY, x.graph, x.nodes[-8:], infection_rate=2.0)


def _rendered(job: Any, x: Inputs) -> Callable[[], Any]:
    draw = job(x)
    return lambda: np.ravel(draw())[0].figure.savefig("plot.png")


_PLOTS = {
    "plot.embedding": _on(plot.embedding, "embedding", "labels"),
    "plot.embedding, t-SNE": _on(plot.embedding, "embedding", "labels", projection="tsne"),
    "plot.graph": _on(plot.graph, "graph", "labels"),
    "plot.hierarchy": _on(plot.hierarchy, lambda x: nre.proximity.coarsen(x.graph)),
    "plot.distances": _on(plot.distances, "graph", "embedding", node=1),
    "plot.cascade": _on(plot.cascade, "graph", lambda x: _outbreaks(x)[0]),
    "plot.outbreaks": _on(plot.outbreaks, _outbreaks),
    "plot.trajectories": _on(plot.trajectories, lambda x: [x.embedding] * 4),
}

JOBS = (
    {name: Job(x.family, 500, partial(_method, name)) for name, x in ALL_METHODS.items()}
    | {name: Job("files", 20_000, job) for name, job in _FILES.items()}
    | {name: Job("scores", 2000, job) for name, job in _SCORES.items()}
    | {name: Job("plots", 500, partial(_rendered, job)) for name, job in _PLOTS.items()}
)


def command(name: str, x: Inputs) -> list[str]:
    """The arguments of `jaxnre` that run a method of node vectors, with their files written."""
    entry, times = ALL_METHODS[name], np.arange(len(x.pairs))
    if entry.takes == "cascades":
        data = _table("log.csv", cascade=x.pairs[:, 0], user=x.pairs[:, 1], time=times % 7)
        words = [data, *["--graph", _edges(x), "--horizon", "3"] * (name == "deepcas")]
    else:
        more = {"time": times} if entry.takes in ("events", "snapshots") else {}
        more |= {"label": x.types[x.pairs[:, 0]]} if "edge_labels" in entry.needs else {}
        words = [_edges(x, **more), *["--directed"] * x.graph.directed]
    used = np.unique(x.pairs)
    tables = {
        "labels": partial(_table, "labels.csv", id=used[::10], label=x.labels[used[::10]]),
        "texts": partial(_table, "texts.csv", id=x.nodes, text=x.texts),
        "types": partial(_table, "types.csv", id=x.nodes, type=x.types),
        "features": partial(_features, x),
    }
    for need in tables.keys() & {*entry.needs, *["types"] * (entry.family == "typed")}:
        words += [f"--{need}", tables[need]()]
    return ["embed", *words, "--method", name, "--output", "out.npz"]
