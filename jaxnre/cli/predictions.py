"""What --predictions writes for each method, as the columns of a table."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np

import jaxnre as nre
from jaxnre.base.mesh import gathered
from jaxnre.cli.streams import TIMED
from jaxnre.evaluate.decoders import ON_RIGHT, Decoder
from jaxnre.graph import Embedding
from jaxnre.graph.compress import first_places
from jaxnre.graph.events import pair_codes
from jaxnre.methods import METHODS

Columns = dict[str, list[Any]]

_NUM_BEST = 10
_AT_A_TIME = 256


def _classes(fitted: Embedding, _: Any) -> Columns:
    found = gathered(fitted).predicted().items()
    lines = [(k, x) for k, own in found for x in (own if fitted.multi_label else [own])]
    return {"id": [k for k, _ in lines], "class": [x for _, x in lines]}


def _anomalies(fitted: Embedding, graph: Any) -> Columns:
    return {"id": list(graph.ids), "score": list(np.asarray(nre.anomaly_scores(graph, fitted)))}


def _edge_anomalies(fitted: Embedding, snapshots: Any) -> Columns:
    """Of the pairs that have an event in the last snapshot."""
    links = snapshots.events[int(np.append(0, snapshots.ends)[-2]) :].links
    links = links[first_places(pair_codes(links, snapshots.directed))]
    pairs = fitted.ids.find(snapshots.ids)[links]
    ends = {"source": fitted.ids[pairs[:, 0]], "target": fitted.ids[pairs[:, 1]]}
    return ends | {"score": list(np.asarray(nre.edge_anomalies(fitted, pairs)))}


def _next_links(fitted: Embedding, stream: Any) -> Columns:
    """For each node of the stream or, if it is bipartite, for each user among the items."""
    events, decoder = getattr(stream, "events", stream), Decoder.of(fitted, "fitted")
    pairs, n = fitted.ids.find(events.ids)[events.pairs], len(fitted.ids)
    on_right: Any = fitted.parameters.get(ON_RIGHT)
    if on_right is None and events.types is not None and not np.isin(*pairs.T).any():
        on_right = ~np.isin(np.arange(n), pairs[:, 0])
    apart = on_right is not None
    rows = np.unique(pairs[:, 0] if apart else pairs)
    barred = False if on_right is None else ~np.ravel(on_right)

    def scores(part: slice) -> np.ndarray:
        own = rows[part, None] == np.arange(n)
        return np.where(own | barred, -np.inf, decoder.rows(rows[part], events.directed or apart))

    return _ranked({"source": fitted.ids[rows]}, scores, "target", fitted.ids)


def _next_signals(fitted: Embedding, graph: Any) -> Columns:
    ahead = np.asarray(nre.next_signals(graph, fitted, _NUM_BEST)).T
    return {"id": list(graph.ids)} | {f"step_{k}": list(x) for k, x in enumerate(ahead, 1)}


def _topics(fitted: Embedding, _: Any) -> Columns:
    shares = fitted.vectors if fitted.memberships is None else fitted.memberships
    best, words = np.asarray(shares).argmax(axis=1).tolist(), nre.top_words(fitted, 5)
    return {"id": list(fitted.ids), "topic": best, "words": [" ".join(words[k]) for k in best]}


def _ranked(keys: Columns, scores: Callable[[slice], Any], noun: str, names: Any) -> Columns:
    """The best few names for each line of `keys`."""
    table: Columns = {key: [] for key in [*keys, noun, "score"]}
    for start in range(0, len(next(iter(keys.values()))), _AT_A_TIME):
        for place, line in enumerate(np.asarray(scores(slice(start, start + _AT_A_TIME))), start):
            best = [k for k in np.argsort(-line, kind="stable")[:_NUM_BEST] if line[k] > -np.inf]
            for key, values in keys.items():
                table[key] += [values[place]] * len(best)
            table[noun] += [names[k] for k in best]
            table["score"] += list(line[best])
    return table


def _edge_labels(fitted: Embedding, graph: Any) -> Columns:
    ends = [graph.ids[rows] for rows in graph.to_edges()[:2]]
    pairs = np.column_stack([fitted.ids.rows(x) for x in ends])
    keys = dict(zip(("source", "target"), ends, strict=True))
    return _ranked(
        keys, lambda x: nre.edge_label_scores(fitted, pairs[x]), "label", fitted.vocabulary
    )


def _next_users(fitted: Embedding, log: Any) -> Columns:
    joined, sources = np.split(log.rows_in(fitted.ids), np.asarray(log.offsets[1:-1])), log.sources

    def scores(part: slice) -> np.ndarray:
        lines = nre.spread_scores(fitted, sources[part])
        for line, rows in zip(lines, joined[part], strict=True):
            line[rows[rows >= 0]] = -np.inf
        return lines

    return _ranked({"cascade": list(log.names)}, scores, "user", fitted.ids)


def _growth(fitted: Embedding, cascades: Any) -> Columns:
    growth = np.asarray(nre.predict_growth(jax.random.key(0), cascades, fitted))
    return {
        "cascade": list(cascades.names),
        "size": cascades.sizes.tolist(),
        "growth": list(growth),
    }


PREDICTIONS: dict[str, Callable[[Embedding, Any], Columns]] = {
    **{name: _classes for name, entry in METHODS.items() if entry.predicts},
    **{name: _topics for name, entry in METHODS.items() if entry.family == "topics"},
    "anomaly_embedding": _anomalies,
    **{name: _next_links for name, entry in METHODS.items() if entry.takes in TIMED},
    "netwalk": _edge_anomalies,
    "addgraph": _edge_anomalies,
    "stgcn": _next_signals,
    "transnet": _edge_labels,
    "cdk": _next_users,
    "deepcas": _growth,
}
