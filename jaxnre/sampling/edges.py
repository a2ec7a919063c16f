"""Random edges and random negatives."""

import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from jaxnre.base import mesh
from jaxnre.base.bits import Stream, below
from jaxnre.base.settings import LargeSize, Real, Size
from jaxnre.base.tracing import pytree, running_sum, safe_power, static
from jaxnre.graph import Graph, compiled
from jaxnre.sampling.arcs import ArcTable, search, tickets


@pytree
class NoiseTable:
    """What `negatives` draws from, for loops that draw many times."""

    ticket_ends: Array

    @classmethod
    def of(cls, counts: Array, power: ArrayLike | None = 0.75) -> NoiseTable:
        """Rows in proportion to their counts, or to a power of those."""
        weights = lax.stop_gradient(counts if power is None else safe_power(counts, power))
        return cls(running_sum(tickets(weights, weights.sum())))

    def draw(self, word: Array, second_word: Array) -> Array:
        """A row for each two random words, or -1 if no count is positive."""
        total, size = self.ticket_ends[-1], len(self.ticket_ends)
        ticket, low = below(word, total, second_word), jnp.zeros(word.shape, jnp.int32)
        index = search(self.ticket_ends, low, low + size, ticket + 1, jnp.int32(size.bit_length()))
        return jnp.where(total > 0, index, -1)


def noise_weights(graph: Graph) -> Array:
    """Weights that turn the targets of random arcs into word2vec's noise, `degree ** 0.75`."""
    return safe_power(graph.reverse().degrees, -0.25)


@pytree
class EdgeSampler:
    """Arcs in proportion to their weights, as sequences of two rows for `training.fit_tables`."""

    arcs: ArcTable
    sources: NoiseTable
    num_nodes: int = static()
    num_sequences: int = static()
    length: int = static(default=2)

    @property
    def mean_degree(self) -> Array:
        """Arcs per node."""
        return self.arcs.num_arcs / self.num_nodes

    def sample(self, stream: Stream, turn: Array, indices: Array) -> Array:
        """The arcs with these indices in the corpus."""
        indices = mesh.split(indices)
        sources = self.sources.draw(*stream.words(indices, 0))
        return jnp.stack([sources, self.arcs.step(sources, *stream.words(indices, 1))], axis=1)


@compiled
def edge_sampler(graph: Graph, *, num_samples: LargeSize) -> EdgeSampler:
    """A corpus of random arcs, made as training consumes it."""
    by_arcs = NoiseTable(graph.offsets[1:].astype(jnp.uint32))
    by_degree = NoiseTable.of(graph.degrees, None) if graph.weighted else by_arcs
    return EdgeSampler(ArcTable.of(graph), by_degree, graph.num_nodes, num_samples)


@compiled
def edges(key: Array, graph: Graph, num_samples: Size) -> Array:
    """Random arcs in proportion to their weights, as `(num_samples, 2)` rows; -1 if there are none.

    An undirected edge comes in either direction.
    """
    sampler = edge_sampler(graph, num_samples=num_samples)
    return sampler.sample(Stream.of(key), jnp.int32(0), jnp.arange(num_samples))


@compiled
def negatives(
    key: Array, graph: Graph | ArrayLike, num_samples: Size, *, power: Real = 0.75
) -> Array:
    """Random rows in proportion to `degree ** power`: word2vec's noise. Never a row of degree 0.

    Args:
        key: Decides the draw.
        graph: A graph, whose arcs in and out both count, or one count per row.
        num_samples: The number of rows to draw.
        power: 0 is uniform over the rows with a positive count.
    """
    counts = graph.total_degrees if isinstance(graph, Graph) else jnp.asarray(graph, jnp.float32)
    words = Stream.of(key).words(mesh.split(jnp.arange(num_samples)))
    return NoiseTable.of(counts, power).draw(*words)
