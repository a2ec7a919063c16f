"""TIMERS."""

import functools
from typing import Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxnre import linalg
from jaxnre.base.settings import Fraction, Positive, Size
from jaxnre.base.tracing import running_sum, safe_power
from jaxnre.graph import Change, Embedding, Graph, Ids, as_undirected
from jaxnre.linalg import Sparse, dot
from jaxnre.linalg.perturbation import SPARE
from jaxnre.methods.incremental import either, incremental
from jaxnre.methods.perturbation import spectra
from jaxnre.methods.perturbation.spectra import Problem, Spectrum
from jaxnre.sampling import ArcTable

_TOLERANCE = 0.05


class _Restart(NamedTuple):
    """The snapshot at the last restart.

    Attributes:
        captured: The root of the sum of its leading eigenvalues' squares.
        reach: An upper bound on the same for the present snapshot.
        number: Of the restarts since the first snapshot.
    """

    counts: Array
    targets: Array
    weights: Array
    captured: Array
    reach: Array
    number: Array

    @property
    def graph(self) -> Graph:
        offsets, ids = jnp.pad(running_sum(self.counts), (1, 0)), Ids(range(len(self.counts)))
        return Graph(offsets, self.targets, self.weights, None, None, ids)


@incremental(by_node=spectra.BY_NODE | {"restart/counts": 0}, undirected=True)
def timers(
    key: Array,
    state: Embedding | None,
    change: Change,
    *,
    dim: Size = 128,
    threshold: Positive = 0.17,
    updater: Literal["subspace", "first_order", "none"] = "subspace",
    relative_decay: Fraction | None = None,
) -> Embedding:
    """Update a truncated SVD, and restart it only when its error may be large.

    After every step, the squared error of the adjacency matrix's fit is within a factor
    `1 + threshold` of the least at this rank. `parameters` has that `loss`, a lower `bound` on the
    least, and `restart/number`. The paper's bound is as costly as a restart, so it is computed only
    where the triangle inequality, which is cheap, would call for one.

    Paper: Zhang et al., AAAI 2018.
    Cost: As `dane`.
    Departures: Cheaper bounds are tried first, which can only spare restarts.

    Args:
        key: Starts the solver.
        snapshots: Undirected, or taken as A + A^T.
        dim: The rank.
        threshold: The paper's theta. Traced.
        updater: Between restarts, one of those of `dhpe`, or none.
            Only the first gives new nodes vectors.
        relative_decay: If given, the eigenpairs are scaled to Katz's index, as in `dhpe`. Traced.
        progress: Called with the snapshots done and those in all, in place of the bar.
    """
    graph = _undirected(change.graph) if change.graph.directed else change.graph
    problem, old = spectra.strongest(graph, 0.0), Spectrum.kept_in(state)

    capacity = max(graph.capacity, len(state.parameters["restart/targets"]) if state else 0)

    def restarted(number: Any) -> tuple[Spectrum, _Restart, Array]:
        found = spectra.solved(key, problem, dim)
        return found, _padded(_anchored(graph, found, number), capacity), _loss(graph, None, found)

    if state is None or old is None:
        found, restart, loss = restarted(jnp.int32(0))
    else:
        if updater == "subspace":
            old = spectra.improved(key, problem, old, change, _TOLERANCE)._replace(
                status=old.status
            )
        elif updater == "first_order":
            old = spectra.first_order(problem, old)
        reached = _loss(graph, None if updater == "subspace" else problem, old)
        kept = _moved(
            _Restart(*(state.parameters[f"restart/{x}"] for x in _Restart._fields)), change
        )

        kept = _padded(kept, capacity)

        def tested(kept: _Restart, *tighteners: Any) -> Any:
            """No restart as soon as some bound shows that the loss is small enough."""

            def go_on() -> Any:
                if not tighteners:
                    return restarted(kept.number + 1)
                return tested(tighteners[0](graph, kept), *tighteners[1:])

            return either(
                _within(reached, graph, kept, threshold), lambda: (old, kept, reached), go_on
            )

        found, restart, loss = tested(kept, _by_distance, functools.partial(_by_paper, key, dim))
    vectors, context = spectra.factors(found, relative_decay, state)
    parameters = found.parameters() | {"loss": loss, "bound": _bound(graph, restart)}
    parameters |= {f"restart/{name}": x for name, x in restart._asdict().items()}
    return Embedding(vectors, graph.ids, context, found.status, parameters=parameters)


def _padded(restart: _Restart, capacity: int) -> _Restart:
    if not (spare := capacity - len(restart.targets)):
        return restart
    targets, weights = (jnp.pad(x, (0, spare)) for x in (restart.targets, restart.weights))
    return restart._replace(targets=targets, weights=weights)


_undirected = jax.jit(as_undirected)


@jax.jit
def _bound(graph: Graph, restart: _Restart) -> Array:
    return jnp.sum(graph.weights**2) - restart.reach**2


@jax.jit
def _within(loss: Array, graph: Graph, restart: _Restart, threshold: Array) -> Array:
    return loss < (1 + threshold) * _bound(graph, restart)


@jax.jit
def _anchored(graph: Graph, found: Spectrum, number: Array) -> _Restart:
    size = jnp.linalg.norm(found.values[:-SPARE])
    return _Restart(jnp.diff(graph.offsets), graph.targets, graph.weights, size, size, number)


@jax.jit
def _moved(restart: _Restart, change: Change) -> _Restart:
    step = jnp.linalg.norm(change.amounts) * (1 + change.graph.directed)
    return restart._replace(reach=restart.reach + step)


@jax.jit
def _by_distance(graph: Graph, restart: _Restart) -> _Restart:
    earlier = ArcTable.of(restart.graph).values_at(restart.weights, graph.sources, graph.targets)
    lost = jnp.sum(restart.weights**2) - jnp.sum(earlier**2 * graph.live)
    squares = jnp.sum((graph.weights - earlier) ** 2 * graph.live) + jnp.maximum(lost, 0)
    return restart._replace(reach=jnp.minimum(restart.reach, restart.captured + squares**0.5))


@functools.partial(jax.jit, static_argnames="dim")
def _by_paper(key: Array, dim: int, graph: Graph, restart: _Restart) -> _Restart:
    """With each eigenvalue raised by its residual, since the solver's lie below the true ones."""
    new, old = Sparse.of(graph), Sparse.of(restart.graph)
    found = linalg.eigh(key, new @ new - old @ old, dim, tolerance=0.01, max_restarts=20)
    reach = safe_power(restart.captured**2 + jnp.sum(found.values + found.residuals), 0.5)
    return restart._replace(
        reach=jnp.minimum(restart.reach, jnp.where(found.status, jnp.inf, reach))
    )


@jax.jit
def _loss(graph: Graph, problem: Problem | None, found: Spectrum) -> Array:
    """`|A - X diag(values) X^T|^2`. Without a problem, the pairs are the best in X's span."""
    values, basis = found.values[:-SPARE], found.basis[:, :-SPARE]
    shared = own = dot(values, values)
    if problem is not None:
        shared = dot(values, jnp.sum(basis * (problem.matrix @ basis), axis=0))
        own = dot(values, dot(dot(basis.T, basis) ** 2, values))
    return jnp.maximum(jnp.sum(graph.weights**2) - 2 * shared + own, 0)
