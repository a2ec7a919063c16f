"""How coarse each scale of an embedding is, what it adds, and which to use, without labels."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxnre import proximity
from jaxnre.base.errors import InputError
from jaxnre.base.memory import require_floats
from jaxnre.base.settings import whole_number
from jaxnre.base.tracing import is_concrete, safe_power
from jaxnre.evaluate.inputs import as_embedding, single
from jaxnre.graph import Embedding, Graph, compiled
from jaxnre.graph.compiled import Signature
from jaxnre.linalg import dot

_RIDGE = 0.02  # a direction with this share of the variance counts half
_NEGLIGIBLE = 1e-5


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Granularity:
    """Three numbers for each scale, the first at index 0. They compare the scales of one graph.

    Attributes:
        coarseness: The share of the variance that is left when each node takes its neighbours'
            mean, with nodes weighted by degree. It is 1 if the vectors are constant on components.
        signal: About how many directions carry over an edge: the sum of the squared canonical
            correlations, with a ridge, between a node's vector and a random neighbour's.
        covariance: Of all scales' columns, with each scale's variance scaled to 1.
        widths: The columns of each scale.
    """

    coarseness: np.ndarray
    signal: np.ndarray
    covariance: np.ndarray
    widths: tuple[int, ...]

    @property
    def novelty(self) -> np.ndarray:
        """The share of each scale's variance that no linear map of the earlier scales explains."""
        return np.array([self._unexplained(range(k))[k] for k in range(len(self.widths))])

    @property
    def best(self) -> int:
        """The scale with the most signal, counted from 1 as in `Embedding.scale`."""
        return self.pick(1)[0]

    def pick(self, count: int) -> list[int]:
        """Scales to use together: each has the most signal, times its novelty to those before."""
        if whole_number(1, static=True).clean("count", count) > len(self.widths):
            raise InputError(f"There are only {len(self.widths)} scales to pick from.")
        chosen: list[int] = []
        for _ in range(count):
            gains = self.signal * self._unexplained(chosen)
            gains[chosen] = -1
            chosen.append(int(gains.argmax()))
        return [k + 1 for k in chosen]

    def _unexplained(self, known: Sequence[int]) -> np.ndarray:
        owners = np.repeat(np.arange(len(self.widths)), self.widths)
        rows = np.isin(owners, known)
        values, axes = np.linalg.eigh(self.covariance[rows][:, rows])
        kept = values > _NEGLIGIBLE / max(self.widths)
        explained = (axes[:, kept].T @ self.covariance[rows]) ** 2 / values[kept, None]
        return np.bincount(owners, np.diag(self.covariance) - explained.sum(axis=0)).clip(0, 1)

    def __repr__(self) -> str:
        lines = ["scale  coarseness  novelty  signal"]
        for k, row in enumerate(zip(self.coarseness, self.novelty, self.signal, strict=True), 1):
            mark = "  best" * (k == self.best)
            lines.append(f"{k:5}  {row[0]:10.3f}  {row[1]:7.3f}  {row[2]:6.2f}{mark}")
        return "\n".join(lines)


def granularity(graph: Graph, scales: Embedding | Sequence[Any]) -> Granularity:
    """Measure scales against their graph. This is jaxnre's own measure, and runs outside `jit`.

    Args:
        graph: Direction is ignored, and isolated nodes are left out.
        scales: An embedding that joins several, such as GraRep's; a sweep, whose members are then
            the scales; or a list of embeddings or vectors.
    """
    Signature(granularity).bind(graph, scales)
    if not is_concrete((graph, scales)):
        raise InputError("Granularity is measured on the host. Call this outside `jit` and `vmap`.")
    if not isinstance(scales, list | tuple):
        whole = as_embedding(scales, graph.ids)
        scales = whole.scales if whole.vectors.ndim == 2 else list(whole.vectors)
    blocks = [single(as_embedding(scale, graph.ids)).vectors for scale in scales]
    if not blocks:
        raise InputError("There are no scales to measure. Give at least one.")
    widths = tuple(block.shape[1] for block in blocks)
    floats = (2 * graph.num_nodes + 8 * sum(widths)) * sum(widths)
    require_floats(floats, "Comparing these scales", "Give fewer of them, or narrower ones")
    step = proximity.undirected_step(graph)
    centred, coarseness, signal = zip(*(_measured(graph, step, x) for x in blocks), strict=True)
    joined = np.hstack(centred)
    covariance = (joined.T @ joined).astype(np.float64)
    return Granularity(np.array(coarseness), np.array(signal), covariance, widths)


@compiled
def _measured(graph: Graph, step: Any, vectors: Array) -> tuple[Array, Array, Array]:
    """The vectors, centred and with a sum of squares of 1; their coarseness; and their signal."""
    degrees, vectors = graph.total_degrees[:, None], vectors.astype(jnp.float32)
    linked = degrees > 0
    total = jnp.sum(linked * vectors**2)
    vectors = linked * (vectors - jnp.sum(linked * vectors, axis=0) / jnp.maximum(linked.sum(), 1))
    varied = jnp.sum(vectors**2)
    vectors *= safe_power(varied, -0.5) * (varied > _NEGLIGIBLE**2 * total)
    means = step @ vectors

    def variance(rows: Array) -> Array:
        centre = jnp.sum(degrees * rows, axis=0) * safe_power(degrees.sum(), -1)
        return jnp.sum(degrees * (rows - centre) ** 2)

    values, axes = jnp.linalg.eigh(dot(vectors.T, vectors))
    whitening = axes * (values + _RIDGE) ** -0.5
    correlations = dot(whitening.T, dot(dot(vectors.T, means), whitening))
    return vectors, variance(means) * safe_power(variance(vectors), -1), jnp.sum(correlations**2)
