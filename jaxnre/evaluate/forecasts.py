"""Predicting the links that come next, from earlier events only."""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

import numpy as np
from jax import Array

from jaxnre.base.errors import InputError
from jaxnre.base.settings import Size, StaticFraction
from jaxnre.evaluate.decoders import link_scores
from jaxnre.evaluate.inputs import row_pairs
from jaxnre.evaluate.links import Similarity, area_of, precision_of
from jaxnre.evaluate.scores import Scores, seed_of
from jaxnre.evaluate.splits import host_rng
from jaxnre.evaluate.tracking import Method, applied_by, data_name, events_of, track
from jaxnre.graph import Events, Snapshots
from jaxnre.graph.compiled import Signature
from jaxnre.graph.compress import first_places
from jaxnre.graph.cuts import cut
from jaxnre.graph.events import pair_codes
from jaxnre.graph.times import as_numbers

Negatives = Literal["random", "historical", "inductive"]
Scorer = Callable[[np.ndarray], Any]

_WINDOW = 0.15
_BATCH, _USUAL_FITS = 200, 10


class EventSplit(NamedTuple):
    """Three stretches of a stream, on the same ids."""

    train: Events
    validation: Events
    test: Events


def split_events(
    events: Events, *, validation_ratio: StaticFraction = 0.15, test_ratio: StaticFraction = 0.15
) -> EventSplit:
    """Split a stream in time. Events of one time stay together, in the earlier part."""
    Signature(split_events).bind(**locals())
    first, second = (
        share_end(events, x) for x in (1 - validation_ratio - test_ratio, 1 - test_ratio)
    )
    if first == second:
        raise InputError("No time is left for validation. Raise `validation_ratio`.")
    return EventSplit(events[:first], events[first:second], events[second:])


def share_end(events: Events, share: float) -> int:
    """The number of events up to the time by which a share of them has passed."""
    end = int(events.whole_times(round(share * events.num_events))) if events.num_events else 0
    if not 0 < end < events.num_events:
        raise InputError(
            f"A cut after {100 * share:g}% of {events.num_events:,} events leaves no earlier or no "
            "later time. Choose ratios that leave both."
        )
    return end


def edge_bank(
    past: Events,
    pairs: np.ndarray,
    *,
    memory: Literal["everything", "window", "interval", "threshold"] = "everything",
) -> np.ndarray:
    """The baseline that scores 1 for a pair that it remembers (Poursafaei et al., 2022).

    Args:
        past: The events so far. If they are directed, (u, v) differs from (v, u).
        pairs: Rows, a pair a line.
        memory: All events; the last 15%; those within the mean time between a pair's repeats; or
            the pairs with at least the mean number of events.
    """
    Signature(edge_bank).bind(**locals())
    asked = pair_codes(row_pairs(pairs, past.ids), past.directed)
    past = past[np.asarray(past.contacts)]
    codes, times = pair_codes(past.pairs, past.directed), past.times
    if memory == "window" and len(codes):
        codes = codes[times >= times[int((1 - _WINDOW) * (len(times) - 1))]]
    elif memory != "everything" and len(codes):
        known, firsts, counts = np.unique(codes, return_index=True, return_counts=True)
        lasts = len(codes) - 1 - np.unique(codes[::-1], return_index=True)[1]
        interval = np.mean(as_numbers(times[lasts] - times[firsts]) / np.maximum(counts - 1, 1))
        recent = as_numbers(times[-1] - times) <= interval
        codes = codes[recent] if memory == "interval" else known[counts >= counts.mean()]
    codes = np.append(np.sort(codes), -1)
    return np.asarray(codes[np.searchsorted(codes[:-1], asked)] == asked, np.float32)


def future_links(
    key: Array,
    method: Method,
    stream: Events | Snapshots,
    *,
    test_ratio: StaticFraction = 0.15,
    negatives: Negatives = "random",
    num_negatives: Size = 1,
    batch_size: Size | None = None,
    similarity: Similarity = "fitted",
) -> Scores:
    """Score the last events batch by batch, each from earlier ones only (Yu et al., 2023).

    Each batch is one run of `ap` and `auc` and, with several negatives, of `mrr`. Ties count half.
    No batch parts the events of one time.

    Args:
        key: Decides the negatives, which are the same for every method at one batch size.
        method: One for `track`, which is fitted once if `infer` can apply it; or
            a function of `(past, pairs)`, such as `edge_bank`.
        stream: Events; or snapshots, of which those that begin after the cut are the batches, and
            at least the last.
        test_ratio: The share of the events to test on.
        negatives: The same source with any of the stream's targets; a pair that was linked before
            the batch and is not in it; or such a pair that was first linked after the cut. Random
            pairs make up for too few.
        num_negatives: For each event.
        batch_size: For events. By default 200, or a tenth of the test events for a method that
            takes graphs or is fitted on each batch. Compare methods at one size.
        similarity: See `link_scores`.
    """
    Signature(future_links).bind(**locals())
    rng, direct = host_rng(key), data_name(method) == "pairs"
    if isinstance(stream, Snapshots):
        events, ends = events_of(stream), np.asarray(stream.ends)
        start = round((1 - test_ratio) * events.num_events)
    else:
        events = Signature(split_events).clean("events", stream)
        start, total = share_end(events, 1 - test_ratio), events.num_events
        size = batch_size or usual_batch_size(method, total - start)
        ends = np.unique(events.whole_times(np.append(np.arange(start, total, size), total)))
    first = min(int(np.searchsorted(ends, start)), len(ends) - 2)
    if first < 0:
        raise InputError("One snapshot has no future to test on. Cut two or more.")
    scorers: Iterator[Scorer]
    if direct:
        scorers = (functools.partial(method, events[:end]) for end in ends[first:])
    else:
        settings = (getattr(stream, x, None) for x in ("memory", "weigh"))
        steps = cut(events[: ends[-2]], ends[:-1], *settings)
        scorers = (
            functools.partial(link_scores, x, similarity=similarity, directed=events.directed)
            for x in track(key, method, steps, start=first, refit=False)
        )
    runs, draw = [], _Negatives(rng, events, negatives, int(ends[first]))
    for (begin, end), scorer in zip(itertools.pairwise(ends[first:]), scorers, strict=False):
        positives = events[begin:end].links
        if len(positives):
            others = draw(begin, end, np.repeat(positives, num_negatives, axis=0))
            runs.append(_metrics(scorer(np.vstack([positives, others])), len(positives)))
    if not runs:
        raise InputError("No edge is added after the cut. Raise `test_ratio`.")
    return Scores.of(
        {name: [run[name] for run in runs] for name in runs[0]},
        f"the last {events.num_events - ends[first]:,} events in {len(runs):,} batches, each "
        f"against {num_negatives} {negatives} from {seed_of(key)}",
    )


def usual_batch_size(method: Method, num_tested: int) -> int:
    """See `future_links`."""
    streaming = data_name(method) == "events" and applied_by(method)
    return (
        _BATCH
        if data_name(method) == "pairs" or streaming
        else max(-(-num_tested // _USUAL_FITS), 1)
    )


class _Negatives:
    def __init__(self, rng: np.random.Generator, events: Events, kind: str, start: int) -> None:
        self.rng, self.kind, self.pairs = rng, kind, events.pairs
        self.sources, self.targets = np.unique(events.sources), np.unique(events.targets)
        self.codes = pair_codes(self.pairs, events.directed)
        firsts = first_places(self.codes)
        self.firsts = firsts[firsts >= start] if kind == "inductive" else firsts

    def __call__(self, begin: int, end: int, positives: np.ndarray) -> np.ndarray:
        count = len(positives)
        drawn = np.column_stack([positives[:, 0], self.rng.choice(self.targets, count)])
        if self.kind == "random":
            return drawn
        drawn[:, 0] = self.rng.choice(self.sources, count)
        earlier = self.firsts[self.firsts < begin]
        earlier = earlier[~np.isin(self.codes[earlier], self.codes[begin:end])]
        chosen = self.rng.choice(earlier, min(count, len(earlier)), replace=False)
        drawn[: len(chosen)] = self.pairs[chosen]
        return self.rng.permutation(drawn)


def _metrics(scores: Any, count: int) -> dict[str, float]:
    scores = np.asarray(scores, np.float64)
    if scores.ndim != 1 or len(scores) <= count or len(scores) % count or np.isnan(scores).any():
        raise InputError("The method must give one score for each pair, and no NaN.")
    found = separation(scores[:count], scores[count:])
    if len(scores) > 2 * count:
        found["mrr"] = np.mean(1 / mean_ranks(scores[:count], scores[count:].reshape(count, -1)))
    return found


def mean_ranks(own: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """The rank of each score beside its line of rivals. One that ties counts half."""
    return np.asarray(
        1 + (np.sum(rivals > own[:, None], 1) + np.sum(rivals >= own[:, None], 1)) / 2
    )


def separation(positives: np.ndarray, negatives: np.ndarray) -> dict[str, float]:
    """`average_precision` and `auc` on the host, where no new length has to be compiled."""
    return {
        "ap": float(precision_of(np, positives, negatives)),
        "auc": float(area_of(np, positives, negatives)),
    }
