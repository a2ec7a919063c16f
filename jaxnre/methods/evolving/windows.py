"""Rows of neighbours in consecutive snapshots, to predict the last from the others."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxnre.base.bits import Stream, index_below
from jaxnre.base.tracing import ceil_div, pytree, static
from jaxnre.graph import Graph, Snapshots
from jaxnre.graph.features import Compressed
from jaxnre.methods.autoencoders.fitting import View, over_largest, starting_logit
from jaxnre.sampling.pools import Pool


def batches_of(n: int, batch_size: int, least_steps: int = 20) -> dict[str, Any]:
    """The settings of `fit_model` for epochs of a row for each node, in at least some steps."""
    size = min(batch_size, n)
    return {"num_examples": size * max(ceil_div(n, size), least_steps), "batch_size": size}


@pytree
class Windows:
    """The rows of `Snapshots.recent`, and the nodes that have any."""

    rows: View
    nodes: Pool
    count: int = static()
    lookback: int = static()

    @staticmethod
    def of(key: Array, snapshots: Snapshots, history: int, lookback: int) -> Windows:
        """Those that end in one of the last `history` snapshots, but not in the first."""
        count = min(history, max(len(snapshots) - 1, 1)) + lookback
        return _windows(key, snapshots.recent(count), count, lookback)

    @staticmethod
    def last_rows(snapshots: Snapshots, lookback: int) -> list[Any]:
        """Every node's inputs for the snapshot that is to come."""
        return _last_rows(snapshots.recent(lookback), snapshots.num_nodes)

    def drawn(self, key: Array, places: Array) -> tuple[Array, list[Any], Any]:
        """Some nodes, each one's rows in a random window, and the row that follows."""
        stride, nodes = self.rows.width + 1, self.nodes.at(places)
        words = Stream.of(key).words(jnp.arange(len(places)))[0]
        rows = index_below(words, self.count - self.lookback) * stride + nodes
        inputs = [self.rows[rows + k * stride] for k in range(self.lookback)]
        return nodes, inputs, self.rows[rows + self.lookback * stride]

    def logit(self, emphasis: Any) -> Array:
        """See `starting_logit`."""
        return starting_logit(self.rows, self.count * self.rows.width, emphasis)


def _view(recent: Graph, n: int) -> View:
    values = over_largest(recent.weights, recent.sources, recent.num_nodes)
    return View(Compressed(recent.offsets, recent.targets % (n + 1) % n, values), n)


@functools.partial(jax.jit, static_argnums=(2, 3))
def _windows(key: Array, recent: Graph, count: int, lookback: int) -> Windows:
    seen = recent.total_degrees.reshape(count, -1).sum(axis=0) > 0
    return Windows(_view(recent, len(seen) - 1), Pool.of(Stream.of(key), seen), count, lookback)


@functools.partial(jax.jit, static_argnums=1)
def _last_rows(recent: Graph, n: int) -> list[Any]:
    rows = _view(recent, n)
    return [rows[jnp.arange(n, dtype=jnp.int32) + k] for k in range(0, recent.num_nodes, n + 1)]
