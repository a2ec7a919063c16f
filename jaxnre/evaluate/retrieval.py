"""Ranking the labels of edges, and the users of cascades."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from jax import Array
from jax.typing import ArrayLike
lazy from scipy.stats import rankdata

from jaxnre.base.errors import InputError
from jaxnre.base.settings import StaticFraction, whole_number
from jaxnre.evaluate.scores import Scores
from jaxnre.evaluate.splits import host_rng
from jaxnre.graph import CascadeLog, Ids
from jaxnre.graph.compiled import Signature


def _scores(scores: Any, shape: tuple[int, ...], axes: str) -> np.ndarray:
    scores = np.asarray(scores)
    scores = scores if scores.dtype == np.float32 else np.asarray(scores, np.float64)
    if scores.shape not in (shape, shape[1:]) or np.isnan(scores).any():
        raise InputError(f"Give scores without NaN, {axes}: {shape}. Got shape {scores.shape}.")
    return np.broadcast_to(scores, shape)


def label_hits(scores: ArrayLike, truth: ArrayLike, k: Sequence[int] = (1, 5, 10)) -> Scores:
    """The share of all true labels that are among their line's `k` best. Ties are averaged.

    A line's other true labels stay in its ranking, so `hits_at_1` cannot reach 1 if it has several.

    Args:
        scores: Edges by labels, or one line for all edges.
        truth: A boolean matrix of edges by labels.
        k: The depths.

    Example:
        >>> float(label_hits([[3, 2, 1]], [[True, True, False]], k=[1]).hits_at_1)
        0.5
    """
    truth, depth = np.asarray(truth, bool), whole_number(1, static=True)
    k = [depth.clean("k", x) for x in np.ravel(k)]
    if truth.ndim != 2 or not truth.any():
        raise InputError("`truth` must be a boolean matrix of edges by labels, with a true entry.")
    order = -_scores(scores, truth.shape, "edges by labels")
    first, last = (rankdata(order, how, axis=1)[truth] for how in ("min", "max"))
    hits = {f"hits_at_{x}": np.clip((x - first + 1) / (last - first + 1), 0, 1).mean() for x in k}
    return Scores.of(hits, f"{truth.sum():,} labels of {len(truth):,} edges, unfiltered")


def split_cascades(
    key: Array, log: CascadeLog, test_ratio: StaticFraction = 0.2
) -> tuple[CascadeLog, CascadeLog]:
    """Random cascades to train on and to test on. Both keep every user in their `ids`."""
    Signature(split_cascades).bind(key, log, test_ratio)
    order, count = (
        host_rng(key, log).permutation(len(log.names)),
        round(test_ratio * len(log.names)),
    )
    if not 0 < count < len(order):
        raise InputError(
            f"`test_ratio` {test_ratio:g} of {len(order)} cascades leaves none to train or none to "
            "test on. Choose a ratio nearer 0.5."
        )
    return log.select(log.names[order[count:]]), log.select(log.names[order[:count]])


def cascade_ranking(scores: ArrayLike, log: CascadeLog, ids: Ids) -> Scores:
    """The mean average precision with which scores find each cascade's users, its source aside.

    Ties are broken at random, alike for all scores. A user who is not among `ids` is never found.

    Args:
        scores: Cascades by users, or one line for all cascades.
        log: The cascades. Those of one user are left out.
        ids: The users that the columns stand for, such as `fitted.ids`.
    """
    Signature(cascade_ranking).bind(scores, log, ids := Ids(ids))
    lines = _scores(scores, (len(log.names), len(ids)), "cascades by users")
    lots, precisions = np.random.default_rng(0).random(len(ids)), []
    for line, rows in zip(lines, np.split(log.rows_in(ids), log.offsets[1:-1]), strict=True):
        if len(rows) > 1:
            ranks = _ranks(line, lots, rows[rows >= 0])
            ranks = np.sort(ranks if rows[0] < 0 else ranks[1:] - (ranks[1:] > ranks[0]))
            precisions.append(np.sum(np.arange(1, len(ranks) + 1) / ranks) / (len(rows) - 1))
    if not precisions:
        raise InputError("No cascade has a user beside its source. Test on longer ones.")
    return Scores.of(
        {"map": np.mean(precisions)}, f"{len(precisions):,} cascades, sources left out"
    )


def _ranks(line: np.ndarray, lots: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The places of some rows from the top, from 1. Among equal scores, the lower lot wins."""
    ascending = np.sort(line)
    below, up_to = (np.searchsorted(ascending, line[rows], side) for side in ("left", "right"))
    ranks = len(line) - up_to + 1
    for value in np.unique(line[rows[up_to - below > 1]]):
        tied = line[rows] == value
        ranks[tied] += np.searchsorted(np.sort(lots[line == value]), lots[rows[tied]])
    return ranks
