"""The training loop for embedding tables."""

import functools
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, lax
from jax.typing import ArrayLike

from jaxnre.base import mesh
from jaxnre.base.bits import Stream
from jaxnre.base.errors import InputError, Status
from jaxnre.base.memory import require_room
from jaxnre.base.platforms import platform
from jaxnre.base.settings import NotNegative, Positive, Size
from jaxnre.base.tracing import (
    ceil_div,
    is_concrete,
    pytree,
    safe_power,
    static,
    sweep_max,
    take,
)
from jaxnre.graph import Embedding, Ids
from jaxnre.graph.compiled import checked
from jaxnre.training.hooks import HOOKS, Folder, Progress, resumed
from jaxnre.training.objectives import Objective, Slots
from jaxnre.training.updates import Optimizer, Table, is_elementwise

_ERA = 2**30  # a corpus of more sequences starts over with new random bits, to stay within int32
_MIN_ROUNDS = 16
_NODES_PER_STEP_TOKEN = 8
_ADAPTIVE_RATE = 0.01
_SPREAD = 0.26  # starting vectors of length 0.15; shorter ones take long to leave zero
_FINAL_DECAY = 0.004


class Sampler(Protocol):
    """A pytree that makes any part of a corpus on demand."""

    @property
    def num_nodes(self) -> int: ...
    @property
    def num_sequences(self) -> int: ...
    @property
    def length(self) -> int: ...
    @property
    def mean_degree(self) -> ArrayLike:
        """Among about how many nodes a node's samples are shared."""

    def sample(self, stream: Stream, turn: Array, indices: Array) -> Array:
        """Sequences of rows, padded with -1. Only `turn` and `indices` differ by round."""


class Guide(Protocol):
    """A pytree that trains the input table on a second objective."""

    def moved(self, vectors: Array, decay: Array) -> Array:
        """The table after one step. `decay` falls from 1 to 0 as training goes on."""


Tables = tuple[Table, ...]


class State(NamedTuple):
    """Everything that changes during training."""

    tables: tuple[Table, ...]  # inputs then outputs, or one table that serves as both
    counts: Array  # how often each row has been an output
    losses: Array  # one per round
    round: Array


def default_rate(visits: ArrayLike, mean_degree: ArrayLike, warm: ArrayLike = False) -> Array:
    """See `Trainer.rate`. A node has about `visits` places in the corpus."""
    root = jnp.clip(jnp.float32(mean_degree), 2, 64) ** 0.5
    return jnp.clip(6.4 * root / visits, 0.005, 0.4) * jnp.where(warm, root / 8, 1)


@pytree
class Trainer:
    """`fit_tables` in pieces: `init`, then `step` for `num_rounds` times, then `result`.

    A round samples a stretch of the corpus and takes many small optimizer steps over it.
    """

    sampler: Sampler
    objective: Objective
    learning_rate: Any = None
    optimizer: Optimizer = static(default=optax.sgd)
    warm: Any = False  # whether training starts from fitted vectors
    guide: Guide | None = None
    budget: Any = None  # see `fit_tables`

    @property
    def rate(self) -> Any:
        """The starting rate: `learning_rate`, or else one that follows the graph and the budget.

        The more neighbours a node has, the less each sample says, and the longer training needs to
        leave its start. Going further than that only fits noise. The fewer it has, the sooner a
        warm start is forgotten, so that rate falls faster with the degree.
        """
        if self.learning_rate is not None:
            return self.learning_rate
        if self.optimizer is not optax.sgd:
            return _ADAPTIVE_RATE
        sampler = self.sampler
        length = sampler.length - self.objective.paired
        visits = sampler.num_sequences * length / sampler.num_nodes
        if self.objective.paired or self.objective.aligned:
            visits /= (sampler.length - 1) ** 0.5  # a cascade's later nodes each say less
        elif self.objective.pooled:
            visits *= 2.5  # a window's mean fits noise sooner than its members do
        return default_rate(visits, sampler.mean_degree, self.warm)

    @property
    def round_size(self) -> int:
        """Sequences per round."""
        largest = max(platform().round_tokens // self.sampler.length, 16)
        num_rounds = max(ceil_div(self.sampler.num_sequences, largest), _MIN_ROUNDS)
        size = ceil_div(self.sampler.num_sequences, num_rounds)
        unit = 16 * self.objective.num_parts  # whole vector registers
        return int(unit * ceil_div(size, unit))

    @property
    def num_rounds(self) -> int:
        """Rounds until the corpus is used up."""
        return int(ceil_div(self.sampler.num_sequences, self.round_size))

    @property
    def rounds_used(self) -> Any:
        """Those that the budget allows."""
        if self.budget is None:
            return self.num_rounds
        return jnp.minimum(jnp.ceil(self.budget / self.round_size), self.num_rounds).astype("int32")

    @property
    def blocks_per_step(self) -> int:
        """The batch size, chosen so that a step touches a small share of the rows."""
        tokens = min(self.sampler.num_nodes // _NODES_PER_STEP_TOKEN, platform().step_tokens)
        blocks = max(tokens // self.objective.block_size, 1)
        return blocks if blocks < 8 else 8 * round(blocks / 8)  # whole vector registers

    @functools.partial(jax.jit, static_argnames=("dim", "tied"))
    def init(
        self, key: Array, dim: int, tied: bool = False, init: Embedding | None = None
    ) -> State:
        """Small random inputs and zero outputs, or the vectors and context of `init`."""
        n = self.sampler.num_nodes
        probe = jax.eval_shape(self.optimizer(self.rate).init, jnp.zeros((2, 2)))
        moments = sum(leaf.ndim == 2 for leaf in jax.tree.leaves(probe))
        copies = (2 - tied) * (2 + moments)  # the result is one
        require_room(lambda d: n * (copies * d + 4), "`dim`", dim, f"Training {n:,} vectors")
        if init is not None and init.vectors.shape != (n, dim):
            raise InputError(
                f"`init` must have shape {(n, dim)}, got {init.vectors.shape}. Set `dim`."
            )
        inputs = Stream.of(key).noise((n, dim), -(2**30)) * _SPREAD / dim**0.5
        if init is not None:  # a row or a column of zeros would hardly leave them
            filled = init.vectors.any(axis=1, keepdims=True) & init.vectors.any(axis=0)
            inputs = jnp.where(filled, init.vectors, inputs)
        outputs = 0 * inputs if init is None or init.context is None else init.context
        zeros = jnp.zeros(n, jnp.float32)
        sides = (mesh.padded(x.astype("float32")) for x in (inputs, outputs)[: 2 - tied])
        tables = tuple(Table(x, self.optimizer(self.rate).init(x), zeros) for x in sides)
        losses = jnp.zeros(self.num_rounds, jnp.float32)
        parts = self.objective.num_parts
        counts = jnp.zeros((parts, n) if parts > 1 else n, jnp.uint32)
        return _placed(State(tables, counts, losses, jnp.int32(0)))

    def step(self, key: Array, state: State) -> State:
        """One round. Pass the same key every time."""
        objective, stream = self.objective, Stream.of(key)
        sequences = self._sample(stream, state.round)
        counts, batches = objective.counted_batches(
            stream.fork(~state.round), sequences, state.counts, self.blocks_per_step
        )
        steps = jnp.arange(len(batches.shared))
        done = (state.round + steps / jnp.maximum(batches.num_used, 1)) / self.rounds_used
        decays = jnp.where(steps < batches.num_used, jnp.maximum(1 - done, _FINAL_DECAY), 0)
        if objective.part_weights is not None:
            decays *= take(objective.part_weights, steps % objective.num_parts)
        decays = decays.astype(jnp.float32)

        def descend(step: Array, carry: tuple[Tables, Array]) -> tuple[Tables, Array]:
            tables, tally = carry
            batch = objective.batch(batches, step)
            loss, *gradients = objective.evaluate(tables[0].vectors, tables[-1].vectors, batch)
            return self._update(tables, batch.slots, gradients, take(decays, step)), tally + loss

        tally = jnp.zeros(2, jnp.float32)
        tables, tally = lax.fori_loop(
            0, sweep_max(batches.num_used), descend, (state.tables, tally)
        )
        if self.guide is not None:
            moved = self.guide.moved(tables[0].vectors, decays[0])
            tables = tables[0]._replace(vectors=moved), *tables[1:]
        loss = tally[0] * safe_power(tally[1], -1)
        losses = state.losses.at[state.round].set(loss)
        return _placed(State(tables, counts, losses, state.round + 1))

    def _sample(self, stream: Stream, turn: Array) -> Array:
        """A round's sequences. Those past the end of the corpus are empty."""
        size, total = self.round_size, self.sampler.num_sequences
        places, rounds_per_era = jnp.arange(size, dtype=jnp.int32), _ERA // size
        if total > _ERA:
            stream = stream.fork(turn // rounds_per_era)
        sequences = self.sampler.sample(stream, turn, turn % rounds_per_era * size + places)
        used = (turn < total // size) | (places < total % size)
        if self.budget is not None:
            used &= places < self.budget - turn * np.float32(size)
        return mesh.whole(jnp.where(used[:, None], sequences, -1))

    def _update(self, tables: Tables, slots: Slots, gradients: Any, decay: Array) -> Tables:
        rows, loads = (slots.inputs, slots.outputs), self.objective.loads(slots)
        sides = list(zip(rows, gradients, loads, strict=True))
        step = self.optimizer, self.rate, decay
        if len(tables) == 1:
            return (tables[0].updated(*step, *sides),)
        return tuple(table.updated(*step, side) for table, side in zip(tables, sides, strict=True))

    @jax.jit
    def result(self, state: State) -> Embedding:
        """The tables and the losses. A loss twice that of untrained tables counts as divergence."""
        n = self.sampler.num_nodes
        vectors, *context = (mesh.split_result(table.vectors[:n]) for table in state.tables)
        untrained = np.log(2) * (1 + self.objective.num_negatives)
        last = take(state.losses, jnp.maximum(state.round - jnp.arange(1, 3), 0))
        sound = last.min() <= 2 * untrained
        for table in state.tables:
            sound &= jnp.isfinite(table.vectors.sum())
        ids = Ids(range(n))
        status = Status.DIVERGED.unless(sound)
        return Embedding(vectors, ids, context[0] if context else None, status, state.losses)


def _placed(state: State) -> State:
    """Within `sharded`, what has a table's shape is split by rows, and the rest is whole."""
    shape = state.tables[0].vectors.shape
    return jax.tree.map(lambda x: mesh.split(x) if x.shape == shape else mesh.whole(x), state)


_step_in_place = jax.jit(Trainer.step, donate_argnums=2)


@jax.jit
def _all_rounds(trainer: Trainer, key: Array, state: State) -> State:
    if trainer.budget is not None:
        return lax.fori_loop(0, trainer.rounds_used, lambda _, s: trainer.step(key, s), state)
    return lax.scan(lambda s, _: (trainer.step(key, s), None), state, length=trainer.num_rounds)[0]


@checked
def fit_tables(
    key: Array,
    sampler: Sampler,
    objective: Objective,
    *,
    dim: Size = 128,
    learning_rate: Positive | None = None,
    optimizer: Optimizer = optax.sgd,
    tied: bool = False,
    init: Embedding | None = None,
    guide: Guide | None = None,
    budget: NotNegative | None = None,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Train an input and an output table on a sampler's corpus. A step costs the rows it touches.

    Called plainly, training runs round by round, so that progress and Ctrl-C fit in between. Under
    `jit` it is one scan with the same result.

    Args:
        key: Decides the corpus and the starting vectors.
        sampler: Such as `sampling.walk_sampler` or `sampling.edge_sampler`.
        objective: Such as `skip_gram`, `cbow` or `pairs`.
        dim: The width of both tables.
        learning_rate: Falls linearly to almost zero. For the default, see `Trainer.rate`.
        optimizer: A function from the learning rate to an optax optimizer. See `update_rows`.
        tied: Whether one table serves as both inputs and outputs.
        init: A warm start, with the graph's row order. It is not modified, and on a sparse graph it
            lowers the default rate.
        guide: Moves the input table after every round, as DDRW's labels do.
        budget: Use only this many of the corpus's first sequences. Traced.
        progress: Called with the rounds done and the rounds in all. Ignored under `jit`.
        checkpoint: A `jaxnre.Checkpoint`, to resume from and to save into. Methods also take its
            folder.

    Returns:
        The inputs as `vectors`, the outputs as `context`, the losses, and a status to `check()`.
    """
    arguments = {k: v for k, v in locals().items() if k not in HOOKS}
    is_elementwise(optimizer)
    trainer = Trainer(sampler, objective, learning_rate, optimizer, init is not None, guide, budget)
    with resumed(checkpoint, arguments, trainer.init(key, dim, tied, init)) as (state, keep):
        if not is_concrete((state, trainer, key)):
            return trainer.result(_all_rounds(trainer, key, state))
        total = int(trainer.rounds_used)
        for done in range(int(state.round), total):
            state = jax.block_until_ready(_step_in_place(trainer, key, state))
            keep(state)
            if progress:
                progress(done + 1, total)
    return trainer.result(state)
