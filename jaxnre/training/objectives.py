"""Negative-sampling objectives, laid out so that small dense products score every pair.

Positives. Sequences are laid end to end and cut into blocks at a random phase, and all pairs within
a block are scored at once. With blocks of `window + 1`, two tokens r apart share a block with a
chance that falls linearly in r, which is word2vec's shrinking window.

Negatives. A batch shares a few random tokens. Its inputs are pushed away from their outputs, and
its outputs from their inputs; the shared tokens themselves stay put. Tokens turn up in proportion
to their counts, so weighting them by `count ** -0.25` gives word2vec's noise, `count ** 0.75`.

The expected gradient is word2vec's, and each row gets its pull and its push in the same update.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxnre.base.bits import Stream, index_below
from jaxnre.base.errors import InputError
from jaxnre.base.mesh import read_rows, split
from jaxnre.base.settings import Length, Mixture, Positive, Size
from jaxnre.base.tracing import (
    add_at,
    ceil_div,
    pytree,
    running_sum,
    safe_power,
    set_at,
    static,
    take,
)
from jaxnre.graph.compiled import checked
from jaxnre.graph.graph import segment_ids
from jaxnre.training.blocks import block_scores, mix, sigmoid

_NUM_SCORED = 8  # shared tokens that are scored as negatives
_NUM_SHARED = 128  # those, and others that only pin down the mean negative
_NUM_POOLED = 24  # of those, the ones whose windows are pooled, since means vary less
_LOSS_SLOTS = 16
_MAX_WINDOW = 512


class Slots(NamedTuple):
    """Tokens, block after block. An empty slot has rows of -1 and no weight."""

    inputs: Array  # rows of the input table
    outputs: Array  # rows of the output table
    first: Array  # the slots `first` to `end` of its block are from a slot's own sequence
    end: Array
    positives: Array  # the total weight of a slot's positive pairs
    noise: Array  # a slot's weight as a negative, 1 on average
    reach: Array | None  # the weight of the pairs that use its input, if that is not `positives`


class Batch(NamedTuple):
    """The slots to train, and the random slots that serve them as negatives."""

    slots: Slots
    shared: Slots
    shared_inputs: Array  # the input rows behind each shared slot, and the weights that pool them
    shared_pooling: Array


class Batches(NamedTuple):
    """A stretch of the corpus, one batch a line. Lines from `num_used` on are empty."""

    slots: Slots
    shared: Array  # positions in the flattened slots
    num_used: Array


@pytree
class Objective:
    """Which pairs of a sequence are positives. Build one with a function of this module.

    Attributes:
        num_negatives: The weight of negatives per unit of positives.
        block_weights: Entry (i, j) weighs the pair of slots i and j of one block. It is
            symmetric or, if `pooled`, says how much input j counts for output i.
        stride: Neighbours in a block are this far apart in their sequence.
        pooled: Whether an output is scored against the mean of its inputs, or against each.
        paired: Whether a sequence is one input and its outputs, or tokens that serve as both.
        aligned: Whether each sequence gets a block of its own, from the block's first slot.
        part_weights: If given, sequence i belongs to part `i % len(part_weights)`. The parts take
            steps in turn, each at the rate times its weight and with negatives of its own.
        noise_power: Negatives follow this power of the counts.
        packed: Whether a line is filled with several sequences, each with `-2 - row` for its first.
    """

    num_negatives: Any
    block_weights: tuple[tuple[float, ...], ...] = static()
    stride: int = static(default=1)
    pooled: bool = static(default=False)
    paired: bool = static(default=False)
    aligned: bool = static(default=False)
    part_weights: Any = None
    noise_power: float = static(default=0.75)
    packed: bool = static(default=False)

    @property
    def num_parts(self) -> int:
        """How many corpora are interleaved."""
        return 1 if self.part_weights is None else len(self.part_weights)

    @property
    def block_size(self) -> int:
        """Slots per block."""
        return len(self.block_weights)

    @property
    def weights(self) -> np.ndarray:
        """`block_weights` as an array."""
        return np.array(self.block_weights, np.float32)

    def tokens(self, sequences: Array) -> tuple[Array, Array]:
        """The input and the output rows, one sequence a line."""
        if self.packed:
            return (jnp.where(sequences < -1, -2 - sequences, sequences),) * 2
        if self.paired:
            outputs = sequences[:, 1:]
            return jnp.broadcast_to(sequences[:, :1], outputs.shape), outputs
        if self.aligned:
            if sequences.shape[1] != self.block_size:
                raise InputError(f"Give this objective the sampler's length, {sequences.shape[1]}.")
            return sequences, sequences
        spare = -sequences.shape[1] % self.stride
        sequences = jnp.pad(sequences, ((0, 0), (0, spare)), constant_values=-1)
        strands = sequences.reshape(len(sequences), -1, self.stride).swapaxes(1, 2)
        strands = strands.reshape(-1, strands.shape[2])
        return strands, strands

    def batches(self, stream: Stream, sequences: Array, counts: Array, num_blocks: int) -> Batches:
        """Lay out batches that hold every token once.

        Args:
            stream: Decides the phase and the negatives.
            sequences: Rows, with -1 after the end of a sequence.
            counts: How often each row is an output.
            num_blocks: Blocks per batch.
        """
        inputs, outputs = self.tokens(sequences)
        block, width = self.block_size, num_blocks * self.block_size
        num_batches = ceil_div(inputs.size + block - 1, width)
        words, _ = stream.words(jnp.arange(num_batches * _NUM_SHARED + 1))
        phase = index_below(words[-1], block)
        room = lengths = jnp.sum(outputs >= 0, axis=1, dtype=jnp.int32)
        if self.aligned:
            room, phase = block * (lengths > 1).astype(jnp.int32), jnp.int32(0)
        if self.packed:
            owners, starts = _unpacked(sequences.ravel())
            lengths = jnp.diff(starts)
        else:
            starts = jnp.pad(running_sum(room), (1, 0))
            owners = segment_ids(starts, inputs.size)
        num_used = ceil_div(starts[-1] + phase, width)

        # Each block of a batch reads its own stretch of the tokens, far from the others.
        lane, slot = np.divmod(np.arange(width, dtype=np.int32), block)
        batch = jnp.arange(num_batches, dtype=jnp.int32)[:, None]
        block_start = (lane * num_used + batch) * block - phase
        position = block_start + slot
        filled = (position >= 0) & (position < starts[-1]) & (batch < num_used)
        owner = take(owners, position)
        bounds = take(starts, owner), take(starts, owner) + take(lengths, owner)
        filled &= position < bounds[1]
        first, end = (filled * jnp.clip(bound - block_start, 0, block) for bound in bounds)
        token = position if self.packed else owner * inputs.shape[1] + position - bounds[0]
        inputs, outputs = (jnp.where(filled, take(x.ravel(), token), -1) for x in (inputs, outputs))
        positives = _row_sums(self.weights, slot, first, end)
        reach = _row_sums(self.weights.T, slot, first, end) if self.aligned else None
        noise = filled * jnp.maximum(take(counts, outputs).astype(jnp.float32), 1) ** (
            self.noise_power - 1
        )
        noise *= num_used * width * safe_power(noise.sum(), -1)
        slots = Slots(inputs, outputs, first, end, positives, noise, reach)

        shared = index_below(words[:-1], num_used * width).reshape(num_batches, -1)
        return Batches(slots, shared, num_used)

    def counted_batches(
        self, stream: Stream, sequences: Array, counts: Array, num_blocks: int
    ) -> tuple[Array, Batches]:
        """`counts` with these sequences added, and `batches`. Each part has a line of counts."""

        def one_part(stream: Stream, sequences: Array, counts: Array) -> tuple[Array, Batches]:
            counts = add_at(counts, self.tokens(sequences)[1].ravel(), np.uint32(1))
            return counts, self.batches(stream, sequences, counts, num_blocks)

        if (size := self.num_parts) == 1:
            return one_part(stream, sequences, counts)
        parts = jnp.arange(size, dtype=jnp.int32)
        by_part = sequences.reshape(-1, size, sequences.shape[1]).swapaxes(0, 1)
        counts, (slots, shared, num_used) = lax.map(
            lambda x: one_part(stream.fork(x[0]), *x[1:]), (parts, by_part, counts)
        )
        line, place = jnp.divmod(shared, num_blocks * self.block_size)
        shared = (line * size + parts[:, None, None]) * num_blocks * self.block_size + place
        slots, shared = jax.tree.map(
            lambda x: x.swapaxes(0, 1).reshape(-1, x.shape[2]), (slots, shared)
        )
        return counts, Batches(slots, shared, size * num_used.max())

    def batch(self, batches: Batches, index: Array) -> Batch:
        """One of the batches."""
        block, chosen = self.block_size, take(batches.shared, index)
        slots = jax.tree.map(lambda x: take(x, index), batches.slots)
        shared = jax.tree.map(lambda x: take(x.ravel(), chosen), batches.slots)
        if not self.pooled:
            return Batch(slots, shared, shared.inputs[:, None], jnp.ones((len(chosen), 1), "f4"))
        chosen, few = jax.tree.map(lambda x: x[:_NUM_POOLED], (chosen, shared))
        pooling = _in_sequence(take(jnp.asarray(self.weights), chosen % block), few)
        pooling *= safe_power(few.positives, -1)[:, None]
        windows = take(batches.slots.inputs.reshape(-1, block), chosen // block)
        return Batch(slots, shared, windows, pooling)

    def evaluate(self, inputs: Array, outputs: Array, batch: Batch) -> tuple[Array, Array, Array]:
        """A sample of a batch's loss, and the gradients for its input and its output rows.

        The sample is two sums over the first few slots: their logistic loss, and their positives.
        The gradients are derived by hand, since those of the negatives flow to one side only.

        Args:
            inputs: The whole input table.
            outputs: The whole output table.
            batch: One batch.
        """
        slots, shared, block = batch.slots, batch.shared, self.block_size
        u, v = (
            split(read_rows(table, rows.reshape(-1, block))).reshape(len(rows), -1)
            for table, rows in ((inputs, slots.inputs), (outputs, slots.outputs))
        )
        windows = read_rows(inputs, batch.shared_inputs)
        shared_u = jnp.sum(windows * batch.shared_pooling[..., None], 1)
        shared_v = read_rows(outputs, shared.outputs)
        weights = _in_sequence(np.tile(self.weights, (len(u) // block, 1)), slots)
        if self.pooled:
            pooling = weights * safe_power(slots.positives, -1)[:, None]
            u, weights = mix(pooling, u), slots.positives[:, None]

        scores = block_scores(u, v, weights.shape[1])
        pull = weights * sigmoid(-scores)
        share = self.num_negatives / _NUM_SCORED
        against_u, against_v = u @ shared_v[:_NUM_SCORED].T, v @ shared_u[:_NUM_SCORED].T
        shared_u, shared_v = _recentred(shared_u), _recentred(shared_v)
        pushes_u = slots.positives[:, None] * shared.noise[:_NUM_SCORED] * share
        pushes_v = slots.noise[:, None] * shared.positives[:_NUM_SCORED] * share
        for_u = (pushes_u * sigmoid(against_u)) @ shared_v - mix(pull, v)
        for_v = (pushes_v * sigmoid(against_v)) @ shared_u - mix(pull, u, transposed=True)
        # Each update waits for the last read of its table. XLA would copy the table otherwise.
        for_u += 0 * (against_v[0, 0] + shared_u[0, 0])
        for_v += 0 * (against_u[0, 0] + shared_v[0, 0])

        pair_weights, errors = jnp.hstack([weights, pushes_u]), jnp.hstack([-scores, against_u])
        loss = jnp.sum(pair_weights[:_LOSS_SLOTS] * jax.nn.softplus(errors[:_LOSS_SLOTS]))
        loss = jnp.stack([loss, slots.positives[:_LOSS_SLOTS].sum()])
        return loss, mix(pooling, for_u, transposed=True) if self.pooled else for_u, for_v

    def loads(self, slots: Slots) -> tuple[Array, Array]:
        """The expected weight of the pairs that move each slot's input row, and its output row."""
        negatives = self.num_negatives * float(self.weights.sum() / self.block_size) * slots.noise
        reach = slots.positives if slots.reach is None else slots.reach
        return reach * (1 + self.num_negatives), slots.positives + negatives


def _unpacked(tokens: Array) -> tuple[Array, Array]:
    """Each token's sequence, and where each sequence starts. Empty lines come last."""
    owners = running_sum((tokens < -1).astype(jnp.int32)) - 1
    ends = jnp.full(len(tokens) + 1, jnp.sum(tokens != -1), jnp.int32)
    places = jnp.arange(len(tokens), dtype=jnp.int32)
    return jnp.maximum(owners, 0), set_at(ends, jnp.where(tokens < -1, owners, -1), places)


def _recentred(shared: Array) -> Array:
    """The scored rows, each shifted by the error in the mean of the other scored rows.

    The shift is a control variate: it has mean zero, and cancels the noise that all pushes share.
    """
    scored = np.arange(len(shared)) < _NUM_SCORED
    own = np.eye(_NUM_SCORED, len(shared))
    mixing = own - (scored - own) / (_NUM_SCORED - 1) + (1 - own) / (len(shared) - 1)
    return jnp.asarray(mixing, jnp.float32) @ shared


def _row_sums(weights: np.ndarray, rows: np.ndarray, first: Array, end: Array) -> Array:
    """The sums of `weights[rows, first:end]`."""
    sums = np.pad(np.cumsum(weights, axis=1), ((0, 0), (1, 0)))
    flat, offsets = jnp.asarray(sums.ravel()), rows * sums.shape[1]
    return take(flat, offsets + end) - take(flat, offsets + first)


def _in_sequence(weights: Array | np.ndarray, slots: Slots) -> Array:
    """Each slot's weights over its block, less those that reach into another sequence."""
    other = jnp.arange(weights.shape[-1])
    return jnp.where((other >= slots.first[..., None]) & (other < slots.end[..., None]), weights, 0)


def _window_weights(window: int) -> tuple[tuple[float, ...], ...]:
    """Weights that give offset r the expected weight (window - r + 1) / window."""
    if window > _MAX_WINDOW:
        raise InputError(f"`window` must be at most {_MAX_WINDOW}, got {window}.")
    block = max(window + 1, 4)
    offsets = np.abs(np.subtract.outer(np.arange(block), np.arange(block)))
    wanted = np.where(offsets > 0, np.maximum(window - offsets + 1, 0) / window, 0)
    return tuple(map(tuple, (wanted * block / (block - offsets)).tolist()))


@checked
def skip_gram(*, window: Size = 10, num_negatives: Positive = 5.0, stride: Size = 1) -> Objective:
    """Each token predicts the tokens within `window` strides of it (Mikolov et al., 2013)."""
    return Objective(num_negatives, _window_weights(window), stride)


@checked
def cbow(*, window: Size = 10, num_negatives: Positive = 5.0, stride: Size = 1) -> Objective:
    """The mean of the tokens in a window predicts the token that the window is around.

    Differs from word2vec: a random window need not be centred, and an example counts in proportion
    to the tokens in its window.
    """
    return Objective(num_negatives, _window_weights(window), stride, pooled=True)


@checked
def pairs(*, num_negatives: Positive = 5.0, part_weights: Mixture | None = None) -> Objective:
    """The first token of a sequence predicts each of the others: an edge, or a cascade's source.

    For `part_weights`, see `Objective` and `sampling.PairSampler`.
    """
    return Objective(num_negatives, ((1.0,),), paired=True, part_weights=part_weights)


@checked
def prefixes(*, length: Length, num_negatives: Positive = 5.0) -> Objective:
    """The mean of all the earlier tokens predicts the next, in sequences of at most `length`."""
    weights = np.tri(length, k=-1) / np.maximum(np.arange(length), 1)[:, None]
    return Objective(num_negatives, tuple(map(tuple, weights.tolist())), pooled=True, aligned=True)
