"""k-means, and how well a clustering agrees with classes."""

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.scipy.special import entr

from jaxnre.base.errors import InputError
from jaxnre.base.settings import Size
from jaxnre.graph import Embedding, compiled
from jaxnre.graph.labels import membership
from jaxnre.linalg import dot

_MAX_STEPS = 300


def kmeans(
    key: Array, embedding: Embedding | Array, num_clusters: Size, *, num_starts: Size = 10
) -> Array:
    """A cluster number for each row: the best of several runs of Lloyd's method from k-means++."""
    vectors = embedding.check().vectors if isinstance(embedding, Embedding) else embedding
    return _kmeans(key, jnp.asarray(vectors, jnp.float32), num_clusters, num_starts)


@compiled
def _kmeans(key: Array, points: Array, num_clusters: Size, num_starts: Size) -> Array:
    if points.ndim != 2 or len(points) < num_clusters:
        raise InputError(
            f"{num_clusters} clusters need as many rows of vectors, got {points.shape}."
        )
    points -= points.mean(axis=0)

    def seed(gaps: Array, key: Array) -> tuple[Array, Array]:
        centre = points[jax.random.categorical(key, jnp.log(gaps))]
        return jnp.minimum(gaps, jnp.sum((points - centre) ** 2, axis=1)), centre

    def improve(state: tuple[Array, ...]) -> tuple[Array, ...]:
        centres, before, _, steps = state
        clusters = jnp.argmin(jnp.sum(centres**2, axis=1) - 2 * dot(points, centres.T), axis=1)
        member = jax.nn.one_hot(clusters, num_clusters, dtype=jnp.float32).T
        sizes = member.sum(axis=1, keepdims=True)
        centres = jnp.where(sizes > 0, dot(member, points) / jnp.maximum(sizes, 1), centres)
        return centres, clusters.astype(jnp.int32), jnp.any(clusters != before), steps + 1

    def run(key: Array) -> tuple[Array, Array]:
        far = jnp.full(len(points), 4 * jnp.sum(points**2) + 1)
        _, centres = lax.scan(seed, far, jax.random.split(key, num_clusters))
        start: tuple[Array, ...] = (
            centres,
            jnp.full(len(points), -1, "int32"),
            jnp.array(True),
            jnp.int32(0),
        )
        centres, clusters, *_ = lax.while_loop(lambda s: s[2] & (s[3] < _MAX_STEPS), improve, start)
        return clusters, jnp.sum((points - centres[clusters]) ** 2)

    clusterings, errors = lax.map(run, jax.random.split(key, num_starts))
    return clusterings[errors.argmin()]


def nmi(clusters: Array, labels: Array) -> Array:
    """Mutual information over the mean of the two entropies. Unlabelled nodes are left out.

    Args:
        clusters: A number from 0 for each node, below the number of nodes. May be traced.
        labels: One class per node, with -1 for none.
    """
    member = membership(labels)
    if jnp.shape(clusters) != member.shape[:1] or member.sum(axis=1).max() != 1:
        raise InputError("NMI needs one cluster and at most one class for each node.")
    joint = jax.ops.segment_sum(member.astype("float32"), jnp.asarray(clusters), len(member))
    joint /= joint.sum()
    apart = entr(joint.sum(axis=0)).sum() + entr(joint.sum(axis=1)).sum()
    return jnp.where(apart > 1e-6, 2 - 2 * entr(joint).sum() / apart, 1)
