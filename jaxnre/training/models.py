"""The training loop for flax models, and for any other pytree of parameters."""

import dataclasses
import time
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array, lax
from jax.custom_batching import sequential_vmap

from jaxnre.base.bits import Stream
from jaxnre.base.errors import Status
from jaxnre.base.platforms import platform
from jaxnre.base.settings import Order, Positive, Size, Static
from jaxnre.base.tracing import ceil_div, is_concrete, pytree, static
from jaxnre.graph.compiled import checked
from jaxnre.training.hooks import HOOKS, Folder, Progress, resumed
from jaxnre.training.updates import Optimizer, is_elementwise

Loss = Annotated[Callable[[Any, Any, Array, Array], Array], Static()]
Validation = Annotated[Callable[[Any, Any], Array], Static()]

_CHUNK_SECONDS = 0.25
_BLOWN_UP = 100  # times the first epoch's loss


class Fit(NamedTuple):
    """The trained parameters, the loss of each epoch (NaN after an early stop), and a status."""

    parameters: Any
    losses: Array
    status: Array


class Best(NamedTuple):
    """The parameters with the lowest validation loss so far."""

    parameters: Any
    loss: Array
    epoch: Array


class ModelState(NamedTuple):
    """Everything that changes during training. A round is an epoch."""

    parameters: Any
    optimizer_state: Any
    best: Best | None
    losses: Array
    round: Array
    status: Array
    stream: Stream  # the next epoch's: XLA would repeat its making inside everything that draws


@pytree
class ModelTrainer:
    """`fit_model` in pieces: `init`, then `step` until `round` is `num_epochs`, then `result`."""

    data: Any
    learning_rate: Any
    patience: Any
    loss: Loss = static()
    validate: Validation | None = static()
    optimizer: Optimizer = static()
    num_examples: int = static()
    batch_size: int = static()
    num_epochs: int = static()
    budget: Any = dataclasses.field(default=None, kw_only=True)  # see `fit_model`

    @jax.jit
    def init(self, key: Array, parameters: Any) -> ModelState:
        """The state before the first epoch."""
        zero, losses = jnp.int32(0), jnp.full(self.num_epochs, jnp.nan, jnp.float32)
        best = Best(parameters, jnp.float32(jnp.inf), zero) if self.validate else None
        moments = self.moments(parameters)
        return ModelState(parameters, moments, best, losses, zero, zero, Stream.of(key))

    def moments(self, parameters: Any) -> Any:
        """The optimizer's first state."""
        return self.optimizer(self.learning_rate).init(parameters)

    def descended(self, state: ModelState) -> tuple[tuple[Any, Any], Array]:
        """The parameters and the optimizer's state after an epoch, and each batch's loss."""
        stream = state.stream
        count = ceil_div(self.num_examples, self.batch_size)
        size = ceil_div(self.num_examples, count)
        rows = jnp.arange(count * size, dtype=jnp.int32) % self.num_examples
        rows = stream.shuffled(rows, self.num_examples) if count > 1 else rows

        def descend(carry: tuple[Any, Any], batch: tuple[Stream, Array]) -> tuple[Any, Array]:
            (parameters, moments), batch_key = carry, batch[0].key()
            loss, gradients = jax.value_and_grad(self.loss, 1)(
                self.data, parameters, batch_key, batch[1]
            )
            optimizer: Any = self.optimizer(self.learning_rate)
            updates, moments = optimizer.update(gradients, moments, parameters)
            return (optax.apply_updates(parameters, updates), moments), loss

        streams = (
            jax.vmap(stream.fork)(jnp.arange(count)) if count > 1 else Stream(stream.offset[None])
        )
        batches = streams, rows.reshape(count, size)
        return lax.scan(descend, state[:2], batches)

    def step(self, state: ModelState) -> ModelState:
        """One epoch."""
        stream, epoch = state.stream, state.round
        (parameters, moments), losses = self.descended(state)
        losses, best = state.losses.at[epoch].set(losses.mean().astype(jnp.float32)), state.best
        sound = jnp.abs(losses[epoch]) <= _BLOWN_UP * (1 + jnp.abs(losses[0]))
        finished = ~jnp.isfinite(losses[epoch])
        if self.budget is not None:
            finished |= epoch + 1 >= self.budget
        if self.validate and best:
            now = Best(parameters, self.validate(self.data, parameters).astype("float32"), epoch)
            better = now.loss < best.loss
            best = jax.tree.map(lambda new, old: jnp.where(better, new, old), now, best)
            finished |= epoch - best.epoch >= self.patience
        status = Status.DIVERGED.unless(sound & jnp.isfinite(losses[epoch]))
        following = jnp.where(finished, self.num_epochs, epoch + 1)
        return ModelState(parameters, moments, best, losses, following, status, stream.fork(2**30))

    def result(self, state: ModelState) -> Fit:
        """The last parameters or, with validation, the best."""
        return Fit((state.best or state).parameters, state.losses, state.status)


@jax.jit
def _until(trainer: ModelTrainer, state: ModelState, end: int) -> ModelState:
    return lax.while_loop(lambda s: s.round < end, trainer.step, state)


@jax.jit
def _all_epochs(trainer: ModelTrainer, state: ModelState) -> ModelState:
    together = optax.tree.size(state.parameters) <= platform().swept_parameters
    return (_until if together else sequential_vmap(_until))(trainer, state, trainer.num_epochs)


@checked
def fit_model(
    key: Array,
    loss: Loss,
    data: Any,
    parameters: Any,
    *,
    num_examples: Size = 1,
    batch_size: Size = 256,
    num_epochs: Size = 200,
    learning_rate: Positive = 0.01,
    optimizer: Optimizer = optax.adam,
    validate: Validation | None = None,
    patience: Order = 10,
    budget: Order | None = None,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Fit:
    """Minimise `loss(data, parameters, key, rows)` over shuffled batches of rows.

    Called plainly, the compiled loop pauses a few times a second, for progress, checkpoints and
    Ctrl-C. Under `jit` it runs through, with the same result.

    Args:
        key: Decides the batches, and the key that each gets.
        loss: Static: define it once, and pass what it needs as `data`.
        data: Any pytree.
        parameters: Where to start, such as a flax model's `init`.
        num_examples: The rows run from 0 to below this. With 1, each epoch is one step.
        batch_size: At most. Batches are equal, so the last may repeat a few rows.
        num_epochs: Passes over the rows, at most.
        learning_rate: Traced.
        optimizer: A function from the learning rate to an optax optimizer.
        validate: `validate(data, parameters)` gives a loss after each epoch. The parameters with
            the lowest are returned. Static.
        patience: Stop after this many epochs without a new lowest. Traced.
        budget: Stop after this many epochs. Traced, so that runs of two lengths compile once.
        progress: As in `fit_tables`, like `checkpoint`.

    Example:
        >>> def error(target, point, key, rows):
        ...     return (point - target) ** 2
        >>> fit = fit_model(jax.random.key(0), error, 3.0, jnp.zeros(()), learning_rate=0.1)
        >>> round(float(fit.parameters), 2)
        3.0
    """
    arguments = {k: v for k, v in locals().items() if k not in HOOKS}
    is_elementwise(optimizer)
    sizes = num_examples, batch_size, num_epochs
    trainer = ModelTrainer(
        data, learning_rate, patience, loss, validate, optimizer, *sizes, budget=budget
    )
    return run_epochs(trainer, trainer.init(key, parameters), arguments, progress, checkpoint)


def run_epochs(
    trainer: ModelTrainer,
    fresh: ModelState,
    arguments: dict[str, Any],
    progress: Progress | None,
    checkpoint: Folder | None,
) -> Fit:
    """Train to the end. A checkpoint knows the call by its `arguments`."""
    num_epochs = trainer.num_epochs
    with resumed(checkpoint, arguments, fresh) as (state, keep):
        if not is_concrete((state, trainer)):
            return trainer.result(_all_epochs(trainer, state))
        chunk, done = 1, int(state.round)
        while done < num_epochs:
            began = time.monotonic()
            state = _until(trainer, state, min(done + chunk, num_epochs))
            done = int(state.round)
            chunk *= 1 + (time.monotonic() - began < _CHUNK_SECONDS / 2)
            keep(state)
            if progress:
                progress(done, num_epochs)
    return trainer.result(state)
