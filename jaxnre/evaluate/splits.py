"""Splitting nodes and edges into a part to train on and a part to test on."""

import dataclasses
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array
from jax.typing import ArrayLike
lazy from scipy.sparse import coo_array, csgraph

from jaxnre.base.errors import InputError
from jaxnre.base.settings import Size, StaticFraction
from jaxnre.base.tracing import is_concrete
from jaxnre.evaluate.scores import words_of
from jaxnre.graph import Graph, compiled
from jaxnre.graph.compiled import Signature, checked
from jaxnre.graph.edges import from_rows
from jaxnre.graph.ids import SIDES
from jaxnre.graph.labels import membership
from jaxnre.proximity.motifs import MOTIF_NOTE


@checked
def split_nodes(
    key: Array, labels: ArrayLike, *, train_ratio: StaticFraction = 0.1, num_splits: Size = 10
) -> tuple[Array, Array]:
    """Random training and test rows, one split a line. Nodes without a label are in neither."""
    labelled = np.flatnonzero(membership(labels).any(axis=1))
    num_train = int(train_ratio * len(labelled) + 1e-6)
    if not 0 < num_train < len(labelled):
        raise InputError(
            f"`train_ratio` {train_ratio:g} of {len(labelled)} labelled nodes leaves none to train "
            "or none to test on. Choose a ratio nearer 0.5."
        )
    return _split(key, jax.device_put(labelled.astype(np.int32)), num_train, num_splits)


@compiled
def _split(key: Array, rows: Array, num_train: Size, num_splits: Size) -> tuple[Array, Array]:
    orders = jax.vmap(jax.random.permutation, (0, None))(jax.random.split(key, num_splits), rows)
    return orders[:, :num_train], orders[:, num_train:]


class EdgeSplit(NamedTuple):
    """A graph to fit on, and pairs of rows to test on.

    Attributes:
        train: The graph less its test edges, with every node kept.
        positives: The test edges, one `(source, target)` a line.
        negatives: As many distinct pairs that are no edge of the whole graph, and no loop.
    """

    train: Graph
    positives: np.ndarray
    negatives: np.ndarray


def split_edges(
    key: Array, graph: Graph, test_ratio: StaticFraction = 0.3, *, keep_connected: bool = False
) -> EdgeSplit:
    """Hold out a random share of the linked pairs. This runs on the host, before `jit`.

    A pair leaves the training graph in both directions, and loops stay in it. If the graph has
    fewer non-edges than test edges, the negatives are all of them.

    Args:
        key: Decides the split.
        graph: Any graph.
        test_ratio: The share of the linked pairs to hold out.
        keep_connected: Protect a random spanning forest, as node2vec's protocol does, so that no
            node loses all its edges. That makes the task easier.
    """
    Signature(split_edges).bind(key, graph, test_ratio, keep_connected=keep_connected)
    if MOTIF_NOTE in graph.notes:
        raise InputError(
            "These weights count motifs that the test edges close, which is a leak. Split the "
            "plain graph, and apply `motif_graph` to its `train`."
        )
    rng, n = host_rng(key, graph), graph.num_nodes
    sources, targets, weights = graph.to_edges()
    edges, loops = np.column_stack([sources, targets]), sources == targets
    pairs, which = np.unique(_codes(edges[~loops], n, directed=False), return_inverse=True)
    order, count = rng.permutation(len(pairs)), round(test_ratio * len(pairs))
    if not 0 < count < len(pairs):
        raise InputError(
            f"`test_ratio` {test_ratio:g} of {len(pairs)} linked pairs leaves none to train or "
            "none to test on. Choose a ratio nearer 0.5."
        )
    if keep_connected:
        order = order[~_in_forest(rng, _pairs(pairs, n, directed=False), n)[order]]
        if len(order) < count:
            raise InputError(
                f"Only {len(order)} of the {len(pairs)} linked pairs can go without cutting the "
                "graph. Lower `test_ratio`, or leave out `keep_connected`."
            )
    tested = np.zeros(len(edges), bool)
    tested[~loops] = np.isin(which, order[:count], kind="table")
    negatives = absent_pairs(rng, graph, edges, int(tested.sum()))
    sources, targets, weights = sources[~tested], targets[~tested], weights[~tested]
    train = from_rows(sources, targets, weights, graph.ids, directed=graph.directed)
    labels = graph.edge_labels and graph.edge_labels.moved(graph, train)
    train = dataclasses.replace(train, edge_labels=labels, **graph.node_data)
    return EdgeSplit(train, edges[tested], negatives)


def host_rng(key: Array, *data: Any) -> np.random.Generator:
    """A NumPy generator that a key decides."""
    if not is_concrete((key, data)):
        raise InputError(
            "Edges are split on the host. Close over the key, the graph and the split."
        )
    return np.random.default_rng(words_of(key))


def absent_pairs(
    rng: np.random.Generator, graph: Graph, taken: np.ndarray, count: int
) -> np.ndarray:
    """Up to `count` distinct pairs, uniform among those that could be edges and are not taken."""
    n, taken = graph.num_nodes, taken[taken[:, 0] != taken[:, 1]]
    if all(isinstance(node, str) and node.startswith(SIDES) for node in graph.ids):
        on_left = np.array([node.startswith(SIDES[0]) for node in graph.ids])
        left, right = np.flatnonzero(on_left), np.flatnonzero(~on_left)
        place = np.where(on_left, (np.cumsum(on_left) - 1) * len(right), np.cumsum(~on_left) - 1)
        codes = _absent(rng, len(left) * len(right), place[taken].sum(axis=1), count)
        return np.column_stack([left[codes // len(right)], right[codes % len(right)]]).astype("i4")
    total = n * (n - 1) // (2 - graph.directed)
    return _pairs(_absent(rng, total, _codes(taken, n, graph.directed), count), n, graph.directed)


def _absent(rng: np.random.Generator, total: int, taken: np.ndarray, count: int) -> np.ndarray:
    codes = np.sort(taken)
    codes = codes[np.diff(codes, prepend=-1) > 0]
    if (free := total - len(codes)) <= 0:
        raise InputError("No unlinked pair of nodes is left as a negative. Use a sparser graph.")
    ranks = rng.choice(free, min(count, free), replace=False)
    return ranks + np.searchsorted(codes - np.arange(len(codes)), ranks, side="right")


def _codes(pairs: np.ndarray, n: int, directed: bool) -> np.ndarray:
    """Number the pairs of distinct nodes from 0, without gaps."""
    u, v = pairs.T.astype(np.int64)
    if directed:
        return np.asarray(u * (n - 1) + v - (v > u))
    high = np.maximum(u, v)
    return np.asarray(high * (high - 1) // 2 + np.minimum(u, v))


def _pairs(codes: np.ndarray, n: int, directed: bool) -> np.ndarray:
    if directed:
        u, v = np.divmod(codes, n - 1)
        return np.column_stack([u, v + (v >= u)]).astype(np.int32)
    starts = np.cumsum(np.arange(n))
    below = np.searchsorted(starts, codes, side="right") - 1
    return np.column_stack([codes - starts[below], below + 1]).astype(np.int32)


def _in_forest(rng: np.random.Generator, pairs: np.ndarray, n: int) -> np.ndarray:
    costs = rng.permutation(len(pairs)) + 1.0
    forest = csgraph.minimum_spanning_tree(coo_array((costs, tuple(pairs.T)), (n, n)))
    return np.isin(costs, forest.data)
