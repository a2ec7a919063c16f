"""What a model of timed edges remembers of its input, so that later input is taken alike."""

import dataclasses
from typing import Any

import jax.numpy as jnp
import numpy as np

from jaxnre.base.errors import InputError
from jaxnre.evaluate.decoders import ON_RIGHT
from jaxnre.graph import Embedding, Events, Ids, Snapshots
from jaxnre.graph.cuts import cut
from jaxnre.graph.ids import SIDES

Timed = Events | Snapshots


def conventions(stream: Timed) -> dict[str, Any]:
    """How a stream was read and cut. A result keeps these among its settings."""
    if isinstance(stream, Events):
        return {"directed": stream.directed, "removals": stream.removals or stream.weights is None}
    cutting = {"memory": stream.memory, "weigh": stream.weigh}
    return {"directed": stream.directed} | ({} if stream.events is None else cutting)


def sides(stream: Timed) -> dict[str, Any]:
    """For a stream that was read as bipartite, the parameter that says which nodes are items."""
    if stream.types is None or tuple(stream.types.names) != ("left", "right"):
        return {}
    return {ON_RIGHT: jnp.asarray(stream.types.codes)[:, None] == 1}


def has_side_ids(ids: Ids) -> bool:
    """Whether each side has ids of its own."""
    return str(ids[0]).startswith(SIDES)


def applied(function: Any, stream: Timed, fitted: Embedding) -> Embedding:
    """`function(stream, fitted)`, for a stream that was read and cut as the fitted one."""
    for name, value in conventions(stream).items():
        if name != "removals" and value != (wanted := fitted.settings.get(name, value)):
            raise InputError(
                f"This model was fitted with `{name}={wanted!r}`. Read and cut these events so too."
            )
    if has_side_ids(fitted.ids) and not has_side_ids(stream.ids):
        raise InputError("This model was fitted with `bipartite=True`. Read these events so too.")
    found = function(stream, fitted)
    events = stream if isinstance(stream, Events) else stream.events
    if ON_RIGHT not in fitted.parameters or found.ids == fitted.ids:
        return found
    items = fitted.ids[np.flatnonzero(fitted.parameters[ON_RIGHT])]
    items = {*items, *(() if events is None else events.ids[np.unique(events.targets)])}
    on_right = np.array([[node in items] for node in found.ids])
    return dataclasses.replace(found, parameters=found.parameters | {ON_RIGHT: on_right})


def in_fitted_kinds(events: Events, fitted: Embedding) -> Events:
    """The events with the kinds numbered as the model's are, or without any if it has none."""
    kinds = None
    if fitted.vocabulary is not None:
        numbers = fitted.vocabulary.find(events.kind_names or Ids([""]))
        kinds = numbers[0 * events.sources if events.kinds is None else events.kinds]
        if np.any(kinds < 0):
            raise InputError(
                f"Each event must be of a kind that was fitted: {fitted.vocabulary!r}. Drop the "
                "others, or fit again."
            )
    return dataclasses.replace(events, kinds=kinds, kind_names=fitted.vocabulary)


def on_fitted_ids(snapshots: Snapshots, fitted: Embedding) -> Snapshots:
    """Snapshots on the rows and the kinds of a model that has weights for each."""
    if snapshots.ids == fitted.ids and fitted.vocabulary in (None, snapshots.kind_names):
        return snapshots
    rows, events = fitted.ids.find(snapshots.ids), snapshots.events
    if events is None or np.any(rows < 0):
        raise InputError(
            f"{fitted.method} knows only the nodes and kinds that it was fitted on. Fit it again, "
            "or cut the snapshots from events among those."
        )
    ends = {"sources": rows[events.sources], "targets": rows[events.targets]}
    events = dataclasses.replace(events, ids=fitted.ids, features=None, types=None, **ends)
    return cut(in_fitted_kinds(events, fitted), snapshots.ends, snapshots.memory, snapshots.weigh)
