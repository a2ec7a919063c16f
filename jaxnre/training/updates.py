"""Applying an optax optimizer to the rows of a table that a batch touched."""

import functools
import re
from collections.abc import Callable
from typing import Annotated, Any

import jax
import jax.numpy as jnp
import optax
from jax import Array
from jax.extend.core import jaxprs_in_params

from jaxnre.base.errors import InputError
from jaxnre.base.mesh import read_rows, write_rows
from jaxnre.base.settings import Static
from jaxnre.base.tracing import add_at, set_at

Optimizer = Annotated[Callable[[Any], optax.GradientTransformation], Static()]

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
