"""Scoring links as a fitted method does."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxnre.base.errors import InputError
from jaxnre.base.settings import Size
from jaxnre.evaluate.inputs import row_pairs, single
from jaxnre.evaluate.links import Similarity, factors
from jaxnre.graph import Embedding
from jaxnre.graph.compiled import Signature

ON_RIGHT = "links/on_right"  # a column that marks the items of a bipartite stream

_AT_A_TIME = 2**13


class Decoder(NamedTuple):
    """The score of a link from u to v is `left[u] . right[v]`. A method keeps these as `links/*`.

    With `weights`, it is `weights . relu(left[u] + right[v])`. With a first axis more, the scores
    are the logs of several rates, which add.
    """

    left: Any
    right: Any
    weights: Any = None
    symmetric: bool = False

    @classmethod
    def of(
        cls, embedding: Embedding, similarity: Similarity, kind: Any = None, directed: bool = True
    ) -> Decoder:
        """A method's own if it has one and `similarity` is "fitted", and else by `factors`."""
        kept = single(embedding.check()).parameters if similarity == "fitted" else {}
        if kind is not None and (
            "links/kinds" not in kept or kind not in (embedding.vocabulary or ())
        ):
            raise InputError(f"This model does not score links of the kind {kind!r}. Leave it out.")
        if "links/left" not in kept:
            left, right = map(np.asarray, factors(embedding, similarity, directed))
            return cls(left, right, symmetric=not directed)
        left, right, weights = jax.tree.map(
            np.asarray, [kept.get(f"links/{x}") for x in cls._fields[:3]]
        )
        if left.shape[-2] != len(embedding.ids):
            raise InputError(
                "`extend` cannot give new nodes a decoder. Apply the original model by `infer`, or "
                "choose a `similarity` of the vectors."
            )
        if "links/kinds" in kept:
            matrices = np.asarray(kept["links/kinds"])
            names: Any = embedding.vocabulary
            left = left @ (matrices.mean(0) if kind is None else matrices[names.index(kind)])
        return cls(left, right, weights)

    def pairs(self, pairs: np.ndarray, directed: bool) -> np.ndarray:
        """For rows, a pair a line. Without `directed`, the mean of both ways."""
        if not (directed or self.symmetric):
            return (self.pairs(pairs, True) + self.pairs(pairs[:, ::-1], True)) / 2

        def some(part: np.ndarray) -> Any:
            left, right = self.left[..., part[:, 0], :], self.right[..., part[:, 1], :]
            if self.weights is not None:
                return np.sum(np.maximum(left + right, 0) * self.weights, axis=1)
            return np.logaddexp.reduce(np.atleast_2d(np.einsum("...i,...i", left, right)))

        return np.hstack(list(map(some, np.array_split(pairs, len(pairs) // _AT_A_TIME + 1))))

    def rows(self, rows: np.ndarray, directed: bool) -> np.ndarray:
        """From some rows to every node."""
        if not (directed or self.symmetric):
            turned = Decoder(self.right, self.left, self.weights)
            return (self.rows(rows, True) + turned.rows(rows, True)) / 2
        if self.weights is not None:
            return np.array(_perceived(self.left[rows], self.right.T, self.weights))
        scores = self.left[..., rows, :] @ self.right.swapaxes(-1, -2)
        return np.asarray(np.logaddexp.reduce(scores) if scores.ndim == 3 else scores)


@jax.jit
def _perceived(left: Array, columns: Array, weights: Array) -> Array:
    return lax.map(lambda row: weights @ jax.nn.relu(row[:, None] + columns), left)


def distance_factors(left: Array, right: Array) -> dict[str, Array]:
    """The decoder whose score is minus the squared distance from `left[u]` to `right[v]`."""
    one, other = (-jnp.sum(x**2, axis=1, keepdims=True) for x in (left, right))
    ones = jnp.ones_like(one)
    return {"left": jnp.hstack([2 * left, one, ones]), "right": jnp.hstack([right, ones, other])}


def link_scores(
    embedding: Embedding,
    pairs: Any,
    *,
    similarity: Similarity = "fitted",
    directed: bool = True,
    kind: Any = None,
) -> np.ndarray:
    """How likely each pair of rows is to link. Without `directed`, the mean of both ways.

    "fitted" is what the method trained: its decoder, minus a squared distance, or a product.
    Know-Evolve also takes the name of a `kind`.
    """
    Signature(link_scores).bind(**locals())
    pairs = row_pairs(pairs, embedding.ids)
    return Decoder.of(embedding, similarity, kind).pairs(pairs, directed)


def next_links(
    embedding: Embedding, node: Any, k: Size = 10, *, among: Any = None, kind: Any = None
) -> list[tuple[Any, float]]:
    """The `k` ids that a node is likeliest to link to, best first, each with its `link_scores`.

    `among` lists the candidates, such as a shop's items. By default they are all other nodes or,
    for a model of a bipartite stream, those of the other side. Undirected ones score both ways.
    """
    Signature(next_links).bind(**locals())
    ids, on_right = embedding.ids, embedding.parameters.get(ON_RIGHT)
    row, rows = ids.index(node), np.arange(len(ids)) if among is None else ids.rows(among)
    sides = np.arange(len(ids)) if on_right is None else np.ravel(on_right)
    rows = np.unique(rows[sides[rows] != sides[row]])
    pairs = np.column_stack([np.full_like(rows, row), rows])
    pairs = pairs[:, ::-1] if on_right is not None and sides[row] else pairs
    directed = on_right is not None or embedding.settings.get("directed", True)
    scores = link_scores(embedding, pairs, directed=directed, kind=kind)
    return [(ids[rows[x]], float(scores[x])) for x in np.argsort(-scores, kind="stable")[:k]]
