"""Types for settings. Each says what values are allowed, and whether they are static or traced.

`compiled` and `method` read these from a function's annotations, so that the signature is the one
place that describes a setting, for validation, for `jit` and for the command line.
"""

import dataclasses
import inspect
import math
import types
import typing
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from jaxnre.base.errors import InputError
from jaxnre.base.tracing import is_concrete

_INT32_END = 2**31


@dataclasses.dataclass(frozen=True)
class Number:
    """A number within bounds, or a vector of them."""

    wanted: str
    low: float = -math.inf
    high: float = math.inf
    low_included: bool = True
    high_included: bool = False
    integer: bool = False
    vector: bool = False
    per_node: bool = False  # one number or a vector
    static: bool = False

    def allows(self, value: Any) -> Any:
        """Whether a value, traced or not, is in range."""
        above = value >= self.low if self.low_included else value > self.low
        below = value <= float(self.high) if self.high_included else value < float(self.high)
        return (above & below & (value > -math.inf)).all()

    def clean(self, name: str, value: Any) -> Any:
        """Check a value and give it the one type for which the function is compiled."""
        dtype = np.int32 if self.integer else np.float32
        concrete = is_concrete(value)
        if self.static and not concrete:
            raise InputError(
                f"`{name}` decides a shape and cannot be traced. Loop over it instead or, in a "
                "method of your own, annotate it as a `Size`."
            )
        array = np.asarray(value) if concrete else jnp.asarray(value)
        valid = array.dtype.kind in ("iu" if self.integer else "iuf")
        valid = (
            valid and array.ndim in (self.vector, self.vector or self.per_node) and array.size > 0
        )
        if valid and concrete:
            with np.errstate(over="ignore"):
                valid = self.allows(array) and (self.integer or self.allows(array.astype(dtype)))
        if not valid:
            sweep = " To sweep over values, use `jax.vmap`." * (array.ndim > self.vector)
            raise InputError(f"`{name}` must be {self.wanted}, got {value!r}.{sweep}")
        return array.item() if self.static else array.astype(dtype)[()]


@dataclasses.dataclass(frozen=True)
class Static:
    """Any hashable value, or one of a few choices."""

    choices: tuple[Any, ...] = ()
    static: bool = True

    def clean(self, name: str, value: Any) -> Any:
        """Check that a value is one of the choices."""
        if self.choices and value not in self.choices:
            choices = ", ".join(map(repr, self.choices))
            raise InputError(f"`{name}` must be one of {choices}, got {value!r}.")
        return value


@dataclasses.dataclass(frozen=True)
class Strings(Static):
    """One or more strings."""

    def clean(self, name: str, value: Any) -> Any:
        """The strings as a tuple."""
        items = tuple(value) if isinstance(value, list | tuple) else (value,)
        if not items or not all(isinstance(item, str) for item in items):
            raise InputError(f"`{name}` must be one or more strings, got {value!r}.")
        return items


Rule = Number | Static


def whole_number(least: int, *, static: bool) -> Number:
    """The rule for an integer setting."""
    return Number(
        f"a whole number of at least {least}", least, _INT32_END, integer=True, static=static
    )


Size = Annotated[int, whole_number(1, static=True)]
LargeSize = Annotated[int, dataclasses.replace(whole_number(1, static=True), high=2**63)]
Length = Annotated[int, whole_number(2, static=True)]
Order = Annotated[ArrayLike, whole_number(1, static=False)]
Count = Annotated[ArrayLike, whole_number(0, static=False)]
Real = Annotated[ArrayLike, Number("a finite number")]
Positive = Annotated[ArrayLike, Number("a finite number above 0", 0, low_included=False)]
NotNegative = Annotated[ArrayLike, Number("finite and not negative", 0)]
Fraction = Annotated[ArrayLike, Number("between 0 and 1, exclusive", 0, 1, low_included=False)]
StaticFraction = Annotated[
    float, Number("between 0 and 1, exclusive", 0, 1, low_included=False, static=True)
]
DropRate = Annotated[ArrayLike, Number("from 0 to below 1", 0, 1)]
Share = Annotated[ArrayLike, Number("from 0 to 1", 0, 1, high_included=True)]
Horizon = Annotated[ArrayLike, Number("a time of 0 or more", 0, high_included=True)]
Rates = Annotated[ArrayLike, Number("finite and not negative", 0, per_node=True)]
Chances = Annotated[ArrayLike, Number("from 0 to 1", 0, 1, high_included=True, per_node=True)]
Mixture = Annotated[Any, Number("a vector of finite weights, none negative", 0, vector=True)]
Names = Annotated[Sequence[str], Strings()]
Coefficients = Annotated[Any, Number("a non-empty vector of finite numbers", vector=True)]


def rules_of(function: Callable[..., Any]) -> dict[str, Rule]:
    """The rule of each parameter whose annotation carries one. `Literal` and `bool` are choices."""
    hints = {name: p.annotation for name, p in inspect.signature(function).parameters.items()}
    return {name: rule for name, hint in hints.items() if (rule := _rule_in(hint))}


def _rule_in(hint: Any) -> Rule | None:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if hint is bool:
        return Static((False, True))
    if origin is Literal:
        return Static(arguments)
    if origin is Annotated:
        return next((extra for extra in arguments if isinstance(extra, Rule)), None)
    if origin in (typing.Union, types.UnionType) and arguments[1:] == (type(None),):
        return _rule_in(arguments[0])
    return None
