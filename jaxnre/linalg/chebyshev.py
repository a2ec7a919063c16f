"""Chebyshev filters, which pull apart eigenvalues that crowd at the ends of a spectrum."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from jaxnre.linalg.operators import Operator

_MAX_GAIN = 30.0  # more would cost the weaker of the wanted pairs their precision
_MAX_DEGREE = 127  # rounding grows with its square


class Filter(NamedTuple):
    """An odd Chebyshev polynomial: within [-1, 1] on a band, steep and increasing outside it."""

    centre: Array
    radius: Array
    degree: Array

    @classmethod
    def identity(cls) -> Filter:
        """The filter that changes nothing."""
        return cls(jnp.float32(0), jnp.float32(1), jnp.int32(1))

    @classmethod
    def damping(cls, low: Array, high: Array, wanted: Array) -> Filter:
        """The steepest safe filter that damps the band from `low` to `high`."""
        centre, radius = (low + high) / 2, (high - low) / 2
        reach = jnp.arccosh(jnp.maximum(jnp.abs(wanted - centre).max() / radius, 1))
        degree = jnp.clip(jnp.arccosh(_MAX_GAIN) / reach, 1, _MAX_DEGREE).astype(jnp.int32)
        return cls(centre, radius, jnp.where(radius > 0, (degree - 1) | 1, 1))

    def apply(self, operator: Operator, block: Array) -> Array:
        """The polynomial of the operator, times the block."""

        def recur(order: Array, terms: tuple[Array, Array]) -> tuple[Array, Array]:
            earlier, term = terms
            shifted = (operator.apply(term).astype(term.dtype) - self.centre * term) / self.radius
            return term, jnp.where(order == 0, shifted, 2 * shifted - earlier)

        return lax.fori_loop(0, self.degree, recur, (block, block))[1]

    def invert(self, values: Array) -> Array:
        """The eigenvalues that were mapped to these. Inside the band, only the order is kept."""
        outside = jnp.cosh(jnp.arccosh(jnp.maximum(jnp.abs(values), 1)) / self.degree)
        unit = jnp.where(
            (self.degree == 1) | (jnp.abs(values) < 1), values, jnp.sign(values) * outside
        )
        return self.centre + self.radius * unit

    def residual_gain(self, values: Array) -> Array:
        """A lower bound on the ratio of a filtered pair's residual to the original pair's."""
        return jnp.where(
            self.degree == 1, 1, jnp.maximum(jnp.abs(values) - 1, 0) / (2 * self.radius)
        )
