"""Making an autoencoder wider and deeper without changing what it computes."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

Layer = dict[str, Array]


def proportioned(num_inputs: int, widths: tuple[int, ...], ratio: float) -> tuple[int, ...]:
    """PropSize: widths of which each is at least `ratio` times the one before. The last stays.

    Example:
        >>> proportioned(1000, (64, 8), 0.25)
        (250, 63, 16, 8)
    """
    sizes, code = [num_inputs], widths[-1]
    for width in widths[:-1]:
        sizes.append(max(width, math.ceil(ratio * sizes[-1])))
    while code < ratio * sizes[-1] and sizes[-1] > 2 * code:
        sizes.append(max(math.ceil(ratio * sizes[-1]), 2 * code))
    return *sizes[1:], code


def widths_of(parameters: dict[str, Any]) -> tuple[int, ...]:
    """Those of an `nn.Autoencoder` of one view."""
    depth = len(parameters) // 2
    return tuple(len(parameters[name]["bias"]) for name in _names(depth)[:depth])


def _names(depth: int) -> list[str]:
    inner = [f"{half}_{k}" for half in ("encoder", "decoder") for k in range(depth - 1)]
    return ["joining_0", *inner, "heads_0"]


def grown(key: Array, parameters: dict[str, Any], widths: tuple[int, ...]) -> dict[str, Any]:
    """The parameters of an autoencoder of ReLUs with these widths (Chen et al., 2016)."""
    layers = [parameters[name] for name in _names(len(parameters) // 2)]
    while (depth := len(layers) // 2) < len(widths):
        layers[depth - 1 : depth + 1] = _deepened(*layers[depth - 1 : depth + 1])
    for k, width in enumerate([*widths, *widths[-2::-1]]):
        layers[k : k + 2] = _widened(jax.random.fold_in(key, k), layers[k], layers[k + 1], width)
    return dict(zip(_names(len(widths)), layers, strict=True))


def _deepened(encoding: Layer, decoding: Layer) -> list[Layer]:
    """A layer on either side of the code, which passes x on as `relu(x) - relu(-x)`."""
    dim = len(encoding["bias"])
    signs = jnp.hstack([jnp.eye(dim), -jnp.eye(dim)]).astype(jnp.float32)
    return [
        {name: jnp.hstack([x, -x]) for name, x in encoding.items()},
        {"kernel": signs.T, "bias": jnp.zeros(dim, jnp.float32)},
        {"kernel": signs, "bias": jnp.zeros(2 * dim, jnp.float32)},
        {"kernel": jnp.vstack([decoding["kernel"], -decoding["kernel"]]), "bias": decoding["bias"]},
    ]


def _widened(key: Array, into: Layer, out_of: Layer, width: int) -> list[Layer]:
    """Copies of units. They share their outgoing weights unevenly, so that training parts them."""
    if width == (had := len(into["bias"])):
        return [into, out_of]
    units = np.arange(width) % had
    shares = jax.random.uniform(key, (width,), jnp.float32, 0.5, 1.5)
    shares /= jnp.pad(shares, (0, -width % had)).reshape(-1, had).sum(axis=0)[units]
    return [
        {name: x[..., units] for name, x in into.items()},
        {"kernel": out_of["kernel"][units] * shares[:, None], "bias": out_of["bias"]},
    ]
