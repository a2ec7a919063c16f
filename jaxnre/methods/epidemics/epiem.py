"""EpiEm."""

from typing import Literal

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxnre import linalg, sampling
from jaxnre.base.memory import require_room
from jaxnre.base.settings import Chances, Fraction, Horizon, Length, Rates, Size
from jaxnre.base.tracing import add_at, pytree, safe_power, set_at, static, sweep_max, take
from jaxnre.graph import Embedding, Graph
from jaxnre.linalg import Operator
from jaxnre.methods.decorator import method
from jaxnre.methods.scales import from_svd
from jaxnre.proximity.pmi import positive_log


@method()
def epiem(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 128,
    entries: Literal["log_ratio", "share"] = "log_ratio",
    num_runs: Size = 64,
    max_size: Length = 16,
    infection_rate: Rates | None = None,
    recovery_rate: Rates = 0.0,
    probability: Chances | None = None,
    horizon: Horizon | None = None,
    tolerance: Fraction = 0.03,
) -> Embedding:
    """Factorize who infects whom.

    `vectors` is the influence matrix's `U S^1/2`, infectiousness, and `context` its `V S^1/2`,
    vulnerability. Settings not listed here are those of `epirep`.

    Paper: Zhong, Qiu and Shi, Information 2020.
    Cost: d for each node of each cascade, all of which it holds.
    Departures: Our reconstruction, since the paper's matrix was not available: both matrices and
        the defaults.

    Args:
        key: Decides the cascades and starts the solver.
        graph: Any graph.
        entries: With "share", entry (u, v) is the share of the cascades from u that reach v, which
            is mostly about hubs. With "log_ratio" it is the log of that share over the mean of its
            column, or 0 if that is negative.
        tolerance: See `linalg.subspace_svd`.
    """
    n, (cascade_key, solver_key) = graph.num_nodes, jax.random.split(key)
    require_room(lambda runs: 8 * n * runs * min(max_size, n), "`num_runs`", num_runs, "EpiEm")
    cascades = sampling.cascades(
        cascade_key,
        graph,
        jnp.repeat(jnp.arange(n), num_runs),
        infection_rate=sampling.even_rates(graph) if infection_rate is None else infection_rate,
        recovery_rate=recovery_rate,
        probability=probability,
        horizon=horizon,
        max_size=min(max_size, n),
    )
    reached, counts = _tallies(cascades.nodes.reshape(n, -1))
    shares = counts / num_runs
    if entries == "log_ratio":
        totals = add_at(jnp.zeros(n, jnp.float32), reached, shares)
        shares = positive_log(n * shares * take(safe_power(totals, -1), reached))
    influence = _ShortRows(reached.T, shares.T)
    return from_svd(graph, linalg.subspace_svd(solver_key, influence, dim, tolerance=tolerance))


def _tallies(nodes: Array) -> tuple[Array, Array]:
    """Each row's distinct nodes, and how often they occur. The rest is -1 and 0."""
    nodes = lax.sort(nodes, is_stable=False)
    distinct = jnp.cumsum(jnp.diff(nodes, prepend=-1) > 0, axis=1, dtype=jnp.int32) - 1
    counts = jax.vmap(lambda places: add_at(jnp.zeros(len(places), "f4"), places, 1.0))(distinct)
    return jax.vmap(set_at)(jnp.full_like(nodes, -1), distinct, nodes), counts


@pytree
class _ShortRows(Operator):
    """A square matrix whose row u has `values[k, u]` in the column `places[k, u]`, up to a -1."""

    places: Array
    values: Array
    transposed: bool = static(default=False)

    @property
    def shape(self) -> tuple[int, int]:
        return self.places.shape[1], self.places.shape[1]

    @property
    def T(self) -> Operator:
        return _ShortRows(self.places, self.values, not self.transposed)

    def apply(self, block: Array) -> Array:
        def add_line(k: Array, total: Array) -> Array:
            places, values = self.places[k], self.values[k, :, None]
            if self.transposed:
                return add_at(total, places, values * block)
            return total + values * take(block, places)

        longest = sweep_max(jnp.sum(self.places.max(axis=1) >= 0))
        return lax.fori_loop(0, longest, add_line, jnp.zeros_like(block))
