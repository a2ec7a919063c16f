"""From a list of edges to compressed rows, on the host.

NumPy sorts plain integers many times faster than it finds their order, so whatever can be is packed
into one integer.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array

from jaxnre.base.errors import InputError
from jaxnre.graph.ids import Ids


class Rows(NamedTuple):
    """The arrays of a `Graph`, and its number of edges."""

    offsets: np.ndarray
    targets: np.ndarray
    weights: np.ndarray | None
    num_edges: int


def unweighted(sources: np.ndarray, targets: np.ndarray, n: int, directed: bool) -> Rows:
    """Each distinct edge once or, if undirected, once each way."""
    lines = np.empty((2 - directed, len(sources)), np.int64)
    for line, (high, low) in zip(lines, [(sources, targets), (targets, sources)], strict=False):
        np.left_shift(high, 32, out=line, dtype=np.int64)
        line |= low
    keys = lines.ravel()
    _sort(keys)
    keys = keys[_starts(keys)]
    offsets = np.searchsorted(keys, np.arange(n + 1) << 32).astype(np.int32)
    loops = len(np.unique(sources[sources == targets]))
    num_edges = len(keys) if directed else (len(keys) + loops) // 2
    return Rows(offsets, keys.astype(np.int32), None, num_edges)


def merged(
    sources: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    ids: Ids,
    directed: bool,
    merge: str,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct edges in order, with their weights. Undirected ones start at the lower row."""
    bits, listed = len(ids).bit_length(), (sources, targets)
    if not directed:
        sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
    keys = sources.astype(np.int64) << bits | targets
    order = stable_order(keys)
    with ThreadPoolExecutor(2) as threads:
        keys, weights = threads.map(lambda x: x.take(order), (keys, weights))
    starts = _starts(keys)
    # Most edges are listed once, so only the others are worked on.
    repeated = np.flatnonzero(~starts | np.append(~starts[1:], False))
    if len(repeated):
        group, parts = np.cumsum(starts[repeated]) - 1, weights[repeated]
        backward = np.greater(*(ends[order[repeated]] for ends in listed)) & (not directed)
        kept = ~_mirror_images(group, parts, backward)
        counts = np.bincount(group[kept])
        first = repeated[starts[repeated]]
        if merge == "error" and counts.max() > 1:
            source, target = divmod(int(keys[first[counts.argmax()]]), 1 << bits)
            edge = edge_name(source, target, ids)
            raise InputError(f"The edge {edge} is listed more than once. Choose a `merge` rule.")
        combine = {"max": np.maximum, "min": np.minimum}.get(merge, np.add)
        totals = combine.reduceat(parts[kept], np.cumsum(counts) - counts)
        weights[first] = totals / (counts if merge == "mean" else 1)
        keys, weights = keys[starts], weights[starts]
    return (keys >> bits).astype(np.int32), (keys & (1 << bits) - 1).astype(np.int32), weights


def _mirror_images(group: np.ndarray, weights: np.ndarray, backward: np.ndarray) -> np.ndarray:
    """The second listings of the edges listed both ways, if each has one weight both ways."""
    there, back = (np.bincount(group, weights * side) for side in (~backward, backward))
    both = (there > 0) & (back > 0)
    return np.asarray(backward & both[group] & np.allclose(there[both], back[both], 1e-6, 0))


def weighted(
    sources: np.ndarray, targets: np.ndarray, weights: np.ndarray, n: int, directed: bool
) -> Rows:
    """The rows of the edges that `merged` gives."""
    offsets = np.searchsorted(sources, np.arange(n + 1, dtype=np.int32)).astype(np.int32)
    matrix = csr_array((weights.astype(np.float32), targets, offsets), (n, n))
    if not directed:
        matrix = matrix.maximum(matrix.T)
    offsets, targets = (x.astype(np.int32, copy=False) for x in (matrix.indptr, matrix.indices))
    return Rows(offsets, targets, matrix.data, len(sources))


def stable_order(keys: np.ndarray) -> np.ndarray:
    """A stable `argsort` of integers that are not negative."""
    bits = len(keys).bit_length()
    lost = max(int(keys.max(initial=0)).bit_length() + bits - 64, 0)
    packed = keys.astype(np.uint64)
    packed >>= np.uint64(lost)
    packed <<= np.uint64(bits)
    packed |= np.arange(len(keys), dtype=np.uint64)
    _sort(packed)
    packed &= np.uint64((1 << bits) - 1)
    order = packed.view(np.int64)
    return order[np.argsort(keys[order], kind="stable")] if lost else order  # nearly sorted by now


def first_places(keys: np.ndarray) -> np.ndarray:
    """Where each of some integers that are not negative first appears, in rising order."""
    order = stable_order(keys)
    return np.sort(order[_starts(keys[order])])


def _sort(keys: np.ndarray) -> None:
    """In place, on two cores."""
    if len(keys) > 1:
        keys.partition(len(keys) // 2)
        with ThreadPoolExecutor(2) as threads:
            list(threads.map(np.ndarray.sort, np.split(keys, [len(keys) // 2])))


def _starts(keys: np.ndarray) -> np.ndarray:
    """Which of some sorted keys differ from the one before."""
    starts = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=starts[1:])
    return starts


def edge_name(source: int, target: int, ids: Ids) -> str:
    """An edge, for a message."""
    return f"from {ids[source]!r} to {ids[target]!r}"
