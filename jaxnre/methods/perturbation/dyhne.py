"""DyHNE."""

import dataclasses
import functools
import operator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxnre import linalg, proximity
from jaxnre.base.errors import InputError
from jaxnre.base.settings import Fraction, Mixture, Names, NotNegative, Size
from jaxnre.base.tracing import safe_power, take
from jaxnre.graph import Change, Embedding, Graph, components
from jaxnre.methods.incremental import incremental
from jaxnre.methods.perturbation import spectra
from jaxnre.methods.perturbation.spectra import Problem, Spectrum, Updater
from jaxnre.proximity.laplacians import laplacian, lowest_members

Paths = tuple[tuple[int, ...], ...]


@incremental(by_node=spectra.BY_NODE, undirected=True)
def dyhne(
    key: Array,
    state: Embedding | None,
    change: Change,
    *,
    dim: Size = 128,
    meta_paths: Names | None = None,
    path_weights: Mixture | None = None,
    second_order: NotNegative = 1.0,
    updater: Updater = "subspace",
    tolerance: Fraction = 0.02,
) -> Embedding:
    """Follow an eigenmap of first- and second-order proximity along meta paths.

    With W the weighted sum of the paths' counts and `R = I - D^-1 W`, it solves
    `(D - W + second_order R^T R) u = lambda D u`, without each component's constant vector. Rows
    have length 1, or 0 for a node at which no path starts. W is never formed.

    Paper: Wang et al., TKDE 2020.
    Cost: As `dane`.
    Departures: The default `updater`. The constant vector of every component is dropped. Updates
        are chained, which those of the authors' code are not.

    Args:
        key: Starts the solver.
        snapshots: Undirected, or taken as A + A^T. Without types, W is A.
        dim: The width of the vectors.
        meta_paths: Such as "author-paper-author". Each reads the same backwards. By default, from
            each type to each neighbouring type and back.
        path_weights: One for each of `meta_paths`. By default all 1. Traced.
        second_order: The paper's gamma. Traced.
        updater: As in `dhpe`, like the settings below.
        tolerance: The mean residual that "subspace" allows. Traced.
        progress: Called with the snapshots done and those in all, in place of the bar.
    """
    graph, paths = change.graph, _paths(change.graph, meta_paths)
    if path_weights is not None and len(path_weights) != len(meta_paths or ()):
        raise InputError("Give `meta_paths`, and one of `path_weights` for each.")
    problem = _problem(graph, path_weights, second_order, paths)
    found = spectra.followed(key, problem, Spectrum.kept_in(state), change, dim, updater, tolerance)
    vectors = _unit_rows(found.basis, state, dim)
    return Embedding(vectors, graph.ids, status=found.status, parameters=found.parameters())


def _paths(graph: Graph, given: Any) -> Paths:
    if given is None:
        links = graph.types.links if graph.types else ()
        return tuple((a, a) if a == b else (a, b, a) for a, b in links)
    paths = tuple(map(graph.require("types", "`meta_paths`").path, given))
    if any(path != path[::-1] for path in paths):
        raise InputError("Each of `meta_paths` must read the same backwards, as 'a-b-a' does.")
    return paths


@functools.partial(jax.jit, static_argnames="paths")
def _problem(graph: Graph, weights: Array | None, gamma: Array, paths: Paths) -> Problem:
    counts, roots = _fused(graph, weights, paths)
    degrees = proximity.row_sums(counts)
    first, inverses = laplacian(counts, degrees), safe_power(degrees, -1)
    penalty = (linalg.identity(len(degrees)) + first @ linalg.Diagonal(gamma * inverses)) @ first
    top = 1 if paths and all(len(path) % 2 for path in paths) else 2  # W = B B^T if they are odd
    groups = lowest_members(roots, degrees > 0, len(degrees) * (1 + max(map(max, paths or [[0]]))))
    return spectra.smoothest(penalty, top + top**2 * gamma * inverses.max(), degrees, groups)


def _fused(graph: Graph, weights: Any, paths: Paths) -> tuple[linalg.Operator, Array]:
    """W, and for each node a number that those of its component share."""
    if graph.types is None or not paths:
        return proximity.adjacency(graph, symmetric=True), components(graph)
    names, codes, n = graph.types.names, graph.types.codes, graph.num_nodes
    terms = [proximity.meta_path(graph, [names[x] for x in path]) for path in paths]
    if weights is not None:
        terms = [term * weight for term, weight in zip(terms, weights, strict=True)]
    roots = jnp.zeros(n, jnp.int32)
    for start in {path[0] for path in paths}:
        used = np.zeros((len(names),) * 2, bool)
        for path in paths:
            used[path[:-1], path[1:]] |= path[0] == start
        walked = jnp.asarray(used)[take(codes, graph.sources), take(codes, graph.targets)]
        own = components(dataclasses.replace(graph, stored_weights=graph.weights * walked))
        roots = jnp.where(codes == start, start * n + own, roots)
    return functools.reduce(operator.add, terms), roots


@functools.partial(jax.jit, static_argnames="dim")
def _unit_rows(basis: Array, state: Embedding | None, dim: int) -> Array:
    vectors = linalg.normalize(basis[:, :dim], cutoff=1e-5)
    return linalg.dot(vectors, spectra.turned(vectors, state))
