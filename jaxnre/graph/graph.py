"""The graph container."""

import dataclasses
from collections.abc import Iterable
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike
lazy import jraph
lazy import networkx
lazy import scipy.sparse

from jaxnre.base.errors import InputError
from jaxnre.base.settings import whole_number
from jaxnre.base.tracing import (
    add_at,
    is_concrete,
    pytree,
    running_sum,
    set_at,
    static,
    sum_by,
    take,
)
from jaxnre.graph.edge_labels import EdgeLabels
from jaxnre.graph.features import Features, SparseFeatures, checked_features
from jaxnre.graph.ids import Ids
from jaxnre.graph.node_types import NodeTypes
from jaxnre.graph.summary import as_html, graph_facts, side_counts
from jaxnre.graph.texts import Texts, Tokenizer, texts_in_order

_STRETCH = 2**14
_HOW_TO_ADD = {
    "features": "`graph.with_features` or --features",
    "texts": "`graph.with_texts` or --texts",
    "types": "`graph.with_types`, `read_typed_graph` or --types",
    "edge_labels": "`from_labelled_edges` or `read_labelled_edges`",
}


@pytree
class Graph:
    """A graph in compressed rows. Build one with `read_graph` or a `from_*` function.

    An undirected edge is stored as two arcs, and a loop as one. The arc arrays have a static
    `capacity`; entries past `num_arcs` are padding, with target 0 and weight 0.

    Attributes:
        offsets: The arcs of row i are `offsets[i]` to `offsets[i + 1]`, sorted by target.
        targets: The row that each arc points to.
        stored_weights: `None` if the graph is unweighted. Read `weights` instead.
        by_target: The arcs in order of target, then source. `None` if the graph is undirected.
        features: One row per node, or `None`. If mostly zeros, they are `SparseFeatures`.
        ids: Row i is the node `ids[i]`.
        num_merged: How many listed edges repeated an earlier one.
        notes: What was assumed while the graph was read.
        texts: A text for each node, or `None`.
        types: A type for each node, or `None`.
        edge_labels: A set of labels for each arc, or `None`.
    """

    offsets: Array
    targets: Array
    stored_weights: Array | None
    by_target: Array | None
    features: Features | None
    ids: Ids = static()
    num_merged: int = static(default=0)
    notes: tuple[str, ...] = static(default=())
    texts: Texts | None = None
    types: NodeTypes | None = None
    edge_labels: EdgeLabels | None = None

    @property
    def num_nodes(self) -> int:
        """The number of nodes, isolated ones included."""
        return len(self.ids)

    @property
    def directed(self) -> bool:
        """Whether arcs have a direction."""
        return self.by_target is not None

    @property
    def weighted(self) -> bool:
        """Whether arcs can have weights other than 1."""
        return self.stored_weights is not None

    @property
    def capacity(self) -> int:
        """The static length of the arc arrays."""
        return self.targets.shape[-1]

    @property
    def num_arcs(self) -> Array:
        """The number of live arcs."""
        return self.offsets[-1]

    @property
    def num_edges(self) -> Any:
        """An `int`, or an array under `jit`. An undirected edge counts once."""
        if is_concrete(self):
            return len(self.to_edges()[0])
        return jnp.sum((self.weights > 0) & (self.directed | (self.sources <= self.targets)))

    @property
    def live(self) -> Array:
        """Which entries of the arc arrays are not padding."""
        return jnp.arange(self.capacity) < self.num_arcs

    @property
    def sources(self) -> Array:
        """The row that each arc leaves."""
        return segment_ids(self.offsets, self.capacity)

    @property
    def weights(self) -> Array:
        """The weight of each arc."""
        return self.live.astype(jnp.float32) if self.stored_weights is None else self.stored_weights

    @property
    def degrees(self) -> Array:
        """The total weight that leaves each node."""
        if self.stored_weights is None:
            return jnp.diff(self.offsets).astype(jnp.float32)
        # A float32 sum stalls at 2^24 terms, so a long row is added up in stretches.
        sources, arcs = self.sources, jnp.arange(self.capacity, dtype=jnp.int32)
        stretch, count = sources + arcs // _STRETCH, self.num_nodes + self.capacity // _STRETCH
        owners = set_at(jnp.full(count, -1, jnp.int32), stretch, sources)
        return sum_by(owners, sum_by(stretch, self.weights, count), self.num_nodes)

    @property
    def total_degrees(self) -> Array:
        """The degrees with direction ignored: if the graph is directed, arcs in and out count."""
        if not self.directed:
            return self.degrees
        return self.degrees + self.reverse().degrees

    @property
    def fingerprint(self) -> Any:
        """A hash of each row's number of arcs, which tells two splits of a graph apart."""
        offsets: Any = np.asarray(self.offsets) if is_concrete(self.offsets) else self.offsets
        mixed = offsets.astype(np.uint32) * np.uint32(0x9E3779B9) + np.arange(
            self.num_nodes + 1, dtype=np.uint32
        )
        for _ in range(3):
            mixed = (mixed ^ (mixed >> 15)) * np.uint32(0x85EBCA6B)
        return mixed.sum(axis=-1, dtype=np.uint32)

    def with_weights(self, weights: ArrayLike) -> Graph:
        """The same arcs with new weights, which may be traced. Weight 0 removes an arc.

        If the graph is undirected, give both arcs of an edge the same weight.
        """
        weights = jnp.asarray(weights, jnp.float32)
        if weights.shape != (self.capacity,):
            raise InputError(f"Give one weight per arc, {self.capacity}, got {weights.shape}.")
        graph = dataclasses.replace(self, stored_weights=jnp.where(self.live, weights, 0))
        if is_concrete(graph):
            matrix = graph.to_scipy()
            if not np.all((matrix.data > 0) & (matrix.data < np.inf)):
                raise InputError("Weights must be finite and not negative.")
            if not self.directed and (matrix != matrix.T).nnz:
                raise InputError("The graph is undirected: give both arcs of an edge one weight.")
        return graph

    def with_features(self, features: Any) -> Graph:
        """The same graph with one row of features for each node, in the order of `ids`."""
        return dataclasses.replace(self, features=checked_features(features, self.ids))

    def with_texts(
        self,
        texts: Any,
        *,
        tokenizer: Tokenizer | None = None,
        stop_words: Iterable[str] = (),
        min_count: int = 1,
    ) -> Graph:
        """The same graph with a text for some or all nodes.

        Args:
            texts: Strings by row, or by id. An id that the graph lacks becomes a new last row: a
                document without links.
            tokenizer: Cuts a sentence into words. By default, Polars finds the runs of letters and
                digits, in lower case, and takes each Chinese character alone.
            stop_words: Words to leave out in any case, or "english" for scikit-learn's list.
            min_count: Words that occur less often are left out too.
        """
        ids, texts = texts_in_order(texts, self.ids)
        graph, count = self, whole_number(1, static=True).clean("min_count", min_count)
        if added := len(ids) - self.num_nodes:
            if self.features is not None or self.types is not None:
                raise InputError(
                    f"{ids[self.num_nodes]!r} has a text and is no node, so it lacks the features "
                    "or the type that the others have. Add the texts first, or leave it out."
                )
            offsets = jnp.asarray(np.pad(np.asarray(self.offsets), (0, added), "edge"))
            notes = (*self.notes, f"texts without an edge, added as nodes: {added:,}")
            graph = dataclasses.replace(self, offsets=offsets, ids=ids, notes=notes)
        return dataclasses.replace(graph, texts=Texts.of(texts, tokenizer, stop_words, count))

    def with_types(self, types: Any) -> Graph:
        """The same graph with the name of a type for every node, given by row or by id."""
        return dataclasses.replace(self, types=NodeTypes.of(types, self.ids, *self.to_edges()[:2]))

    def ids_of(self, name: str) -> Ids:
        """The nodes of one type."""
        types = self.require("types", "ids_of")
        return Ids(self.ids[np.flatnonzero(np.asarray(types.codes) == types.code(name))])

    def require(self, part: str, user: str) -> Any:
        """The features, texts, types or edge_labels, which `user` cannot do without."""
        if getattr(self, part) is None:
            raise InputError(
                f"{user} needs {part.replace('_', ' ')}, and the graph has none. Add them with "
                f"{_HOW_TO_ADD[part]}."
            )
        return getattr(self, part)

    @property
    def node_data(self) -> dict[str, Any]:
        """The fields that belong to the nodes, whatever the edges are."""
        return {"features": self.features, "texts": self.texts, "types": self.types}

    def reverse(self) -> Graph:
        """The graph with every arc turned around."""
        if self.by_target is None:
            return self
        order = self.by_target
        arrivals = add_at(jnp.zeros_like(self.offsets), self.targets + 1, self.live.astype("int32"))
        return dataclasses.replace(
            self,
            offsets=running_sum(arrivals),
            targets=jnp.where(self.live, take(self.sources, order), 0),
            stored_weights=take(self.weights, order) if self.weighted else None,
            by_target=jnp.zeros_like(order).at[order].set(jnp.arange(len(order), dtype="int32")),
            edge_labels=self.edge_labels and self.edge_labels.of_arcs(order),
        )

    def pad(self, capacity: int) -> Graph:
        """The same graph with room for `capacity` arcs, so that several graphs share one shape."""
        if capacity < self.capacity:
            raise InputError(f"`capacity` must be at least {self.capacity}, got {capacity}.")
        spare = jnp.arange(self.capacity, capacity, dtype=jnp.int32)
        arcs = jnp.append(jnp.arange(self.capacity), jnp.full_like(spare, -1))
        return dataclasses.replace(
            self,
            edge_labels=self.edge_labels and self.edge_labels.of_arcs(arcs),
            targets=jnp.pad(self.targets, (0, len(spare))),
            stored_weights=jnp.pad(self.weights, (0, len(spare))) if self.weighted else None,
            by_target=None if self.by_target is None else jnp.append(self.by_target, spare),
        )

    def anonymous(self) -> Graph:
        """The same arrays with row numbers for ids. Graphs of one shape share compiled code."""
        return dataclasses.replace(
            self,
            ids=Ids(range(self.num_nodes)),
            num_merged=0,
            notes=(),
            texts=self.texts and self.texts.anonymous(),
            edge_labels=self.edge_labels and self.edge_labels.anonymous(),
        )

    def to_scipy(self) -> scipy.sparse.csr_array:
        """A copy of the adjacency matrix. Row i is the node `ids[i]`."""
        offsets = np.array(self.offsets)
        targets = np.array(self.targets)[: offsets[-1]]
        weights = np.array(self.weights) if self.weighted else np.ones(len(targets), np.float32)
        shape = (self.num_nodes, self.num_nodes)
        matrix = scipy.sparse.csr_array((weights[: len(targets)], targets, offsets), shape)
        matrix.eliminate_zeros()
        return matrix

    def to_edges(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Source rows, target rows and weights, with an undirected edge listed once."""
        arcs = self.to_scipy().tocoo()
        listed = self.directed | (arcs.row <= arcs.col)
        return arcs.row[listed], arcs.col[listed], arcs.data[listed]

    def to_networkx(self) -> networkx.Graph[Any]:
        """A NetworkX graph on the original ids, with `weight` and `features` attributes."""
        result: Any = networkx.DiGraph() if self.directed else networkx.Graph()
        result.add_nodes_from(self.ids)
        sources, targets, weights = self.to_edges()
        edges = zip(self.ids[sources], self.ids[targets], weights.tolist(), strict=True)
        result.add_weighted_edges_from(edges)
        if self.features is not None:
            rows = dict(zip(self.ids, np.array(self.features), strict=True))
            networkx.set_node_attributes(result, rows, "features")
        return result

    def to_jraph(self) -> jraph.GraphsTuple:
        """The arcs as a `GraphsTuple`: `nodes` holds the features and `edges` the weights.

        Sparse features are written out. Under `jit` they stay sparse, and the padding comes too, as
        arcs of weight 0. For the layers of `jaxnre.nn`, `nn.tiled` is quicker.
        """
        count = int(self.num_arcs) if is_concrete(self.offsets) else self.capacity
        write_out = isinstance(self.features, SparseFeatures) and is_concrete(self.features)
        nodes: Any = jnp.asarray(np.asarray(self.features)) if write_out else self.features
        return jraph.GraphsTuple(
            nodes=nodes,
            edges=self.weights[:count],
            senders=self.sources[:count],
            receivers=self.targets[:count],
            globals=None,
            n_node=jnp.array([self.num_nodes]),
            n_edge=jnp.array([count]),
        )

    def _repr_html_(self) -> str | None:
        readable = is_concrete(self) and np.ndim(self.offsets) == 1
        return as_html("Graph", graph_facts(self)) if readable else None

    def __repr__(self) -> str:
        readable = is_concrete(self) and np.ndim(self.offsets) == 1
        facts = [
            f"{self.num_nodes:,} nodes",
            f"{self.num_edges:,} edges" if readable else f"capacity {self.capacity:,}",
            "directed" if self.directed else "undirected",
            "weighted" if self.weighted else "unweighted",
        ]
        facts += (f"{count:,} {name}" for name, count in side_counts(self).items())
        return f"Graph({', '.join(facts)})"


def segment_ids(offsets: Array, length: int) -> Array:
    """For `length` positions, the segment `offsets[i]` to `offsets[i + 1]` that each lies in.

    Positions past the end belong to the last segment.
    """
    return running_sum(add_at(jnp.zeros(length, jnp.int32), offsets[1:-1], 1))
