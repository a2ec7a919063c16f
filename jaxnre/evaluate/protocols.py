"""The protocols of single papers on changing graphs, for reproducing their figures."""

from collections.abc import Iterator
from typing import Any, NamedTuple, get_args

import numpy as np
from jax import Array

from jaxnre.base.errors import InputError
from jaxnre.base.settings import Size, StaticFraction
from jaxnre.evaluate.decoders import Decoder
from jaxnre.evaluate.forecasts import mean_ranks, separation, share_end
from jaxnre.evaluate.inputs import as_embedding
from jaxnre.evaluate.linear import fit_linear
from jaxnre.evaluate.links import OPERATORS, EdgeOperator, Similarity
from jaxnre.evaluate.scores import Scores, seed_of
from jaxnre.evaluate.splits import absent_pairs, host_rng
from jaxnre.evaluate.tracking import Method, data_name, events_of, track
from jaxnre.graph import Events, Snapshots
from jaxnre.graph.compiled import Signature
from jaxnre.graph.compress import first_places
from jaxnre.graph.events import from_timed_rows, pair_codes
from jaxnre.graph.spells import rounded_capacity

_ROWS_AT_A_TIME = 2**22  # scores


def ctdne_links(key: Array, method: Method, events: Events, *, num_splits: Size = 10) -> Scores:
    """The AUC of Nguyen et al. (2018), whose classifier is trained on the period that it tests.

    The method embeds the first 75% of the events. The others, repeats included, are positives,
    beside as many pairs that never link. Logistic regression learns from 75% of both, with the
    edge operator that does best on a quarter of those, and is tested on the rest.
    """
    Signature(ctdne_links).bind(**locals())
    rng, end = host_rng(key), share_end(events, 0.75)
    past = events[:end]
    data = {"events": past, "snapshots": past.snapshots()}.get(data_name(method)) or past.to_graph()
    vectors = np.asarray(as_embedding(method(key, data), events.ids).vectors)
    positives, whole = events[end:].links, events.to_graph("presence")
    negatives = absent_pairs(rng, whole, events.pairs, len(positives))
    pairs = np.vstack([positives, np.resize(negatives, positives.shape)])
    runs, operators = [], get_args(EdgeOperator)
    for _ in range(num_splits):
        parts = rng.permutation(len(pairs)) / len(pairs)
        train, inner, test = parts < 0.75, parts < 0.75**2, parts >= 0.75
        best = max(operators, key=lambda x: _classified(vectors, pairs, x, inner, train & ~inner))
        runs.append(_classified(vectors, pairs, best, train, test))
    return Scores.of({"auc": runs}, f"CTDNE's protocol, {num_splits} splits from {seed_of(key)}")


def _classified(vectors: Any, pairs: Any, operator: str, train: Any, test: Any) -> float:
    """The AUC of a classifier, where the first half of the pairs are the links."""
    features = OPERATORS[operator](vectors[pairs[:, 0]], vectors[pairs[:, 1]])
    linked, spare = (
        np.arange(len(pairs)) < len(pairs) // 2,
        rounded_capacity(len(pairs)) - len(pairs),
    )
    padded: Any = [
        np.pad(x, ((0, spare), (0, 0))) for x in (features, linked[:, None], train[:, None])
    ]
    weights = np.asarray(fit_linear(*padded[:2], known=padded[2][:, 0])[0])
    scores = np.asarray(features) @ weights[:-1, 0]
    return separation(scores[test & linked], scores[test & ~linked])["auc"]


def _targets(
    key: Array, method: Method, snapshots: Snapshots, start: int, refit: bool
) -> Iterator[Any]:
    """For each snapshot from `start` on: the embedding before, its pairs, the known nodes."""
    events, ends = events_of(snapshots), snapshots.ends
    if not 0 < start < len(snapshots):
        raise InputError(f"`start` must be from 1 to {len(snapshots) - 1}, got {start}.")
    for step, found in enumerate(
        track(key, method, snapshots[:-1], start=start - 1, refit=refit), start
    ):
        known = np.isin(np.arange(events.num_nodes), events[: ends[step - 1]].pairs)
        pairs = events[ends[step - 1] : ends[step]].links
        pairs = pairs[np.unique(pair_codes(pairs, events.directed), return_index=True)[1]]
        yield found, pairs[pairs[:, 0] != pairs[:, 1]], known


def dysat_links(key: Array, method: Method, snapshots: Snapshots, *, start: int = 1) -> Scores:
    """The AUC of Sankar et al. (2020), whose classifier is trained on the snapshot that it tests.

    Each snapshot from `start` on is a run. Its links among known nodes, beside as many other pairs
    of those, go 20% to logistic regression on Hadamard products and 60% to the test. A snapshot
    with fewer than 10 such links is left out.
    """
    Signature(dysat_links).bind(**locals())
    rng, runs = host_rng(key), []
    for found, pairs, known in _targets(key, method, snapshots, start, True):
        if len(pairs := pairs[known[pairs].all(axis=1)]) < 10:
            continue
        others = rng.choice(np.flatnonzero(known), (20 * len(pairs), 2))
        drawn, linked = (pair_codes(x, snapshots.directed) for x in (others, pairs))
        others = others[~np.isin(drawn, linked) & (others[:, 0] != others[:, 1])]
        both = np.vstack([pairs, np.resize(others, pairs.shape)])
        parts = np.tile(rng.permutation(len(pairs)) / len(pairs), 2)
        runs.append(
            _classified(np.asarray(found.vectors), both, "hadamard", parts < 0.2, parts >= 0.4)
        )
    return _scores({"auc": runs}, f"DySAT's protocol, from {seed_of(key)}")


def evolvegcn_links(
    key: Array,
    method: Method,
    snapshots: Snapshots,
    *,
    start: int,
    similarity: Similarity = "fitted",
) -> Scores:
    """The MAP and MRR of Pareja et al. (2020), over all pairs of each snapshot from `start` on.

    `map` is one average precision over the pairs. `mrr` is the mean over the nodes of the mean of
    1 / rank over all their new links. Time is quadratic in the nodes.
    """
    Signature(evolvegcn_links).bind(**locals())
    runs: dict[str, list[float]] = {"map": [], "mrr": []}
    for found, pairs, _ in _targets(key, method, snapshots, start, False):
        if not len(pairs):
            continue
        decoder = Decoder.of(found, similarity, directed=snapshots.directed)
        pairs = pairs if snapshots.directed else np.vstack([pairs, pairs[:, ::-1]])
        ranks, precision = _ranked_among_all(decoder, snapshots.directed, pairs)
        counts = np.bincount(pairs[:, 0])
        runs["map"].append(precision)
        runs["mrr"].append(np.sum(1 / ranks / counts[pairs[:, 0]]) / np.count_nonzero(counts))
    return _scores(runs, "EvolveGCN's protocol")


def _ranked_among_all(
    decoder: Decoder, directed: bool, pairs: np.ndarray
) -> tuple[np.ndarray, float]:
    """Each pair's rank in its row, and their average precision among all pairs but loops."""
    n, ranks, own = decoder.left.shape[-2], np.zeros(len(pairs)), np.zeros(len(pairs), np.float32)
    blocks = np.array_split(np.arange(n), n * n // _ROWS_AT_A_TIME + 1)

    def scores_of(rows: np.ndarray) -> np.ndarray:
        scores = decoder.rows(rows, directed)
        scores[np.arange(len(rows)), rows] = -np.inf
        return scores

    for rows in blocks:
        here = np.isin(pairs[:, 0], rows)
        lines = scores_of(rows)[pairs[here, 0] - rows[0]]
        own[here] = lines[np.arange(len(lines)), pairs[here, 1]]
        ranks[here] = mean_ranks(own[here], lines) - 0.5  # it ties with itself
    own.sort()
    as_high = sum(x.size - np.searchsorted(np.sort(x, None), own) for x in map(scores_of, blocks))
    return ranks, float(np.mean((len(own) - np.searchsorted(own, own)) / as_high))


def _scores(runs: dict[str, list[float]], protocol: str) -> Scores:
    if not all(runs.values()):
        raise InputError("No snapshot from `start` on has enough links to test. Cut longer ones.")
    return Scores.of(runs, protocol)


class Injected(NamedTuple):
    """A stream with false edges, a mask of those, and the number of the first event to test."""

    events: Events
    anomalous: np.ndarray
    start: int


def inject_anomalies(
    key: Array, events: Events, clusters: Any, *, ratio: StaticFraction = 0.01
) -> Injected:
    """The test of Yu et al. (2018) and Liu et al. (2021): false edges among the later real ones.

    Each pair keeps its first event, without direction. Times become places in the stream.

    Args:
        key: Decides the false edges and their places.
        events: The first half of the distinct pairs stays clean.
        clusters: One for each node. A false edge is a random pair across two that never links.
        ratio: Of false edges to the real ones of the second half.
    """
    Signature(inject_anomalies).bind(**locals())
    rng, clusters, pairs = host_rng(key), np.asarray(clusters), events.links
    if clusters.shape != (events.num_nodes,):
        raise InputError(f"Give a cluster for each of the {events.num_nodes:,} nodes.")
    codes = pair_codes(pairs, False)
    pairs = pairs[first_places(codes)]
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    start = len(pairs) // 2
    count = max(round(ratio * (len(pairs) - start)), 1)
    false = rng.integers(events.num_nodes, size=(100 * count, 2))
    false = false[first_places(pair_codes(false, False))]
    false = false[np.not_equal(*clusters[false].T) & ~np.isin(pair_codes(false, False), codes)]
    if len(false) < count:
        raise InputError("Too few pairs lie across clusters and never link. Give more clusters.")
    places = rng.integers(start, len(pairs) + 1, count)
    anomalous = np.insert(np.zeros(len(pairs), bool), places, True)
    pairs = np.insert(pairs, places, false[:count], axis=0)
    mixed = from_timed_rows(pairs, np.arange(len(pairs)), None, None, events.ids, False, False)
    return Injected(mixed, anomalous, start)
