"""Small helpers for code that runs both plainly and under JAX's transforms."""

import dataclasses
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any, dataclass_transform

import jax
import jax.numpy as jnp
from jax import Array
from jax.custom_batching import custom_vmap
from jax.typing import ArrayLike

from jaxnre.base.platforms import platform

_BLOCK = 16


def static(**options: Any) -> Any:
    """Mark a field of a `pytree` class as part of its structure rather than its data."""
    return dataclasses.field(metadata={"static": True}, **options)


@dataclass_transform(
    frozen_default=True, eq_default=False, field_specifiers=(static, dataclasses.field)
)
def pytree[T](cls: type[T]) -> type[T]:
    """Make a class an immutable dataclass that JAX's transforms can see into."""
    return jax.tree_util.register_dataclass(dataclasses.dataclass(frozen=True, eq=False)(cls))


def is_concrete(tree: Any) -> bool:
    """Whether every value can be read now, that is, none is being traced."""
    return not any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(tree))


def take(table: Array, rows: ArrayLike) -> Array:
    """`table[rows]`, without JAX's range tests. A row out of range gives some row of the table."""
    return table.at[rows].get(mode="promise_in_bounds", wrap_negative_indices=False)


def add_at(
    table: Array, rows: ArrayLike | tuple[Array, ...], values: ArrayLike, *, grouped: bool = False
) -> Array:
    """`table.at[rows].add(values)`, where rows out of range, -1 included, are left out.

    The result's bits do not depend on the timing of threads. `grouped` promises that the repeats of
    a row are adjacent, which spares a GPU a sort.
    """
    turns: Iterable[tuple[Any, Any]] = [(rows, values)]
    if platform().racing_adds and jnp.issubdtype(table.dtype, jnp.floating):
        turns = _unrepeated(table, rows if isinstance(rows, tuple) else (rows,), values, grouped)
    for rows, values in turns:
        table = table.at[rows].add(values, mode="drop", wrap_negative_indices=False)
    return table


def _unrepeated(
    table: Array, index: tuple[Any, ...], values: Any, grouped: bool
) -> Iterator[tuple[tuple[Array, ...], Array]]:
    """The same additions in a few turns, none of which has a place twice.

    Sorted places are cut into blocks. A turn has the sums of the runs that end inside a block, and
    leaves each block's last run to the next turn.
    """
    places, line = jnp.stack(jnp.broadcast_arrays(*index), axis=-1), table.shape[len(index) :]
    values = jnp.broadcast_to(values, places.shape[:-1] + line).astype(table.dtype)
    places = places.reshape(-1, len(index)).astype(jnp.int32)
    values = values.reshape(len(places), math.prod(line))
    if not grouped:
        order = jnp.lexsort(places.T)
        places, values = take(places, order), take(values, order)
    while len(places):
        count = ceil_div(len(places), _BLOCK)
        padding = (0, count * _BLOCK - len(places)), (0, 0)
        places = jnp.pad(places, padding, constant_values=-1).reshape(count, _BLOCK, -1)
        values = jnp.pad(values, padding).reshape(count, 1, _BLOCK, values.shape[1])
        same = (places[:, :, None] == places[:, None]).all(axis=3, keepdims=True)
        sums = jnp.where(same, values, 0).sum(axis=2)
        after = places[:, -1:] if count > 1 else -1
        ends = jnp.where(jnp.diff(places, axis=1, append=after).any(2, keepdims=True), places, -1)
        yield jnp.unstack(ends, axis=2), sums.reshape(count, _BLOCK, *line)
        places, values = (places[:, -1], sums[:, -1]) if count > 1 else (places[:0], sums)


def sum_by(rows: Array, values: Array, num_rows: int) -> Array:
    """The sum of the values that belong to each row."""
    return add_at(jnp.zeros((num_rows, *values.shape[1:]), values.dtype), rows, values)


@jax.custom_vjp
def look_up(table: Array, rows: Array) -> Array:
    """`take`, with a gradient that is summed by `add_at`. Rows of -1 pass none on."""
    return take(table, rows)


look_up.defvjp(
    lambda table, rows: (take(table, rows), (table, rows)),
    lambda saved, slopes: (add_at(jnp.zeros_like(saved[0]), saved[1], slopes), None),
)


def set_at(table: Array, rows: ArrayLike, values: ArrayLike) -> Array:
    """`table.at[rows].set(values)`, where rows out of range, -1 included, are left out."""
    return table.at[rows].set(values, mode="drop", wrap_negative_indices=False)


def running_sum(values: Array) -> Array:
    """`jnp.cumsum` of a vector of integers. On a CPU a plain loop compiles and runs faster."""

    def loop(values: Array) -> Array:
        zero = jnp.zeros((), values.dtype)
        return jax.lax.scan(lambda total, value: (total + value,) * 2, zero, values)[1]

    def parallel(values: Array) -> Array:
        return jnp.cumsum(values, dtype=values.dtype)

    return jax.lax.platform_dependent(values, cpu=loop, default=parallel)


def ceil_div(dividend: Any, divisor: Any) -> Any:
    """Integer division, rounding up."""
    return (dividend + divisor - 1) // divisor


def safe_power(values: Array, exponent: ArrayLike) -> Array:
    """A power of positive values, and zero (with zero gradient) elsewhere."""
    positive = values > 0
    return jnp.where(positive, jnp.where(positive, values, 1) ** exponent, 0)


@custom_vmap
def sweep_max(value: Array) -> Array:
    """The value itself or, under `vmap`, its maximum over the members.

    A loop whose bound differs between members copies its whole state at every turn. A loop whose
    extra turns change nothing avoids that by passing its bound through here.
    """
    return value


@sweep_max.def_vmap
def _(size: int, batched: list[bool], value: Array) -> tuple[Array, bool]:
    return sweep_max(value.max(axis=0) if batched[0] else value), False


def repeat[T](step: Callable[[T], T], start: T, count: ArrayLike, max_count: int | None) -> T:
    """Apply `step` a traced number of times. With `max_count`, `jax.grad` flows through."""
    if max_count is None:
        return jax.lax.fori_loop(0, count, lambda _, state: step(state), start)

    def masked_step(turn: Array, state: T) -> T:
        return jax.tree.map(lambda new, old: jnp.where(turn < count, new, old), step(state), state)

    return jax.lax.fori_loop(0, max_count, masked_step, start)
