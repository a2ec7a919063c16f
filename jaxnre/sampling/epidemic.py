"""The epidemic models, as every sampler sees them."""

import jax.numpy as jnp
from jax import Array

from jaxnre.base.errors import InputError
from jaxnre.base.settings import Chances, Horizon, Rates
from jaxnre.base.tracing import pytree, safe_power, static, take
from jaxnre.graph import Graph, compiled

_CERTAIN = 30.0  # a hazard that no random word escapes


@pytree
class Epidemic:
    """Each arc of an infected node fires after an exponential wait, unless the node recovers first.

    Independent cascades fit the same mould: every node is infectious for one unit of time, an arc's
    hazard makes it fire within that unit with the chance asked for, and infections take effect at
    the next whole time.

    Attributes:
        strengths: Each node's infection rate or, if `discrete`, its probability.
        recovery_rates: One per node. Unused if `discrete`.
        horizon: Nothing is infected after this time.
        discrete: Whether this is the independent cascade model.
    """

    strengths: Array
    recovery_rates: Array
    horizon: Array
    discrete: bool = static()

    @classmethod
    def of(
        cls,
        graph: Graph,
        infection_rate: Rates,
        recovery_rate: Rates,
        probability: Chances | None = None,
        horizon: Horizon | None = None,
    ) -> Epidemic:
        """SIR or, if `probability` is given, independent cascades."""

        def per_node(name: str, values: Rates) -> Array:
            if jnp.shape(values) not in ((), (graph.num_nodes,)):
                raise InputError(
                    f"`{name}` must be one number, or one for each of the {graph.num_nodes} nodes, "
                    f"got {jnp.size(values)}. To sweep over values, use `jax.vmap`."
                )
            values = jnp.asarray(values, jnp.float32)
            return jnp.broadcast_to(jnp.where(values > 0, values, 0), graph.num_nodes)

        limit = jnp.asarray(jnp.inf if horizon is None else horizon, jnp.float32)
        recovery = per_node("recovery_rate", recovery_rate)
        if probability is None:
            return cls(per_node("infection_rate", infection_rate), recovery, limit, False)
        return cls(per_node("probability", probability), recovery, jnp.floor(limit), True)

    def hazards(self, nodes: Array, weights: Array) -> Array:
        """The rates at which arcs of these weights fire, from these nodes."""
        rates = take(self.strengths, nodes) * weights
        if self.discrete:
            rates = jnp.minimum(-jnp.log1p(-jnp.minimum(rates, 1)), _CERTAIN)
        return jnp.abs(rates)  # never -0, by which a wait would be divided

    def periods(self, nodes: Array, waits: Array) -> Array:
        """For how long these nodes stay infectious, given waiting times of mean 1."""
        return jnp.ones_like(waits) if self.discrete else waits / take(self.recovery_rates, nodes)


@compiled
def even_rates(graph: Graph) -> Array:
    """Infection rates at which every node spreads at a total rate of 1, so no hub takes over."""
    return safe_power(graph.degrees, -1)
