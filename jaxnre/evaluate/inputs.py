"""What the evaluators accept, and the leaks that they refuse."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxnre.base.errors import InputError
from jaxnre.base.tracing import is_concrete
from jaxnre.graph import Embedding, Ids, join_labels
from jaxnre.graph.labels import membership


def as_embedding(given: Any, ids: Ids | None = None) -> Embedding:
    """An embedding, or bare vectors, that has not failed; with `ids`, in their order."""
    if not isinstance(given, Embedding):
        if hasattr(given, "factors"):
            raise InputError("This is a factorization. Make an `Embedding` of its `factors()`.")
        vectors = jnp.asarray(given, jnp.float32)
        if vectors.ndim < 2:
            raise InputError(f"Vectors must have one row per node, got shape {vectors.shape}.")
        given = Embedding(vectors, Ids(range(vectors.shape[-2])) if ids is None else ids)
    embedding: Embedding = given.check()
    if is_concrete(embedding.vectors) and not np.isfinite(embedding.vectors).all():
        raise InputError("The vectors hold NaN or infinity. Replace those, or drop their nodes.")
    return embedding if ids is None else embedding.select(ids)


def single(embedding: Embedding) -> Embedding:
    """Refuse the result of a sweep."""
    if embedding.vectors.ndim != 2:
        raise InputError("This scores one embedding at a time. For many, use `evaluate.sweep`.")
    return embedding


def labels_for(ids: Ids, labels: Any) -> np.ndarray:
    """Labels by row or by id, as a boolean matrix of nodes by classes."""
    member = membership(join_labels(ids, labels) if hasattr(labels, "items") else labels)
    if len(member) != len(ids):
        raise InputError(
            f"There are {len(ids)} vectors but labels for {len(member)} nodes. Give one label per "
            "row, with -1 for none, or a mapping from ids to labels."
        )
    return member


def scorable_labels(ids: Ids, labels: Any) -> np.ndarray:
    """`labels_for`, unless they would give any vectors the same score."""
    member = labels_for(ids, labels)
    known = member[member.any(axis=1)]
    if np.all(known == known[:1]):
        raise InputError(
            "Every labelled node has the same label, or none has any. -1 stands for no label, so "
            "number the classes from 0."
        )
    if len(known) > 10 and known.sum(axis=0).max() == 1:
        raise InputError("No two nodes share a label, so these are names. Give their classes.")
    return member


def usable(embedding: Embedding, leaks: Any, message: str) -> Array:
    """Whether an embedding may be scored. A leak is an error, unless it is traced."""
    if is_concrete(leaks) and np.any(leaks):
        raise InputError(f"{message} To score it regardless, pass its `vectors`.")
    return jnp.asarray((embedding.status == 0) & ~leaks)


def row_pairs(pairs: Any, ids: Ids) -> np.ndarray:
    """Two rows a line, which must exist."""
    pairs = np.asarray(pairs)
    if pairs.shape[1:] != (2,) or pairs.dtype.kind not in "iu" or np.any(pairs // len(ids)):
        raise InputError("`pairs` must be two rows a line. For ids, use `ids.rows`.")
    return np.asarray(pairs)
