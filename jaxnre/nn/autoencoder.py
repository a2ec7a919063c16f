"""The autoencoder of SDNE and FSADA, and the two terms of its loss."""

from collections.abc import Callable, Sequence
from typing import Any

import jax.numpy as jnp
from flax import linen
from jax import Array
from jax.typing import ArrayLike

from jaxnre.nn.layers import Layer


class Affine(Layer):
    """`rows @ W + b`, for dense or sparse rows."""

    width: int

    @linen.compact
    def __call__(self, rows: Any) -> Array:
        return self.mapped(rows, self.width) + self.bias(self.width)


class Autoencoder(linen.Module):
    """Several views of a row go through shared layers to one code, and back to a head for each.

    Attributes:
        outputs: The width of each head.
        widths: The hidden layers after the views are joined, and last the code.
        view_width: If not 0, each view first has a layer of its own, which the decoder mirrors.
        activation: Of the shared hidden layers.
    """

    outputs: tuple[int, ...]
    widths: tuple[int, ...]
    view_width: int = 0
    activation: Callable[[Array], Array] = jnp.tanh

    def setup(self) -> None:
        """Declare the layers."""
        own = [self.view_width] * len(self.outputs) * bool(self.view_width)
        self.view_layers, self.head_layers = ([Affine(x) for x in own] for _ in range(2))
        self.joining = [Affine(self.widths[0]) for _ in self.outputs]
        self.encoder = [Affine(width) for width in self.widths[1:]]
        self.decoder = [Affine(width) for width in self.widths[-2::-1]]
        self.heads = [Affine(width) for width in self.outputs]

    def encode(self, views: Sequence[Any]) -> Array:
        """The codes of some rows, from -1 to 1. A view is a matrix or an operator."""
        if self.view_width:
            views = [jnp.tanh(layer(x)) for layer, x in zip(self.view_layers, views, strict=True)]
        hidden: Any = sum(layer(x) for layer, x in zip(self.joining, views, strict=True))
        for layer in self.encoder:
            hidden = layer(self.activation(hidden))
        return jnp.tanh(hidden)

    def unfold(self, codes: Array) -> Array:
        """The decoder's last shared layer."""
        for layer in self.decoder:
            codes = self.activation(layer(codes))
        return codes

    def decode(self, codes: Array) -> list[Array]:
        """The logits of each head."""
        codes = self.unfold(codes)
        own = [jnp.tanh(layer(codes)) for layer in self.head_layers] or [codes] * len(self.heads)
        return [head(hidden) for head, hidden in zip(self.heads, own, strict=True)]

    def __call__(self, views: Sequence[Any]) -> tuple[Array, list[Array]]:
        codes = self.encode(views)
        return codes, self.decode(codes)


def weighted_error(outputs: Array, targets: Array, emphasis: ArrayLike) -> Array:
    """Each row's `|(outputs - targets) * B|^2`, with B `emphasis` on non-zero targets, else 1."""
    return jnp.sum(((outputs - targets) * jnp.where(targets != 0, emphasis, 1)) ** 2, axis=-1)


def laplacian_penalty(matrix: Any, vectors: Array) -> Array:
    """`tr(Y^T (D - A) Y)`: half the sum of `A[i, j] |y_i - y_j|^2`, for a symmetric operator A.

    Example:
        >>> float(laplacian_penalty(nre.proximity.adjacency(nre.star(1)), jnp.array([[0.0], [3]])))
        9.0
    """
    degrees = matrix @ jnp.ones(len(vectors), vectors.dtype)
    return jnp.sum(vectors * (degrees[:, None] * vectors - matrix @ vectors))
