"""What every training loop takes to report progress and to keep checkpoints."""

import os
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Protocol

from jaxnre.base.errors import InputError
from jaxnre.base.tracing import is_concrete

Progress = Callable[[int, int], object]
HOOKS = "progress", "checkpoint"  # the arguments that do not change a result
NO_TRACED_CHECKPOINT = (
    "Checkpoints cannot be kept under `jit`, `vmap` or a sweep. Make plain calls, each with a "
    "folder of its own."
)


class Checkpoints(Protocol):
    """Where the state is kept between runs. `jaxnre.Checkpoint` keeps it in a folder."""

    def of(self, arguments: Mapping[str, Any]) -> Checkpoints:
        """Those of a call with these arguments."""

    def part(self, number: int) -> Checkpoints:
        """Those of one of a call's several runs of training."""

    def resumed[S](self, fresh: S) -> AbstractContextManager[tuple[S, Callable[[S], object]]]:
        """The state to go on from, and a function to call with the state after every round.

        A state is a pytree with `round`, and with `losses`, which has a place for each round.
        """


Folder = Checkpoints | str | os.PathLike[str]


def resumed[S](
    checkpoint: Folder | None, arguments: Mapping[str, Any], fresh: S
) -> AbstractContextManager[tuple[S, Callable[[S], object]]]:
    """`Checkpoints.resumed` for a call of a loop, which may have no checkpoint."""
    if isinstance(checkpoint, str | os.PathLike):
        raise InputError("The loops take `checkpoint=jaxnre.Checkpoint(folder)`, not a path.")
    if checkpoint and not is_concrete((fresh, dict(arguments))):
        raise InputError(NO_TRACED_CHECKPOINT)
    return checkpoint.of(arguments).resumed(fresh) if checkpoint else nullcontext((fresh, id))
