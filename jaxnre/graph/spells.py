"""A sparse matrix that changes in steps, in memory linear in its changes."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
lazy import polars as pl

from jaxnre.base.errors import InputError
from jaxnre.base.tracing import ceil_div, pytree, running_sum, set_at, static, take
from jaxnre.graph.compress import stable_order
from jaxnre.graph.features import Compressed

_LEAST_CAPACITY = 2**8
_NEVER = 2**31 - 1
_ROUNDING = 1e-7  # of the amounts that were added and taken away, which were float32


def rounded_capacity(size: int) -> int:
    """One of four sizes to a doubling, so that matrices of like size share compiled code."""
    unit = 1 << max(size.bit_length() - 3, 0)
    return max(int(unit * ceil_div(size, unit)), _LEAST_CAPACITY)


class Order(NamedTuple):
    """Spells line by line: those of line i are `starts[i]` to `starts[i + 1]`."""

    starts: Array
    places: Array
    spells: Array | None  # their numbers, unless that is their order


@pytree
class Spells:
    """Each value that an entry takes, with the steps from `firsts` to before `ends` that it lasts.

    Attributes:
        rows: The spells by row, then column, then time, as the other arrays have them.
        columns: The same by column. `None` if the matrix is symmetric.
        gains: The value less the one before. A value can be 0.
        capacity: No step has more entries.
        most_changes: No step but the first changes more.
        binary: Whether every value is 0 or 1.
    """

    rows: Order
    columns: Order | None
    values: Array
    gains: Array
    firsts: Array
    ends: Array
    capacity: int = static()
    most_changes: int = static()
    binary: bool = static()

    @classmethod
    def of(
        cls,
        places: tuple[np.ndarray, np.ndarray],
        steps: np.ndarray,
        amounts: np.ndarray,
        shape: tuple[int, int],
        *,
        symmetric: bool = False,
        bounds: tuple[float, float] = (0, np.inf),
    ) -> Spells:
        """From the amounts that are added to some places at some steps. Sums are clipped."""
        order = stable_order(steps)
        codes = (places[0].astype(np.int64) * shape[1] + places[1])[order]
        by_place = stable_order(codes)
        codes, steps, amounts = codes[by_place], steps[order[by_place]], amounts[order[by_place]]
        totals = np.clip(_running_totals(codes, amounts), *bounds)
        if not np.all(np.abs(totals) <= np.finfo(np.float32).max):
            raise InputError("A sum of weights does not fit float32. Rescale the weights.")
        last = (np.diff(codes, append=-1) != 0) | (np.diff(steps, append=-1) != 0)
        codes, steps, values = codes[last], steps[last], totals[last].astype(np.float32)
        gains = values - np.roll(values, 1) * (np.diff(codes, prepend=-1) == 0)
        codes, steps, values, gains = (x[gains != 0] for x in (codes, steps, values, gains))
        ends = np.where(np.diff(codes, append=-1) == 0, np.roll(steps, -1), _NEVER)
        sizes = np.bincount(steps, (values != 0) * 1.0 - (values != gains), minlength=1).cumsum()
        spare = 0, rounded_capacity(len(codes)) - len(codes)

        def lines(own: np.ndarray, other: np.ndarray, size: int, spells: Any = None) -> Order:
            starts = np.append(0, np.bincount(own, minlength=size).cumsum()).astype(np.int32)
            if spells is not None:
                other = other[spells]
                spells = np.append(spells, len(codes) + np.arange(spare[1])).astype(np.int32)
            return Order(starts, np.pad(other.astype(np.int32), spare), spells)  # type: ignore[arg-type]

        i, j = np.divmod(codes, shape[1])
        columns = None if symmetric else lines(j, i, shape[1], stable_order(j))
        arrays = [np.pad(x, spare) for x in (values, gains, steps.astype("i4"), ends.astype("i4"))]
        return cls(
            *jax.device_put((lines(i, j, shape[0]), columns, *arrays)),
            capacity=rounded_capacity(int(sizes.max())),
            most_changes=rounded_capacity(int(np.bincount(steps[steps > 0]).max(initial=0))),
            binary=bool(np.all((values == 0) | (values == 1))),
        )  # type: ignore[misc]

    def live(self, step: Any) -> Array:
        """Which spells are entries at a step."""
        return (self.firsts <= step) & (step < self.ends) & (self.values != 0)

    def at(self, step: Any, order: Order, values: Array) -> tuple[Compressed, Array]:
        """A step's entries by line, with one of `values` each; and each spell's place there."""
        live = self.live(step)
        if order.spells is not None:
            live, values = take(live, order.spells), take(values, order.spells)
        before = jnp.pad(running_sum(live.astype(jnp.int32)), (1, 0))
        slots = jnp.where(live, before[:-1], -1)
        packed = (
            set_at(jnp.zeros(self.capacity, x.dtype), slots, x) for x in (order.places, values)
        )
        return Compressed(take(before, order.starts), *packed), slots

    def changes(self, step: Any) -> tuple[Array, Array, Array]:
        """The numbers of the spells that start at a step, then -1; their rows; and their gains."""
        starting = (self.firsts == step) & (self.gains != 0)
        counts, places = running_sum(starting.astype("int32")), jnp.arange(self.most_changes)
        spells = jnp.where(places < counts[-1], jnp.searchsorted(counts, places + 1), -1)
        rows = jnp.searchsorted(self.rows.starts, spells, side="right") - 1
        return spells, rows, jnp.where(spells < 0, 0, take(self.gains, spells))


def _running_totals(codes: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """Within each run of one code. What is left of cancelled amounts becomes 0."""
    if amounts.dtype.kind == "i":
        running, new = np.cumsum(amounts), np.diff(codes, prepend=-1) != 0
        return np.asarray(running - (running - amounts)[new][np.cumsum(new) - 1])
    sums = pl.DataFrame({"code": codes, "total": amounts.astype(np.float64)}).select(
        pl.col("total").cum_sum().over("code")
    )["total"]
    totals = sums.to_numpy()
    return np.where(np.abs(totals) > _ROUNDING * np.abs(amounts), totals, 0)
