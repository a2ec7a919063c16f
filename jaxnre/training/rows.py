"""The training loop for a table under any differentiable loss, such as a margin."""

import functools
from typing import Any, Protocol

import jax
import jax.numpy as jnp
import optax
from jax import Array, lax

from jaxnre.base.bits import Stream
from jaxnre.base.memory import require_room
from jaxnre.base.platforms import platform
from jaxnre.base.settings import Positive, Size
from jaxnre.base.tracing import ceil_div, pytree, take
from jaxnre.graph.compiled import checked
from jaxnre.training.hooks import HOOKS, Folder, Progress
from jaxnre.training.models import Fit, ModelState, ModelTrainer, run_epochs
from jaxnre.training.updates import Optimizer, Table, is_elementwise

_MIN_ROUNDS, _MAX_ROUND_STEPS = 16, 256
_CURVATURE = 2.0  # of a squared distance


class RowTask(Protocol):
    """A pytree that draws batches, and scores the rows that they touch.

    If an example pulls on a row harder than one squared distance does, give it a `curvature`.
    """

    @property
    def batch_size(self) -> int: ...

    def draw(self, stream: Stream, done: Array) -> tuple[Array, Any]:
        """Rows of the table, in any shape and with -1 for none, and the rest of a batch.

        `done` is the share of training that has passed.
        """

    def loss(self, vectors: Array, parameters: Any, batch: Any) -> Array:
        """The sum over a batch, given the vectors of its rows. A row of -1 has some other's."""


@pytree
class RowTrainer(ModelTrainer):
    """`data` is a `RowTask`, and the parameters are a table and a pytree of others."""

    shared_rate: Any

    def moments(self, parameters: Any) -> Any:
        table, shared = parameters
        own, load = super().moments(table), jnp.zeros(len(table), jnp.float32)
        return own, load, optax.adam(self.shared_rate).init(shared)

    def descended(self, state: ModelState) -> tuple[tuple[Any, Any], Array]:
        task, steps = self.data, jnp.arange(self.num_examples + 1)
        done = ((state.round + steps / self.num_examples) / self.num_epochs).astype(jnp.float32)
        streams = jax.vmap(state.stream.fork)(steps)

        # A step reads the next one's rows last. Were they read first, XLA would copy the table.
        def fetched(table: Array, step: Any) -> Any:
            rows, batch = task.draw(Stream(streams.offset[step]), done[step])
            return rows.ravel(), take(table, rows), batch

        def descend(carry: Any, step: Array) -> tuple[Any, Array]:
            table, shared, moments, (rows, vectors, batch) = carry
            loss, slopes = jax.value_and_grad(task.loss, (0, 1))(vectors, shared, batch)
            decay, by_row = 1 - done[step], slopes[0].reshape(len(rows), -1)
            load = getattr(task, "curvature", _CURVATURE) * (self.optimizer is optax.sgd)
            table = table.updated(self.optimizer, self.learning_rate, decay, (rows, by_row, load))
            moves, moments = optax.adam(self.shared_rate * decay).update(slopes[1], moments)
            shared, following = optax.apply_updates(shared, moves), fetched(table.vectors, step + 1)
            return (table, shared, moments, following), loss / task.batch_size

        (vectors, shared), (own, load, moments) = state[:2]
        start = Table(vectors, own, load), shared, moments, fetched(vectors, 0)
        (table, shared, moments, _), losses = lax.scan(descend, start, steps[:-1])
        return ((table.vectors, shared), (*table[1:], moments)), losses


def rows_per_step(num_rows: int, num_parts: int = 1) -> int:
    """A batch size that touches a small share of the rows, with whole registers for each part."""
    unit = 8 * num_parts
    return unit * max(min(num_rows // 16, platform().step_tokens // 2) // unit, 1)


@functools.partial(jax.jit, static_argnames=("num_rows", "dim"))
def random_table(key: Array, num_rows: int, dim: int, length: float) -> Array:
    """Rows of about this length to start from, unless there is no room to train them."""
    require_room(lambda d: 7 * num_rows * d, "`dim`", dim, f"Training {num_rows:,} vectors")
    return Stream.of(key).noise((num_rows, dim), -(2**30)) * length * (3 / dim) ** 0.5


@checked
def fit_rows(
    key: Array,
    task: RowTask,
    table: Array,
    parameters: Any = (),
    *,
    num_steps: Size,
    learning_rate: Positive = 0.01,
    shared_rate: Positive = 0.001,
    optimizer: Optimizer = optax.sgd,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Fit:
    """Minimise a task's loss over a table and other parameters. A step costs the rows it touches.

    Both rates fall linearly to zero. The settings not listed here are those of `fit_tables`.

    Args:
        task: Such as a margin between sampled pairs.
        table: Where to start, such as `random_table`.
        parameters: Any pytree that every batch uses, such as an encoder. Adam trains it.
        num_steps: The number of batches, which is rounded up to whole rounds.
        learning_rate: The table's.
        shared_rate: That of `parameters`.

    Returns:
        A `Fit`, whose `parameters` are the table and the others.
    """
    arguments = {k: v for k, v in locals().items() if k not in HOOKS}
    is_elementwise(optimizer)
    num_rounds = max(ceil_div(num_steps, _MAX_ROUND_STEPS), min(num_steps, _MIN_ROUNDS))
    sizes = ceil_div(num_steps, num_rounds), 1, num_rounds
    loss: Any = None
    trainer = RowTrainer(task, learning_rate, 1, loss, None, optimizer, *sizes, shared_rate)
    fresh = trainer.init(key, (table, parameters))
    return run_epochs(trainer, fresh, arguments, progress, checkpoint)
