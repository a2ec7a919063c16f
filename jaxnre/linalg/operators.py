"""Matrices that are known only by their product with a block of columns."""

import abc
from collections.abc import Callable
from typing import Any, overload

import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from jaxnre.base import mesh
from jaxnre.base.errors import InputError
from jaxnre.base.memory import require_floats
from jaxnre.base.settings import whole_number
from jaxnre.base.tracing import ceil_div, pytree, repeat, static

PANEL_WIDTH = 64  # columns of a dense matrix that are worked on together, to stay in cache


def dot(left: ArrayLike, right: ArrayLike) -> Array:
    """A matrix product at full float32 precision, which GPUs and TPUs do not use by default."""
    return jnp.matmul(left, right, precision=lax.Precision.HIGHEST)


def over_panels(
    num_columns: int, visit: Callable[[Array, Array, Array], Array], state: Array
) -> Array:
    """Fold `visit(state, start, new)` over panels of columns.

    All panels have one width, so the last may overlap the one before; `new` marks its other
    columns.
    """
    width = min(PANEL_WIDTH, num_columns)

    def step(panel: Array, state: Array) -> Array:
        start = jnp.minimum(panel * width, num_columns - width)
        return visit(state, start, start + jnp.arange(width) >= panel * width)

    return lax.fori_loop(0, ceil_div(num_columns, width), step, state)


class Operator(abc.ABC):
    """A lazy matrix, and a pytree. `@`, `+`, `-`, `*`, `**` and `.T` give lazy matrices again.

    A new kind of operator is a `pytree` class with `shape`, `apply` and `T`.

    Example:
        >>> shift = Dense(jnp.array([[0.0, 1.0], [0.0, 0.0]]))
        >>> ((identity(2) + 2 * shift) ** 3).T.dense().tolist()
        [[1.0, 0.0], [6.0, 1.0]]
    """

    __array_ufunc__ = None  # makes NumPy defer to the reflected methods below

    @property
    @abc.abstractmethod
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""

    @property
    @abc.abstractmethod
    def T(self) -> Operator:
        """The transpose."""

    @abc.abstractmethod
    def apply(self, block: Array) -> Array:
        """The product with a two-dimensional array."""

    def columns(self, start: ArrayLike, width: int) -> Array:
        """`width` columns from `start` on, which must all exist."""
        chosen = jnp.arange(self.shape[1])[:, None] == start + jnp.arange(width)
        return self.apply(chosen.astype(jnp.float32))

    def dense(self) -> Array:
        """The whole matrix, computed a few columns at a time."""
        num_rows, num_columns = self.shape
        require_floats(
            num_rows * num_columns,
            f"A dense {num_rows:,} x {num_columns:,} matrix",
            "Use the operator's products instead",
        )

        def fill(matrix: Array, start: Array, new: Array) -> Array:
            return lax.dynamic_update_slice_in_dim(matrix, self.columns(start, len(new)), start, 1)

        return over_panels(num_columns, fill, mesh.split(jnp.zeros(self.shape, jnp.float32)))

    @overload
    def __matmul__(self, other: Operator) -> Operator: ...
    @overload
    def __matmul__(self, other: ArrayLike) -> Array: ...
    def __matmul__(self, other: Any) -> Any:
        other = other if isinstance(other, Operator) else jnp.asarray(other)
        if len(other.shape) not in (1, 2) or other.shape[0] != self.shape[1]:
            raise InputError(f"Cannot multiply shapes {self.shape} and {other.shape}.")
        if isinstance(other, Operator):
            return Product(self, other)
        block = other.astype(jnp.promote_types(other.dtype, jnp.float32))
        return self.apply(block) if block.ndim == 2 else self.apply(block[:, None])[:, 0]

    def __rmatmul__(self, other: ArrayLike) -> Array:
        return (self.T @ jnp.asarray(other).T).T

    def __add__(self, other: Operator) -> Operator:
        if not isinstance(other, Operator) or other.shape != self.shape:
            raise InputError(
                f"Only another operator of shape {self.shape} can be added to this one."
            )
        return Sum(self, other)

    def __mul__(self, factor: ArrayLike) -> Operator:
        if isinstance(factor, Operator) or jnp.ndim(factor):
            raise InputError(
                "`*` scales an operator by a number. Use `@`, with `Diagonal` for rows."
            )
        return Product(Diagonal(jnp.full(self.shape[0], factor, jnp.float32)), self)

    __rmul__ = __mul__

    def __truediv__(self, divisor: ArrayLike) -> Operator:
        return self * (1 / divisor)

    def __neg__(self) -> Operator:
        return self * -1

    def __sub__(self, other: Operator) -> Operator:
        return self + -other

    def __pow__(self, exponent: ArrayLike) -> Operator:
        return Power(square(self), whole_number(0, static=False).clean("exponent", exponent))


@pytree
class Dense(Operator):
    """A stored matrix, or its transpose."""

    matrix: Array
    transposed: bool = static(default=False)

    @property
    def shape(self) -> tuple[int, int]:
        rows, columns = self.matrix.shape
        return (columns, rows) if self.transposed else (rows, columns)

    @property
    def T(self) -> Operator:
        return Dense(self.matrix, not self.transposed)

    def apply(self, block: Array) -> Array:
        return dot(self.dense(), block)

    def columns(self, start: ArrayLike, width: int) -> Array:
        panel = lax.dynamic_slice_in_dim(self.matrix, start, width, axis=1 - self.transposed)
        return panel.T if self.transposed else panel

    def dense(self) -> Array:
        return self.matrix.T if self.transposed else self.matrix


@pytree
class Diagonal(Operator):
    """A matrix that scales rows, or columns if it stands on the right."""

    entries: Array

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.entries), len(self.entries)

    @property
    def T(self) -> Operator:
        return self

    def apply(self, block: Array) -> Array:
        return self.entries[:, None] * block


@pytree
class Sum(Operator):
    """`left + right`."""

    left: Operator
    right: Operator

    @property
    def shape(self) -> tuple[int, int]:
        return self.left.shape

    @property
    def T(self) -> Operator:
        return Sum(self.left.T, self.right.T)

    def apply(self, block: Array) -> Array:
        return self.left.apply(block) + self.right.apply(block)

    def columns(self, start: ArrayLike, width: int) -> Array:
        return self.left.columns(start, width) + self.right.columns(start, width)


@pytree
class Product(Operator):
    """`left @ right`."""

    left: Operator
    right: Operator

    @property
    def shape(self) -> tuple[int, int]:
        return self.left.shape[0], self.right.shape[1]

    @property
    def T(self) -> Operator:
        return Product(self.right.T, self.left.T)

    def apply(self, block: Array) -> Array:
        return self.left.apply(self.right.apply(block))

    def columns(self, start: ArrayLike, width: int) -> Array:
        if isinstance(self.right, Diagonal):
            scales = lax.dynamic_slice_in_dim(self.right.entries, start, width)
            return self.left.columns(start, width) * scales
        return self.left.apply(self.right.columns(start, width))


@pytree
class Power(Operator):
    """`base ** exponent`. The exponent can be traced; `jax.grad` needs `max_exponent` too."""

    base: Operator
    exponent: ArrayLike
    max_exponent: int | None = static(default=None)

    @property
    def shape(self) -> tuple[int, int]:
        return self.base.shape

    @property
    def T(self) -> Operator:
        return Power(self.base.T, self.exponent, self.max_exponent)

    def apply(self, block: Array) -> Array:
        return repeat(self.base.apply, block, self.exponent, self.max_exponent)


def identity(size: int) -> Operator:
    """The identity matrix."""
    return Diagonal(jnp.ones(size, jnp.float32))


def as_operator(matrix: Operator | ArrayLike) -> Operator:
    """An operator as it is, and a two-dimensional array as `Dense`."""
    if isinstance(matrix, Operator):
        return matrix
    if getattr(matrix, "ndim", None) != 2:
        raise InputError(
            f"Expected an operator or a matrix, got {type(matrix).__name__}. For a graph, pass "
            "`proximity.adjacency(graph)`."
        )
    return Dense(jnp.asarray(matrix, jnp.float32))


def square(matrix: Operator | ArrayLike) -> Operator:
    """`as_operator`, for a matrix that has to be square."""
    operator = as_operator(matrix)
    if operator.shape[0] != operator.shape[1]:
        raise InputError(f"The matrix must be square, got shape {operator.shape}.")
    return operator
