"""DANE."""

import functools

import jax
import jax.numpy as jnp
from jax import Array

from jaxnre import proximity
from jaxnre.base.settings import Fraction, Size
from jaxnre.base.tracing import safe_power
from jaxnre.graph import Change, Embedding, Graph, SparseFeatures, components
from jaxnre.linalg import Dense, Sparse, dot
from jaxnre.linalg.subspace import square_svd
from jaxnre.methods.incremental import either, incremental
from jaxnre.methods.perturbation import spectra
from jaxnre.methods.perturbation.spectra import Problem, Spectrum, Updater
from jaxnre.proximity.laplacians import laplacian, lowest_members

_ROUNDING = 1e-5  # past the rank of the features, the cosines' eigenvalues are 0


@incremental(by_node=spectra.BY_NODE | {"probe": 0}, undirected=True, needs=("features",))
def dane(
    key: Array,
    state: Embedding | None,
    change: Change,
    *,
    dim: Size = 128,
    updater: Updater = "subspace",
    tolerance: Fraction = 0.03,
) -> Embedding:
    """Follow what the eigenmaps of the edges and of the features agree on.

    Paper: Li et al., CIKM 2017.
    Cost: n d² an update, and m d if it iterates.
    Departures: The default `updater`. The constant vector of every component is dropped. If any
        feature is negative, the likeness of two nodes is 1 plus their cosine. Rows are scaled by
        one factor, to a length of about 1.

    Args:
        key: Starts the solver.
        snapshots: With features, which may change. Undirected, or taken as A + A^T.
        dim: The width of each eigenmap, and of their consensus.
        updater: As in `dhpe`, like the settings below.
        tolerance: The mean residual that "subspace" allows. Traced.
        progress: Called with the snapshots done and those in all, in place of the bar.
    """
    by_edges, by_features, probe = _problems(change.graph)

    def followed(problem: Problem, name: str) -> Spectrum:
        old = Spectrum.kept_in(state, name)
        return spectra.followed(key, problem, old, change, dim, updater, tolerance)

    edges = followed(by_edges, "edges/")
    features = either(
        state is not None and jnp.array_equal(probe, state.parameters["probe"]),
        lambda: Spectrum.kept_in(state, "features/"),
        lambda: followed(by_features, "features/"),
    )
    vectors, status = _consensus(edges, features, state, dim)
    parameters = edges.parameters("edges/") | features.parameters("features/") | {"probe": probe}
    return Embedding(vectors, change.graph.ids, status=status, parameters=parameters)


@jax.jit
def _problems(graph: Graph) -> tuple[Problem, Problem, Array]:
    """The two problems, and a product that stays the same unless the features change."""
    degrees, given = graph.total_degrees, graph.require("features", "dane")
    penalty = laplacian(proximity.adjacency(graph, symmetric=True), degrees)
    if isinstance(given, SparseFeatures):
        rows, entries, filled = (
            Sparse.of(given),
            given.rows.values,
            jnp.diff(given.rows.offsets) > 0,
        )
    else:
        rows, entries, filled = Dense(given), given, given.any(axis=1)  # type: ignore[assignment]
    lift = Dense((filled & jnp.any(entries < 0)).astype(jnp.float32)[:, None])
    likeness = proximity.cosine(rows) + lift @ lift.T
    waves = jnp.cos(jnp.arange(graph.num_nodes, dtype=jnp.float32)[:, None] * jnp.arange(2))
    totals, probe = (likeness @ waves).T
    roots = lowest_members(jnp.zeros(graph.num_nodes, jnp.int32), totals > 0, 1)
    return (
        spectra.smoothest(penalty, 2.0, degrees, components(graph)),
        spectra.smoothest(laplacian(likeness, totals), 1.0, totals, roots),
        probe,
    )


def consensus(first: Array, second: Array) -> tuple[Array, Array]:
    """The canonical correlations of two sets of columns, and the sums of each canonical pair."""

    def whitening(columns: Array) -> Array:
        squares, axes = jnp.linalg.eigh(dot(columns.T, columns))
        return axes * safe_power(squares * (squares > 1e-6 * squares[-1]), -0.5)

    one, other = whitening(first), whitening(second)
    left, values, right = square_svd(dot(one.T, dot(dot(first.T, second), other)))
    return values, (dot(first, dot(one, left)) + dot(second, dot(other, right.T))) / 2**0.5


@functools.partial(jax.jit, static_argnames="dim")
def _consensus(
    edges: Spectrum, features: Spectrum, state: Embedding | None, dim: int
) -> tuple[Array, Array]:
    informative = features.values[:dim] > spectra.SLACK - 1 + _ROUNDING
    _, vectors = consensus(edges.basis[:, :dim], features.basis[:, :dim] * informative)
    count = jnp.sum(vectors.any(axis=1), dtype=jnp.float32)
    turn = spectra.turned(vectors, state) * jnp.sqrt(count / dim)
    return dot(vectors, turn), jnp.maximum(edges.status, features.status)
