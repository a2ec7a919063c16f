"""The normalised Laplacian, and those of its eigenvectors that say nothing."""

import jax.numpy as jnp
from jax import Array

from jaxnre.base.tracing import pytree, safe_power, sum_by, take
from jaxnre.linalg import Diagonal, Operator


def laplacian(matrix: Operator, degrees: Array) -> Operator:
    """`I - D^-1/2 W D^-1/2`, with zeros for a node of degree 0."""
    scale = Diagonal(safe_power(degrees, -0.5))
    return Diagonal((degrees > 0).astype(jnp.float32)) - scale @ matrix @ scale


@pytree
class Constants(Operator):
    """The projection onto `D^1/2 1` within each component, and onto each isolated node."""

    roots: Array
    entries: Array

    @classmethod
    def of(cls, roots: Array, degrees: Array) -> Constants:
        """From a row for each node's component, such as `components` gives."""
        roots = jnp.where(degrees > 0, roots, jnp.arange(len(roots), dtype=roots.dtype))
        volumes = take(sum_by(roots, degrees, len(roots)), roots)
        return cls(roots, jnp.where(degrees > 0, jnp.sqrt(degrees / volumes), 1))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.roots), len(self.roots)

    @property
    def T(self) -> Operator:
        return self

    def apply(self, block: Array) -> Array:
        overlaps = sum_by(self.roots, self.entries[:, None] * block, len(block))
        return self.entries[:, None] * take(overlaps, self.roots)


def lowest_members(groups: Array, members: Array, num_groups: int) -> Array:
    """For each node, the lowest row in its group that a mask marks."""
    rows = jnp.where(members, jnp.arange(len(groups), dtype=jnp.int32), len(groups))
    return take(jnp.full(num_groups, len(groups), jnp.int32).at[groups].min(rows), groups)
