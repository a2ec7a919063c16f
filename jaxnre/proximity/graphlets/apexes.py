"""Rooted homomorphism counts of the five-node patterns that elimination cannot reduce.

Each has an apex, a node that sees all or nearly all of the others. What is left of the pattern is
counted with dense products inside every node's neighbourhood.
"""

from typing import Any

import numpy as np
import scipy.sparse

from jaxnre.proximity.graphlets.elimination import entries, masked_product
from jaxnre.proximity.graphlets.skeleton import Skeleton, tally


def apex_counts(graph: Skeleton, in_triangle: np.ndarray, common: Any) -> dict[int, np.ndarray]:
    """The counts by orbit, given which arcs are in a triangle, and the matrix A^2."""
    n, adjacency = graph.num_nodes, graph.matrix(np.ones(len(graph.targets), np.int64))
    counts = {orbit: np.zeros(n, np.int64) for orbit in range(64, 72)}
    cliques_on = np.zeros(len(graph.targets), np.int64)  # ordered 4-cliques that start with an arc
    diamonds = scipy.sparse.csr_array((n, n), dtype=np.int64)  # between two tips

    for centres, spokes, members, linked, _ in graph.neighbourhoods(in_triangle):
        block = linked.astype(np.float64)
        paths = block @ block
        closed, degrees = paths * block, block.sum(axis=2)
        triangles, squares = closed.sum(axis=2), np.sum(paths**2, axis=2)
        tally(cliques_on, spokes, triangles)
        tally(counts[65], members, block @ triangles[..., None])  # a triangle with a tail
        tally(counts[66], members, closed @ degrees[..., None])
        tally(counts[67], centres, np.sum(triangles * degrees, axis=1))
        tally(counts[68], members, squares)  # a 4-cycle
        tally(counts[69], centres, squares.sum(axis=1))
        tally(counts[70], members, np.sum(block @ closed * block, axis=2))  # a diamond
        tally(counts[71], centres, np.sum(closed**2, axis=(1, 2)))

        # A path whose ends also meet at a node that the apex need not see.
        which, left, right = np.nonzero(paths)
        tips, between = (
            (members[which, left], members[which, right]),
            paths[paths > 0].astype(np.int64),
        )
        tally(counts[64], centres[which], between * entries(common, *tips))
        diamonds += scipy.sparse.csr_array((between, tips), (n, n))

    cliques = graph.matrix(cliques_on).sum(axis=1)
    return counts | {
        56: adjacency @ cliques,
        57: graph.matrix(cliques_on) @ graph.degrees,
        58: cliques * graph.degrees,
        62: masked_product(adjacency, diamonds, adjacency).sum(axis=1),
        63: (diamonds * common).sum(axis=1),
    }
