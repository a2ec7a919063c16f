"""Applying an optax optimizer to the rows of a table that a batch touched."""

import functools
import re
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array
from jax.extend.core import jaxprs_in_params

from jaxnre.base.errors import InputError
from jaxnre.base.mesh import read_rows, write_rows
from jaxnre.base.settings import Static
from jaxnre.base.tracing import add_at, set_at, take

Optimizer = Annotated[Callable[[Any], optax.GradientTransformation], Static()]

_DAMPING = 0.5
_PROBE_SHAPE = (131, 137)  # large enough for optimizers that factor their state to do so


@functools.cache
def is_elementwise(optimizer: Optimizer) -> bool:
    """Whether an optimizer treats every entry of a table on its own, as SGD and Adam do.

    It does if no operation in its trace turns an array of the table's shape into another shape.
    """
    if not callable(optimizer):
        raise InputError(
            "`optimizer` must be a function of the learning rate: pass `optax.adam`, not "
            "`optax.adam(0.01)`, and set `learning_rate`."
        )

    def keeps_shape(jaxpr: Any) -> bool:
        for equation in jaxpr.eqns:
            inner = list(jaxprs_in_params(equation.params))
            shapes_in, shapes_out = (
                {getattr(v.aval, "shape", ()) for v in side}
                for side in (equation.invars, equation.outvars)
            )
            reshapes = _PROBE_SHAPE in shapes_in and shapes_out != {_PROBE_SHAPE}
            if not all(map(keeps_shape, inner)) or (reshapes and not inner):
                return False
        return True

    return keeps_shape(_one_step(optimizer).jaxpr)


def described(optimizer: Optimizer) -> Any:
    """What tells an optimizer from others: its name if it is optax's own, or else its trace."""
    name = getattr(optimizer, "__name__", "")
    if optimizer is getattr(optax, name, None):
        return name
    traced = _one_step(optimizer)
    return re.sub(r"0x[0-9a-f]+", "", str(traced.jaxpr)), traced.consts


def _one_step(optimizer: Optimizer) -> Any:
    def step(table: Array, rate: Array) -> Any:
        transform = optimizer(rate)
        return transform.update(table, transform.init(table), table)

    table, rate = (jax.ShapeDtypeStruct(shape, jnp.float32) for shape in (_PROBE_SHAPE, ()))
    return jax.make_jaxpr(step)(table, rate)


def update_rows(
    optimizer: Optimizer,
    learning_rate: Array,
    decay: Array,
    table: Array,
    state: Any,
    rows: Array,
    gradients: Array,
) -> tuple[Array, Any]:
    """One optimizer step, scaled by `decay`. Rows can repeat, and a row of -1 is ignored.

    An elementwise optimizer sees only the touched rows of the table and of its own state, so the
    momentum of other rows stands still. Any other optimizer takes a dense step over the whole
    table.
    """
    transform: Any = optimizer(learning_rate)
    if optimizer is optax.sgd:  # linear, so repeated rows need no merging
        updates, state = transform.update(gradients, state)
        return write_rows(add_at, table, rows, decay * updates), state
    if not is_elementwise(optimizer):
        dense = write_rows(add_at, jnp.zeros_like(table), rows, gradients)
        updates, state = transform.update(dense, state, table)
        return table + decay * updates, state

    def per_row(leaf: Any) -> bool:
        return jnp.shape(leaf) == table.shape

    def write_back(whole: Array, part: Array) -> Array:
        if not per_row(whole):
            return part
        return write_rows(set_at, whole, rows, part)

    rows, slots = jnp.unique(rows, return_inverse=True, size=len(rows), fill_value=-1)
    gradients = add_at(jnp.zeros_like(gradients), slots, gradients)
    touched = jax.tree.map(lambda leaf: read_rows(leaf, rows) if per_row(leaf) else leaf, state)
    updates, touched = transform.update(gradients, touched, read_rows(table, rows))
    table = write_rows(add_at, table, rows, decay * updates)
    return table, jax.tree.map(write_back, state, touched)


class Table(NamedTuple):
    """One table under training."""

    vectors: Array
    optimizer_state: Any
    load: Array  # scratch space, zero between steps

    def updated(
        self, optimizer: Optimizer, rate: Any, decay: Any, *sides: tuple[Array, Array, Any]
    ) -> Table:
        """`update_rows` for some sets of rows, gradients and loads, damped by each row's load.

        Pairs that meet on one row in one step would overshoot together, so they share it.
        """
        vectors, state, load = self
        for rows, _, loads in sides:
            load = add_at(load, rows, loads)
        dampings = [1 / (1 + _DAMPING * rate * decay * take(load, side[0])) for side in sides]
        steps = [(side[0], side[1] * x[:, None]) for side, x in zip(sides, dampings, strict=True)]
        if optimizer is not optax.sgd:  # which is linear, and twice as fast without the joining
            steps = [jax.tree.map(lambda *parts: jnp.concatenate(parts), *steps)]
        for rows, gradients in steps:
            vectors, state = update_rows(optimizer, rate, decay, vectors, state, rows, gradients)
        zeros = 0 * sum(dampings)  # so that clearing waits for every read
        for rows, _, _ in sides:
            load = load.at[rows].min(zeros, mode="drop", wrap_negative_indices=False)
        return Table(vectors, state, load)
