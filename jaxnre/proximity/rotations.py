"""Multiresolution matrix factorization, by levels of Givens rotations (Kondor et al., 2014)."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxnre.base.tracing import pytree, safe_power
from jaxnre.linalg import dot

_NUM_ANGLES = 128


class Level(NamedTuple):
    """Rotations of pairs of the leading rows. The half that stays active comes out first."""

    order: Array  # the first of each pair, any row left over, then the second of each pair
    angles: Array

    def rotated(self, matrix: Array) -> Array:
        """`Q @ matrix`."""
        size, half = len(self.order), len(self.angles)
        first, odd, second = jnp.split(matrix[self.order], [half, size - half])
        cos, sin = jnp.cos(self.angles)[:, None], jnp.sin(self.angles)[:, None]
        turned = cos * first + sin * second, odd, cos * second - sin * first
        return jnp.vstack([*turned, matrix[size:]])


@pytree
class Multiresolution:
    """A symmetric matrix as about `B^T diag(values) B`, with B orthogonal and quick to apply."""

    levels: tuple[Level, ...]
    core_axes: Array  # the eigenvectors of the block that stays active to the end
    values: Array

    @classmethod
    def of(cls, matrix: Array, priorities: Array, num_levels: int) -> Multiresolution:
        """Each level halves the active rows, and keeps only the diagonal of the others."""
        levels: list[Level] = []
        retired: list[Array] = []
        for _ in range(min(num_levels, (len(matrix) - 1).bit_length())):
            level = _level(matrix, priorities)
            matrix, size = level.rotated(level.rotated(matrix).T), len(matrix) - len(level.angles)
            levels.append(level)
            retired.insert(0, jnp.diag(matrix)[size:])
            matrix, priorities = matrix[:size, :size], priorities[level.order[:size]]
        values, axes = jnp.linalg.eigh(matrix)
        return cls(tuple(levels), axes, jnp.concatenate([values, *retired]))

    def forward(self, matrix: Array) -> Array:
        """`B @ matrix`."""
        for level in self.levels:
            matrix = level.rotated(matrix)
        core, rest = jnp.split(matrix, [len(self.core_axes)])
        return jnp.vstack([dot(self.core_axes.T, core), rest])

    def backward(self, matrix: Array) -> Array:
        """`B.T @ matrix`."""
        return jax.linear_transpose(self.forward, matrix)(matrix)[0]


def _level(matrix: Array, priorities: Array) -> Level:
    """Pair each row in turn with the likest free one, and leave least off the retired diagonal."""
    size, gram = len(matrix), dot(matrix, matrix)
    scales = safe_power(jnp.diag(gram), -0.5)

    def pair(free: Array, _: None) -> tuple[Array, tuple[Array, Array]]:
        first = jnp.where(free, priorities, -jnp.inf).argmax()
        free = free.at[first].set(False)
        second = jnp.where(free, jnp.abs(gram[first]) * scales, -1).argmax()
        return free.at[second].set(False), (first, second)

    free, (firsts, seconds) = lax.scan(pair, jnp.ones(size, bool), length=size // 2)
    angles = jnp.linspace(0, jnp.pi, _NUM_ANGLES, endpoint=False, dtype=jnp.float32)[:, None]
    a, b = -jnp.sin(angles), jnp.cos(angles)  # the retired combination

    def form(x: Array) -> Array:
        return (
            a * a * x[firsts, firsts] + 2 * a * b * x[firsts, seconds] + b * b * x[seconds, seconds]
        )

    best = angles[jnp.argmin(form(gram) - form(matrix) ** 2, axis=0), 0]
    return Level(jnp.concatenate([firsts, free.argmax()[None][: size % 2], seconds]), best)
