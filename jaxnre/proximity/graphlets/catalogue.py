"""The 30 graphlets and their 73 orbits, in the numbering of Przulj (2007)."""

import functools
import itertools
from typing import NamedTuple

import numpy as np

NUM_ORBITS = {4: 15, 5: 73}

# The orbit of each of the nodes a to e, and the edges.
_GRAPHLETS = (
    ((0, 0), "ab"),
    ((1, 1, 2), "ac bc"),
    ((3, 3, 3), "ab ac bc"),
    ((4, 4, 5, 5), "ad bc cd"),
    ((6, 6, 6, 7), "ad bd cd"),
    ((8, 8, 8, 8), "ab ad bc cd"),
    ((9, 10, 10, 11), "ad bc bd cd"),
    ((12, 12, 13, 13), "ac ad bc bd cd"),
    ((14, 14, 14, 14), "ab ac ad bc bd cd"),
    ((15, 15, 16, 16, 17), "ad bc ce de"),
    ((18, 19, 19, 20, 21), "ad be ce de"),
    ((22, 22, 22, 22, 23), "ae be ce de"),
    ((24, 24, 25, 26, 26), "ae bd cd ce de"),
    ((27, 28, 29, 29, 30), "ab be cd ce de"),
    ((31, 31, 32, 32, 33), "ae be cd ce de"),
    ((34, 34, 34, 34, 34), "ab ae bc cd de"),
    ((35, 36, 37, 37, 38), "ae bc bd ce de"),
    ((39, 40, 40, 41, 42), "ae bd be cd ce de"),
    ((43, 43, 43, 43, 44), "ab ae be cd ce de"),
    ((45, 46, 47, 48, 48), "ac bd be cd ce de"),
    ((49, 49, 49, 50, 50), "ad ae bd be cd ce"),
    ((51, 51, 52, 53, 53), "ab ad be cd ce de"),
    ((54, 54, 54, 55, 55), "ad ae bd be cd ce de"),
    ((56, 57, 57, 57, 58), "ae bc bd be cd ce de"),
    ((59, 59, 60, 60, 61), "ad ae bc be cd ce de"),
    ((62, 63, 63, 64, 64), "ab ac bd be cd ce de"),
    ((65, 66, 66, 67, 67), "ad ae bc bd be cd ce de"),
    ((68, 68, 68, 68, 69), "ab ad ae bc be cd ce de"),
    ((70, 70, 71, 71, 71), "ac ad ae bc bd be cd ce de"),
    ((72, 72, 72, 72, 72), "ab ac ad ae bc bd be cd ce de"),
)


class Pattern(NamedTuple):
    """A graphlet with one node of an orbit marked as its root."""

    size: int
    edges: tuple[tuple[int, int], ...]
    root: int


PATTERNS = [
    Pattern(len(orbits), tuple((ord(e[0]) - 97, ord(e[1]) - 97) for e in edges.split()), root)
    for orbits, edges in _GRAPHLETS
    for root in map(orbits.index, sorted(set(orbits)))
]


@functools.cache
def coverings(size: int) -> np.ndarray:
    """Entry (i, j) counts the homomorphisms of pattern i onto all of pattern j, root to root.

    A homomorphism's image induces one graphlet, so this matrix turns orbit counts into counts of
    homomorphisms. It is zero unless j is i, has fewer nodes, or has as many and more edges.
    """
    patterns = PATTERNS[: NUM_ORBITS[size]]
    counts = np.zeros((len(patterns), len(patterns)), np.int64)
    for j, target in enumerate(patterns):
        linked = np.zeros((target.size, target.size), bool)
        linked[tuple(np.transpose(target.edges))] = True
        linked |= linked.T
        for i, source in enumerate(patterns):
            maps = _surjections(source.size, target.size)
            kept = linked[maps[:, source.edges][..., 0], maps[:, source.edges][..., 1]].all(axis=1)
            counts[i, j] = np.sum(kept & (maps[:, source.root] == target.root))
    return counts


@functools.cache
def _surjections(size: int, onto: int) -> np.ndarray:
    maps = [m for m in itertools.product(range(onto), repeat=size) if len(set(m)) == onto]
    return np.array(maps, np.intp).reshape(-1, size)


def orbit_counts(homomorphisms: np.ndarray, size: int) -> np.ndarray:
    """Solve for the orbit counts, one orbit a line. Every division is exact."""
    matrix, counts = coverings(size), np.zeros_like(homomorphisms)
    for i in sorted(range(len(matrix)), key=lambda i: (PATTERNS[i].size, -len(PATTERNS[i].edges))):
        known = np.flatnonzero(matrix[i])
        counts[i] = (homomorphisms[i] - matrix[i, known] @ counts[known]) // matrix[i, i]
    return counts
