"""Following the leading eigenpairs of a matrix from one snapshot to the next."""

import functools
from typing import Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxnre import linalg, proximity
from jaxnre.base.memory import require_room
from jaxnre.base.tracing import safe_power
from jaxnre.graph import Change, Embedding, Graph
from jaxnre.linalg import Eigenpairs, Operator, dot
from jaxnre.linalg.perturbation import GUARDS, SCOUTS, SPARE
from jaxnre.linalg.solvers import search_floats
from jaxnre.methods.incremental import either
from jaxnre.methods.perturbation.local import rotated
from jaxnre.methods.perturbation.wanted import Katz, Largest
from jaxnre.proximity.laplacians import Constants

Updater = Literal["subspace", "first_order"]

BY_NODE = {"basis": 0, "pending": 0}

_RESTART = 0.1  # the share of the squared weights that may change before the pairs are found anew
SLACK = 1.05
_NOTHING = 1e-4


class Problem(NamedTuple):
    """`P y = value Q y` for a diagonal Q, as the matrix `Q^-1/2 P Q^-1/2`."""

    matrix: Operator
    wanted: Katz | Largest
    diagonal: Array
    varying: Operator | None = None  # the projection off the vectors that are left out


@jax.jit
def strongest(graph: Graph, decay: Any) -> Problem:
    """The eigenvalues of the adjacency matrix, or of A + A^T, that count most for `Katz`."""
    present = (graph.total_degrees > 0).astype(jnp.float32)
    return Problem(proximity.adjacency(graph, symmetric=True), Katz(decay), present)


def smoothest(penalty: Operator, bound: Any, degrees: Array, roots: Array) -> Problem:
    """The least eigenvalues of a normalised Laplacian, but for each component's constant vector.

    Args:
        penalty: With eigenvalues from 0 to `bound`, and zeros at the nodes of degree 0.
        bound: The problem's values are a little more than this, less the penalty's.
        degrees: The diagonal of Q.
        roots: A row for each node's component.
    """
    varying = linalg.identity(len(degrees)) - Constants.of(roots, degrees)
    return Problem(varying * (SLACK * bound) - penalty, Largest(), degrees, varying)


class Spectrum(NamedTuple):
    """Eigenpairs, most wanted first, with spare columns. Those that do not exist are zero."""

    values: Array
    basis: Array
    squares: Array  # of the residuals
    pending: Array  # each node's `touched` since the last product with the whole matrix
    drift: Array  # the share of the graph that has changed since they were found from nothing
    status: Array

    @classmethod
    def kept_in(cls, state: Embedding | None, name: str = "") -> Spectrum | None:
        """The inverse of `parameters`."""
        return None if state is None else cls(*(state.parameters[name + x] for x in cls._fields))

    def parameters(self, name: str = "") -> dict[str, Array]:
        """As arrays of a state."""
        return {name + field: array for field, array in self._asdict().items()}


def followed(
    key: Array,
    problem: Problem,
    old: Spectrum | None,
    change: Change,
    dim: int,
    updater: Updater,
    tolerance: Any,
) -> Spectrum:
    """A problem's pairs after a change: perturbed, improved or, where that fails, found anew."""
    anew = functools.partial(solved, key, problem, dim)
    if old is None:
        return anew()
    if updater == "first_order":
        return first_order(problem, old)

    def by_improving() -> Spectrum:
        new = improved(key, problem, old, change, tolerance)
        return either(new.status, anew, lambda: new)

    return either(_is_far(old, change), anew, by_improving)


def improved(key: Array, problem: Problem, old: Spectrum, change: Change, tolerance: Any) -> Any:
    """By the changed edges alone if that is good enough, and otherwise by `linalg.refined`."""
    old = old._replace(**_tallies(old, change))
    whole = functools.partial(_refined, key, problem, old, tolerance)
    if not isinstance(problem.wanted, Katz) or change.graph.directed:
        return whole()
    values, basis, squares, error = rotated(change, problem.wanted, *old[:4])
    near = old._replace(values=values, basis=basis, squares=squares)
    return either(error <= tolerance, lambda: near, whole)


@jax.jit
def _tallies(old: Spectrum, change: Change) -> dict[str, Array]:
    share = jnp.sum(change.amounts**2) / jnp.maximum(jnp.sum(change.graph.weights**2), 1e-30)
    return {"pending": old.pending + change.touched, "drift": old.drift + share}


@jax.jit
def _is_far(old: Spectrum, change: Change) -> Array:
    return (_tallies(old, change)["drift"] > _RESTART) | (old.values[-SPARE - 1] == 0)


@functools.partial(jax.jit, static_argnames="dim")
def solved(key: Array, problem: Problem, dim: int) -> Spectrum:
    """The pairs from nothing."""
    n, job = len(problem.diagonal), "Following eigenvectors"
    require_room(lambda k: search_floats(n, k + GUARDS) + 4 * n * k, "`dim`", dim, job)
    *found, status = problem.wanted.solved(key, problem.matrix, dim + GUARDS)
    values, vectors, residuals = (
        jnp.pad(x, [(0, 0)] * (x.ndim - 1) + [(0, SCOUTS)]) for x in found
    )
    return _spectrum(problem, Eigenpairs(values, vectors, residuals, status), jnp.float32(0))


@jax.jit
def _refined(key: Array, problem: Problem, old: Spectrum, tolerance: Array) -> Spectrum:
    start = old.values, old.basis * problem.diagonal[:, None] ** 0.5, old.pending
    found = linalg.refined(key, problem.matrix, *start, problem.wanted, tolerance)
    return _spectrum(problem, found, old.drift)


@jax.jit
def first_order(problem: Problem, old: Spectrum) -> Spectrum:
    """See `linalg.perturbed`."""
    vectors = old.basis * problem.diagonal[:, None] ** 0.5
    vectors = vectors if problem.varying is None else problem.varying @ vectors
    left = dot(vectors.T, problem.matrix @ vectors) - jnp.diag(old.values)
    right = dot(vectors.T, vectors) - jnp.eye(len(left), dtype=jnp.float32)
    values, vectors = linalg.perturbed(old.values, vectors, left, right)
    found = Eigenpairs(values, linalg.normalize(vectors, axis=0), 0 * values, old.status)
    return _spectrum(problem, found, old.drift)


def _spectrum(problem: Problem, found: Eigenpairs, drift: Array) -> Spectrum:
    sizes = jnp.abs(found.values)
    real = sizes > (_NOTHING if isinstance(problem.wanted, Katz) else (SLACK - 1) / 4) * sizes.max()
    basis = found.vectors * real * safe_power(problem.diagonal, -0.5)[:, None]
    rest = found.residuals**2, 0 * problem.diagonal, drift, found.status
    return Spectrum(found.values * real, basis, *rest)


def turned(vectors: Array, state: Embedding | None) -> Array:
    """The rotation that brings vectors nearest to the last snapshot's."""
    if state is None:
        return jnp.eye(vectors.shape[1], dtype=jnp.float32)
    return linalg.rotation(vectors, state.vectors)


@jax.jit
def factors(found: Spectrum, decay: Any, state: Embedding | None) -> tuple[Array, Array]:
    """U and V, near the last snapshot's. `U V^T` fits the adjacency matrix, or Katz's index."""
    values, dim = found.values, len(found.values) - SPARE
    if decay is not None:
        values = Katz(decay).indices(values) * decay * safe_power(jnp.abs(values).max(), -1)
    mixing = jnp.eye(len(values), dim, dtype=jnp.float32) * jnp.abs(values[:dim]) ** 0.5
    if state is not None:
        mixing = dot(mixing, linalg.rotation(mixing, dot(found.basis.T, state.vectors)))
    return dot(found.basis, mixing), dot(found.basis, jnp.sign(values)[:, None] * mixing)
