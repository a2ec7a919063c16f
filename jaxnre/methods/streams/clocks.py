"""Later events, on the rows, the kinds and the clock of a fitted model."""

import dataclasses
from typing import Any

import jax.numpy as jnp
import numpy as np

from jaxnre.base.errors import InputError
from jaxnre.graph import Embedding, Events, Ids
from jaxnre.graph.times import as_numbers, moment


def clock_of(events: Events) -> dict[str, Any]:
    """The parameters that say when padded events begin and end."""
    last = jnp.maximum(jnp.sum(events.sources >= 0) - 1, 0)
    return {
        "time/type": np.frombuffer(events.time_type.encode(), np.uint8),
        "time/first": events.time_bits[0],
        "time/first_clock": events.elapsed[0],
        "time/last": jnp.asarray(events.time_bits)[last],
        "time/now": jnp.asarray(events.elapsed)[last],
    }


def time_type(fitted: Embedding) -> str:
    """That of the fitted events."""
    return np.asarray(fitted.parameters["time/type"]).tobytes().decode()


def _time(fitted: Embedding, name: str) -> np.ndarray:
    return np.array(fitted.parameters[f"time/{name}"]).view(time_type(fitted))


def on_clock(fitted: Embedding, times: np.ndarray) -> np.ndarray:
    """Times as `Events.elapsed` of the stream that was fitted. None may be before its end."""
    last = _time(fitted, "last")
    if len(times) and moment(times[0], last) < last:
        raise InputError(
            f"The model has taken in events up to {last[0]}, and {times[0]} is earlier. Give only "
            "what is new."
        )
    offset = np.asarray(fitted.parameters["time/first_clock"], np.float64).sum()
    elapsed = as_numbers(times - _time(fitted, "first")) + offset
    return np.column_stack([elapsed, elapsed - elapsed.astype(np.float32)]).astype(np.float32)


def at_time(fitted: Embedding, time: Any) -> np.ndarray:
    """One time on the fitted clock."""
    return on_clock(fitted, moment(time, _time(fitted, "last"))[None])[0]


def continuing(events: Events, fitted: Embedding) -> tuple[Events, dict[str, Any]]:
    """The events on the fitted ids and then any new ones; and the clock's parameters after them."""
    rows = fitted.ids.find(events.ids)
    new = np.flatnonzero(rows < 0)
    rows[new] = len(fitted.ids) + np.arange(len(new))
    kinds = None
    if fitted.vocabulary is not None:
        names = events.kind_names or Ids([""])
        known = fitted.vocabulary.find(names)[
            0 * events.sources if events.kinds is None else events.kinds
        ]
        if np.any(known < 0):
            raise InputError(
                f"Each event must be of a kind that was fitted: {fitted.vocabulary!r}."
            )
        kinds = known
    elapsed, clock = on_clock(fitted, events.times), {}
    if events.num_events:
        last = events.times[-1:].astype(_time(fitted, "last").dtype)
        clock = {"time/last": last.view(np.uint32), "time/now": elapsed[-1]}
    joined = dataclasses.replace(
        events,
        sources=rows[events.sources],
        targets=rows[events.targets],
        elapsed=elapsed,
        kinds=kinds,
        kind_names=fitted.vocabulary,
        ids=Ids([*fitted.ids, *events.ids[new]]) if len(new) else fitted.ids,
        features=None,
        types=None,
    )
    return joined, clock


def grown(table: Any, num_nodes: int) -> Any:
    """A table with rows of zeros for new nodes."""
    if len(table) == num_nodes:
        return table
    return jnp.pad(table, [(0, num_nodes - len(table))] + [(0, 0)] * (table.ndim - 1))
