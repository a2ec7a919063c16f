"""SPaE."""

from typing import Any, Literal

import jax.numpy as jnp
from jax import Array, lax

from jaxnre import linalg, proximity
from jaxnre.base.memory import require_room
from jaxnre.base.settings import Count, Fraction, NotNegative, Share, Size
from jaxnre.base.tracing import safe_power
from jaxnre.graph import Embedding, Graph
from jaxnre.linalg import Dense, Operator, dot
from jaxnre.linalg.subspace import tall_svd
from jaxnre.methods.decorator import method
from jaxnre.methods.roles.preparation import with_roles
from jaxnre.proximity.roles import role_factor

_POWER_STEPS = 3
_SHIFT = 1.1  # makes both matrices positive definite, so a power step cannot lower the objective
_ROLE_WIDTH = 32  # or half of `dim`, if that is more
_LANDMARKS = 4  # per direction of the roles
_NEGLIGIBLE = 2e-3
_LENGTH = 4.0


@method(undirected=True, prepare=with_roles)
def spae(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 128,
    balance: Share = 0.2,
    size: Literal[4, 5] | None = None,
    roles: Any = None,
    regularization: NotNegative = 0.1,
    num_rounds: Count = 10,
    tolerance: Fraction = 1e-3,
) -> Embedding:
    """One subspace close to both a graph's communities and its roles.

    With N(W) the normalised adjacency, N(S) the normalised role similarity, b the balance, and U, G
    and H orthonormal, it maximises by turns

        (1 - b) * (tr(U^T N(W) U) + |U^T H|^2) + b * (tr(G^T N(S) G) + |G^T H|^2).

    `context` is H. `vectors` spans the same subspace, with each direction scaled by how smooth it
    is on the graph and how much the roles vary along it, so that a wide `dim` does no harm.

    Paper: Shi et al., IEEE Access 2019.
    Cost: The graphlets, then m d + n d² a round.
    Departures: Our reconstruction, since the equations were not available: S, the solver, the
        scaling, the defaults, the regularization of N(W), and a limit on G's width of half of
        `dim`, or 32 if that is more.

    Args:
        key: Starts the solver.
        graph: Undirected, or taken as A + A^T. Graphlets ignore its weights.
        dim: The width of the vectors.
        balance: 0 for communities alone, 1 for roles alone. Traced.
        size: The largest graphlets that describe a role. By default 5 if that is quick, else 4.
        roles: Orbit counts or `proximity.role_features` of them, to count once for many calls.
        regularization: See `proximity.normalized_adjacency`. Traced.
        num_rounds: Turns of the solver, each of which raises the objective. Traced.
        tolerance: For the eigenvectors of N(W) that it starts from: see `linalg.eigh`.
    """
    n, adjacency = graph.num_nodes, proximity.normalized_adjacency(graph, regularization)
    require_room(lambda d: n * (12 * d + 256), "`dim`", dim, "SPaE")
    role_width = min(max(_ROLE_WIDTH, dim // 2), dim)
    factor = role_factor(roles, _LANDMARKS * max(role_width, _ROLE_WIDTH))
    factor *= safe_power(dot(factor, factor.sum(axis=0)), -0.5)[:, None]
    similarity = Dense(factor) @ Dense(factor).T
    found = linalg.eigh(key, adjacency + _SHIFT * linalg.identity(n), dim, tolerance=tolerance)

    def joint(communities: Array, by_role: Array) -> Array:
        return _leading(
            jnp.hstack([(1 - balance) ** 0.5 * communities, balance**0.5 * by_role]), dim
        )

    def improve(_: Array, bases: tuple[Array, Array]) -> tuple[Array, Array]:
        pull = Dense(shared := joint(*bases)) @ Dense(shared).T + _SHIFT * linalg.identity(n)
        return _ascend(adjacency + pull, bases[0]), _ascend(similarity + pull, bases[1])

    start = found.vectors, _leading(factor, role_width)
    basis = joint(*lax.fori_loop(0, num_rounds, improve, start))
    basis, weights = _principal_axes(basis, adjacency, factor, balance)
    return Embedding(_LENGTH * basis * safe_power(n * weights, 0.5), graph.ids, basis, found.status)


def _leading(block: Array, width: int) -> Array:
    """The leading left singular vectors, with zeros past the rank."""
    left, values, _ = tall_svd(block)
    return (left * (values > _NEGLIGIBLE * values[0]))[:, :width]


def _ascend(matrix: Operator, basis: Array) -> Array:
    return _leading(matrix**_POWER_STEPS @ basis, basis.shape[1])


def _principal_axes(
    basis: Array, adjacency: Operator, factor: Array, balance: Share
) -> tuple[Array, Array]:
    """Within the subspace, the eigenpairs of a blend of two kernels, each of unit trace."""
    lazy_step = (adjacency + linalg.identity(len(basis))) / 2
    views = lazy_step**4 @ basis, dot((factor - factor.mean(axis=0)).T, basis)
    smooth, varied = (dot(v.T, v) * safe_power(jnp.sum(v**2), -1) for v in views)
    values, axes = jnp.linalg.eigh((1 - balance) * smooth + balance * varied)
    return dot(basis, axes[:, ::-1]), jnp.where(values > 1e-7, values, 0)[::-1]
