"""What the multi-scale methods share."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxnre.base.errors import InputError
from jaxnre.base.memory import require_room
from jaxnre.base.mesh import split, split_result
from jaxnre.base.tracing import safe_power
from jaxnre.graph import Embedding, Graph
from jaxnre.linalg import SVD

USUAL_LENGTH = 2.0  # of a row: it suits a linear classifier with the usual penalty of 1


def share_width(dim: int, num_scales: int) -> tuple[int, ...]:
    """Columns per scale. If they do not divide evenly, the first scales get one more."""
    if dim < num_scales:
        raise InputError(f"{num_scales} scales need a `dim` of at least {num_scales}, got {dim}.")
    return tuple(dim // num_scales + (k < dim % num_scales) for k in range(num_scales))


def trained_widths(graph: Graph, dim: int, num_scales: int) -> tuple[int, ...]:
    """`share_width`, unless every scale's two tables and the joined result cannot all fit."""
    n = graph.num_nodes
    require_room(lambda d: n * d * (3 + 1 / num_scales), "`dim`", dim, f"Training {n:,} vectors")
    return share_width(dim, num_scales)


def starts_of(init: Embedding | None, widths: tuple[int, ...]) -> list[tuple[int, Any]]:
    """Each scale's width, and its columns of a warm start."""
    if init is None:
        return [(width, None) for width in widths]
    if init.dim != sum(widths):
        raise InputError(f"`init` must have width {sum(widths)}, got {init.dim}. Set `dim`.")
    return list(zip(widths, dataclasses.replace(init, scale_widths=widths).scales, strict=True))


def other_way(init: Embedding | None) -> Embedding | None:
    """A warm start for a method that returns its output table as `vectors`."""
    if init is None:
        return None
    return (
        dataclasses.replace(init, context=init.vectors) if init.context is None else init.swapped()
    )


def from_svd(graph: Graph, factorization: SVD) -> Embedding:
    """`U S^1/2` as the vectors and `V S^1/2` as their context."""
    linked = (graph.total_degrees > 0)[:, None]  # the other rows hold only rounding
    vectors, context = (split_result(factor * linked) for factor in factorization.factors())
    return Embedding(vectors, graph.ids, context, factorization.status)


def sources_and_targets(
    graph: Graph, halves: Sequence[Array], dim: int, **fields: Any
) -> Embedding:
    """Two halves as two scales, with a context by which sources meet targets."""
    linked, half = (graph.total_degrees > 0)[:, None], dim // 2
    vectors = jnp.pad(jnp.hstack(halves) * linked, ((0, 0), (0, dim % 2)))
    context = jnp.pad(vectors[:, half:], ((0, 0), (0, half)))
    return Embedding(vectors, graph.ids, context, scale_widths=(half, half), **fields)


def at_usual_length(vectors: Array) -> Array:
    """All rows times one factor, so that their root mean square length is the usual one."""
    return vectors * USUAL_LENGTH * safe_power(jnp.sum(vectors**2) / len(vectors), -0.5)


@jax.jit
def join_scales(scales: Sequence[Embedding]) -> Embedding:
    """Separately trained scales side by side. Their losses are averaged."""
    return dataclasses.replace(
        scales[0],
        vectors=split_result(jnp.hstack([split(scale.vectors) for scale in scales])),
        context=None,
        status=jnp.array([scale.status for scale in scales]).max(),
        losses=jnp.array([scale.losses for scale in scales]).mean(axis=0),
        scale_widths=tuple(scale.dim for scale in scales),
    )


def part_of(progress: Any, checkpoint: Any, part: int, num_parts: int) -> dict[str, Any]:
    """The hooks of `fit_tables` for one of several runs of equal length."""

    def report(done: int, total: int) -> None:
        progress(part * total + done, num_parts * total)

    return {"progress": progress and report, "checkpoint": checkpoint and checkpoint.part(part)}
