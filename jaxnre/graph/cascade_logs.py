"""Observed cascades: who took part in each, and when."""

import dataclasses
from collections.abc import Iterable
from typing import Any

import jax
import numpy as np
from jax import Array

from jaxnre.base.errors import InputError
from jaxnre.base.tracing import pytree, static
from jaxnre.graph.compress import first_places, stable_order
from jaxnre.graph.ids import Ids, numbered
from jaxnre.graph.times import as_numbers, exact_times


@pytree
class Members:
    """The users of several cascades, end to end.

    Attributes:
        offsets: The entries of cascade c are `offsets[c]` to `offsets[c + 1]`.
        nodes: Each entry's row in `ids`.
        ids: The users.
        names: The cascades.
    """

    offsets: Array
    nodes: Array
    ids: Ids = static()
    names: Ids = static()

    @property
    def num_nodes(self) -> int:
        """The number of users."""
        return len(self.ids)

    @property
    def sizes(self) -> np.ndarray:
        """The number of users in each cascade."""
        return np.diff(np.asarray(self.offsets))

    @property
    def owners(self) -> np.ndarray:
        """The cascade of each entry."""
        return np.repeat(np.arange(len(self.names)), self.sizes)

    def rows_in(self, ids: Ids) -> np.ndarray:
        """Each entry's row among other ids, or -1."""
        rows = ids.find(self.ids)
        if rows.max() < 0:
            raise InputError(
                f"No user of these cascades is known. Their ids look like {self.ids!r} and the "
                f"others like {ids!r}. Give both one type and spelling."
            )
        return rows[np.asarray(self.nodes)]

    def anonymous(self) -> Any:
        """The same arrays with numbers for ids and names."""
        ids, names = (Ids(range(len(x))) for x in (self.ids, self.names))
        return dataclasses.replace(self, ids=ids, names=names)

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}({len(self.names):,} cascades, {self.num_nodes:,} users, "
            f"{self.nodes.shape[-1]:,} entries)"
        )


@pytree
class CascadeLog(Members):
    """Cascades in order of time. Build one with `from_cascades` or `read_cascades`.

    Attributes:
        delays: The time since the cascade's first entry, which is its source.
        ranks: How many distinct times came before. Unlike `delays`, these are exact.
    """

    delays: Array
    ranks: Array

    def __getitem__(self, name: Any) -> list[Any]:
        """The users of a cascade, in order."""
        first, end = np.asarray(self.offsets)[self.names.index(name) + np.arange(2)]
        return list(self.ids[np.asarray(self.nodes)[first:end]])

    __iter__ = None
    __repr__ = Members.__repr__

    @property
    def sources(self) -> list[Any]:
        """The id of each cascade's first user."""
        return list(self.ids[np.asarray(self.nodes)[np.asarray(self.offsets)[:-1]]])

    def select(self, names: Iterable[Any]) -> CascadeLog:
        """Some of the cascades, in their old order, with every user kept in `ids`."""
        chosen = np.unique(self.names.rows(names))
        if not len(chosen):
            raise InputError("Select at least one cascade.")
        kept = np.isin(self.owners, chosen)
        offsets = np.append(0, self.sizes[chosen].cumsum()).astype(np.int32)
        arrays = [np.asarray(x)[kept] for x in (self.nodes, self.delays, self.ranks)]
        offsets, nodes, delays, ranks = jax.device_put([offsets, *arrays])
        return CascadeLog(offsets, nodes, self.ids, Ids(self.names[chosen]), delays, ranks)


def from_cascades(cascades: Any, users: Any = None, times: Any = None) -> CascadeLog:
    """A log from three columns, or from a list or a mapping of cascades.

    A user who turns up twice in a cascade counts the first time. Of users with the earliest time,
    the first listed is the source.

    Args:
        cascades: The cascade of each entry or, with no other columns, the cascades themselves. Each
            lists `(user, time)`, or users in order.
        users: The user of each entry.
        times: Numbers, or dates, which are taken in seconds.

    Example:
        >>> from_cascades({"rumour": [("eve", 1.7e9 + 1), ("bob", 1.7e9)]})["rumour"]
        ['bob', 'eve']
    """
    if users is None:
        cascades, users, times = _columns(cascades)
    if times is None or not 0 < len(cascades) == len(users) == len(times):
        raise InputError("Give a cascade, a user and a time for each of one or more entries.")
    return log_of_rows(*numbered(cascades), *numbered(users), times)


def log_of_rows(
    names: Ids, owners: np.ndarray, ids: Ids, nodes: np.ndarray, times: Any
) -> CascadeLog:
    """`from_cascades` for entries that are already rows among `names` and `ids`."""
    times = exact_times(times)
    order = np.argsort(times, kind="stable")
    order = order[stable_order(owners[order])]
    pairs = owners[order].astype(np.int64) * len(ids) + nodes[order]
    order = order[first_places(pairs)]
    owners, nodes, times = owners[order], nodes[order], times[order]
    offsets = np.append(0, np.bincount(owners).cumsum())
    ranks = np.append(0, np.cumsum(times[1:] != times[:-1]))
    delays, ranks = (x - x[offsets[owners]] for x in (times, ranks))
    arrays = [x.astype(np.int32) for x in (offsets, nodes, ranks)]
    offsets, users, ranks, delays = jax.device_put([*arrays, as_numbers(delays).astype(np.float32)])
    return CascadeLog(offsets, users, ids, names, delays, ranks)


def _columns(cascades: Any) -> list[Any]:
    if hasattr(cascades, "columns"):
        raise InputError("These cascades are a data frame. Use `read_cascades`.")
    entries = [
        (name, *(item if isinstance(item, tuple | list | np.ndarray) else (item, place)))
        for name, items in (cascades.items() if hasattr(cascades, "items") else enumerate(cascades))
        for place, item in enumerate(items.items() if hasattr(items, "items") else items)
    ]
    if {len(entry) for entry in entries} != {3}:
        raise InputError("Give one or more cascades, each a list of users or of (user, time).")
    return list(zip(*entries, strict=True))
