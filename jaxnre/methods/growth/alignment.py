"""Turning one embedding into the space of another."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp

from jaxnre.base.errors import InputError
from jaxnre.evaluate.inputs import as_embedding, single
from jaxnre.graph import Embedding, Ids
from jaxnre.linalg import dot, rotation


def align(embedding: Embedding, reference: Embedding) -> Embedding:
    """Rotate and reflect an embedding so that the ids it shares with another lie nearest to theirs.

    Its ids, their order, and all lengths and inner products stay. Its scales are mixed. It takes at
    least `dim` shared ids to settle every direction.

    Example:
        >>> turned = nre.Embedding(jnp.array([[1.0, 0], [0, 2]]), "ba")
        >>> align(turned, nre.Embedding(jnp.array([[2.0, 0], [0, 1]]), "ab"))["a"].tolist()
        [2.0, 0.0]
    """
    for given in embedding, reference:
        if not isinstance(given, Embedding):
            raise InputError("`align` joins by id. Wrap bare vectors as `Embedding(vectors, ids)`.")
        single(as_embedding(given))
    shared = shared_ids(embedding.ids, embedding.dim, reference)
    turn = rotation(embedding[shared], reference[shared])
    vectors, context = jax.tree.map(
        lambda table: dot(table, turn), (embedding.vectors, embedding.context)
    )
    status = jnp.maximum(embedding.status, reference.status)
    return dataclasses.replace(
        embedding, vectors=vectors, context=context, status=status, scale_widths=(), parameters={}
    )


def shared_ids(ids: Ids, dim: int, reference: Embedding) -> list[Any]:
    """The ids by which vectors of this width can be aligned with a reference."""
    if dim != reference.dim:
        raise InputError(f"The widths differ: {dim} and {reference.dim}. Use one `dim`.")
    shared = [node for node in ids if node in reference.ids]
    if not shared:
        raise InputError(
            f"The embeddings share no id: {ids!r} and {reference.ids!r}. Give a node "
            "the same id, of the same type, in both."
        )
    return shared
