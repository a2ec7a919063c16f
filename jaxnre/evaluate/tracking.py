"""Any method, snapshot by snapshot."""

import dataclasses
import inspect
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxnre.base.errors import InputError, raise_on_failure
from jaxnre.base.settings import Positive, StaticFraction
from jaxnre.evaluate.classification import f1_scores, top_k_labels
from jaxnre.evaluate.inputs import as_embedding, scorable_labels
from jaxnre.evaluate.linear import fit_linear, with_intercept
from jaxnre.evaluate.scales import Granularity, granularity
from jaxnre.evaluate.scores import Scores, penalty_of, seed_of
from jaxnre.evaluate.splits import host_rng
from jaxnre.graph import Embedding, Graph, Snapshots
from jaxnre.graph.compiled import Signature
from jaxnre.linalg import dot, rotation

Method = Callable[..., Any]


def data_name(method: Method) -> str:
    """What a method calls its data: its second parameter."""
    names = list(inspect.signature(method).parameters) if callable(method) else []
    if len(names) < 2:
        raise InputError(
            "This takes a method, such as `jaxnre.dhpe`, since a fitted embedding may have seen "
            "the future. Bind its settings with `functools.partial`."
        )
    return names[1]


def track(
    key: Array, method: Method, snapshots: Snapshots, *, start: int = 0, refit: bool = True
) -> Iterator[Embedding]:
    """An embedding for each snapshot from `start` on, which has seen nothing later.

    An incremental method is updated. Any other is fitted anew, on the `graph`, the `snapshots` so
    far or the `events` so far, as it names its data; its vectors are then rotated, scale by scale,
    to lie nearest to the last ones. Bind settings with `functools.partial`. Without `refit`, a
    method that `infer` can apply to snapshots or events is fitted at `start` alone.

    Example:
        >>> steps = nre.from_snapshots([nre.ring(5), nre.star(4)])
        >>> [x.vectors.shape for x in track(jax.random.key(0), nre.dhpe, steps)]
        [(5, 128), (5, 128)]
    """
    Signature(track).bind(key, method, snapshots)
    snapshots[start]
    inner = getattr(method, "func", method)
    if hasattr(inner, "update"):
        states = _updated(key, inner, getattr(method, "keywords", {}), snapshots)
        return (x for step, x in enumerate(states) if step >= start % len(snapshots))
    if not refit and applied_by(method) and data_name(method) != "graph":
        return _applied(key, method, snapshots, start % len(snapshots))
    return _refitted(key, method, data_name(method), snapshots, start % len(snapshots))


def _updated(key: Array, method: Any, settings: Any, snapshots: Snapshots) -> Iterator[Embedding]:
    settings = {name: value for name, value in settings.items() if name != "progress"}
    yield (state := method.init(key, snapshots[0], **settings))
    for step in range(1, len(snapshots)):
        yield (state := method.update(key, state, snapshots.change(step)))


def applied_by(method: Method) -> Any:
    """The function by which `infer` applies a method's results, if there is one."""
    return getattr(getattr(method, "func", method), "applied", None)


def _applied(key: Array, method: Method, snapshots: Snapshots, start: int) -> Iterator[Embedding]:
    past, timed = snapshots[: start + 1], data_name(method) == "events"
    yield (found := method(key, events_of(past) if timed else past))
    for step in range(start + 1, len(snapshots)):
        past = snapshots[: step + 1]
        yield (
            found := applied_by(method)(events_of(past)[past.ends[-2] :] if timed else past, found)
        )


def _refitted(
    key: Array, method: Method, takes: str, snapshots: Snapshots, start: int
) -> Iterator[Embedding]:
    last = None
    for step in range(start, len(snapshots)):
        past, graph = snapshots[: step + 1], snapshots[step]
        data = events_of(past) if takes == "events" else past if takes == "snapshots" else graph
        found = as_embedding(method(key, data), snapshots.ids)
        if last is not None:
            found = _aligned(found, last)
        yield found
        last = 0 * found.vectors if last is None else last
        last = jnp.where(graph.total_degrees[:, None] > 0, found.vectors, last)


def events_of(snapshots: Snapshots) -> Any:
    """The stream that some snapshots were cut from."""
    if snapshots.events is None:
        raise InputError("This needs the events. Cut the snapshots with `events.snapshots()`.")
    return snapshots.events


def _aligned(found: Embedding, last: Array) -> Embedding:
    """Parameters that belong to the unturned vectors stay as they are."""
    cuts = np.cumsum(found.scale_widths[:-1], dtype=int)
    parts = (jnp.split(x, cuts, axis=1) for x in (found.vectors, last))
    turn = jax.scipy.linalg.block_diag(*map(rotation, *parts, strict=True))
    vectors, context = jax.tree.map(lambda x: dot(x, turn), (found.vectors, found.context))
    return dataclasses.replace(found, vectors=vectors, context=context)


def snapshot_classification(
    key: Array,
    method: Method,
    snapshots: Snapshots,
    labels: Any,
    *,
    train_ratio: StaticFraction = 0.5,
    c: Positive = 1.0,
    start: int = 0,
) -> Scores:
    """`node_classification` of each embedding of `track`. Each snapshot is one run of the result.

    The labelled nodes are split once. A snapshot trains on and tests those that it has, and
    scores NaN if it lacks either kind.
    """
    Signature(snapshot_classification).bind(**locals())
    member = scorable_labels(snapshots.ids, labels)
    trains = host_rng(key).random(len(member)) < train_ratio
    runs = []
    for step, found in enumerate(track(key, method, snapshots, start=start), start):
        if found.labels_seen is not None:
            raise InputError("This method was given labels, which would be tested. Leave them out.")
        scores, status = _classified(found.vectors, snapshots[step].anonymous(), member, trains, c)
        raise_on_failure(status, "The classifier", "Lower `c`, or rescale the vectors")
        runs.append(scores)
    return Scores(
        jnp.stack(runs, axis=1),
        ("micro_f1", "macro_f1"),
        f"{100 * train_ratio:g}% of labels from {seed_of(key)}, over {len(runs)} snapshots; "
        f"logistic regression, {penalty_of(c)}",
    )


@jax.jit
def _classified(vectors: Array, graph: Graph, member: Array, trains: Array, c: Array) -> Any:
    usable = (graph.total_degrees > 0) & member.any(axis=1)
    weights, status = fit_linear(vectors, member, c=c, known=usable & trains)
    truth = member & (usable & ~trains)[:, None]
    predicted = top_k_labels(dot(with_intercept(vectors), weights), truth.sum(axis=1))
    scorable = truth.any() & jnp.any(usable & trains)
    return jnp.where(scorable, jnp.stack(f1_scores(truth, predicted)), jnp.nan), status


def snapshot_scales(
    key: Array, method: Method, snapshots: Snapshots, *, start: int = 0
) -> list[Granularity]:
    """The `granularity` of each embedding of `track`, whose `best` is that snapshot's scale."""
    found = track(key, method, snapshots, start=start)
    return [granularity(snapshots[step], x) for step, x in enumerate(found, start)]
