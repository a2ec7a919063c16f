"""The two-layer networks of the papers. Each gives node vectors, and logits of the classes."""

from collections.abc import Sequence
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import optax
from flax import linen
from jax import Array
from jax.typing import ArrayLike
from jraph import GraphsTuple

from jaxnre.base.tracing import ceil_div
from jaxnre.linalg import normalize
from jaxnre.nn.layers import (
    Aggregator,
    GraphAttention,
    GraphConvolution,
    Layer,
    MixHopConvolution,
    SageConvolution,
)
from jaxnre.nn.messages import SampledArcs, tiled


class Network(Layer):
    """Called with a `GraphsTuple` and a rate of dropout, as the layers are."""

    dim: int
    num_classes: int

    row_norm: ClassVar[Any] = 1  # to which its paper scales sparse rows of features

    def penalty(self, parameters: Any) -> Array:
        """What the loss adds for each unit of weight decay."""
        return optax.tree.norm(parameters, squared=True) / 2


class GCN(Network):
    """Two graph convolutions with a ReLU between them. The vectors are the hidden layer."""

    @linen.compact
    def __call__(self, graph: GraphsTuple, dropout: ArrayLike | None = None) -> tuple[Array, Any]:
        graph = GraphConvolution(self.dim, name="first")(tiled(graph), dropout)
        hidden = jax.nn.relu(graph.nodes)  # type: ignore[arg-type]
        last = GraphConvolution(self.num_classes, name="last")
        return hidden, last(graph._replace(nodes=hidden), dropout).nodes

    def penalty(self, parameters: Any) -> Array:
        """Of the first layer alone."""
        return super().penalty(parameters["first"])


class GAT(Network):
    """Several heads of attention, an ELU, then one head. The vectors are the hidden layer."""

    num_heads: int = 8

    @linen.compact
    def __call__(self, graph: GraphsTuple, dropout: ArrayLike | None = None) -> tuple[Array, Any]:
        first = GraphAttention(ceil_div(self.dim, self.num_heads), self.num_heads, name="first")
        graph = first(tiled(graph), dropout)
        hidden = jnp.asarray(graph.nodes)[:, : self.dim]
        hidden = jnp.where(hidden > 0, hidden, jnp.exp(-jnp.abs(hidden)) - 1)  # expm1 is slow
        last = GraphAttention(self.num_classes, name="last")
        return hidden, last(graph._replace(nodes=hidden), dropout).nodes


class MixHop(Network):
    """Two layers of the powers 0 to `order`; the last one's are mixed by a learned softmax."""

    order: int = 2

    row_norm: ClassVar[Any] = 2

    @linen.compact
    def __call__(self, graph: GraphsTuple, dropout: Any = None) -> tuple[Array, Array]:
        """`dropout` is a pair of rates, for the input and for the hidden layer."""
        count, rates = self.order + 1, (None, None) if dropout is None else dropout
        widths = tuple((self.dim + k) // count for k in reversed(range(count)))
        graph = MixHopConvolution(widths, name="first")(tiled(graph), rates[0])
        hidden = jax.nn.relu(graph.nodes)  # type: ignore[arg-type]
        last = MixHopConvolution((self.num_classes,) * count, name="last")
        blocks: Any = last(graph._replace(nodes=hidden), rates[1]).nodes
        shares = jax.nn.softmax(self.bias(count, "shares"))
        return hidden, jnp.sum(blocks.reshape(len(blocks), count, -1) * shares[:, None], axis=1)


class GraphSAGE(Network):
    """Two layers of `SageConvolution` with a ReLU between, unit rows, and a linear classifier."""

    aggregator: Aggregator = "mean"

    row_norm: ClassVar[Any] = 2

    @linen.compact
    def __call__(
        self,
        graph: GraphsTuple,
        dropout: ArrayLike | None = None,
        samples: Sequence[SampledArcs] = (),
    ) -> tuple[Array, Array]:
        """`samples` replaces the graph's arcs in the first and in the second layer."""
        arcs: Any = samples or [tiled(graph).edges] * 2
        first, last = (
            SageConvolution(self.dim, self.aggregator, name=x) for x in ("first", "last")
        )
        hidden: Any = first(graph._replace(edges=arcs[0]), dropout).nodes
        hidden = last(graph._replace(nodes=jax.nn.relu(hidden), edges=arcs[1]), dropout).nodes
        vectors = normalize(hidden)
        return vectors, self.mapped(vectors, self.num_classes) + self.bias(self.num_classes)
