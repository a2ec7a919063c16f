"""The exceptions that jaxnre raises, and the statuses that stand for them under `jit`."""

import enum

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from jaxnre.base.tracing import is_concrete


class JaxnreError(Exception):
    """Base of every error that names its cause and a remedy."""


class InputError(JaxnreError, ValueError):
    """A file, graph or setting cannot be used as given."""


class UnknownIdError(InputError, KeyError):
    """No node has the id that was asked for."""

    __str__ = Exception.__str__  # KeyError would print the message in quotes


class TooLargeError(InputError, MemoryError):
    """A job would not fit in memory."""


class ComputationError(JaxnreError, RuntimeError):
    """A solver did not converge, or training diverged."""


class TableMismatch(UserWarning):
    """A table of labels or features lacks some nodes, or has ids that are no node."""


class Status(enum.IntEnum):
    """How a computation ended. Compiled code cannot raise, so it returns one of these."""

    OK = 0
    NOT_CONVERGED = 1
    DIVERGED = 2
    NOT_FINITE = 3
    BAD_SETTING = 4
    SERIES_DIVERGED = 5
    INNER_PEAK = 6
    OUT_OF_ORDER = 7

    def unless(self, condition: ArrayLike) -> Array:
        """`OK` where the condition holds, this status elsewhere."""
        return jnp.where(condition, np.int32(Status.OK), np.int32(self))


_EXPLANATIONS = {
    Status.NOT_CONVERGED: "the solver did not converge. Raise `tolerance` or lower `dim`",
    Status.DIVERGED: "training diverged. Lower `learning_rate`",
    Status.NOT_FINITE: (
        "the result is not finite. Check for NaN and negative weights, and rescale weights or "
        "settings that are too large for float32"
    ),
    Status.BAD_SETTING: "a traced setting is outside its range, or an order exceeds `max_order`",
    Status.SERIES_DIVERGED: "Katz's series diverges. Keep `decay` below 1 / spectral radius",
    Status.OUT_OF_ORDER: (
        "the change does not start from the state's last graph. Give each change once, in order"
    ),
    Status.INNER_PEAK: (
        "the polynomial peaks inside the spectrum, where no eigenpairs were computed. Use "
        "`weights` that are not negative, or raise `dim`"
    ),
}


def raise_on_failure(status: ArrayLike, subject: str, remedy: str = "") -> None:
    """Raise `ComputationError` if the status is concrete and any member of it is not `OK`."""
    if is_concrete(status) and (worst := Status(int(np.max(np.asarray(status), initial=0)))):
        cause, _, usual = _EXPLANATIONS[worst].partition(". ")
        raise ComputationError(f"{subject} failed: {cause}. {remedy or usual}".rstrip(". ") + ".")
