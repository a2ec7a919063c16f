"""The result of a method."""

import dataclasses
import os
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from jax import Array
lazy import pandas
lazy import polars

from jaxnre.base.errors import InputError, Status, raise_on_failure
from jaxnre.base.settings import Static, whole_number
from jaxnre.base.tracing import is_concrete, pytree, static
from jaxnre.graph.ids import Ids
from jaxnre.graph.summary import as_html, embedding_facts
lazy from jaxnre.io.embeddings import save


@pytree
class Embedding:
    """One vector per node. Under `vmap`, every array gains leading axes.

    Attributes:
        vectors: Row i belongs to `ids[i]`.
        ids: The graph's ids.
        context: The second table, for methods that have one. `vectors @ context.T` is then what
            the method fitted.
        status: A `Status`. A plain call raises rather than return anything but `OK`.
        losses: For trained methods, the loss per example in each round, from a sample.
        scale_widths: For methods that join several scales, how many columns each has.
        method: The name of the method that made the vectors.
        traced_settings: See `settings`.
        static_settings: See `settings`.
        fingerprint: That of the graph it was fitted on, by which link prediction refuses a leak.
        labels_seen: A mask of the nodes whose labels it was fitted with, if there are any.
        memberships: For methods that predict classes or find communities, nodes by `classes`,
            from 0 to 1. See `predicted`.
        classes: What the columns of `memberships` stand for.
        multi_label: Whether a node can have several of them.
        parameters: For methods that apply to other graphs, the fitted arrays by name.
        vocabulary: The words, edge labels or kinds of event that rows of those stand for.
        by_distance: Whether the method fitted the distances between vectors, not their products.

    Example:
        >>> embedding = Embedding(np.eye(2), Ids(["oak", "elm"]))
        >>> embedding["elm"].tolist()
        [0.0, 1.0]
    """

    vectors: Array
    ids: Ids = static()
    context: Array | None = None
    status: Any = np.int32(Status.OK)
    losses: Array | None = None
    scale_widths: tuple[int, ...] = static(default=())
    method: str = static(default="")
    traced_settings: dict[str, Any] = dataclasses.field(default_factory=dict)
    static_settings: tuple[tuple[str, Any], ...] = static(default=())
    fingerprint: Any = None
    labels_seen: Any = None
    memberships: Array | None = None
    classes: tuple[Any, ...] = static(default=())
    multi_label: bool = static(default=False)
    parameters: dict[str, Array] = dataclasses.field(default_factory=dict)
    vocabulary: Ids | None = static(default=None)
    by_distance: bool = static(default=False)

    def __post_init__(self) -> None:
        if not isinstance(self.ids, Ids):
            object.__setattr__(self, "ids", Ids(self.ids))

    @property
    def dim(self) -> int:
        """The width of `vectors`."""
        return self.vectors.shape[-1]

    @property
    def settings(self) -> dict[str, Any]:
        """The settings that the method ran with."""
        return dict(self.static_settings) | self.traced_settings

    def __getitem__(self, node: Any) -> Array:
        """The vector of an id, or the vectors of a list of ids."""
        several = isinstance(node, list | Ids) or getattr(node, "ndim", 0) > 0
        return self.vectors[..., self.ids.rows(node) if several else self.ids.index(node), :]

    def __contains__(self, node: Any) -> bool:
        return node in self.ids

    __iter__ = None  # or Python would iterate by asking for the ids 0, 1, 2, ...

    def scale(self, order: int) -> Embedding:
        """The columns of one scale, counted from 1."""
        widths = self.scale_widths or (self.dim,)
        if order not in range(1, len(widths) + 1):
            raise InputError(f"This embedding has scales 1 to {len(widths)}, got {order!r}.")
        columns = slice(sum(widths[: order - 1]), sum(widths[:order]))
        return dataclasses.replace(self._index(..., columns), scale_widths=())

    @property
    def scales(self) -> tuple[Embedding, ...]:
        """Every scale on its own, finest first."""
        return tuple(self.scale(k + 1) for k in range(len(self.scale_widths) or 1))

    @property
    def is_transductive(self) -> bool:
        """Whether some of the `parameters` belong to single rows."""
        return not self.parameters.keys().isdisjoint({"links/left", "layers/nodes"})

    def select(self, ids: Iterable[Any]) -> Embedding:
        """The rows of these ids, in this order."""
        ids = ids if isinstance(ids, Ids) else Ids(ids)
        if ids == self.ids:
            return self
        rows = self.ids.rows(ids)
        seen = None if self.labels_seen is None else self.labels_seen[..., rows]
        memberships = None if self.memberships is None else self.memberships[..., rows, :]
        part = self._index(..., rows, slice(None))
        kept = self.parameters
        if self.is_transductive:  # the rest of such a model belongs to the old rows
            kept = {name: x for name, x in kept.items() if name.startswith("links/")}
            by_node = kept.keys() & {"links/left", "links/right", "links/on_right"}
            kept |= {name: kept[name][..., rows, :] for name in by_node if kept[name].size}
        return dataclasses.replace(
            part, ids=ids, labels_seen=seen, memberships=memberships, parameters=kept
        )

    def labels_seen_among(self, ids: Ids) -> np.ndarray | None:
        """`labels_seen` for other ids, which may be new."""
        if self.labels_seen is None:
            return None
        seen = set(self.ids[np.flatnonzero(self.labels_seen)])
        return np.array([node in seen for node in ids])

    def predicted(self) -> dict[Any, Any]:
        """Each id's likeliest class or community. If `multi_label`, a list with any above 0.5."""
        chances = np.asarray(self.check().memberships)
        if chances.ndim != 2:
            raise InputError(
                "This is a sweep, or its method predicts nothing. Pick a member with "
                "`jax.tree.map`, or fit a classifier on the `vectors`."
            )
        best = chances.argmax(axis=1).tolist()
        if not self.multi_label:
            return {node: self.classes[k] for node, k in zip(self.ids, best, strict=True)}
        chosen = map(np.flatnonzero, (chances > 0.5) | np.eye(len(self.classes), dtype=bool)[best])
        return {
            node: [self.classes[k] for k in x] for node, x in zip(self.ids, chosen, strict=True)
        }

    def nearest(
        self, node: Any, k: int = 10, metric: Literal["cosine", "dot", "euclidean"] = "cosine"
    ) -> list[tuple[Any, float]]:
        """The `k` other ids nearest to one, nearest first, each with its similarity or distance.

        Example:
            >>> Embedding(np.array([[1.0, 0], [0, 1], [2, 0]]), "abc").nearest("a")
            [('c', 1.0), ('b', 0.0)]
        """
        Static(("cosine", "dot", "euclidean")).clean("metric", metric)
        k, row = whole_number(1, static=True).clean("k", k), self.ids.index(node)
        vectors = np.asarray(self.check().vectors)
        if vectors.ndim != 2:
            raise InputError("This is a sweep. Pick a member first, with `jax.tree.map`.")
        if metric == "euclidean":
            values = np.linalg.norm(vectors - vectors[row], axis=1)
        else:
            values = vectors @ vectors[row]
        if metric == "cosine":
            lengths = np.linalg.norm(vectors, axis=1)
            values = values / np.where(values == 0, 1, lengths * lengths[row])
        order = np.argsort(values if metric == "euclidean" else -values, kind="stable")
        return [(self.ids[other], float(values[other])) for other in order[order != row][:k]]

    def swapped(self) -> Embedding:
        """The same embedding with `context` as its vectors, and `vectors` as their context."""
        if self.context is None:
            raise InputError("This embedding has one table. Use its `vectors`.")
        return dataclasses.replace(self, vectors=self.context, context=self.vectors)

    def anonymous(self) -> Embedding:
        """The same arrays with row numbers for ids, and no record of the method."""
        arrays = self.context, self.status, self.losses
        ids = Ids(range(len(self.ids)))
        return Embedding(
            self.vectors, ids, *arrays, self.scale_widths, by_distance=self.by_distance
        )

    def check(self) -> Embedding:
        """Return the embedding, or raise if its status reports a failure."""
        if np.shape(self.vectors)[-2:-1] != (len(self.ids),):
            raise InputError(
                f"{len(self.ids)} ids need as many rows of vectors, got {np.shape(self.vectors)}."
            )
        raise_on_failure(self.status, self.method or "The embedding")
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write to `.npz` (everything), `.csv` or `.emb` (ids and vectors). See `jaxnre.save`."""
        save(self, path)

    def to_pandas(self) -> pandas.DataFrame:
        """The vectors as the columns x0, x1 and so on, indexed by id. This needs pandas."""
        columns = self._columns()
        index = pandas.Index(np.asarray(self.ids), name="id", tupleize_cols=False)
        return pandas.DataFrame(columns, index)

    def to_polars(self) -> polars.DataFrame:
        """A column `id`, then the vectors as the columns x0, x1 and so on."""
        if (ids := np.asarray(self.ids)).dtype == object:
            raise InputError("A Polars column cannot hold these ids' types. Use `to_pandas`.")
        return polars.DataFrame({"id": ids} | self._columns())

    def _columns(self) -> dict[str, np.ndarray]:
        if self.check().vectors.ndim != 2:
            raise InputError("A table holds one embedding, and this is a sweep. Save it as .npz.")
        return {f"x{k}": column for k, column in enumerate(np.asarray(self.vectors).T)}

    def _repr_html_(self) -> str | None:
        return as_html("Embedding", embedding_facts(self)) if is_concrete(self) else None

    def _index(self, *index: Any) -> Embedding:
        context = None if self.context is None else self.context[index]
        return dataclasses.replace(self, vectors=self.vectors[index], context=context)

    def __repr__(self) -> str:
        shape = " x ".join(f"{size:,}" for size in getattr(self.vectors, "shape", ()))
        return f"Embedding({shape}{f', {self.method}' if self.method else ''}, ids={self.ids!r})"
