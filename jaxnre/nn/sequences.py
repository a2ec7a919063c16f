"""Encoders of padded sequences. They take `(..., length, width)` and a mask of the real places."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from flax import linen
from jax import Array, lax

from jaxnre.nn.layers import Layer
from jaxnre.nn.projection import glorot


def masked_mean(values: Array, mask: Array) -> Array:
    """The mean over the real places of each sequence, or zeros if it has none."""
    count = jnp.maximum(mask.sum(axis=-1, keepdims=True), 1).astype(values.dtype)
    return jnp.sum(jnp.where(mask[..., None], values, 0), axis=-2) / count


def masked_softmax(logits: Array, mask: Array) -> Array:
    """Weights that sum to 1 over the real places, or zeros if there are none."""
    return jax.nn.softmax(jnp.where(mask, logits, -1e30)) * mask


class Convolution(Layer):
    """`tanh` of a linear map of each place and the next. Padding counts as zeros."""

    width: int

    @linen.compact
    def __call__(self, values: Array, mask: Array) -> Array:
        values = jnp.where(mask[..., None], values, 0)
        following = jnp.pad(values[..., 1:, :], [(0, 0)] * (values.ndim - 2) + [(0, 1), (0, 0)])
        both = jnp.concatenate([values, following], axis=-1).reshape(-1, 2 * values.shape[-1])
        hidden = jnp.tanh(self.mapped(both, self.width)).reshape(*mask.shape, self.width)
        return jnp.where(mask[..., None], hidden, 0)


class GRU(Layer):
    """The state of a gated recurrent unit at each place, and zeros at the padding.

    The cell is that of `flax.linen.GRUCell`, with the inputs of all places mapped at once.

    Attributes:
        width: Of the result.
        bidirectional: Whether its second half reads from the last real place backwards.

    Example:
        >>> mask = jnp.array([[True, False]])
        >>> states, _ = GRU(4).init_with_output(jax.random.key(0), jnp.ones((1, 2, 3)), mask)
        >>> states.any(axis=2).tolist()
        [[True, False]]
    """

    width: int
    bidirectional: bool = False

    @linen.compact
    def __call__(self, values: Array, mask: Array) -> Array:
        length, back = mask.shape[-1], self.width // 2 * self.bidirectional
        places = values.reshape(-1, length, values.shape[-1]).swapaxes(0, 1)
        real = mask.reshape(-1, length).T[..., None]
        states = [self._read(places, real, self.width - back, "forward")]
        states += [self._read(places, real, back, "backward")] if back else []
        return jnp.concatenate(states, axis=-1).swapaxes(0, 1).reshape(*mask.shape, self.width)

    def _read(self, places: Array, real: Array, width: int, way: str) -> Array:
        inputs = self.mapped(places.reshape(-1, places.shape[-1]), 3 * width, f"{way}_inputs")
        inputs = (inputs + self.bias(3 * width, f"{way}_bias")).reshape(len(places), -1, 3 * width)
        kernel = self.param(f"{way}_kernel", glorot, (width, 3 * width))
        inner_bias = self.bias(width, f"{way}_inner_bias")

        def step(state: Array, place: tuple[Array, Array]) -> tuple[Array, Array]:
            given, own = jnp.split(place[0], 3, axis=1), jnp.split(state @ kernel, 3, axis=1)
            reset, keep = (jax.nn.sigmoid(given[k] + own[k]) for k in range(2))
            new = jnp.tanh(given[2] + reset * (own[2] + inner_bias))
            state = jnp.where(place[1], new + keep * (state - new), state)
            return state, state

        start = jnp.zeros((inputs.shape[1], width), inputs.dtype)
        return lax.scan(step, start, (inputs, real), reverse=way == "backward")[1] * real


def gru_weights(layer: Layer, inputs: int, width: int, rows: tuple[int, ...] = ()) -> list[Array]:
    """Declare the parameters of `gru_step`. With `rows`, each row has biases of its own."""
    shapes = {"given": (inputs, 3 * width), "gates": (width, 2 * width), "new": (width, width)}
    bias = layer.param("gru_bias", lambda _: jnp.zeros((*rows, 3 * width), jnp.float32))
    return [*(layer.param(f"gru_{name}", glorot, x) for name, x in shapes.items()), bias]


def gru_step(weights: list[Array], inputs: Array, state: Array) -> Array:
    """One step of a gated recurrent unit that resets its state before mapping it."""
    given, width = inputs @ weights[0] + weights[3], state.shape[1]
    update, reset = jnp.split(jax.nn.sigmoid(given[:, :-width] + state @ weights[1]), 2, axis=1)
    return state + update * (jnp.tanh(given[:, -width:] + (reset * state) @ weights[2]) - state)


def lstm_step(gates: Array, cell: Array) -> tuple[Array, Array]:
    """The next cell and output, from the logits of four gates side by side."""
    admit, forget, new, show = jnp.split(gates, 4, axis=1)
    cell = jax.nn.sigmoid(forget + 1) * cell + jax.nn.sigmoid(admit) * jnp.tanh(new)
    return cell, jax.nn.sigmoid(show) * jnp.tanh(cell)


class LSTM(Layer):
    """The outputs of a long short-term memory over a few steps, which are unrolled.

    A step's rows may be dense or an operator. The forget gate's bias starts at 1.
    """

    width: int

    @linen.compact
    def __call__(self, steps: Sequence[Any]) -> list[Array]:
        inputs = self.param("inputs", glorot, (steps[0].shape[1], 4 * self.width))
        kernel, bias = (
            self.param("kernel", glorot, (self.width, 4 * self.width)),
            self.bias(4 * self.width),
        )
        cell = jnp.float32(0)
        outputs: list[Array] = []
        for rows in steps:
            gates = rows @ inputs + bias + (outputs[-1] @ kernel if outputs else 0)
            cell, output = lstm_step(gates, cell)
            outputs.append(output)
        return outputs


class MutualAttention(Layer):
    """Pools each of two sequences by how well its places match the other's (Tu et al., 2017)."""

    @linen.compact
    def __call__(
        self, left: Array, left_mask: Array, right: Array, right_mask: Array
    ) -> tuple[Array, Array]:
        """Both must be zero at their padding, as the encoders leave them."""
        width = left.shape[-1]
        turned = self.mapped(left.reshape(-1, width), width).reshape(left.shape)
        matches = jnp.tanh(turned @ right.swapaxes(-1, -2))

        def pooled(values: Array, mask: Array, totals: Array, other_mask: Array) -> Array:
            others = jnp.maximum(other_mask.sum(axis=-1, keepdims=True), 1).astype(values.dtype)
            return jnp.einsum("...l,...ld->...d", masked_softmax(totals / others, mask), values)

        return (
            pooled(left, left_mask, matches.sum(axis=-1), right_mask),
            pooled(right, right_mask, matches.sum(axis=-2), left_mask),
        )
