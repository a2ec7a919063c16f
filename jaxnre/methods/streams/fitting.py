"""Training a model of node memory, and giving it later events."""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import Array

from jaxnre import training
from jaxnre.base.errors import InputError
from jaxnre.base.memory import require_room
from jaxnre.base.tracing import is_concrete
from jaxnre.graph import Embedding, Events
from jaxnre.methods.fitted import flattened, nested, padded_rows
from jaxnre.methods.streams.clocks import clock_of, continuing
from jaxnre.methods.streams.memory import Batch, Dynamics, Rows, Scan, Weights, empty_memory
from jaxnre.nn.projection import glorot

_NEGATIVES_EACH = 4
_LEAST_WINDOWS = 8


def in_several_windows(arguments: dict[str, Any]) -> dict[str, Any]:
    """Preparation: a cell learns only from events that are scored after others were taken in."""
    events = arguments["events"]
    if is_concrete(events) and events.num_events > 1 and events.ranks[0] == events.ranks[-1]:
        raise InputError(
            f"All the events are at {events.times[0]}, so none can be predicted from another. "
            "Give finer times, or use a method that takes a graph."
        )
    largest = 1 << (events.num_events // _LEAST_WINDOWS | 1).bit_length() - 1
    return {"batch_size": min(arguments["batch_size"], largest)}


def fit_memory(
    key: Array, model: Dynamics, events: Events, batch_size: int, **loop: Any
) -> Embedding:
    """Train, and then pass over the events once more with the final weights."""

    def floats(dim: int) -> float:
        tables = jax.eval_shape(lambda: empty_memory(dataclasses.replace(model, dim=dim), 1))
        return 3 * events.num_nodes * (sum(x.size for x in tables.values()) + 3 * dim)

    require_room(floats, "`dim`", model.dim, f"The memory of {events.num_nodes:,} nodes")
    scan, start = _started(key, events, model, batch_size)
    fit = training.fit_sequence(key, scan, start, optimizer=_clipped_adam, **loop)
    clock = clock_of(events)
    vectors, kept = _passed(scan, fit.parameters, None, clock["time/now"])
    kinds = events.kind_names if hasattr(model, "num_kinds") else None
    return Embedding(
        vectors, events.ids, None, fit.status, fit.losses, parameters=kept | clock, vocabulary=kinds
    )


def _clipped_adam(rate: Any) -> optax.GradientTransformation:
    return optax.chain(optax.clip(1.0), optax.adam(rate))


@functools.partial(jax.jit, static_argnums=(2, 3))
def _started(key: Array, events: Events, model: Dynamics, batch_size: int) -> tuple[Scan, Weights]:
    def drawn(number: int, shape: tuple[int, ...]) -> Array:
        if len(shape) == 1:
            return jnp.zeros(shape, jnp.float32)
        lines = math.prod(shape[:-2])
        matrix = glorot(jax.random.fold_in(key, number), (*shape[-2:], lines))
        return jnp.moveaxis(matrix, 2, 0).reshape(shape)

    weights = {name: drawn(k, shape) for k, (name, shape) in enumerate(model.shapes().items())}
    return Scan.of(events, model, batch_size), weights


@jax.jit
def _passed(
    scan: Scan, weights: Weights, memory: Any, now: Array
) -> tuple[Array, dict[str, Array]]:
    memory = scan.all_taken_in(weights, memory or scan.start()[0])
    nodes = jnp.arange(scan.events.num_nodes, dtype=jnp.int32)
    vectors, links = scan.model.outputs(
        weights, scan.seen(weights, nodes, memory, memory["state"], now)
    )
    kept = {"weights": weights, "memory": memory, "links": links, "time": {"pace": scan.pace}}
    return vectors, flattened(kept)


def taking_in(model_of: Callable[[Embedding], Dynamics]) -> Callable[..., Embedding]:
    """The function by which `infer` gives later events to the fitted models of one method."""

    def apply(events: Events, fitted: Embedding, now: Any = None) -> Embedding:
        (events, clock), kept = continuing(events, fitted), nested(fitted)
        scan = _scan(
            events.anonymous(),
            kept["time"]["pace"],
            model_of(fitted),
            fitted.settings["batch_size"],
        )
        memory = {
            name: padded_rows(table, events.num_nodes) for name, table in kept["memory"].items()
        }
        parameters = fitted.parameters | clock
        now = parameters["time/now"] if now is None else now
        vectors, new = _passed(scan, kept["weights"], memory, now)
        return dataclasses.replace(
            fitted, vectors=vectors, ids=events.ids, parameters=parameters | new
        )

    return apply


@functools.partial(jax.jit, static_argnums=(2, 3))
def _scan(events: Events, pace: Array, model: Dynamics, batch_size: int) -> Scan:
    return dataclasses.replace(Scan.of(events, model, batch_size), pace=pace)


def link_shapes(dim: int) -> dict[str, tuple[int, ...]]:
    """Of a perceptron on two vectors."""
    return {
        "left": (dim, dim),
        "right": (dim, dim),
        "hidden": (dim,),
        "out": (dim, 1),
        "odds": (1,),
    }


def link_outputs(weights: Weights, vectors: Array) -> Rows:
    """That perceptron as a `Decoder`."""
    left, right = vectors @ weights["left"] + weights["hidden"], vectors @ weights["right"]
    return {"left": left, "right": right, "weights": weights["out"][:, 0]}


def link_objective(weights: Weights, batch: Batch, vectors: Callable[[Any], Array]) -> Array:
    """The perceptron's cross-entropy, against other targets."""
    left = vectors(batch.sources) @ weights["left"] + weights["hidden"]
    right, others = (vectors(x) @ weights["right"] for x in (batch.targets, batch.others))
    # Unrolled, since a CPU is slow to sum the gradient over a short first axis.
    hidden = (jax.nn.relu(left + x) for x in (right, *dealt(others, len(left))))
    logits = jnp.stack([x @ weights["out"][:, 0] for x in hidden]) + weights["odds"]
    return training.link_loss(logits[0], logits[1:])


def dealt(others: Array, count: int) -> Array:
    """A few of the shared rows for each of `count` events, on a first axis."""
    size = len(others) // _NEGATIVES_EACH
    parts = others.reshape(_NEGATIVES_EACH, 1, size, *others.shape[1:])
    lines = jnp.broadcast_to(parts, (_NEGATIVES_EACH, -(-count // size), *parts.shape[2:]))
    return lines.reshape(_NEGATIVES_EACH, -1, *others.shape[1:])[:, :count]
