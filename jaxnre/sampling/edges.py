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


def _ticket_ends(weights: Array) -> Array:
    weights = lax.stop_gradient(weights)
    return running_sum(tickets(weights, weights.sum()))


def _draw(ticket_ends: Array, word: Array, second_word: Array) -> Array:
    """Indices in proportion to their tickets, or -1 if there are no tickets."""
    total, size = ticket_ends[-1], len(ticket_ends)
    ticket, low = below(word, total, second_word), jnp.zeros(word.shape, jnp.int32)
    index = search(ticket_ends, low, low + size, ticket + 1, jnp.int32(size.bit_length()))
    return jnp.where(total > 0, index, -1)


@pytree
class NoiseTable:
    """What `negatives` draws from, for loops that draw many times."""

    ticket_ends: Array

    @classmethod
    def of(cls, counts: Array, power: ArrayLike = 0.75) -> NoiseTable:
        """Rows in proportion to a power of their counts."""
        return cls(_ticket_ends(safe_power(counts, power)))

    def draw(self, word: Array, second_word: Array) -> Array:
        """A row for each two random words, or -1 if no count is positive."""
        return _draw(self.ticket_ends, word, second_word)


def noise_weights(graph: Graph) -> Array:
    """Weights that turn the targets of random arcs into word2vec's noise, `degree ** 0.75`."""
    return safe_power(graph.reverse().degrees, -0.25)


@pytree
class EdgeSampler:
    """Arcs in proportion to their weights, as sequences of two rows for `training.fit_tables`."""

    arcs: ArcTable
    source_tickets: Array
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
        sources = _draw(self.source_tickets, *stream.words(indices, 0))
        return jnp.stack([sources, self.arcs.step(sources, *stream.words(indices, 1))], axis=1)


@compiled
def edge_sampler(graph: Graph, *, num_samples: LargeSize) -> EdgeSampler:
    """A corpus of random arcs, made as training consumes it."""
    by_degree = _ticket_ends(graph.degrees) if graph.weighted else graph.offsets[1:]
    return EdgeSampler(ArcTable.of(graph), by_degree.astype("uint32"), graph.num_nodes, num_samples)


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
