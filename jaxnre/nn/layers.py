"""Layers that replace the `nodes` of a `GraphsTuple` by what their senders tell them.

None applies an activation. `dropout` is a rate, which may be traced, and needs the random stream
"dropout"; `None` leaves it out.
"""

from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np
from flax import linen
from jax import Array, lax
from jax.typing import ArrayLike
from jraph import GraphsTuple

from jaxnre.base.tracing import look_up, take
from jaxnre.linalg import Sparse, dot
from jaxnre.nn.messages import tiled
from jaxnre.nn.projection import by_heads, dropped, glorot, survival

Aggregator = Literal["mean", "pool"]

_SLOPE = 0.2


class Layer(linen.Module):
    """What the layers share."""

    def opened(self, graph: GraphsTuple, dropout: ArrayLike | None) -> tuple[Any, Any]:
        """The nodes after dropout, and the arcs."""
        nodes, arcs = tiled(graph)[:2]
        return nodes if dropout is None else dropped(self.make_rng("dropout"), dropout, nodes), arcs

    def mapped(self, rows: Any, width: int, name: str = "kernel") -> Array:
        """Dense or sparse rows times a matrix of parameters."""
        return rows @ self.param(name, glorot, (rows.shape[1], width))

    def bias(self, width: int, name: str = "bias") -> Array:
        """A vector of parameters that starts at zero."""
        return self.param(name, lambda _: jnp.zeros(width, jnp.float32))


class GraphConvolution(Layer):
    """`D^-1/2 (A + I) D^-1/2 X W`, with no bias (Kipf and Welling, 2017).

    Example:
        >>> graph = nre.ring(5).with_features(np.ones((5, 3))).to_jraph()
        >>> GraphConvolution(2).init_with_output(jax.random.key(0), graph)[0].nodes.shape
        (5, 2)
    """

    width: int

    @linen.compact
    def __call__(self, graph: GraphsTuple, dropout: ArrayLike | None = None) -> GraphsTuple:
        nodes, arcs = self.opened(graph, dropout)
        return graph._replace(nodes=arcs.smoothed(self.mapped(nodes, self.width)))


class MixHopConvolution(Layer):
    """`[X W_0, N X W_1, N^2 X W_2, ...]`, with GCN's N (Abu-El-Haija et al., 2019).

    Attributes:
        widths: The columns of each power, from power 0 on.
    """

    widths: tuple[int, ...]

    @linen.compact
    def __call__(self, graph: GraphsTuple, dropout: ArrayLike | None = None) -> GraphsTuple:
        nodes, arcs = self.opened(graph, dropout)
        rest, blocks = self.mapped(nodes, sum(self.widths)), []
        for width in self.widths[:-1]:
            blocks.append(rest[:, :width])
            rest = arcs.smoothed(rest[:, width:])
        return graph._replace(nodes=jnp.hstack([*blocks, rest]))


class SageConvolution(Layer):
    """`[X W_own, aggregate(X) W_senders]`, each half of the width (Hamilton et al., 2017).

    It also takes `SampledArcs` as `edges`, and then gives the rows of their receivers.

    Attributes:
        width: Of both halves together.
        aggregator: The senders' mean, or the maximum of `relu(X W_pool + b)`, which is 0 for none.
        pool_width: The columns of `W_pool`.
    """

    width: int
    aggregator: Aggregator = "mean"
    pool_width: int = 512

    @linen.compact
    def __call__(self, graph: GraphsTuple, dropout: ArrayLike | None = None) -> GraphsTuple:
        (nodes, arcs), half = self.opened(graph, dropout), self.width // 2
        if self.aggregator == "mean":  # which commutes with the map, so sparse rows stay sparse
            own, others = jnp.split(self.mapped(nodes, self.width), [self.width - half], axis=1)
            return graph._replace(nodes=jnp.hstack([arcs.own(own), arcs.mean(others)]))
        pool = self.mapped(nodes, self.pool_width, "pool") + self.bias(self.pool_width)
        others = self.mapped(jax.nn.relu(arcs.largest(pool)), half, "senders")
        own = arcs.own(self.mapped(nodes, self.width - half))
        return graph._replace(nodes=jnp.hstack([own, others]))


class GraphAttention(Layer):
    """A mean of `X W` over each node and its senders, by learned weights (Velickovic et al., 2018).

    An arc's own weight multiplies its term of the softmax. A node attends to itself once, with
    weight 1. Each head drops its own inputs, attention weights and messages.

    Attributes:
        width: Columns per head. Column c of the result belongs to head `c % num_heads`.
        num_heads: The number of heads.
    """

    width: int
    num_heads: int = 1

    @linen.compact
    def __call__(self, graph: GraphsTuple, dropout: ArrayLike | None = None) -> GraphsTuple:
        (nodes, arcs), heads = self.opened(graph, None), np.arange(self.num_heads)
        kernel = self.param("kernel", glorot, (nodes.shape[1], self.width, self.num_heads))
        key = None if dropout is None else self.make_rng("dropout")
        values = by_heads(key, dropout, nodes, kernel)
        # Products with this matrix spread a value over its head's columns, and sum those.
        spread = np.tile(np.eye(self.num_heads, dtype=np.float32), self.width)
        asking, offering = (
            values @ (spread * self.param(name, glorot, (self.width, 1, self.num_heads)).ravel()).T
            for name in ("receiver", "sender")
        )
        others, own = _attention(arcs.incoming, asking, offering)
        totals = others.row_sums() + own
        if key is not None:  # heads of other numbers give fresh masks
            rows, fresh = jnp.arange(len(own))[:, None], heads + self.num_heads
            others = dropped(key, dropout, others, fresh)
            own *= survival(key, dropout, rows, rows, fresh)
            values = dropped(key, dropout, values, -1)
        sums = others @ values + dot(own, spread) * values
        return graph._replace(nodes=sums * dot(1 / totals, spread) + self.bias(values.shape[1]))


def _attention(incoming: Sparse, asking: Array, offering: Array) -> tuple[Sparse, Array]:
    """The terms of the softmax, by head: for the arcs between two nodes, and for each node."""
    best = jnp.maximum(offering, incoming.row_maxima(lax.stop_gradient(offering)))
    top = lax.stop_gradient(jax.nn.leaky_relu(asking + best, _SLOPE))

    def term(i: Array, j: Array, weight: Array) -> Array:
        weight = jnp.where(i == j, 0, weight)[..., None]
        score = jax.nn.leaky_relu(look_up(asking, i) + look_up(offering, j), _SLOPE)
        return weight * jnp.exp(jnp.where(weight > 0, score - take(top, i), 0))

    return incoming.reweighted(term), jnp.exp(jax.nn.leaky_relu(asking + offering, _SLOPE) - top)
