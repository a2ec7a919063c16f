"""Some of the nodes, of which the number is data."""

import jax.numpy as jnp
from jax import Array

from jaxnre.base.bits import Stream, index_below
from jaxnre.base.tracing import pytree, running_sum, set_at, static, take
from jaxnre.sampling.arcs import ArcTable
from jaxnre.sampling.second_order import Bias
from jaxnre.sampling.walks import walks_from


@pytree
class Pool:
    """The first `count` of `rows`."""

    rows: Array
    count: Array

    @classmethod
    def of(cls, stream: Stream, mask: Array) -> Pool:
        """The rows that a mask marks, in random order."""
        rows = stream.shuffled(jnp.arange(len(mask), dtype=jnp.int32), len(mask))
        places = running_sum(take(mask, rows).astype(jnp.int32))
        slots = jnp.where(take(mask, rows), places - 1, -1)
        return cls(set_at(jnp.zeros_like(rows), slots, rows), places[-1])

    def at(self, places: Array) -> Array:
        """The members at these places, going round and round. An empty pool gives row 0."""
        return take(self.rows, places % jnp.maximum(self.count, 1))

    def draw(self, words: Array) -> Array:
        """A random member for each word."""
        return take(self.rows, index_below(words, self.count))


@pytree
class PoolWalks:
    """Walks from each member of a pool in turn, for `training.fit_tables` with a `budget`."""

    arcs: ArcTable
    bias: Bias | None
    starts: Pool
    mean_degree: Array
    num_nodes: int = static()
    num_sequences: int = static()
    length: int = static()

    def sample(self, stream: Stream, turn: Array, indices: Array) -> Array:
        """See `training.Sampler`."""
        starts = self.starts.at(indices)
        return walks_from(stream.fork(turn), self.arcs, self.bias, starts, self.length)
