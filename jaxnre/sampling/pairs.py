"""Pairs from several sources at once: words, documents, labels and walks."""

from typing import Any, Protocol

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxnre.base.bits import Stream, index_below
from jaxnre.base.tracing import pytree, static, take
from jaxnre.graph import Graph, Texts
from jaxnre.graph.graph import segment_ids
from jaxnre.sampling.arcs import ArcTable
from jaxnre.sampling.edges import NoiseTable
from jaxnre.sampling.walks import first_order_walks


class PairSource(Protocol):
    """A pytree that draws independent pairs for one or more parts of an objective."""

    @property
    def num_parts(self) -> int: ...

    def pairs(self, stream: Stream, count: int) -> Array:
        """`count` by parts by an input and an output. A pair with a -1 is left out."""


@pytree
class PairSampler:
    """Pairs from each part in turn, for `training.fit_tables` with `pairs(part_weights=...)`.

    Attributes:
        sources: Their parts follow each other.
        mean_degree: See `training.Sampler`.
        shifts: For each source, the table rows at which its inputs and its outputs start.
    """

    sources: tuple[PairSource, ...]
    mean_degree: Any
    shifts: tuple[tuple[int, int], ...] = static()
    num_nodes: int = static()
    num_sequences: int = static()
    length: int = static(default=2)

    @property
    def num_parts(self) -> int:
        """Of all sources."""
        return sum(source.num_parts for source in self.sources)

    def sample(self, stream: Stream, turn: Array, indices: Array) -> Array:
        """As many pairs as indices."""
        stream, drawn = stream.fork(turn), []
        for k, (source, shift) in enumerate(zip(self.sources, self.shifts, strict=True)):
            pairs = source.pairs(
                stream.shifted(jnp.uint32(k << 28)), len(indices) // self.num_parts
            )
            lost = (pairs[..., :1] | pairs[..., 1:]) < 0
            drawn.append(jnp.where(lost, -1, pairs + np.array(shift, np.int32)))
        return jnp.hstack(drawn).reshape(-1, 2)


@pytree
class Holdings:
    """A node or its class, and one of the node's words or neighbours, in proportion to weight."""

    owners: NoiseTable
    items: ArcTable
    classes: ArcTable | None
    num_parts: int = static(default=1)

    @classmethod
    def of(cls, source: Texts | Graph, labels: Array | None = None) -> Holdings:
        """With a boolean matrix of `labels`, a class stands in for each labelled node."""
        if isinstance(source, Graph):
            items, totals = ArcTable.of(source), source.degrees
        else:
            items = ArcTable(source.offsets, source.words, None, jnp.int32(0))
            totals = source.lengths.astype(jnp.float32)
        if labels is None:
            return cls(NoiseTable.of(totals, 1), items, None)
        totals *= labels.sum(axis=1, dtype=jnp.float32)
        return cls(NoiseTable.of(totals, 1), items, ArcTable.of_mask(labels))

    def pairs(self, stream: Stream, count: int) -> Array:
        """See `PairSource`."""
        places = jnp.arange(count)
        owners = self.owners.draw(*stream.words(places, 0))
        items = self.items.step(owners, *stream.words(places, 1))
        if self.classes is not None:
            owners = self.classes.step(owners, stream.words(places, 2)[0])
        return jnp.stack([owners, items], axis=1)[:, None]


@pytree
class Cooccurrences:
    """Two words of one text that are at most `window` apart."""

    words: Array
    owners: Array
    window: int = static()
    num_parts: int = static(default=1)

    @classmethod
    def of(cls, texts: Texts, window: int) -> Cooccurrences:
        """Every such pair of places is equally likely."""
        return cls(texts.words, segment_ids(texts.offsets, len(texts.words)), window)

    def pairs(self, stream: Stream, count: int) -> Array:
        """See `PairSource`."""
        size, (first, second) = len(self.words), stream.words(jnp.arange(count))
        here = index_below(first, size)
        apart = index_below(second, 2 * self.window) - self.window
        there = here + apart + (apart >= 0)
        inside = (there >= 0) & (there < size)
        inside &= take(self.owners, here) == take(self.owners, there)
        pairs = take(self.words, jnp.stack([here, there], axis=1))
        return jnp.where(inside[:, None], pairs, -1)[:, None]


@pytree
class WalkPairs:
    """Two nodes of one walk from a random node, by the law of DeepWalk's shrinking window."""

    arcs: ArcTable
    window: int = static()
    walk_length: int = static()
    num_parts: int = static(default=1)

    def pairs(self, stream: Stream, count: int) -> Array:
        """See `PairSource`."""
        length, places = self.walk_length, jnp.arange(count)
        n = jnp.int32(len(self.arcs.offsets) - 1)
        starts = index_below(stream.words(places, -1)[0], n)
        walks = first_order_walks(stream, self.arcs, starts, length)
        apart = np.abs(np.subtract.outer(np.arange(length), np.arange(length)))
        law = np.where(apart > 0, np.maximum(self.window - apart + 1, 0), 0).astype(np.float32)
        chosen = NoiseTable.of(jnp.asarray(law.ravel()), 1).draw(*stream.words(places, -2))
        steps = jnp.stack(jnp.divmod(chosen, length), axis=1)
        return take(walks.ravel(), places[:, None] * length + steps)[:, None]
