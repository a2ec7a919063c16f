"""Ranking all pairs of nodes, to find a graph's own edges or those held out of it.

This runs on the host, a block of rows at a time: NumPy sorts many times faster than XLA on a CPU.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from jax import Array
from jax.typing import ArrayLike
lazy from scipy.sparse import csr_array

from jaxnre.base.errors import InputError, TooLargeError
from jaxnre.base.settings import Size, whole_number
from jaxnre.base.tracing import is_concrete
from jaxnre.evaluate.decoders import Decoder
from jaxnre.evaluate.groups import Groups, node_masks
from jaxnre.evaluate.inputs import as_embedding, single
from jaxnre.evaluate.links import Similarity, fitted_on_train, similarity_name
from jaxnre.evaluate.scores import Scores, in_group, seed_of
from jaxnre.evaluate.splits import EdgeSplit, host_rng
from jaxnre.graph import Embedding, Graph
from jaxnre.graph.compiled import Signature

_USUAL_K = 10, 100, 1000, 10_000
_BLOCK_FLOATS = 2**22
_MAX_PAIRS = 10**10


def reconstruction(
    key: Array,
    embedding: Embedding | ArrayLike,
    graph: Graph,
    *,
    k: int | Sequence[int] | None = None,
    similarity: Similarity = "fitted",
    num_sources: Size | None = None,
    groups: Groups | None = None,
) -> Scores:
    """How well an embedding ranks its own graph's edges above all other pairs. Loops are left out.

    Args:
        key: Decides the sources, if they are sampled.
        embedding: An embedding, or its vectors.
        graph: The graph whose edges are to be found.
        k: For `precision_at_<k>`, the share of edges among the k best pairs. Ties get their
            expected share. By default the powers of ten from 10 to 10,000 that there are pairs for.
        similarity: See `link_scores`.
        num_sources: Rank only the pairs that start at this many random nodes. Needed past 10^10
            pairs.
        groups: As in `node_classification`. Each gets the `map` of its own nodes.

    Returns:
        The precisions, and `map`: the mean over the nodes with an edge to find of the
        `average_precision` of their own pairs.
    """
    Signature(reconstruction).bind(key, embedding, graph, num_sources=num_sources)
    embedding, edges = single(as_embedding(embedding, graph.ids)), graph.to_scipy()
    settings = k, similarity, num_sources, groups
    return _rank(key, embedding, graph, edges, 0 * edges, *settings, "all pairs")


def rank_links(
    key: Array,
    embedding: Embedding | ArrayLike,
    split: EdgeSplit,
    *,
    k: int | Sequence[int] | None = None,
    similarity: Similarity = "fitted",
    num_sources: Size | None = None,
    groups: Groups | None = None,
) -> Scores:
    """`reconstruction` of a split's test edges, among all pairs but the training edges.

    An embedding of any other graph than `split.train` is refused.
    """
    Signature(rank_links).bind(key, embedding, split, num_sources=num_sources)
    embedding, graph = fitted_on_train(embedding, split)[0], split.train
    ends = tuple(np.asarray(split.positives).T)
    wanted = csr_array((np.ones(len(split.positives)), ends), (graph.num_nodes,) * 2)
    wanted = wanted if graph.directed else wanted + wanted.T
    words = f"{len(split.positives):,} test edges among all pairs but the training edges"
    settings = k, similarity, num_sources, groups
    return _rank(key, embedding, graph, wanted, graph.to_scipy(), *settings, words)


def _rank(
    key: Array,
    embedding: Embedding,
    graph: Graph,
    wanted: Any,
    known: Any,
    k: Any,
    similarity: Similarity,
    num_sources: int | None,
    groups: Groups | None,
    words: str,
) -> Scores:
    if not is_concrete(embedding):
        raise InputError("Pairs are ranked on the host. Call this outside `jit` and `vmap`.")
    n, rule = graph.num_nodes, whole_number(1, static=True)
    depths = [rule.clean("k", depth) for depth in np.ravel(_USUAL_K if k is None else k)]
    sources = np.sort(host_rng(key).permutation(n)[:num_sources])
    if len(sources) * n > _MAX_PAIRS:
        raise TooLargeError(
            f"{len(sources) * n:,} pairs are too many to rank. Set `num_sources` to "
            f"{_MAX_PAIRS // n:,} or less."
        )
    decoder = Decoder.of(embedding, similarity, directed=graph.directed)
    is_source, best = np.isin(np.arange(n), sources), _Best(max(depths, default=1))
    precisions, masks = np.full(n, np.nan), node_masks(groups, graph.ids)
    hits = []
    for rows in np.array_split(sources, min(len(sources) * n // _BLOCK_FLOATS + 1, len(sources))):
        scores, targets = decoder.rows(rows, graph.directed), wanted[rows]
        scores[known[rows].nonzero()] = scores[np.arange(len(rows)), rows] = -np.inf
        for source, row, columns in zip(
            rows, scores, np.split(targets.indices, targets.indptr[1:-1]), strict=True
        ):
            if len(found := np.sort(row[columns[row[columns] > -np.inf]])):
                rivals = np.sort(row[row >= found[0]])
                as_high = [len(x) - np.searchsorted(x, found) for x in (found, rivals)]
                precisions[source] = np.mean(as_high[0] / as_high[1])
        if not graph.directed:  # each pair once
            scores[is_source & (np.arange(n) < rows[:, None])] = -np.inf
        hits.append(scores[targets.nonzero()])
        best.add(scores)
    if not (scored := ~np.isnan(precisions)).any():
        raise InputError("These nodes have no edge to find. Use more of them, or another graph.")
    if k is not None and max(depths, default=0) > best.counts.sum():
        raise InputError(f"There are only {best.counts.sum():,} pairs to rank. Lower `k`.")
    metrics = {
        f"precision_at_{depth}": best.precision(np.concatenate(hits), depth)
        for depth in depths
        if depth <= best.counts.sum()
    }
    sample = f", from {len(sources):,} nodes by {seed_of(key)}" * (len(sources) < n)
    protocol = f"{words}{sample}, ranked by {similarity_name(embedding, similarity)}"
    for name, among in {"map": True, **{in_group("map", x): masks[x] for x in masks}}.items():
        own = precisions[scored & among]
        metrics[name] = own.mean() if len(own) else np.nan
    return Scores.of(metrics, protocol)


class _Best:
    """The highest of the scores added so far, down to a depth, each with how often it occurred."""

    def __init__(self, depth: int) -> None:
        self.depth, self.floor = depth, np.finfo(np.float32).min
        self.values, self.counts = np.zeros(0, np.float32), np.zeros(0, np.int64)

    def add(self, scores: np.ndarray) -> None:
        values, counts = np.unique(scores[scores >= self.floor], return_counts=True)
        falling, which = np.unique(-np.append(self.values, values), return_inverse=True)
        counts = np.bincount(which, np.append(self.counts, counts)).astype(np.int64)
        end = np.searchsorted(np.cumsum(counts), self.depth) + 1
        self.values, self.counts = -falling[:end], counts[:end]
        if self.counts.sum() >= self.depth:
            self.floor = self.values[-1]

    def precision(self, hits: np.ndarray, depth: int) -> float:
        last = np.searchsorted(np.cumsum(self.counts), depth)
        taken = (depth - self.counts[:last].sum()) / self.counts[
            last
        ]  # of the pairs that tie there
        return (
            float(np.sum(hits > self.values[last]) + taken * np.sum(hits == self.values[last]))
            / depth
        )
