"""Triangles, cliques and 4-cycles. Each is found from an end of the degree order, past the hubs."""

from typing import NamedTuple

import numpy as np

from jaxnre.proximity.graphlets.skeleton import Skeleton, row_blocks, tally


class Cliques(NamedTuple):
    """The triangles, and how many larger cliques each node is in."""

    triangles: np.ndarray  # for nodes a < b < c, the arcs ab, bc and ac, as three lines
    fours: np.ndarray
    fives: np.ndarray


def cliques(graph: Skeleton, size: int) -> Cliques:
    """Cliques of up to `size` nodes, each found among the higher neighbours of its lowest node."""
    triangles = [np.zeros((3, 0), np.int32)]
    fours, fives = np.zeros((2, graph.num_nodes), np.int64)
    for centres, spokes, members, linked, rims in graph.neighbourhoods(graph.upward):
        which, low, high = np.nonzero(rims >= 0)
        arcs = spokes[which, low], rims[which, low, high], spokes[which, high]
        triangles.append(np.array(arcs, np.int32))
        block = linked.astype(np.float32)
        inner = _triangles_at(block)
        tally(fours, members, inner)
        tally(fours, centres, inner.sum(axis=1) / 3)
        if size == 5:
            inner = _four_cliques_at(block, inner >= 3)
            tally(fives, members, inner)
            tally(fives, centres, inner.sum(axis=1) / 4)
    return Cliques(np.hstack(triangles), fours, fives)


def _triangles_at(blocks: np.ndarray) -> np.ndarray:
    return np.asarray((blocks @ blocks * blocks).sum(axis=-1, dtype=np.float64) / 2)


def _four_cliques_at(blocks: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    counts, places = np.zeros(candidates.shape), np.argwhere(candidates)
    for part in row_blocks(np.full(len(places), blocks[0].size)):
        which, node = places[part].T
        near = blocks[which, node]
        counts[which, node] = (
            _triangles_at(blocks[which] * near[:, None] * near[..., None]).sum(1) / 3
        )
    return counts


def four_cycles(graph: Skeleton) -> np.ndarray:
    """How many 4-cycles, with or without chords, each node is on (Chiba and Nishizeki, 1985).

    A cycle is two paths of two steps from its highest node to the one opposite.
    """
    counts, down = np.zeros(graph.num_nodes, np.int64), np.flatnonzero(~graph.upward)
    tops, middles = graph.sources[down], graph.targets[down]
    first = graph.offsets[middles]
    lengths = graph.reverse[down] - first  # the middle's neighbours below the top
    for rows in row_blocks(np.bincount(tops, lengths, graph.num_nodes)):
        part = slice(*np.searchsorted(tops, [rows.start, rows.stop]))
        path = np.repeat(np.arange(part.stop - part.start), lengths[part])
        offsets = first[part] - (np.cumsum(lengths[part]) - lengths[part])
        opposites = graph.targets[offsets[path] + np.arange(len(path))]
        ends, which, paths = np.unique(
            tops[part][path] * graph.num_nodes + opposites, return_inverse=True, return_counts=True
        )
        tally(counts, middles[part][path], paths[which] - 1)
        for end in np.divmod(ends, graph.num_nodes):
            tally(counts, end, paths * (paths - 1) // 2)
    return counts
