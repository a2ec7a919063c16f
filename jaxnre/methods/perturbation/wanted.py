"""Which eigenpairs to follow, and how to find them from nothing."""

from typing import Any

import jax.numpy as jnp
from jax import Array, lax

from jaxnre import linalg
from jaxnre.base.tracing import pytree, safe_power
from jaxnre.linalg import Eigenpairs, Operator

_TOLERANCE, _ROUGH = 1e-3, 0.1


@pytree
class Katz:
    """An adjacency matrix's eigenvalues by their size in Katz's index, or by their own at 0."""

    decay: Any

    def indices(self, values: Array) -> Array:
        """The eigenvalues of Katz's index, over `decay / spectral radius`."""
        return values / (1 - self._step(values) * values)

    def merits(self, values: Array) -> Array:
        """See `Wanted`."""
        return jnp.abs(self.indices(values))

    def band(self, values: Array) -> tuple[Array, Array]:
        """See `Wanted`."""
        least, step = self.merits(values).min(), self._step(values)
        low = -least / jnp.maximum(1 - step * least, 1e-3)
        return jnp.maximum(low, -jnp.abs(values).max()), least / (1 + step * least)

    def solved(self, key: Array, matrix: Operator, count: int) -> Eigenpairs:
        """The wanted values are those furthest from some centre, which a rough search finds."""

        def search(centre: Array, tolerance: Array) -> tuple[Any, Eigenpairs]:
            shifted = matrix - linalg.identity(matrix.shape[0]) * centre
            found = linalg.eigh(key, shifted, count, which="magnitude", tolerance=tolerance)
            values = (found.values + centre) * found.vectors.any(axis=0)
            return sum(self.band(values)) / 2, found._replace(values=values)

        _, both = lax.scan(search, jnp.float32(0), jnp.array([_ROUGH, _TOLERANCE], jnp.float32))
        values, vectors, residuals, status = (x[1] for x in both)
        order = jnp.argsort(-self.merits(values))
        return Eigenpairs(values[order], vectors[:, order], residuals[order], status)

    def _step(self, values: Array) -> Array:
        return self.decay * safe_power(jnp.abs(values).max(), -1)


@pytree
class Largest:
    """The largest eigenvalues of a matrix that has none below 0."""

    def merits(self, values: Array) -> Array:
        """See `Wanted`."""
        return values

    def band(self, values: Array) -> tuple[Array, Array]:
        """See `Wanted`."""
        return jnp.float32(0), values.min()

    def solved(self, key: Array, matrix: Operator, count: int) -> Eigenpairs:
        """From nothing."""
        return linalg.eigh(key, matrix, count, tolerance=_TOLERANCE)
