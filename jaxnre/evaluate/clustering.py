"""k-means, and how well a clustering agrees with classes and with a graph."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.scipy.special import entr
from jax.typing import ArrayLike

from jaxnre.base.errors import InputError
from jaxnre.base.settings import Size
from jaxnre.base.tracing import is_concrete, safe_power, sum_by
from jaxnre.evaluate.groups import Groups, node_masks
from jaxnre.evaluate.inputs import as_embedding, scorable_labels, single, usable
from jaxnre.evaluate.scores import Scores, in_group, seed_of
from jaxnre.graph import Embedding, Graph, compiled
from jaxnre.graph.compiled import Signature
from jaxnre.graph.labels import membership
from jaxnre.linalg import dot

_MAX_STEPS = 300


def kmeans(
    key: Array, embedding: Embedding | Array, num_clusters: Size, *, num_starts: Size = 10
) -> Array:
    """A cluster number for each row: the best of several runs of Lloyd's method from k-means++."""
    return lloyd(key, as_embedding(embedding).vectors, num_clusters, num_starts)


@compiled
def lloyd(key: Array, points: Array, num_clusters: Size, num_starts: Size) -> Array:
    """`kmeans` of a matrix."""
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


def nmi(clusters: Array, labels: Any) -> Array:
    """Mutual information over the mean of the two entropies. Unlabelled nodes are left out.

    Args:
        clusters: A number from 0 for each node, below the number of nodes. May be traced.
        labels: One class per node, with -1 for none.
    """
    joint = _contingency(clusters, labels)
    joint /= joint.sum()
    apart = entr(joint.sum(axis=0)).sum() + entr(joint.sum(axis=1)).sum()
    return jnp.where(apart > 1e-6, 2 - 2 * entr(joint).sum() / apart, 1)


def ari(clusters: Array, labels: Any) -> Array:
    """The adjusted Rand index: 1 for the same partition, and 0 by chance. See `nmi`."""
    joint = _contingency(clusters, labels)
    both, first, second, total = (
        jnp.sum(x * (x - 1)) for x in (joint, joint.sum(axis=0), joint.sum(axis=1), joint.sum())
    )
    chance = first * (second / total)
    best = (first + second) / 2 - chance
    return jnp.where(best > 0, (both - chance) / best, 1)


def _contingency(clusters: Array, labels: Any) -> Array:
    member = membership(labels)
    if jnp.shape(clusters) != member.shape[:1] or member.sum(axis=1).max() != 1:
        raise InputError("Clusters are compared with one class a node at most, and one cluster.")
    return sum_by(_numbers(clusters), jnp.asarray(member, jnp.float32), len(member))


def _numbers(clusters: Any) -> Array:
    """Any names of clusters as numbers from 0. Traced ones are taken to be such numbers."""
    return jnp.asarray(
        np.unique(clusters, return_inverse=True)[1] if is_concrete(clusters) else clusters
    )


def modularity(graph: Graph, clusters: Array) -> Array:
    """The share of the weight inside clusters, less what the degrees alone would put there.

    This is Newman's measure or, on a directed graph, Leicht and Newman's. As in NetworkX, an
    undirected loop counts twice.
    """
    if np.shape(clusters) != (graph.num_nodes,):
        raise InputError(f"Give one cluster for each of the {graph.num_nodes} nodes.")
    return _modularity(graph, _numbers(clusters))


@compiled
def _modularity(graph: Graph, clusters: Array) -> Array:
    sources, n = graph.sources, graph.num_nodes
    shares = graph.weights * (1 if graph.directed else 1 + (sources == graph.targets))
    shares *= safe_power(shares.sum(), -1)
    # Summing by node first keeps float32 from stalling on millions of arcs.
    leaving, arriving = (
        sum_by(clusters, sum_by(ends, shares, n), n) for ends in (sources, graph.targets)
    )
    inside = jnp.sum(shares * (clusters[sources] == clusters[graph.targets]))
    return inside - jnp.sum(leaving * arriving)


def node_clustering(
    key: Array,
    embedding: Embedding | ArrayLike,
    labels: Any = None,
    *,
    graph: Graph | None = None,
    num_clusters: Size | None = None,
    num_runs: Size = 5,
    groups: Groups | None = None,
) -> Scores:
    """Score an embedding by the clusters that `kmeans` finds in it.

    Args:
        key: Decides the runs.
        embedding: An embedding, or its vectors. They are used as they are.
        labels: One class a node, as in `Dataset.labels` or by id, for `nmi` and `ari`. Nodes whose
            labels the embedding was fitted with are left out of those.
        graph: For `modularity`.
        num_clusters: By default, the number of classes.
        num_runs: The number of runs of `kmeans`, each the best of 10 starts.
        groups: As in `node_classification`. Each gets the `nmi` and `ari` of its own nodes.
    """
    Signature(node_clustering).bind(
        key, embedding, graph=graph, num_clusters=num_clusters, num_runs=num_runs
    )
    if labels is None and (graph is None or num_clusters is None):
        raise InputError("Give `labels`, or both `graph` and `num_clusters`, to score clusters by.")
    if labels is None and groups:
        raise InputError("Modularity is of the whole graph. To score `groups`, give `labels`.")
    named = isinstance(embedding, Embedding) or graph is not None
    embedding = single(as_embedding(embedding, None if graph is None else graph.ids))
    metrics: dict[str, Any] = {}
    if labels is not None:
        member = scorable_labels(embedding.ids, labels)
        num_clusters = num_clusters or int(member.any(axis=0).sum())
        if embedding.labels_seen is not None:
            member = member & ~np.asarray(embedding.labels_seen)[:, None]
            usable(embedding, ~member.any(), "This embedding was fitted with all of the labels.")
        _contingency(np.zeros(len(member), int), member)  # type: ignore[arg-type]
        metrics = {"nmi": partial(nmi, labels=member), "ari": partial(ari, labels=member)}
        for group, mask in node_masks(groups, embedding.ids, named).items():
            own = member & mask[:, None]
            for metric in nmi, ari:
                within = partial(metric, labels=own) if own.any() else lambda _: jnp.nan
                metrics[in_group(metric.__name__, group)] = within
    if graph is not None:
        metrics["modularity"] = partial(modularity, graph)
    assert num_clusters is not None
    runs = [kmeans(k, embedding, num_clusters) for k in jax.random.split(key, num_runs)]
    sound = embedding.status == 0
    return Scores.of(
        {
            name: jnp.where(sound, jnp.array(list(map(metric, runs))), jnp.nan)
            for name, metric in metrics.items()
        },
        f"k-means into {num_clusters} clusters, {num_runs} runs from {seed_of(key)}",
    )
