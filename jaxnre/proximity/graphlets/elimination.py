"""Rooted homomorphism counts as matrix products, by summing out one node after another.

A node with one neighbour becomes a weight on that neighbour, and a node with two becomes a matrix
between them. That reduces every pattern without a 4-clique minor to a weight on its root.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from jaxnre.proximity.graphlets.catalogue import Pattern
from jaxnre.proximity.graphlets.skeleton import Skeleton, row_blocks, tally


class Pull(NamedTuple):
    """The vector `link @ weight`."""

    link: Link | None
    weight: Weight


Weight = tuple[Pull, ...]  # the product of these vectors


class Link(NamedTuple):
    """The matrix `left @ diag(weight) @ right`, times `mask` entry by entry if `masked`.

    In place of a link, `None` is the adjacency matrix.
    """

    left: Link | None
    weight: Weight
    right: Link | None
    masked: bool = False
    mask: Link | None = None


def _turned(link: Link | None) -> Link | None:
    if link is None:
        return None
    return Link(
        _turned(link.right), link.weight, _turned(link.left), link.masked, _turned(link.mask)
    )


def _on_arcs(link: Link | None) -> bool:
    """Whether the matrix is zero off the graph's arcs."""
    return link is None or (link.masked and _on_arcs(link.mask))


def formula(pattern: Pattern) -> Weight:
    """The count at every root, for a pattern that reduces."""
    links: dict[int, dict[int, Link | None]] = {node: {} for node in range(pattern.size)}
    for u, v in pattern.edges:
        links[u][v] = links[v][u] = None
    weights: dict[int, Weight] = dict.fromkeys(links, ())

    def cost(node: int) -> tuple[int, int, bool]:
        near = links[node]
        closed = all(u == v or u in links[v] for u in near for v in near)
        return len(near), sum(not _on_arcs(link) for link in near.values()), not closed

    while len(links) > 1:
        node = min(links.keys() - {pattern.root}, key=cost)
        assert len(links[node]) <= 2
        u, *rest = outward = links.pop(node)
        inward = {other: links[other].pop(node) for other in outward}
        if not rest:
            weights[u] = tuple(sorted((*weights[u], Pull(inward[u], weights[node])), key=repr))
        for v in rest:
            links[u][v] = Link(inward[u], weights[node], outward[v], v in links[u], links[u].get(v))
            links[v][u] = _turned(links[u][v])
    return weights[pattern.root]


class Evaluator:
    """Evaluates formulas on one graph, and remembers their shared parts.

    A matrix that is zero off the arcs is held as one value per arc, and any other as sparse.
    """

    def __init__(self, graph: Skeleton, triangles: np.ndarray) -> None:
        self._graph, self._triangles = graph, triangles
        self._links: dict[Link | None, Any] = {None: np.ones(len(graph.targets), np.int64)}
        self._pulls: dict[Pull, np.ndarray] = {}

    def weight(self, weight: Weight) -> np.ndarray:
        """One count per node."""
        for pull in set(weight) - self._pulls.keys():
            self._pulls[pull] = self.sparse(pull.link) @ self.weight(pull.weight)
        ones = np.ones(self._graph.num_nodes, np.int64)
        return functools.reduce(np.multiply, (self._pulls[pull] for pull in weight), ones)

    def sparse(self, link: Link | None) -> Any:
        """A link as a sparse matrix."""
        return self._graph.matrix(self.link(link)) if _on_arcs(link) else self.link(link)

    def link(self, link: Link | None) -> Any:
        """A link as it is held."""
        if link is not None and link not in self._links:
            self._links[link] = self._compute(link)
        return self._links[link]

    def _compute(self, link: Link) -> Any:
        graph, simple = self._graph, _on_arcs(link.left) and _on_arcs(link.right)
        if simple and _on_arcs(link):
            if link.mask is not None:
                return self.link(link.mask) * self.link(link._replace(mask=None))
            right = self.weight(link.weight)[graph.sources] * self.link(link.right)
            return self._over_triangles(self.link(link.left), right)
        if simple and link.masked:
            return self.link(link.mask) * self.link(link._replace(masked=False, mask=None))
        left = self.sparse(link.left)
        if link.weight:
            left = (left * self.weight(link.weight)).tocsr()
        if not link.masked:
            return (left @ self.sparse(link.right)).sorted_indices()
        product = masked_product(left, self.sparse(link.right), self.sparse(link.mask))
        return entries(product, graph.sources, graph.targets) if _on_arcs(link) else product

    def _over_triangles(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """The product of two matrices on the arcs, at the arcs."""
        product, back = np.zeros_like(left), self._graph.reverse
        for part in np.array_split(self._triangles, self._triangles.shape[1] // 2**18 + 1, axis=1):
            (ab, bc, ac), (ba, cb, ca) = part, back[part]
            paths = [(ab, bc, ac), (ba, ac, bc), (ac, cb, ab)]
            paths += [(cb, ba, ca), (ca, ab, cb), (bc, ca, ba)]
            for first, second, ends in paths:
                tally(product, ends, left[first] * right[second])
        return product


def masked_product(left: Any, right: Any, mask: Any) -> Any:
    """`(left @ right) * mask`, without holding the whole product."""
    costs = np.minimum((left != 0) @ np.diff(right.indptr).astype(np.int64), right.shape[1])
    parts = [left[rows] @ right * mask[rows] for rows in row_blocks(costs)]
    return scipy.sparse.vstack(parts, "csr").sorted_indices()


def entries(matrix: Any, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """`matrix[rows, columns]` as a dense vector."""
    return np.asarray(matrix[rows, columns]) if len(rows) else np.zeros(0, np.int64)
