"""A nested Chinese restaurant process, cut to a tree of fixed shape."""

import itertools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxnre.base.bits import Stream
from jaxnre.base.tracing import pytree, safe_power
from jaxnre.linalg import dot

_PRUNED = 0.01  # of the nodes
_MARGIN = 1e-3  # keeps a stick's share off 0 and 1


class Posterior(NamedTuple):
    """For each level, nodes by categories: the chance that a path visits one, and ends there."""

    visits: list[Array]
    ends: list[Array]


@pytree
class Taxonomy:
    """The levels under the root, whose centre is 0. Level l explains block l of a vector.

    Attributes:
        centres: For each level, a row for each category. Siblings are next to each other.
        sticks: For each level, parents by children: the share that a child takes of what its
            earlier siblings leave. What the last leaves belongs to children not yet opened.
    """

    centres: tuple[Array, ...]
    sticks: tuple[Array, ...]

    @classmethod
    def empty(cls, num_levels: int, branching: int, width: int) -> Taxonomy:
        """A tree that next to no path enters."""
        parents = [branching**level for level in range(num_levels - 1)]
        return cls(
            tuple(jnp.zeros((count * branching, width), jnp.float32) for count in parents),
            tuple(jnp.full((count, branching), _MARGIN, jnp.float32) for count in parents),
        )

    @property
    def width(self) -> int:
        """Of a block."""
        return self.centres[0].shape[1]

    def paths(self) -> tuple[tuple[int, ...], ...]:
        """The categories as the children taken from the root, level after level."""
        children, depths = range(self.sticks[0].shape[1]), range(len(self.sticks) + 1)
        return tuple(path for k in depths for path in itertools.product(children, repeat=k))

    def blocks(self, vectors: Array) -> list[Array]:
        """The columns of each level under the root."""
        levels = range(1, len(self.centres) + 1)
        return [vectors[:, k * self.width : (k + 1) * self.width] for k in levels]

    def posterior(self, vectors: Array, spread: Any) -> Posterior:
        """The E step. Past its end, a path has centres of 0, against which densities are taken."""
        n, scores = len(vectors), []
        reached = jnp.zeros((n, 1), jnp.float32)
        for block, centres, sticks in zip(
            self.blocks(vectors), self.centres, self.sticks, strict=True
        ):
            left = jnp.cumsum(jnp.log1p(-sticks), axis=1)
            scores.append(reached + left[:, -1])
            prior = (left + jnp.log(sticks) - jnp.log1p(-sticks)).ravel()
            density = (dot(block, centres.T) - jnp.sum(centres**2, axis=1) / 2) / spread**2
            reached = jnp.repeat(reached, sticks.shape[1], axis=1) + prior + density
        total = jax.nn.logsumexp(jnp.hstack([*scores, reached]), axis=1, keepdims=True)
        ends = [jnp.exp(score - total) for score in (*scores, reached)]
        visits = ends[-1:]
        for end in ends[-2::-1]:
            visits.insert(0, end + visits[0].reshape(*end.shape, -1).sum(axis=2))
        return Posterior(visits, ends)

    def expected(self, posterior: Posterior, dim: int) -> Array:
        """Each node's mean centre at every level, with zeros for the root and the free columns."""
        means = jnp.hstack(list(map(dot, posterior.visits[1:], self.centres, strict=True)))
        return jnp.pad(means, ((0, 0), (self.width, dim - self.width - means.shape[1])))

    def refitted(
        self, stream: Stream, vectors: Array, posterior: Posterior, concentration: Any
    ) -> Taxonomy:
        """The M step. A category with under 1% of the nodes opens anew at a node of its parent."""
        all_centres, all_sticks = [], []
        for level, block in enumerate(self.blocks(vectors)):
            shape, (parents, visits) = self.sticks[level].shape, posterior.visits[level : level + 2]
            masses = visits.sum(axis=0)
            siblings, unopened = masses.reshape(shape), posterior.ends[level].sum(axis=0)[:, None]
            rest = jnp.cumsum(siblings[:, ::-1], axis=1)[:, ::-1] + unopened + concentration - 1
            sticks = siblings * safe_power(jnp.maximum(rest, siblings), -1)
            centres = dot(visits.T, block) * safe_power(masses, -1)[:, None]
            lots = jnp.repeat(parents, shape[1], axis=1) * stream.noise(visits.shape, level)
            pruned = masses < _PRUNED * len(vectors)
            all_centres.append(jnp.where(pruned[:, None], block[lots.argmax(axis=0)], centres))
            sticks = jnp.where(pruned.reshape(shape), 1 / (1 + concentration), sticks)
            all_sticks.append(jnp.clip(sticks, _MARGIN, 1 - _MARGIN))
        return Taxonomy(tuple(all_centres), tuple(all_sticks))
