"""Later events, on the rows, the kinds and the clock of a fitted model."""

import dataclasses
from typing import Any

import jax.numpy as jnp
import numpy as np

from jaxnre.base.errors import InputError
from jaxnre.graph import Embedding, Events, Ids
from jaxnre.graph.times import as_numbers, moment
from jaxnre.methods.timed import in_fitted_kinds


def clock_of(events: Events) -> dict[str, Any]:
    """The parameters that say when padded events begin and end, and which came last."""
    last = jnp.maximum(events.live_count - 1, 0)
    latest = (events.ranks == jnp.asarray(events.ranks)[last]) & (events.sources >= 0)
    return {
        "time/type": np.frombuffer(events.time_type.encode(), np.uint8),
        "time/first": events.time_bits[0],
        "time/first_clock": events.elapsed[0],
        "time/last": jnp.asarray(events.time_bits)[last],
        "time/now": jnp.asarray(events.elapsed)[last],
        "time/latest": _tally(events.sources, events.targets, latest),
    }


def _tally(sources: Any, targets: Any, chosen: Any) -> Any:
    """The number of some events, and a checksum. The same code serves NumPy and JAX."""
    mixed = sources.astype("u4") * np.uint32(0x9E3779B1) + targets.astype("u4") + 1
    mixed *= mixed >> 15 | 1
    xp = mixed.__array_namespace__()
    return xp.stack([x.sum(dtype="u4") for x in (chosen, mixed * chosen)])


def time_type(fitted: Embedding) -> str:
    """That of the fitted events."""
    return np.asarray(fitted.parameters["time/type"]).tobytes().decode()


def _time(fitted: Embedding, name: str) -> np.ndarray:
    return np.array(fitted.parameters[f"time/{name}"]).view(time_type(fitted))


def on_clock(fitted: Embedding, times: np.ndarray, remedy: str) -> np.ndarray:
    """Times as `Events.elapsed` of the stream that was fitted. None may be before its end."""
    last = _time(fitted, "last")
    if len(times) and moment(times[0], last) < last:
        raise InputError(
            f"The model has taken in events up to {last[0]}, and {times[0]} is earlier. {remedy}."
        )
    offset = np.asarray(fitted.parameters["time/first_clock"], np.float64).sum()
    elapsed = as_numbers(times - _time(fitted, "first")) + offset
    return np.column_stack([elapsed, elapsed - elapsed.astype(np.float32)]).astype(np.float32)


def at_time(fitted: Embedding, time: Any) -> np.ndarray:
    """One time on the fitted clock."""
    return on_clock(fitted, moment(time, _time(fitted, "last"))[None], "Ask for a later time")[0]


def continuing(events: Events, fitted: Embedding) -> tuple[Events, dict[str, Any]]:
    """The events on the fitted ids and then any new ones; and the clock's parameters after them."""
    rows = fitted.ids.find(events.ids)
    new = np.flatnonzero(rows < 0)
    rows[new] = len(fitted.ids) + np.arange(len(new))
    signs = events.weights is not None and bool(np.all(np.abs(events.weights) == 1))
    joined = dataclasses.replace(
        in_fitted_kinds(events, fitted),
        sources=rows[events.sources],
        targets=rows[events.targets],
        elapsed=on_clock(fitted, events.times, "Give only what is new"),
        ids=Ids([*fitted.ids, *events.ids[new]]) if len(new) else fitted.ids,
        removals=signs and fitted.settings["removals"],
        features=None,
        types=None,
    )
    return joined, _advanced(fitted, joined) if events.num_events else {}


def _advanced(fitted: Embedding, events: Events) -> dict[str, Any]:
    times, known = events.times, np.asarray(fitted.parameters["time/latest"])
    tied, ends = times == _time(fitted, "last"), (events.sources, events.targets)
    if np.array_equal(_tally(*ends, tied & (np.arange(len(times)) < known[0])), known):
        raise InputError(
            f"The model has taken in these events of {times[0]} already. Give only what is new or, "
            "if they are true repeats, all the events of one time in one call."
        )
    first, last = np.append(_time(fitted, "first"), times[-1:])[:, None]  # of the finer type
    return {
        "time/type": np.frombuffer(last.dtype.str.encode(), np.uint8),
        "time/first": first.view(np.uint32),
        "time/last": last.view(np.uint32),
        "time/now": events.elapsed[-1],
        "time/latest": _tally(*ends, times == times[-1]) + known * tied[-1],
    }
