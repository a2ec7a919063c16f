"""Connected components, under `jit`."""

import jax.numpy as jnp
from jax import Array, lax

from jaxnre.base.tracing import take
from jaxnre.graph.compiled import compiled
from jaxnre.graph.graph import Graph


@compiled
def components(graph: Graph) -> Array:
    """For each node, the lowest row in its component. Direction is ignored.

    Each round hangs every tree under its lowest neighbouring tree, then flattens the trees.
    """
    sources, linked = graph.sources, graph.weights > 0

    def flatten(roots: Array) -> Array:
        return lax.while_loop(lambda r: jnp.any(take(r, r) != r), lambda r: take(r, r), roots)

    def join(state: tuple[Array, Array]) -> tuple[Array, Array]:
        roots, _ = state
        here, there = take(roots, sources), take(roots, graph.targets)
        higher = jnp.where(linked, jnp.maximum(here, there), graph.num_nodes)
        joined = flatten(roots.at[higher].min(jnp.minimum(here, there), mode="drop"))
        return joined, jnp.any(joined != roots)

    start = jnp.arange(graph.num_nodes, dtype=jnp.int32), jnp.array(True)
    return lax.while_loop(lambda state: state[1], join, start)[0]
