"""A simple graph with its nodes in order of degree, and its neighbourhoods as dense blocks."""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

CHUNK = 2**21  # entries worked on at a time


class Neighbourhoods(NamedTuple):
    """Some nodes' neighbours, padded to one width, and the arcs among them."""

    centres: np.ndarray
    spokes: np.ndarray  # the arc from the centre to each member
    members: np.ndarray
    linked: np.ndarray  # false for padding
    rims: np.ndarray  # where two members are linked, the arc between them


class Skeleton:
    """The graph under an adjacency matrix: no direction, weights or loops.

    Attributes:
        order: Node i here is row `order[i]` of the matrix. Degrees ascend.
    """

    def __init__(self, adjacency: Any) -> None:
        upper = scipy.sparse.triu((adjacency != 0) + (adjacency.T != 0), 1, "csr")
        simple = (upper + upper.T).tocsr()
        self.order = np.argsort(np.diff(simple.indptr), kind="stable")
        simple = simple[self.order][:, self.order].sorted_indices()
        self.num_nodes, self.offsets = len(self.order), simple.indptr.astype(np.int64)
        self.degrees, self.targets = np.diff(self.offsets), simple.indices.astype(np.int64)
        self.sources = np.repeat(np.arange(self.num_nodes), self.degrees)
        self.keys = self.sources * self.num_nodes + self.targets
        self.upward = self.sources < self.targets

    @functools.cached_property
    def reverse(self) -> np.ndarray:
        """For each arc, the arc that leads back."""
        return np.argsort(self.targets, kind="stable")

    def matrix(self, values: np.ndarray) -> Any:
        """One value per arc, as a sparse matrix."""
        return scipy.sparse.csr_array((values, self.targets, self.offsets), (self.num_nodes,) * 2)

    def count_from(self, chosen: np.ndarray) -> np.ndarray:
        """How many of the chosen arcs leave each node."""
        return np.bincount(self.sources[chosen], minlength=self.num_nodes)

    def neighbourhoods(self, chosen: np.ndarray) -> Iterator[Neighbourhoods]:
        """The neighbours along the chosen arcs, for the nodes that have at least two."""
        arcs, counts = np.flatnonzero(chosen), self.count_from(chosen)
        first = np.cumsum(counts) - counts
        grain = 2 ** np.maximum(np.log2(np.maximum(counts, 1)).astype(int) - 2, 0)
        widths = -(-counts // grain) * grain
        for width in np.unique(widths[counts > 1]).tolist():
            alike = np.flatnonzero(widths == width)
            for centres in np.array_split(
                alike, min(len(alike) * width**2 // CHUNK + 1, len(alike))
            ):
                real = np.arange(width) < counts[centres, None]
                spokes = arcs[first[centres, None] + np.arange(width) * real]
                members = self.targets[spokes]
                # Members ascend, so only the pairs above the diagonal need looking up.
                left, right = np.triu_indices(width, 1)
                wanted = members[:, left] * self.num_nodes + members[:, right]
                found = np.searchsorted(self.keys, wanted).clip(max=len(self.keys) - 1)
                rims = np.full((len(centres), width, width), -1)
                rims[:, left, right] = np.where(
                    (self.keys[found] == wanted) & real[:, right], found, -1
                )
                linked = rims >= 0
                yield Neighbourhoods(centres, spokes, members, linked | linked.mT, rims)


def row_blocks(costs: np.ndarray) -> Iterator[slice]:
    """Stretches of rows that cost about `CHUNK` each."""
    cuts = np.flatnonzero(np.diff(np.cumsum(costs) // CHUNK, prepend=0))
    bounds = np.unique([0, *cuts, len(costs)]).tolist()
    return map(slice, bounds, bounds[1:], strict=False)


def tally(totals: np.ndarray, places: np.ndarray, values: np.ndarray) -> None:
    """Add whole numbers, of any type, to int64 totals."""
    np.add.at(totals, places.ravel(), values.astype(np.int64, copy=False).ravel())
