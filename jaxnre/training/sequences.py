"""The training loop for a model that carries a memory through a sequence."""

from typing import Any, Protocol

import jax
import jax.numpy as jnp
import optax
from jax import Array, lax

from jaxnre.base.bits import Stream
from jaxnre.base.settings import Positive, Size
from jaxnre.base.tracing import pytree
from jaxnre.graph.compiled import checked
from jaxnre.training.hooks import HOOKS, Folder, Progress
from jaxnre.training.models import Fit, ModelState, ModelTrainer, run_epochs
from jaxnre.training.updates import Optimizer, is_elementwise


class SequenceTask(Protocol):
    """A pytree that walks through its data in order. No gradient flows through the carry."""

    def start(self) -> Any:
        """The carry before the first step."""

    def has_more(self, carry: Any) -> Array: ...

    def advance(self, parameters: Any, carry: Any, stream: Stream) -> tuple[Any, Any]:
        """The next carry, and a batch."""

    def loss(self, parameters: Any, batch: Any) -> Array: ...


@pytree
class SequenceTrainer(ModelTrainer):
    """`data` is a `SequenceTask`. An epoch is one pass, as one loop."""

    def descended(self, state: ModelState) -> tuple[tuple[Any, Any], Array]:
        task: Any = self.data
        optimizer: Any = self.optimizer(self.learning_rate)
        decay = 1 - (state.round / self.num_epochs).astype(jnp.float32)

        def descend(now: Any) -> Any:
            carry, parameters, moments, stream, total, count = now
            carry, batch = task.advance(parameters, carry, stream)
            loss, slopes = jax.value_and_grad(task.loss)(parameters, batch)
            moves, moments = optimizer.update(slopes, moments, parameters)
            parameters = optax.tree.add_scale(parameters, decay, moves)
            return carry, parameters, moments, stream.fork(1), total + loss.astype("f4"), count + 1

        start = task.start(), *state[:2], state.stream, jnp.float32(0), jnp.float32(0)
        _, parameters, moments, _, total, count = lax.while_loop(
            lambda now: task.has_more(now[0]), descend, start
        )
        return (parameters, moments), total / jnp.maximum(count, 1)


@checked
def fit_sequence(
    key: Array,
    task: SequenceTask,
    parameters: Any,
    *,
    num_epochs: Size,
    learning_rate: Positive = 0.001,
    optimizer: Optimizer = optax.adam,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Fit:
    """Take a step on each batch of a task, in order. The rate falls linearly over the epochs.

    The settings are those of `fit_model`.
    """
    arguments = {k: v for k, v in locals().items() if k not in HOOKS}
    is_elementwise(optimizer)
    loss: Any = None
    trainer = SequenceTrainer(task, learning_rate, 1, loss, None, optimizer, 1, 1, num_epochs)
    return run_epochs(trainer, trainer.init(key, parameters), arguments, progress, checkpoint)
