"""EpiEm."""

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxnre import linalg, sampling
from jaxnre.base.settings import Chances, Fraction, Horizon, Length, Rates, Size
from jaxnre.base.tracing import add_at, pytree, static, take
from jaxnre.graph import Embedding, Graph
from jaxnre.linalg import Operator
from jaxnre.methods.decorator import method
from jaxnre.methods.scales import from_svd


@method()
def epiem(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 128,
    num_runs: Size = 20,
    max_size: Length = 20,
    infection_rate: Rates = 1.0,
    recovery_rate: Rates = 0.0,
    probability: Chances | None = None,
    horizon: Horizon | None = None,
    tolerance: Fraction = 0.03,
) -> Embedding:
    """Factorize who infects whom (after Zhong, Qiu and Shi, 2020).

    Entry (u, v) of the influence matrix is the share of the cascades from u that reach v. `vectors`
    is its `U S^1/2`, infectiousness, and `context` its `V S^1/2`, vulnerability. The paper's own
    matrix was not available, so this one and the defaults are our reconstruction.

    `tolerance` is that of `linalg.subspace_svd`. The other settings are those of `epirep`.
    """
    n, (cascade_key, solver_key) = graph.num_nodes, jax.random.split(key)
    reached = sampling.cascades(
        cascade_key,
        graph,
        jnp.repeat(jnp.arange(n), num_runs),
        infection_rate=infection_rate,
        recovery_rate=recovery_rate,
        probability=probability,
        horizon=horizon,
        max_size=min(max_size, n),
    )
    influence = _Counts(reached.nodes.reshape(n, -1).T) / num_runs
    return from_svd(graph, linalg.subspace_svd(solver_key, influence, dim, tolerance=tolerance))


@pytree
class _Counts(Operator):
    """Entry (u, v) is how often v stands in column u of `listed`, where -1 stands for nobody."""

    listed: Array
    transposed: bool = static(default=False)

    @property
    def shape(self) -> tuple[int, int]:
        return self.listed.shape[1], self.listed.shape[1]

    @property
    def T(self) -> Operator:
        return _Counts(self.listed, not self.transposed)

    def apply(self, block: Array) -> Array:
        def add_line(total: Array, nodes: Array) -> tuple[Array, None]:
            if self.transposed:
                return add_at(total, nodes, block), None
            return total + take(block, nodes) * (nodes >= 0)[:, None], None

        return lax.scan(add_line, jnp.zeros_like(block), self.listed)[0]
