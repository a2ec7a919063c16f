"""Batches of events in which no node occurs twice (Kumar et al., 2019)."""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from jaxnre.base.settings import Size
from jaxnre.base.tracing import set_at, take
from jaxnre.graph import Events, compiled

_NEVER = 2**31 - 1


class EventBatches(NamedTuple):
    """Windows in order of time, each cut into batches that can be worked on at once.

    Attributes:
        windows: For each event, the number of the first one after its window.
        order: The events, batch by batch. Those of a window keep its places.
        levels: The batch of each of those.
    """

    windows: Array
    order: Array
    levels: Array


@compiled
def event_batches(events: Events, window_size: Size = 200) -> EventBatches:
    """Put each event into the first batch of its window after those of its two nodes' last events.

    A window has about `window_size` events, and never parts those of one time. Padding comes last.
    """
    real, places = events.sources >= 0, jnp.arange(events.num_events, dtype=jnp.int32)
    ranks = jnp.where(real, events.ranks, _NEVER)
    firsts = lax.cummax(jnp.where(ranks != jnp.roll(ranks, 1), places, 0))
    numbers = jnp.where(real, firsts // window_size, _NEVER)

    def place(state: Any, event: Any) -> Any:
        (latest, floor, top), (ends, opens) = state, event
        floor = jnp.where(opens, top, floor)
        level = 1 + jnp.maximum(floor, jnp.maximum(take(latest, ends[0]), take(latest, ends[1])))
        return (set_at(latest, ends, level), floor, jnp.maximum(top, level)), level

    start = jnp.zeros(events.num_nodes, jnp.int32), jnp.int32(0), jnp.int32(0)
    ends, opens = jnp.stack([events.sources, events.targets], 1), numbers != jnp.roll(numbers, 1)
    levels, order = lax.sort_key_val(lax.scan(place, start, (ends, opens))[1], places)
    windows = jnp.searchsorted(numbers, numbers, side="right").astype(jnp.int32)
    return EventBatches(windows, order, levels)
